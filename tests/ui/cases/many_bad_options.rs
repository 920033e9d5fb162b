use tool_core::tool;

#[tool(nonsense, name = "9", once = 1, description, confirm, confirm)]
async fn act(
    #[arg(range(least = 1, max), defualt, rename = "")] _count: u8,
    #[arg(length(min = 1, equal = 2))] _code: String,
) {
}

fn main() {}
