use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(_value: impl ToString) {}

fn main() {}
