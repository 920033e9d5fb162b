use tool_core::tool;

#[tool(description = "Does a thing.")]
struct Act;

fn main() {
    let _ = Act;
}
