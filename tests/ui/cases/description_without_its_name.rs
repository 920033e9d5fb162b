use tool_core::tool;

#[tool("Does a thing.")]
async fn act() {}

fn main() {}
