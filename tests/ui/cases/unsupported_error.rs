use tool_core::tool;

#[derive(serde::Serialize)]
struct Failure;

#[tool(description = "Does a thing.")]
async fn act() -> Result<u8, Failure> {
    Err(Failure)
}

fn main() {}
