use tool_core::tool;

#[derive(serde::Deserialize)]
struct Order;

#[tool(description = "Does a thing.")]
async fn act(_order: Order) {}

fn main() {}
