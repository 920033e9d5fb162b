//! Our tools, calls and results pass through `async-openai`'s types unchanged.

#[path = "../../examples/async_openai.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

use std::sync::mpsc;

use serde_json::{Value, json};
use tool_core::{Provider, Registry};

/// The answer, and the requests that the server got.
async fn converse(finish_reason: &'static str) -> (String, Vec<Value>) {
    let (log, requests) = mpsc::channel();
    let client = example::scripted(move |request| {
        let mut choice = example::look_up_order(&request);
        if choice["finish_reason"] == "tool_calls" {
            choice["finish_reason"] = finish_reason.into();
        }
        log.send(request).unwrap();
        choice
    });
    (
        example::ask(&client.await.unwrap(), "Where is A17?")
            .await
            .unwrap(),
        requests.try_iter().collect(),
    )
}

#[tokio::test]
async fn a_call_is_answered_under_its_id() {
    let (answer, requests) = converse("tool_calls").await;
    let result = r#"{"id":"A17","status":"shipped","total_cents":4250}"#;
    assert_eq!(answer, format!("The shop says: {result}"));
    assert_eq!(
        Registry::new(example::shop::tools())
            .unwrap()
            .definitions(Provider::OpenAiChat),
        requests[0]["tools"]
    );
    assert_eq!(requests[1]["messages"][1]["tool_calls"][0]["id"], "call_1");
    assert_eq!(
        requests[1]["messages"][2],
        json!({ "role": "tool", "tool_call_id": "call_1", "content": result })
    );
}

#[tokio::test]
async fn a_call_at_the_token_limit_does_not_run() {
    let (answer, _) = converse("length").await;
    assert!(answer.contains(r#""kind":"truncated""#), "{answer}");
}
