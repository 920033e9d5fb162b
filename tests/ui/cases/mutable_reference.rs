use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(_text: &mut String) {}

fn main() {}
