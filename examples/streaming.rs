//! Showing a reply while it arrives, and running its calls only once it is whole.
//!
//! It runs offline. The model's turn is scripted.

use std::error::Error;

use tool_core::provider::Progress;
use tool_core::{Conversation, Provider, Registry, Request, tool, tools};

#[tool(
    description = "Forecast for a city. Call this rather than answering from memory.",
    read_only
)]
fn get_weather(
    /// City name, such as "Paris".
    city: &str,
) -> String {
    format!("Sample data: sunny in {city}.")
}

const SCRIPTED_STREAM: &str = r#"
data: {"type":"message_start","message":{"content":[],"usage":{"input_tokens":412}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Let me "}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"check."}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_1","name":"get_weather"}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"city\":\"Zü"}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"rich\"}"}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":38}}

data: {"type":"message_stop"}

"#;

/// Stands in for your HTTP client. Like a network, it cuts the body anywhere.
fn post(_body: &[u8]) -> impl Iterator<Item = &'static [u8]> + use<> {
    SCRIPTED_STREAM.as_bytes().chunks(17)
}

fn show(progress: Progress<'_>) {
    match progress {
        Progress::Text(text) | Progress::Arguments { fragment: text, .. } => print!("{text}"),
        Progress::Call { name, .. } => print!("\ncalling {name:?} with "),
        _ => {}
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let registry = Registry::new(tools![get_weather])?;
    let mut conversation = Conversation::new();
    conversation.user("What is the weather in Zürich?");
    let request =
        Request::new(Provider::Anthropic, "scripted", &conversation, &registry).stream(true);

    print!("scripted model: ");
    let mut stream = request.read_stream();
    for bytes in post(&request.to_json()?) {
        stream.push_with(bytes, show)?;
    }
    // Had the connection dropped, this would be a retryable error, and nothing would run.
    let reply = stream.finish_with(show)?;

    let outcomes = registry.dispatch_all(reply.calls()).await;
    for outcome in &outcomes {
        println!("\nresult: {}", outcome.content());
    }
    conversation.push(reply, outcomes)?;
    Ok(())
}
