use tool_core::tool;

struct Shop;

impl Shop {
    #[tool(description = "Does a thing.")]
    async fn act(&self) {}
}

fn main() {}
