//! Runs the manual's loop for `async-openai`, which is in `other_crates/src/with_async_openai.rs`.
//!
//! `cargo run --features with-async-openai --example async_openai` talks to a scripted model on loopback.

#[path = "assistant/shop.rs"]
pub(crate) mod shop;
#[path = "other_crates/src/with_async_openai.rs"]
mod with_async_openai;

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::types::chat::{
    ChatCompletionRequestUserMessage, CreateChatCompletionRequestArgs,
};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tool_core::{BoxError, Registry};

/// Answers one question with the shop's tools.
pub(crate) async fn ask(client: &Client<OpenAIConfig>, question: &str) -> Result<String, BoxError> {
    let request = CreateChatCompletionRequestArgs::default()
        .model("scripted")
        .messages([ChatCompletionRequestUserMessage::from(question).into()])
        .build()?;
    with_async_openai::ask(client, &Registry::new(shop::tools())?, request).await
}

/// A client of a server on loopback, where `script` gives the choice that answers each request.
pub(crate) async fn scripted(
    script: impl Fn(Value) -> Value + Clone + Send + Sync + 'static,
) -> Result<Client<OpenAIConfig>, BoxError> {
    let complete = move |Json(request)| async move {
        Json(
            json!({ "id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [script(request)] }),
        )
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let config = OpenAIConfig::new()
        .with_api_base(format!("http://{}", listener.local_addr()?))
        .with_api_key("unused");
    tokio::spawn(
        axum::serve(
            listener,
            Router::new().route("/chat/completions", post(complete)),
        )
        .into_future(),
    );
    Ok(Client::build(
        reqwest::Client::builder().no_proxy().build()?,
        config,
    ))
}

/// Looks up order A17, and then repeats the result.
pub(crate) fn look_up_order(request: &Value) -> Value {
    if let Some(result) = request["messages"][2]["content"].as_str() {
        let message = json!({ "role": "assistant", "content": format!("The shop says: {result}") });
        return json!({ "index": 0, "message": message, "finish_reason": "stop" });
    }
    let function = json!({ "name": "get_order_status", "arguments": r#"{"order_id":"A17"}"# });
    let calls = json!([{ "id": "call_1", "type": "function", "function": function }]);
    json!({ "index": 0, "message": { "role": "assistant", "tool_calls": calls }, "finish_reason": "tool_calls" })
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let client = scripted(|request| look_up_order(&request)).await?;
    println!(
        "scripted model: {}",
        ask(&client, "Where is order A17?").await?
    );
    Ok(())
}
