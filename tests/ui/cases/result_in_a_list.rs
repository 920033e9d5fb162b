use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act() -> Vec<Result<u8, String>> {
    Vec::new()
}

fn main() {}
