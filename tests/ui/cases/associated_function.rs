use tool_core::tool;

struct Shop;

impl Shop {
    #[tool(description = "Does a thing.")]
    async fn act() {}
}

fn main() {
    let _ = Shop::act();
}
