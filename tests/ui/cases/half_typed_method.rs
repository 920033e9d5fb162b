use tool_core::{tool, toolbox};

struct Shop;

#[toolbox]
impl Shop {
    #[tool(description = "Does a thing.")]
    async fn act(&self, #[arg(default)] count: ) {}

    #[tool(description = "Does another.")]
    async fn other(&self, #[arg(default)] _count: u8) {}
}

fn main() {
    let _ = tool_core::Registry::new(std::sync::Arc::new(Shop).tools());
}
