use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(default = true)] _days: u8) {}

fn main() {}
