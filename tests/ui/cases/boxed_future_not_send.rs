use tool_core::tool;

#[tool(description = "Does a thing.")]
fn act() -> std::pin::Pin<Box<dyn Future<Output = u8>>> {
    Box::pin(async { 1 })
}

fn main() {}
