//! Tools for a program that already uses `async-openai`, with its own request types and its own history.
//!
//! `cargo run --features with-async-openai --example async_openai` talks to a scripted model on loopback.

#[path = "assistant/shop.rs"]
pub(crate) mod shop;

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::types::chat::{
    ChatCompletionRequestMessage, ChatCompletionRequestUserMessage, ChatCompletionTools,
    CreateChatCompletionRequestArgs,
};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tool_core::provider::Stop;
use tool_core::{BoxError, Provider, Registry, Reply};

const PROVIDER: Provider = Provider::OpenAiChat;
const MAX_TURNS: usize = 8;

/// Answers one question with the shop's tools.
pub(crate) async fn ask(client: &Client<OpenAIConfig>, question: &str) -> Result<String, BoxError> {
    let registry = Registry::new(shop::tools())?;
    let tools: Vec<ChatCompletionTools> =
        serde_json::from_value(registry.definitions(PROVIDER).into())?;
    let mut messages: Vec<ChatCompletionRequestMessage> =
        vec![ChatCompletionRequestUserMessage::from(question).into()];

    for _ in 0..MAX_TURNS {
        let mut request = CreateChatCompletionRequestArgs::default();
        let response = client
            .chat()
            .create(
                request
                    .model("scripted")
                    .messages(&*messages)
                    .tools(&*tools)
                    .build()?,
            )
            .await?;
        // A `Reply` knows which calls must not run, such as one that was cut at the token limit.
        let reply = Reply::parse(PROVIDER, &serde_json::to_vec(&response)?)?;
        if reply.stop() == Stop::Answer {
            return Ok(reply.text().to_owned());
        } else if reply.calls().is_empty() {
            return Err(format!("no answer and no call: {:?}", reply.stop()).into());
        }
        let outcomes = registry.dispatch_all(reply.calls()).await;
        for message in reply
            .messages()
            .into_iter()
            .chain(PROVIDER.results(&outcomes))
        {
            messages.push(serde_json::from_value(message)?);
        }
    }
    Err("the model never stopped calling tools".into())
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
