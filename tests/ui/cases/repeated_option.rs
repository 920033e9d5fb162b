use tool_core::tool;

#[tool(description = "Does a thing.", once, once)]
async fn act() {}

fn main() {}
