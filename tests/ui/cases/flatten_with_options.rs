use tool_core::tool;

struct Page;

#[tool(description = "Does a thing.")]
async fn act(#[arg(flatten, default)] _page: Page) {}

fn main() {}
