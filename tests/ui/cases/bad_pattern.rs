use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(pattern = "a(?!x)")] _code: String) {}

fn main() {}
