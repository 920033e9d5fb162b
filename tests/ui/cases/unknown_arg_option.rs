use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(min = 1)] _count: u8) {}

fn main() {}
