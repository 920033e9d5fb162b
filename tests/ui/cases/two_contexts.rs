use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act(#[context] _user: &String, #[context] _limit: &u8) {}

fn main() {}
