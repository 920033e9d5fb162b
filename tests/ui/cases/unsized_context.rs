use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[context] _db: &dyn Sync) {}

fn main() {}
