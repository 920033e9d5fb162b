//! Each host's URL, headers and body, against a server on loopback.

#[path = "../../formats/event_stream.rs"]
mod event_stream;

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tool_core::provider::{Host, Usage};
use tool_core::runner::RunErrorKind;
use tool_core::transport::{HttpBuilder, TransportError};
use tool_core::{Ending, Http, Provider, Runner};

use self::event_stream::frame;
use crate::server::{End, KEY, Received, Response, Server, fail};
use crate::support::{Shop, asked, registry};

/// A reply that says "Hi.".
fn greeting(provider: Provider) -> Value {
    let text = json!([{ "type": "text", "text": "Hi." }]);
    match provider {
        Provider::OpenAiResponses => {
            json!({ "output": [{ "type": "message", "content": [{ "type": "output_text", "text": "Hi." }] }] })
        }
        Provider::Anthropic => json!({ "content": text }),
        Provider::Gemini => {
            json!({ "candidates": [{ "content": { "parts": [{ "text": "Hi." }] }, "finishReason": "STOP" }] })
        }
        Provider::GeminiInteractions => {
            json!({ "steps": [{ "type": "model_output", "content": text }] })
        }
        Provider::Bedrock => json!({ "output": { "message": { "content": [{ "text": "Hi." }] } } }),
        _ => json!({ "choices": [{ "message": { "content": "Hi." }, "finish_reason": "stop" }] }),
    }
}

/// What a server at the host's own path receives for one question, which it answers.
async fn sent(provider: Provider, host: Option<Host>, model: &str, stream: bool) -> Received {
    let builder = || match host.clone() {
        Some(host) => Http::builder(provider).key(KEY).host(host),
        None => Http::builder(provider).key(KEY),
    };
    let server = Server::start([Response::new(200, &greeting(provider))]).await;
    let mut url = url::Url::parse(&server.url()).unwrap();
    if host.is_some() {
        let own_url = url::Url::parse(builder().build().unwrap().base_url()).unwrap();
        url.set_path(own_url.path());
    }
    ask(builder().base_url(url), model, stream).await;

    let request = server.only_request();
    assert!(request.head.starts_with("POST "));
    assert_eq!(request.header("content-type"), Some("application/json"));
    request
}

/// Asks one question, and gives the usage of the first attempt.
async fn ask(http: HttpBuilder, model: &str, stream: bool) -> Usage {
    let runner = Runner::new(http.build().unwrap(), model, registry());
    let runner = runner.request(move |request| request.stream(stream));
    let shop = Shop::default();
    let report = runner.run_with(&shop, &mut asked("Go.")).await.unwrap();
    assert_eq!(report.answer(), Some("Hi."));
    report.ledger.attempts()[0].usage
}

fn bearer() -> String {
    format!("Bearer {KEY}")
}

#[tokio::test]
async fn each_provider_gets_its_path_and_its_key() {
    let bearer = bearer();
    let cases = [
        (
            Provider::OpenAiChat,
            "/v1/chat/completions",
            "authorization",
            &*bearer,
        ),
        (
            Provider::Mistral,
            "/v1/chat/completions",
            "authorization",
            &bearer,
        ),
        (
            Provider::OpenAiResponses,
            "/v1/responses",
            "authorization",
            &bearer,
        ),
        (Provider::Anthropic, "/v1/messages", "x-api-key", KEY),
        (
            Provider::Gemini,
            "/v1/models/m:generateContent",
            "x-goog-api-key",
            KEY,
        ),
        (
            Provider::GeminiInteractions,
            "/v1/interactions",
            "x-goog-api-key",
            KEY,
        ),
        (
            Provider::Bedrock,
            "/v1/model/m/converse",
            "authorization",
            &bearer,
        ),
    ];
    assert_eq!(cases.len(), Provider::ALL.len());
    for (provider, target, header, key) in cases {
        let request = sent(provider, None, "m", false).await;
        assert_eq!(request.target(), target);
        assert_eq!(request.header(header), Some(key));
        let version = (provider == Provider::Anthropic).then_some("2023-06-01");
        assert_eq!(request.header("anthropic-version"), version);
    }
}

#[tokio::test]
async fn a_relay_keeps_its_query_and_gets_its_headers() {
    let server = Server::start([Response::new(200, &greeting(Provider::Gemini))]).await;
    let http = server.client(Provider::Gemini).header("X-Team", "shop");
    ask(http.base_url(server.url() + "/?v=1"), "models/m", true).await;

    let request = server.only_request();
    assert_eq!(
        request.target(),
        "/v1/models/m:streamGenerateContent?v=1&alt=sse"
    );
    assert_eq!(request.header("x-team"), Some("shop"));
}

#[tokio::test]
async fn a_models_name_stays_one_segment_of_the_path() {
    let request = sent(Provider::Gemini, None, "../a b?c#d%2F\\:e;f", false).await;
    assert_eq!(
        request.target(),
        "/v1/models/..%2Fa%20b%3Fc%23d%252F%5C%3Ae%3Bf:generateContent"
    );

    let server = Server::start([Response::text("Hi.")]).await;
    let http = server
        .client(Provider::Gemini)
        .host(Host::vertex("..", "global"));
    assert!(fail(http).await.to_string().contains("only dots"));
    assert_eq!(server.received(), []);
}

#[tokio::test]
async fn azure_takes_a_deployment_and_a_key_of_its_own() {
    let formats = [
        (Provider::OpenAiChat, "/openai/v1/chat/completions"),
        (Provider::OpenAiResponses, "/openai/v1/responses"),
    ];
    for (provider, target) in formats {
        let request = sent(provider, Some(Host::azure("shop")), "prod-eu", false).await;
        assert_eq!(request.target(), target);
        assert_eq!(request.header("api-key"), Some(KEY));
        assert_eq!(request.header("authorization"), None);
        assert_eq!(request.json()["model"], "prod-eu");
    }
}

#[tokio::test]
async fn claude_on_vertex_has_its_model_in_the_url_and_its_version_in_the_body() {
    let model = "claude-sonnet-4-5@20250929";
    for (stream, method) in [(false, "rawPredict"), (true, "streamRawPredict")] {
        let host = Some(Host::vertex("shop", "us-east5"));
        let request = sent(Provider::Anthropic, host, model, stream).await;
        assert_eq!(
            request.target(),
            format!(
                "/v1/projects/shop/locations/us-east5/publishers/anthropic/models/{model}:{method}"
            )
        );
        assert_eq!(request.header("authorization"), Some(&*bearer()));
        assert_eq!(request.header("x-api-key"), None);

        let mut expected = sent(Provider::Anthropic, None, model, stream).await.json();
        expected.as_object_mut().unwrap().remove("model").unwrap();
        for tool in expected["tools"].as_array_mut().unwrap() {
            tool.as_object_mut().unwrap().remove("strict").unwrap();
        }
        expected["anthropic_version"] = json!("vertex-2023-10-16");
        assert_eq!(request.json(), expected);
    }
}

#[tokio::test]
async fn gemini_on_vertex_has_the_same_body_at_another_path() {
    for (stream, method) in [
        (false, "generateContent"),
        (true, "streamGenerateContent?alt=sse"),
    ] {
        let host = Some(Host::vertex("shop", "global"));
        let request = sent(Provider::Gemini, host, "m", stream).await;
        assert_eq!(
            request.target(),
            format!("/v1beta1/projects/shop/locations/global/publishers/google/models/m:{method}")
        );
        assert_eq!(request.header("authorization"), Some(&*bearer()));
        assert_eq!(
            request.body,
            sent(Provider::Gemini, None, "m", stream).await.body
        );
    }
}

#[tokio::test]
async fn bedrock_has_its_model_in_the_url_and_not_in_the_body() {
    let model = "arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-micro-v1:0";
    let escaped =
        "arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Ainference-profile%2Fus.amazon.nova-micro-v1%3A0";
    for (stream, operation) in [(false, "converse"), (true, "converse-stream")] {
        let request = sent(
            Provider::Bedrock,
            Some(Host::aws("us-east-1")),
            model,
            stream,
        )
        .await;
        assert_eq!(request.target(), format!("/model/{escaped}/{operation}"));
        assert_eq!(request.header("authorization"), Some(&*bearer()));
        let body = request.json();
        assert_eq!(body["messages"][0]["content"][0], json!({ "text": "Go." }));
        assert!(body.get("model").is_none() && body.get("stream").is_none());
    }
}

#[tokio::test]
async fn a_binary_stream_ends_with_its_usage_although_the_connection_stays_open() {
    let events = [
        (
            "contentBlockDelta",
            json!({ "contentBlockIndex": 0, "delta": { "text": "Hi." } }),
        ),
        ("messageStop", json!({ "stopReason": "end_turn" })),
        (
            "metadata",
            json!({ "usage": { "inputTokens": 7, "outputTokens": 2 } }),
        ),
    ];
    let frames = events.map(|(name, payload)| frame("event", name, payload.to_string().as_bytes()));
    let server = Server::start([Response::bytes(200, frames.concat()).then(End::Stall)]).await;
    let usage = ask(server.client(Provider::Bedrock), "m", true).await;
    assert_eq!(usage.input_tokens, Some(7));
}

#[tokio::test]
async fn a_requests_beta_flags_are_sent_beside_the_builders() {
    let server = Server::start([Response::new(200, &greeting(Provider::Anthropic))]).await;
    let http = server
        .client(Provider::Anthropic)
        .header("anthropic-beta", "own-flag");
    let binding = json!({ "block_binding": { "prefix_mismatch_behavior": "drop_block" } });
    let runner = Runner::new(http.build().unwrap(), "claude-opus-5-5", registry())
        .request(move |request| request.extra("thinking", binding.clone()));
    let shop = Shop::default();
    let report = runner.run_with(&shop, &mut asked("Go.")).await.unwrap();
    assert_eq!(report.answer(), Some("Hi."));
    assert_eq!(
        server.only_request().header("anthropic-beta"),
        Some("own-flag,thinking-binding-controls-2026-08-01")
    );
}

#[test]
fn each_cloud_has_its_own_address() {
    let vertex = |location| Host::vertex("shop", location);
    let cases = [
        (
            Provider::OpenAiResponses,
            Host::azure("shop"),
            "shop.openai.azure.com/openai/v1",
        ),
        (
            Provider::Anthropic,
            vertex("us-east5"),
            "us-east5-aiplatform.googleapis.com/v1",
        ),
        (
            Provider::Anthropic,
            vertex("eu"),
            "aiplatform.eu.rep.googleapis.com/v1",
        ),
        (
            Provider::Gemini,
            vertex("global"),
            "aiplatform.googleapis.com/v1beta1",
        ),
        (
            Provider::Bedrock,
            Host::aws("eu-west-1"),
            "bedrock-runtime.eu-west-1.amazonaws.com/",
        ),
    ];
    for (provider, host, address) in cases {
        let http = Http::builder(provider).host(host).key(KEY).build().unwrap();
        assert_eq!(http.base_url(), format!("https://{address}"));
    }
}

#[test]
fn a_host_that_cannot_be_meant_is_refused() {
    let cases = [
        (
            Provider::Mistral,
            Host::azure("shop"),
            "`Host::azure` does not serve",
        ),
        (
            Provider::OpenAiChat,
            Host::azure("other.test/"),
            "the resource must be a name",
        ),
        (
            Provider::Gemini,
            Host::vertex("shop", ""),
            "the location must be a name",
        ),
    ];
    for (provider, host, message) in cases {
        let error = Http::builder(provider)
            .host(host)
            .key(KEY)
            .build()
            .unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[tokio::test]
async fn prepare_sees_the_finished_request_before_each_attempt() {
    let busy = Response::error(503, "Busy.").header("retry-after-ms", "1");
    let server = Server::start([busy, Response::text("Hi.")]).await;
    let attempts = AtomicUsize::new(0);
    let http = server.client(Provider::OpenAiChat).prepare(move |request| {
        let attempt = attempts.fetch_add(1, Ordering::Relaxed);
        Box::pin(async move {
            let length = request
                .body()
                .and_then(|body| body.as_bytes())
                .unwrap()
                .len();
            let token = format!("{attempt} {} {length}", request.url().path());
            request
                .headers_mut()
                .insert("authorization", token.parse()?);
            Ok(())
        })
    });
    ask(http, "m", false).await;

    let received = server.received();
    assert_eq!(received.len(), 2);
    for (attempt, request) in received.iter().enumerate() {
        let token = format!("{attempt} /v1/chat/completions {}", request.body.len());
        assert_eq!(request.header("authorization"), Some(&*token));
    }
}

#[tokio::test]
async fn nothing_is_sent_if_prepare_fails() {
    let server = Server::start([Response::text("Hi.")]).await;
    let client = || server.client(Provider::OpenAiChat);

    let error = fail(client().prepare(|_| Box::pin(async { Err("bad secret".into()) }))).await;
    assert_eq!(
        error.to_string(),
        "`prepare` failed, so the request was not sent"
    );
    assert_eq!(error.ledger().attempts().len(), 1);
    let RunErrorKind::Transport(error) = error.kind() else {
        panic!("{error}")
    };
    assert_eq!(error.source().unwrap().to_string(), "bad secret");
    assert!(!format!("{error:?}").contains("secret"));

    let error = fail(client().prepare(|_| {
        let error = TransportError::new("no token yet").with_retryable(true);
        Box::pin(async { Err(error.with_retry_after(std::time::Duration::ZERO).into()) })
    }))
    .await;
    assert_eq!(error.to_string(), "no token yet");
    assert_eq!(error.ledger().attempts().len(), 3);
    assert_eq!(server.received(), []);
}

#[tokio::test]
async fn a_prompt_that_interactions_blocks_is_a_refusal_whatever_the_status() {
    let error = json!({ "error": { "code": "safety", "message": "Blocked." } });
    let server = Server::start([Response::new(400, &error)]).await;
    let http = server.client(Provider::GeminiInteractions).build().unwrap();
    let runner = Runner::new(http, "m", registry());
    let report = runner
        .run_with(&Shop::default(), &mut asked("Go."))
        .await
        .unwrap();
    assert!(matches!(&report.ending, Ending::Refused(reason) if reason == "Blocked."));
    assert_eq!(server.received().len(), 1);
}
