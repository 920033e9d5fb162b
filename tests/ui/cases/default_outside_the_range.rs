use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(range(min = 1, max = 14), default = 30)] _days: u8) {}

fn main() {}
