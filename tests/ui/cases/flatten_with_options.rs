use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(flatten, default)] _page: u8) {}

fn main() {}
