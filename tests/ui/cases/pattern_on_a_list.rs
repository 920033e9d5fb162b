use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(pattern = "^a")] _names: Vec<String>) {}

fn main() {}
