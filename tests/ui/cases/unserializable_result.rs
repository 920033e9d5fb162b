use tool_core::tool;

struct Receipt;

#[tool(description = "Does a thing.")]
async fn act() -> Receipt {
    Receipt
}

fn main() {}
