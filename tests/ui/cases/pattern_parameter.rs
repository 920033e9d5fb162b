use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act((_x, _y): (u8, u8)) {}

fn main() {}
