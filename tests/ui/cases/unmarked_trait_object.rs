use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(_files: &dyn Sync) {}

fn main() {}
