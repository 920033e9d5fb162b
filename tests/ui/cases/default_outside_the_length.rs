use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[arg(length(min = 1), default = "")] _city: String) {}

fn main() {}
