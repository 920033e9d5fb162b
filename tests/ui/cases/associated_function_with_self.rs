use tool_core::tool;

#[derive(serde::Serialize)]
struct Shop;

impl Shop {
    #[tool(description = "Does a thing.")]
    async fn open() -> Self {
        Self
    }
}

fn main() {}
