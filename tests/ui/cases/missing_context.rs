use tool_core::{Registry, tool, tools};

struct App;

#[tool(description = "Does a thing.")]
async fn act(#[context] _app: &App) {}

fn main() {
    let _ = Registry::new(tools![act]);
}

// rustc shortens a path only if its name is unique. This keeps the output the same whether or not rmcp is built.
pub struct Tool;
