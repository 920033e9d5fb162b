//! The helpers that know each format's JSON: one writes a reply, and one checks the calls of a request.

use std::collections::HashSet;

use serde_json::{Value, json};
use tool_core::Provider;

use crate::support::history_of;

/// The body of a reply with text and calls, each an id, a name and the text of its arguments.
pub fn scripted(provider: Provider, text: &str, calls: &[[&str; 3]], cut: bool) -> String {
    // The arguments are pasted in as text, since they may be no JSON that a `Value` can hold.
    let list = |first: Option<Value>, write: &dyn Fn(Value, Value, &str) -> String| {
        let calls = calls
            .iter()
            .map(|[id, name, arguments]| write(json!(id), json!(name), arguments));
        let items: Vec<_> = first.iter().map(Value::to_string).chain(calls).collect();
        items.join(",")
    };
    let reason = |cut_reason, reason| if cut { cut_reason } else { reason };
    match provider {
        Provider::Anthropic => {
            let content = list(
                Some(json!({ "type": "text", "text": text })),
                &|id, name, input| {
                    format!(r#"{{"type":"tool_use","id":{id},"name":{name},"input":{input}}}"#)
                },
            );
            let reason = reason("max_tokens", "end_turn");
            format!(r#"{{"content":[{content}],"stop_reason":"{reason}"}}"#)
        }
        Provider::Gemini => {
            let parts = list(Some(json!({ "text": text })), &|id, name, args| {
                format!(r#"{{"functionCall":{{"id":{id},"name":{name},"args":{args}}}}}"#)
            });
            let reason = reason("MAX_TOKENS", "STOP");
            format!(
                r#"{{"candidates":[{{"content":{{"parts":[{parts}]}},"finishReason":"{reason}"}}]}}"#
            )
        }
        Provider::GeminiInteractions => {
            let output =
                json!({ "type": "model_output", "content": [{ "type": "text", "text": text }] });
            let steps = list(Some(output), &|id, name, arguments| {
                format!(
                    r#"{{"type":"function_call","id":{id},"name":{name},"arguments":{arguments}}}"#
                )
            });
            let status = reason("incomplete", "completed");
            format!(r#"{{"steps":[{steps}],"status":"{status}"}}"#)
        }
        Provider::Bedrock => {
            let content = list(Some(json!({ "text": text })), &|id, name, input| {
                format!(r#"{{"toolUse":{{"toolUseId":{id},"name":{name},"input":{input}}}}}"#)
            });
            let reason = reason("max_tokens", "end_turn");
            format!(
                r#"{{"output":{{"message":{{"content":[{content}]}}}},"stopReason":"{reason}"}}"#
            )
        }
        Provider::OpenAiResponses => {
            let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
            let message = json!({ "type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content });
            let output = list(
                (!text.is_empty()).then_some(message),
                &|id, name, arguments| {
                    json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments }).to_string()
                },
            );
            let status = reason("incomplete", "completed");
            format!(r#"{{"output":[{output}],"status":"{status}"}}"#)
        }
        _ => {
            let calls = list(None, &|id, name, arguments| {
                json!({ "id": id, "function": { "name": name, "arguments": arguments } })
                    .to_string()
            });
            let message = format!(r#"{{"content":{},"tool_calls":[{calls}]}}"#, json!(text));
            let reason = reason("length", "stop");
            format!(r#"{{"choices":[{{"message":{message},"finish_reason":"{reason}"}}]}}"#)
        }
    }
}

/// Whether the format holds a call's arguments in a string, where they can be broken.
pub fn has_arguments_as_text(provider: Provider) -> bool {
    matches!(
        provider,
        Provider::OpenAiChat | Provider::Mistral | Provider::OpenAiResponses
    )
}

/// A call in a request, with the text of its result.
#[derive(Debug, PartialEq)]
pub struct Paired {
    pub id: String,
    pub result: String,
}

/// The calls of a request body, after checking every rule on ids, names, arguments and pairing.
pub fn checked_calls(provider: Provider, body: &Value) -> Vec<Paired> {
    let mut calls = Vec::<Paired>::new();
    let mut answered = 0;
    for message in history_of(body) {
        let lists = ["tool_calls", "content", "parts"]
            .iter()
            .filter_map(|key| message[key].as_array());
        let items: Vec<_> = lists.flatten().chain([message]).collect();
        if message["role"].is_string() && !items.iter().any(|item| is_result(item)) {
            let continues_turn =
                provider == Provider::OpenAiResponses && message["role"] == "assistant";
            assert!(
                answered == calls.len() || continues_turn,
                "a message comes before a result in {body}"
            );
            let has_text = !text_at(message, &["/content"]).trim().is_empty();
            assert!(items.len() > 1 || has_text, "an empty message in {body}");
        }
        for item in items {
            if is_result(item) {
                let id = text_at(
                    item,
                    &[
                        "/tool_call_id",
                        "/tool_use_id",
                        "/call_id",
                        "/functionResponse/id",
                        "/toolResult/toolUseId",
                    ],
                );
                assert_eq!(id, calls[answered].id, "in {body}");
                let paths = [
                    "/content",
                    "/output",
                    "/result",
                    "/toolResult/content/0/text",
                    "/functionResponse/response/output",
                    "/functionResponse/response/error",
                ];
                calls[answered].result = text_at(item, &paths);
                answered += 1;
            } else if is_call(item) {
                check_name(
                    provider,
                    &text_at(
                        item,
                        &[
                            "/function/name",
                            "/functionCall/name",
                            "/toolUse/name",
                            "/name",
                        ],
                    ),
                );
                assert!(arguments_of(provider, item).is_object(), "in {body}");
                let id = text_at(
                    item,
                    &["/call_id", "/functionCall/id", "/toolUse/toolUseId", "/id"],
                );
                calls.push(Paired {
                    id,
                    result: String::new(),
                });
            }
        }
    }
    assert_eq!(answered, calls.len(), "in {body}");

    let mut seen = HashSet::new();
    for Paired { id, .. } in &calls {
        let is_omitted = provider == Provider::Gemini && id.is_empty();
        assert!(
            is_omitted || is_legal_id(provider, id) && seen.insert(id),
            "the id {id:?} in {body}"
        );
    }
    calls
}

/// The value at the first of these paths that the item has.
fn value_at<'a>(item: &'a Value, paths: &[&str]) -> &'a Value {
    paths
        .iter()
        .find_map(|path| item.pointer(path))
        .unwrap_or(&Value::Null)
}

fn text_at(item: &Value, paths: &[&str]) -> String {
    value_at(item, paths)
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

fn is_call(item: &Value) -> bool {
    matches!(
        item["type"].as_str(),
        Some("function" | "tool_use" | "function_call")
    ) || item["functionCall"].is_object()
        || item["toolUse"].is_object()
}

fn is_result(item: &Value) -> bool {
    item["role"] == "tool"
        || matches!(
            item["type"].as_str(),
            Some("tool_result" | "function_call_output" | "function_result")
        )
        || item["functionResponse"].is_object()
        || item["toolResult"].is_object()
}

fn arguments_of(provider: Provider, call: &Value) -> Value {
    if has_arguments_as_text(provider) {
        serde_json::from_str(&text_at(call, &["/function/arguments", "/arguments"])).unwrap()
    } else {
        value_at(
            call,
            &[
                "/input",
                "/functionCall/args",
                "/toolUse/input",
                "/arguments",
            ],
        )
        .clone()
    }
}

fn has_only(text: &str, punctuation: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn check_name(provider: Provider, name: &str) {
    let is_legal = match provider {
        Provider::Gemini | Provider::GeminiInteractions => {
            name.len() <= 128 && has_only(name, "_-.:")
        }
        _ => name.len() <= 64 && has_only(name, "_-"),
    };
    assert!(is_legal && !name.is_empty(), "the name {name:?}");
}

fn is_legal_id(provider: Provider, id: &str) -> bool {
    let is_legal = match provider {
        Provider::Mistral => id.len() == 9 && has_only(id, ""),
        Provider::Anthropic => has_only(id, "_-"),
        Provider::Bedrock => id.len() <= 64 && has_only(id, "_-.:"),
        Provider::OpenAiChat => id.len() <= 40,
        _ => id.len() <= 64,
    };
    is_legal && !id.is_empty()
}
