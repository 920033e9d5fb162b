use tool_core::tool;

#[tool(description = "Does a thing.", name = "orders.get")]
async fn act() {}

fn main() {}
