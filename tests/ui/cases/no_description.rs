use tool_core::tool;

#[tool]
async fn act() {}

fn main() {}
