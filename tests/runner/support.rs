use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::{
    Conversation, Decision, Provider, Registry, Reply, Request, Runner, Script, ToolError,
    Transport, TransportError, tool, tools,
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
    registry.approver(|_, _| Box::pin(async { Decision::Defer }))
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

/// The text of each result, after checking that the conversation survives storing, and that for every provider each
/// call has its own id and then exactly one result.
pub fn results(conversation: &Conversation) -> Vec<String> {
    assert_eq!(&restarted(conversation), conversation);
    let mut all = Provider::ALL.iter().map(|&provider| {
        let body =
            serde_json::to_value(Request::new(provider, "m", conversation, &registry())).unwrap();
        let (mut calls, mut results) = (Vec::new(), Vec::new());
        for message in ["messages", "input", "contents"]
            .iter()
            .find_map(|key| body[key].as_array())
            .unwrap()
        {
            let items = ["tool_calls", "content", "parts"]
                .iter()
                .filter_map(|key| message[key].as_array())
                .flatten();
            let (open, answered) = (calls.len() - results.len(), results.len());
            items
                .chain([message])
                .for_each(|item| pair(item, &mut calls, &mut results));
            assert!(
                open == 0 || results.len() > answered || message["type"] == "function_call",
                "a gap in {body}"
            );
        }
        assert_eq!(calls.len(), results.len(), "in {body}");
        results
    });
    let first = all.next().unwrap();
    all.for_each(|other| assert_eq!(other.len(), first.len()));
    first
}

fn pair(item: &Value, calls: &mut Vec<Value>, results: &mut Vec<String>) {
    let paths = [
        "/tool_call_id",
        "/tool_use_id",
        "/call_id",
        "/functionResponse/id",
        "/functionCall/id",
        "/id",
    ];
    let id = paths
        .iter()
        .find_map(|path| item.pointer(path))
        .cloned()
        .unwrap_or_default();
    let kind = item["type"]
        .as_str()
        .or(item["role"].as_str())
        .unwrap_or_default();
    if matches!(kind, "tool" | "tool_result" | "function_call_output")
        || item["functionResponse"].is_object()
    {
        assert_eq!(id, calls[results.len()]);
        results.push(item["content"].as_str().unwrap_or_default().to_owned());
    } else if matches!(kind, "function" | "tool_use" | "function_call")
        || item["functionCall"].is_object()
    {
        assert!(id.is_null() || !calls.contains(&id), "the id {id} repeats");
        calls.push(id);
    }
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
