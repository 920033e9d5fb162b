use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(length(max = -1))] _city: String) {}

fn main() {}
