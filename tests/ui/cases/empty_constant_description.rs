use tool_core::tool;

const TEXT: &str = "";

#[tool(description = TEXT)]
async fn act() {}

fn main() {}
