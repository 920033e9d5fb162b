//! What only a transport can add to a request, or check. Each request is stopped before it is sent.
#![cfg(feature = "http")]

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Mistral, OpenAiChat};
use tool_core::transport::{Transport, TransportError};
use tool_core::{Conversation, Http, Registry, Request};

use crate::support::{answered, exchange, hello, parse, registry, save_body};

/// The beta header and the body that `Http` would send, or why it would not.
async fn prepared(request: &Request<'_>) -> Result<(Option<String>, Value), TransportError> {
    let seen = Arc::new(Mutex::new(None));
    let slot = seen.clone();
    let builder = Http::builder(request.provider()).base_url("http://127.0.0.1:1/v1");
    let http = builder.prepare(move |request| {
        let beta = request.headers().get("anthropic-beta");
        let beta = beta.map(|beta| beta.to_str().unwrap().to_owned());
        let body = serde_json::from_slice(request.body().unwrap().as_bytes().unwrap()).unwrap();
        *slot.lock().unwrap() = Some((beta, body));
        Box::pin(async { Err("stopped by the test".into()) })
    });
    let error = http
        .build()
        .unwrap()
        .send(request, &mut |_| {})
        .await
        .unwrap_err();
    seen.lock().unwrap().take().ok_or(error)
}

#[tokio::test]
async fn claude_is_asked_to_drop_stale_thinking_that_cannot_be_checked_here() {
    let model = "claude-opus-5-5";
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": "sig" });
    let reply = json!({ "content": [thinking, { "type": "text", "text": "Hi." }] });
    let send = async |conversation: &Conversation| {
        prepared(&Request::new(Anthropic, model, conversation, &registry()))
            .await
            .unwrap()
    };

    let (beta, body) = send(&answered(parse(Anthropic, &reply))).await;
    assert_eq!(
        beta.as_deref(),
        Some("thinking-binding-controls-2026-08-01")
    );
    assert_eq!(
        body["thinking"]["block_binding"]["prefix_mismatch_behavior"],
        "drop_block"
    );
    assert_eq!(body["messages"][1]["content"][0], thinking);
    save_body(Anthropic, "drop-block", &body.to_string());

    let mut checked = hello();
    exchange(&mut checked, Anthropic, model, &reply);
    let (beta, body) = send(&checked).await;
    assert_eq!((beta, body.get("thinking")), (None, None));
}

#[tokio::test]
async fn too_many_tools_fail_before_they_are_sent() {
    let conversation = hello();
    let many = |count: usize| {
        let add = registry().tools()[0].clone();
        Registry::new((0..count).map(|n| add.clone().renamed(&format!("add_{n}")))).unwrap()
    };
    let send = async |provider: Provider, model: &str, count| {
        prepared(&Request::new(provider, model, &conversation, &many(count))).await
    };
    for (provider, model) in [(OpenAiChat, "gpt-4o"), (Mistral, "m")] {
        assert!(send(provider, model, 128).await.is_ok());
        let error = send(provider, model, 129).await.unwrap_err();
        assert!(
            error.to_string().contains("searchable") && !error.retryable(),
            "{error}"
        );
    }
    assert!(send(OpenAiChat, "qwen3", 129).await.is_ok());
}

#[tokio::test]
async fn bedrock_gets_no_setting_that_needs_a_beta_header() {
    let thought = json!({ "reasoningText": { "text": "Hm.", "signature": "sig" } });
    let content = json!([{ "reasoningContent": thought }, { "text": "Hi." }]);
    let reply = json!({ "output": { "message": { "content": content } } });
    let conversation = answered(parse(Provider::Bedrock, &reply));
    let model = "global.anthropic.claude-opus-5-5";
    let request = Request::new(Provider::Bedrock, model, &conversation, &registry());
    let (_, body) = prepared(&request).await.unwrap();
    assert_eq!(body["messages"][1]["content"], content);
    assert_eq!(body.get("additionalModelRequestFields"), None);
}
