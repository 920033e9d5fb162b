use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(range(min = 5, max = -1))] _days: i8) {}

fn main() {}
