use tool_core::{tool, toolbox};

struct Shop;

#[toolbox]
impl Shop {
    #[tool(description = "Does a thing.")]
    async fn act(&self) {}

    #[tool(description = "Does another.", name = "act")]
    async fn other(&self) {}
}

fn main() {
    let _ = tool_core::Registry::new(std::sync::Arc::new(Shop).tools());
}
