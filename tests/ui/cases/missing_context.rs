use tool_core::{Registry, tool, tools};

struct App;

#[tool(description = "Does a thing.")]
async fn act(#[context] _app: &App) {}

fn main() {
    let _ = Registry::new(tools![act]);
}
