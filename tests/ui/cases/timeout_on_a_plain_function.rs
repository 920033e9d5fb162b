use tool_core::tool;

#[tool(description = "Does a thing.", timeout = std::time::Duration::from_secs(1))]
fn act() {}

fn main() {}
