//! What a cloud or a relay changes in a request, and in its errors.

use serde_json::{Value, json};
use tool_core::Provider::{Anthropic, Bedrock, OpenAiChat, OpenAiResponses};
use tool_core::provider::Host;
use tool_core::transport::TransportError;
use tool_core::{Conversation, Document, Registry, Request};

use crate::support::{body, exchange, hello, judged, push, registry, scripted};

fn vertex() -> Host {
    Host::vertex("a-project", "global")
}

#[test]
fn claude_on_vertex_gets_strict_mode_only_if_asked() {
    let conversation = hello();
    let own = Request::new(Anthropic, "claude-opus-5-5", &conversation, &registry());
    let is_strict = |request: &Request<'_>| {
        serde_json::to_value(request).unwrap()["tools"][0]["strict"] == true
    };
    assert!(is_strict(&own));
    let hosted = own.host(vertex());
    assert!(!is_strict(&hosted));
    let hosted = hosted.profile(|profile| profile.strict_tools = true);
    assert!(is_strict(&hosted));
}

#[test]
fn vertex_fetches_no_image_for_claude() {
    let image = json!({ "type": "image_url", "image_url": { "url": "https://example.com/a.png" } });
    let history = json!([{ "role": "user", "content": [image] }]);
    let conversation = Conversation::import(OpenAiChat, &history).unwrap();
    let own = Request::new(Anthropic, "claude-opus-5-5", &conversation, &registry());
    let has_url = |request: &Request<'_>| serde_json::to_string(request).unwrap().contains("a.png");
    assert!(has_url(&own));
    assert!(!has_url(&own.clone().host(vertex())));
}

#[test]
fn a_pdf_becomes_a_note_where_the_host_takes_none() {
    let mut conversation = Conversation::new();
    conversation.user(Document::from_base64("application/pdf", "JVBERi0xLjQ="));
    let azure = Host::azure("east");
    let aws = Host::aws("us-east-1");
    let cases = [
        (OpenAiChat, "gpt-5.2", &azure, false),
        (OpenAiResponses, "gpt-5.2", &azure, true),
        (Bedrock, "us.openai.gpt-5.6-sol", &aws, false),
        (Bedrock, "us.amazon.nova-pro-v1:0", &aws, true),
    ];
    for (provider, model, host, is_sent) in cases {
        let request = Request::new(provider, model, &conversation, &registry()).host(host.clone());
        let text = judged("hosted-pdf", &request).to_string();
        assert_eq!(text.contains("JVBER"), is_sent, "{text}");
        assert_eq!(text.contains("left out"), !is_sent, "{text}");
    }
}

fn on<'a>(resource: Option<&str>, conversation: &'a Conversation) -> Request<'a> {
    let request = Request::new(OpenAiResponses, "gpt-5.6", conversation, &registry());
    match resource {
        Some(resource) => request.host(Host::azure(resource)),
        None => request,
    }
}

/// A conversation with encrypted reasoning, as it is stored.
fn reasoned_on(resource: Option<&str>) -> String {
    let reasoning =
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SEALED" });
    let call =
        json!({ "type": "function_call", "call_id": "c1", "name": "add", "arguments": "{}" });
    let reply = json!({ "status": "completed", "output": [reasoning, call] }).to_string();
    let mut conversation = hello();
    let reply = on(resource, &conversation).read(reply.as_bytes()).unwrap();
    push(&mut conversation, reply);
    serde_json::to_string(&conversation).unwrap()
}

fn gets_reasoning(resource: Option<&str>, stored: &str) -> bool {
    let conversation = serde_json::from_str(stored).unwrap();
    let text = serde_json::to_string(&on(resource, &conversation)).unwrap();
    assert!(text.contains("function_call_output"), "{text}");
    text.contains("SEALED")
}

#[test]
fn encrypted_reasoning_goes_back_only_to_the_resource_that_wrote_it() {
    let places = [None, Some("east"), Some("west")];
    for writer in places {
        for reader in places {
            assert_eq!(
                gets_reasoning(reader, &reasoned_on(writer)),
                reader == writer
            );
        }
    }
    assert!(gets_reasoning(Some("East"), &reasoned_on(Some("east"))));
}

#[test]
fn a_stored_origin_that_names_no_resource_matches_none() {
    let stored = reasoned_on(Some("east"));
    assert!(stored.contains("azure:east"));
    for origin in ["", "azure", "vertex", "aws"] {
        let older = stored.replace("azure:east", origin);
        assert!(!gets_reasoning(Some("east"), &older), "{origin}");
    }
}

const RELAYED_CLAUDE: &str = "anthropic/claude-sonnet-4.6";

fn marks(body: &Value) -> usize {
    body.to_string().matches("cache_control").count()
}

#[test]
fn claude_behind_a_relay_is_marked_for_the_cache() {
    let mut conversation = hello();
    conversation.system("You plan trips.");
    let call = scripted(OpenAiChat, "", &[["c1", "add", "{}"]], false);
    exchange(&mut conversation, OpenAiChat, RELAYED_CLAUDE, &call);
    let marked =
        |text| json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }]);

    let request = Request::new(OpenAiChat, RELAYED_CLAUDE, &conversation, &registry());
    let sent = judged("relayed-cache", &request);
    assert_eq!(sent["messages"][0]["content"], marked("You plan trips."));
    assert_eq!(sent["messages"][3]["content"], marked("ok"));
    assert_eq!(marks(&sent), 2);

    let count = |request: Request<'_>| marks(&serde_json::to_value(request).unwrap());
    assert_eq!(count(request.clone().cache(false)), 0);
    assert_eq!(
        count(request.extra("cache_control", json!({ "type": "ephemeral" }))),
        1
    );
    let no_tools = Registry::new(Vec::new()).unwrap();
    assert_eq!(
        count(Request::new(
            OpenAiChat,
            RELAYED_CLAUDE,
            &conversation,
            &no_tools
        )),
        0
    );
    assert_eq!(
        marks(&body(OpenAiChat, "moonshotai/kimi-k2.6", &conversation)),
        0
    );
}

fn relayed(raw: &Value) -> TransportError {
    let metadata = json!({ "raw": raw, "provider_name": "SomeHost" });
    let error = json!({ "message": "Provider returned error", "code": 400, "metadata": metadata });
    let body = json!({ "error": error }).to_string();
    TransportError::from_response(400, [("content-type", "application/json")], body.as_bytes())
}

#[test]
fn an_error_has_the_words_of_the_provider_behind_a_relay() {
    let words = "This model takes one image in a prompt.";
    let nested = json!({ "error": { "message": words } });
    for raw in [json!(nested.to_string()), nested, json!(words)] {
        let error = relayed(&raw);
        assert_eq!(
            error.message(),
            format!("Provider returned error: {words} (400)")
        );
        assert!(!error.is_choice_refused());
    }
    assert!(relayed(&json!(r#"{"message":"tool_choice is not supported"}"#)).is_choice_refused());
    assert!(relayed(&json!("x".repeat(1 << 20))).message().len() < 4096);
}
