use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(default)] #[arg(default = 1)] _count: u8) {}

fn main() {}
