use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[cfg(unix)] _mode: u32) {}

fn main() {}
