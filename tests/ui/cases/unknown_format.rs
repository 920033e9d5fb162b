use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(format = "datetime")] _at: String) {}

fn main() {}
