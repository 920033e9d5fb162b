use tool_core::tool;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Count(u8);

#[tool(description = "Does a thing.")]
async fn act(#[arg(range(max = 9))] Count(_count): Count) {}

fn main() {}
