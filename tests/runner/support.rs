use std::future::poll_fn;
use std::pin::pin;
use std::sync::Mutex;
use std::task::Poll;
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::conversation::{Part, Turn};
use tool_core::transport::{Transport, TransportError};
use tool_core::{
    Conversation, Decision, Provider, Registry, Reply, Request, Runner, Script, ToolError, tool,
    tools,
};

pub const A17: &str = r#"{"order_id":"A17"}"#;
pub const B42: &str = r#"{"order_id":"B42"}"#;

/// Notes each call that has taken effect.
#[derive(Default)]
pub struct Shop(Mutex<Vec<String>>);

impl Shop {
    pub fn done(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    /// Waits first, so that a run can be dropped in the middle of a call.
    async fn act(&self, verb: &str, order_id: &str) -> String {
        for _ in 0..4 {
            tokio::task::yield_now().await;
        }
        let receipt = format!("{verb} {order_id}");
        self.0.lock().unwrap().push(receipt.clone());
        receipt
    }
}

#[tool(description = "Look up where an order is, by its id.", read_only)]
async fn track(#[context] shop: &Shop, order_id: &str) -> Result<String, ToolError> {
    if order_id == "none" {
        Err(ToolError::failed("No such order."))
    } else {
        Ok(shop.act("tracked", order_id).await)
    }
}

#[tool(description = "Send an order out, by its id.")]
async fn ship(#[context] shop: &Shop, order_id: &str) -> String {
    shop.act("shipped", order_id).await
}

#[tool(description = "Charge for an order, by its id.", once)]
async fn charge(#[context] shop: &Shop, order_id: &str) -> String {
    shop.act("charged", order_id).await
}

#[tool(description = "Refund an order, by its id.", confirm, timeout = Duration::from_millis(500))]
async fn refund(#[context] shop: &Shop, order_id: &str) -> String {
    if order_id == "stuck" {
        std::future::pending().await
    } else {
        shop.act("refunded", order_id).await
    }
}

pub fn registry() -> Registry<Shop> {
    let registry = Registry::with_context(tools![track, ship, charge, refund]).unwrap();
    registry
        .identity(|_| "the customer".to_owned())
        .approver_fn(|_, _| Decision::Defer)
}

pub fn runner(transport: &(impl Transport + Clone + 'static)) -> Runner<Shop> {
    Runner::new(transport.clone(), "m", registry())
}

pub fn script() -> Script {
    Script::new(Provider::OpenAiChat)
}

pub fn asked(prompt: &str) -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user(prompt);
    conversation
}

pub fn restarted(conversation: &Conversation) -> Conversation {
    serde_json::from_str(&serde_json::to_string(conversation).unwrap()).unwrap()
}

pub fn reply(provider: Provider, body: &Value) -> Reply {
    Reply::parse(provider, body.to_string().as_bytes()).unwrap()
}

pub fn chat(message: &Value, finish_reason: &str) -> Reply {
    reply(
        Provider::OpenAiChat,
        &json!({ "choices": [{ "message": message, "finish_reason": finish_reason }] }),
    )
}

pub fn overloaded() -> TransportError {
    TransportError::new("Overloaded")
        .with_status(529)
        .with_retryable(true)
        .with_retry_after(Duration::ZERO)
}

/// The output, or `None` if the future was dropped after so many polls.
pub async fn poll_times<T>(mut polls: usize, future: impl IntoFuture<Output = T>) -> Option<T> {
    let mut future = pin!(future.into_future());
    poll_fn(|context| {
        polls -= 1;
        match future.as_mut().poll(context) {
            Poll::Pending if polls == 0 => Poll::Ready(None),
            polled => polled.map(Some),
        }
    })
    .await
}

fn parts(conversation: &Conversation) -> impl Iterator<Item = Part<'_>> {
    conversation.turns().flat_map(Turn::parts)
}

/// What the user and the model wrote.
pub fn texts(conversation: &Conversation) -> Vec<&str> {
    let texts = parts(conversation).filter_map(|part| match part {
        Part::Text(text) => Some(text),
        _ => None,
    });
    texts.collect()
}

/// The text of each result, after checking that the conversation survives storing, and that a request answers each call.
pub fn results(conversation: &Conversation) -> Vec<String> {
    assert_eq!(&restarted(conversation), conversation);
    let mut results = Vec::new();
    for part in parts(conversation) {
        if let Part::Call(_, result) = part {
            results.push(result.text().to_owned());
        }
    }
    assert_eq!(answered_calls(conversation), results.len());
    results
}

/// Counts the calls in a request. Each must have its own id, and its result before any other message.
fn answered_calls(conversation: &Conversation) -> usize {
    let body = json!(Request::new(
        Provider::OpenAiChat,
        "m",
        conversation,
        &registry()
    ));
    let mut ids = Vec::new();
    let mut answered = 0;
    for message in body["messages"].as_array().unwrap() {
        if message["role"] == "tool" {
            assert_eq!(&message["tool_call_id"], ids[answered], "in {body}");
            answered += 1;
            continue;
        }
        assert_eq!(answered, ids.len(), "a gap in {body}");
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            assert!(!ids.contains(&&call["id"]), "an id repeats in {body}");
            ids.push(&call["id"]);
        }
    }
    assert_eq!(answered, ids.len(), "in {body}");
    answered
}

/// The kind of the error in a result, or else the result.
pub fn gist(result: &str) -> String {
    let error = serde_json::from_str::<Value>(result).unwrap_or_default();
    error["error"]["kind"].as_str().unwrap_or(result).to_owned()
}

pub fn gists(conversation: &Conversation) -> Vec<String> {
    results(conversation)
        .iter()
        .map(|result| gist(result))
        .collect()
}
