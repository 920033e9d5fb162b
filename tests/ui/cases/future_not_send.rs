use tool_core::tool;

#[tool(description = "Does a thing.")]
async fn act() -> u8 {
    let shared = std::rc::Rc::new(1);
    std::future::ready(()).await;
    *shared
}

fn main() {}
