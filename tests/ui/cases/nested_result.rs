use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act() -> Result<Result<u8, String>, String> {
    Ok(Ok(1))
}

fn main() {}
