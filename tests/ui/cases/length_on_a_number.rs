use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(length(max = 3))] _days: u8) {}

fn main() {}
