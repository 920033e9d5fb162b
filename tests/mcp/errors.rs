//! What an error of our own server means to our own import.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tool_core::mcp::{Import, Server};
use tool_core::{Call, ErrorKind, Limits, Outcome, Registry, ToolError, tool, tools};

use crate::import::outcome_of;

#[tool(description = "Pay.")]
fn pay(how: &str) -> Result<&'static str, ToolError> {
    Err(match how {
        "denied" => ToolError::denied("Not \"you\"."),
        "failed" => ToolError::failed("No funds."),
        "busy" => ToolError::unavailable("Busy.").with_retry_after(Duration::from_secs(2)),
        "lost" => ToolError::interrupted("The bank did not answer."),
        "broken" => ToolError::internal("hunter2"),
        _ => return Ok("Paid."),
    })
}

async fn imported(registry: Registry) -> Registry {
    let (near, far) = tokio::io::duplex(1024);
    tokio::spawn(Server::new(registry).serve(far));
    Registry::new(Import::new().connect(near).await.unwrap().tools).unwrap()
}

fn payment(how: &str) -> Call {
    Call::new(how, "pay", json!({ "how": how }).to_string())
}

async fn stated(error: Value) -> Outcome {
    let text = json!({ "error": error }).to_string();
    let content = json!([{ "type": "text", "text": text }]);
    outcome_of(json!({ "result": { "isError": true, "content": content } })).await
}

#[tokio::test]
async fn the_model_reads_the_same_error_on_both_sides() {
    let own = Registry::new(tools![pay]).unwrap();
    let theirs = imported(own.clone()).await;
    for call in ["denied", "failed", "busy", "lost", "broken"].map(payment) {
        let (near, far) = (own.dispatch(&call).await, theirs.dispatch(&call).await);
        assert!(far.error().is_some());
        assert_eq!(far.content(), near.content());
    }
}

#[tokio::test]
async fn no_side_effect_follows_one_that_may_have_taken_effect() {
    let registry = imported(Registry::new(tools![pay]).unwrap()).await;
    let outcomes = registry.dispatch_all(&["lost", "well"].map(payment)).await;
    assert!(outcomes[1].content().contains("did not start"));
}

#[tokio::test]
async fn a_server_cannot_say_what_only_this_side_knows() {
    for (claimed, kind, is_retryable) in [
        ("interrupted", ErrorKind::Interrupted, false),
        ("unknown_tool", ErrorKind::Failed, true),
        ("invalid_json", ErrorKind::Failed, true),
        ("truncated", ErrorKind::Failed, true),
        ("waiting", ErrorKind::Failed, true),
    ] {
        let outcome = stated(json!({ "kind": claimed, "message": "No.", "retryable": true })).await;
        let error = outcome.error().unwrap();
        assert_eq!((error.kind(), error.retryable()), (kind, is_retryable));
    }
}

#[tokio::test]
async fn a_flood_of_problems_is_cut() {
    let problems = vec![json!({ "path": "n", "message": "odd" }); 50_000];
    let error = json!({ "kind": "invalid_arguments", "message": "No.", "retryable": true, "problems": problems });
    assert_eq!(stated(error).await.error().unwrap().problems().len(), 16);
}

#[tokio::test]
async fn a_success_that_is_too_long_for_structured_content_is_a_success() {
    #[derive(Serialize, JsonSchema)]
    struct Receipt {
        lines: String,
    }
    #[tool(description = "Buy.")]
    fn buy() -> Receipt {
        let lines = "tea ".repeat(500);
        Receipt { lines }
    }
    let limits = Limits {
        max_result_bytes: 200,
        ..Limits::default()
    };
    let own = Registry::new(tools![buy]).unwrap().limits(limits);
    let call = Call::new("1", "buy", "{}");
    let outcome = imported(own.clone()).await.dispatch(&call).await;
    assert!(outcome.error().is_none());
    assert_eq!(outcome.content(), own.dispatch(&call).await.content());
}
