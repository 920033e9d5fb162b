use tool_core::tool;

#[tool(description = "Does a thing.", annotations(read_only_hint = true))]
async fn act() {}

fn main() {}
