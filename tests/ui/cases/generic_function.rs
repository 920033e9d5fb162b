use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act<T>(_value: T) {}

fn main() {}
