#![deny(dead_code)]

use tool_core::{tool, toolbox};

struct Shop;

#[toolbox]
impl Shop {
    #[tool(description = "Does a thing.")]
    async fn act(&self) {}
}

fn main() {
    let _ = Shop;
}
