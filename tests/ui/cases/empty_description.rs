use tool_core::tool;

#[tool(description = " ")]
async fn act() {}

fn main() {}
