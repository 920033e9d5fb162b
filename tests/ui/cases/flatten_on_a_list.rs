use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(flatten)] _ids: Vec<u8>) {}

fn main() {}
