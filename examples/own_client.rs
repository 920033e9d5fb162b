//! Your own HTTP client and your own history: tool-core supplies the tools, reads the replies and runs the calls.
//!
//! It runs offline. The model's turns are scripted.

use std::error::Error;

use tool_core::provider::Stop;
use tool_core::serde_json::{Value, json};
use tool_core::{Provider, Registry, Reply, ToolError, tool, tools};

const PROVIDER: Provider = Provider::OpenAiChat;
const MAX_TURNS: usize = 8;

#[tool(
    description = "Where an order is. Call this rather than guessing.",
    read_only
)]
fn get_order_status(
    /// The order's id, such as "A17".
    order_id: &str,
) -> Result<&'static str, ToolError> {
    match order_id {
        "A17" => Ok("Shipped, due on Friday."),
        _ => Err(ToolError::failed("There is no such order.")),
    }
}

/// Stands in for your HTTP client, and answers from a script.
fn post(body: &Value) -> Vec<u8> {
    let last = body["messages"]
        .as_array()
        .and_then(|messages| messages.last());
    let message = if last.is_some_and(|message| message["role"] == "tool") {
        json!({ "content": "Order A17 has shipped and is due on Friday." })
    } else {
        let function = json!({ "name": "get_order_status", "arguments": r#"{"order_id":"A17"}"# });
        json!({ "tool_calls": [{ "id": "call_1", "type": "function", "function": function }] })
    };
    json!({ "choices": [{ "message": message, "finish_reason": "stop" }] })
        .to_string()
        .into_bytes()
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let registry = Registry::new(tools![get_order_status])?;
    let mut messages = vec![json!({ "role": "user", "content": "Where is order A17?" })];

    for _ in 0..MAX_TURNS {
        let body = json!({ "model": "scripted", "messages": messages, "tools": registry.definitions(PROVIDER) });
        let reply = Reply::parse(PROVIDER, &post(&body))?;
        if reply.stop() == Stop::Answer {
            println!("scripted model: {}", reply.text());
            return Ok(());
        } else if reply.calls().is_empty() {
            return Err(format!("no answer and no call: {:?}", reply.stop()).into());
        }
        let outcomes = registry.dispatch_all(reply.calls()).await;
        for outcome in &outcomes {
            println!("{:?} gave {:?}", outcome.call().name(), outcome.content());
        }
        messages.extend(reply.messages());
        messages.extend(PROVIDER.results(&outcomes));
    }
    Err("the model never stopped calling tools".into())
}
