use tool_core::{Registry, tool, tools};

#[tool(name = "9")]
fn act(
    /// How many.
    #[arg(nonsense)]
    count: u8,
) -> u8 {
    count
}

fn main() {
    let _ = (act(1), Registry::new(tools![act]));
}
