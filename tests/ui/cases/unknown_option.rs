use tool_core::tool;

#[tool(readonly, description = "Does a thing.")]
async fn act() {}

fn main() {}
