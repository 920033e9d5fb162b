//! Moving a conversation from OpenAI to Mistral, which refuses OpenAI's call ids and any call without a result.
//!
//! It runs offline. The model's turns in the history are scripted.

use std::error::Error;

use tool_core::serde_json::{self, json};
use tool_core::{Conversation, Provider, Registry, Request, tool, tools};

#[tool(
    description = "Where an order is. Call this rather than guessing.",
    read_only
)]
fn get_order_status(
    /// The order's id, such as "A17".
    order_id: &str,
) -> String {
    format!("Sample data: {order_id} has shipped.")
}

fn main() -> Result<(), Box<dyn Error>> {
    let call = |id, order_id| {
        let function = json!({ "name": "get_order_status", "arguments": json!({ "order_id": order_id }).to_string() });
        json!({ "id": id, "type": "function", "function": function })
    };
    // The program that kept this history stopped before it had answered the second call.
    let history = json!([
        { "role": "system", "content": "You help with orders." },
        { "role": "user", "content": "Where are orders A17 and B42?" },
        { "role": "assistant", "tool_calls": [call("call_98660886", "A17"), call("call_98660887", "B42")] },
        { "role": "tool", "tool_call_id": "call_98660886", "content": "A17 has shipped." },
    ]);

    let registry = Registry::new(tools![get_order_status])?;
    let mut conversation = Conversation::import(Provider::OpenAiChat, &history)?;
    conversation.user("And the second one?");

    let request = Request::new(
        Provider::Mistral,
        "mistral-small-latest",
        &conversation,
        &registry,
    );
    println!("{}", serde_json::to_string_pretty(&request)?);
    Ok(())
}
