use tool_core::tool;

struct App;

#[tool(description = "Does a thing.")]
async fn act(#[context] _app: App) {}

fn main() {}
