use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(
    /// How many.
    #[arg(default)]
    count: ,
) {
}

fn main() {
    let _ = tool_core::Registry::new(tool_core::tools![act]);
}
