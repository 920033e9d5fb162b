use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(id: u8, #[arg(rename = "id")] other: u8) -> u8 {
    id + other
}

fn main() {}
