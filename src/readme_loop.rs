use tool_core::{BoxError, Conversation, Http, Provider, Registry, Runner, tool, tools};

#[tool(description = "Reserve items in the warehouse.")]
async fn reserve(sku: &str, #[arg(range(min = 1, max = 100))] quantity: u32) -> String {
    format!("Reserved {quantity} of {sku}.")
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let model = Http::new(Provider::Anthropic)?; // Reads ANTHROPIC_API_KEY.
    let runner = Runner::new(model, "claude-sonnet-5", Registry::new(tools![reserve])?);

    let mut conversation = Conversation::new();
    conversation.user("Please reserve three of A17.");
    let report = runner.run(&mut conversation).await?;
    println!("{}", report.answer().ok_or("the model gave no answer")?);
    Ok(())
}
