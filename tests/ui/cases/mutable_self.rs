use tool_core::{tool, toolbox};

struct Shop;

#[toolbox]
impl Shop {
    #[tool(description = "Does a thing.")]
    async fn act(&mut self) {}
}

fn main() {
    let _: Vec<tool_core::Tool> = std::sync::Arc::new(Shop).tools();
}
