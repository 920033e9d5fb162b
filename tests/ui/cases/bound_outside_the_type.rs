use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(range(min = -1))] _count: Option<u8>) {}

fn main() {}
