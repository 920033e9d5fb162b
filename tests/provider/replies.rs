//! Unstreamed replies: endings, errors, usage and odd arguments.

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, Mistral, OpenAiChat, OpenAiResponses};
use tool_core::provider::{ReplyErrorKind, Stop};
use tool_core::{ErrorKind, Reply, ToolError};

use crate::support::{answered, history, parse, registry, scripted, summary};

const TWO_CALLS: [[&str; 3]; 2] = [["a", "add", r#"{"n":1}"#], ["b", "add", r#"{"n":2}"#]];

#[test]
fn the_ending_follows_from_what_is_present() {
    for &provider in Provider::ALL {
        let stop = |text, calls, cut| parse(provider, &scripted(provider, text, calls, cut)).stop();
        assert_eq!(stop("Hello.", &[], false), Stop::Answer);
        assert_eq!(stop("Hello.", &TWO_CALLS, false), Stop::Calls);
        assert_eq!(stop(" \n", &[], false), Stop::Empty);
        assert_eq!(stop("", &[], true), Stop::Length);
    }
}

#[tokio::test]
async fn the_last_call_of_a_cut_reply_is_truncated_though_it_parses() {
    for &provider in Provider::ALL {
        let reply = parse(provider, &scripted(provider, "", &TWO_CALLS, true));
        assert_eq!(
            errors(&reply).await,
            [None, Some(ErrorKind::Truncated)],
            "{provider}"
        );
    }
    let reply = parse(
        OpenAiChat,
        &scripted(OpenAiChat, "", &[["a", "add", ""], ["b", "add", "{"]], true),
    );
    assert!(
        reply.calls()[0].is_truncated(),
        "an interleaved call may not have had its arguments yet"
    );
}

#[tokio::test]
async fn no_call_of_a_refused_or_discarded_reply_runs() {
    let cases = [
        (OpenAiChat, "\"stop\"", "content_filter", Stop::Refused),
        (
            OpenAiChat,
            "\"stop\"",
            "insufficient_system_resource",
            Stop::Discarded,
        ),
        (Anthropic, "\"end_turn\"", "refusal", Stop::Refused),
        (
            Anthropic,
            "\"end_turn\"",
            "schema_enforcement_failed",
            Stop::Discarded,
        ),
        (Gemini, "\"STOP\"", "SAFETY", Stop::Refused),
        (Gemini, "\"STOP\"", "IMAGE_SAFETY", Stop::Refused),
        (
            Gemini,
            "\"STOP\"",
            "MALFORMED_FUNCTION_CALL",
            Stop::Discarded,
        ),
        (Gemini, "\"STOP\"", "OTHER", Stop::Discarded),
        (
            OpenAiResponses,
            "\"completed\"",
            "cancelled",
            Stop::Discarded,
        ),
    ];
    for (provider, usual, reason, stop) in cases {
        let reply = parse(
            provider,
            &scripted(provider, "", &TWO_CALLS, false).replace(usual, &format!("{reason:?}")),
        );
        assert_eq!((reply.stop(), reply.finish_reason()), (stop, Some(reason)));
        assert_eq!(errors(&reply).await, [Some(ErrorKind::Denied); 2]);
        assert_eq!(
            errors(&reply.into_call("add", r#"{"n":1}"#)).await,
            [Some(ErrorKind::Denied)]
        );
    }
}

async fn errors(reply: &Reply) -> Vec<Option<ErrorKind>> {
    let outcomes = registry().dispatch_all(reply.calls()).await;
    outcomes
        .iter()
        .map(|outcome| outcome.error().map(ToolError::kind))
        .collect()
}

#[test]
fn a_refusal_is_not_an_answer() {
    let message = json!({ "type": "message", "role": "assistant", "content": [{ "type": "refusal", "refusal": "No." }] });
    let details = json!({ "type": "refusal", "explanation": "No." });
    let bodies = [
        (
            OpenAiChat,
            json!({ "choices": [{ "message": { "content": null, "refusal": "No." }, "finish_reason": "stop" }] }),
        ),
        (
            OpenAiResponses,
            json!({ "status": "completed", "output": [message] }),
        ),
        (
            Anthropic,
            json!({ "content": [], "stop_reason": "refusal", "stop_details": details }),
        ),
        (
            Gemini,
            json!({ "promptFeedback": { "blockReason": "OTHER", "blockReasonMessage": "No." } }),
        ),
    ];
    for (provider, body) in bodies {
        let reply = parse(provider, &body);
        assert_eq!(
            (reply.stop(), reply.text(), reply.refusal()),
            (Stop::Refused, "", Some("No.")),
            "{provider}"
        );
    }
}

#[test]
fn errors_keep_the_providers_message() {
    let cases = [
        (
            OpenAiChat,
            json!({ "error": { "message": "M", "code": "rate_limit_exceeded" } }),
            true,
        ),
        (
            OpenAiChat,
            json!({ "error": { "message": "M", "code": 429, "type": "insufficient_quota" } }),
            false,
        ),
        (
            OpenAiChat,
            json!({ "choices": [{ "finish_reason": "error", "error": { "code": 502, "message": "M" } }] }),
            true,
        ),
        (OpenAiChat, json!({ "error": "M" }), false),
        (
            Mistral,
            json!({ "object": "error", "message": "M", "type": "invalid_function_call", "code": "3280" }),
            false,
        ),
        (Mistral, json!({ "message": "M", "request_id": "1" }), false),
        (Mistral, json!({ "detail": "M" }), false),
        (
            OpenAiResponses,
            json!({ "status": "failed", "output": [], "error": { "code": "server_error", "message": "M" } }),
            true,
        ),
        (
            Anthropic,
            json!({ "type": "error", "error": { "type": "api_error", "message": "M" } }),
            true,
        ),
        (
            Anthropic,
            json!({ "type": "error", "error": { "type": "authentication_error", "message": "M" } }),
            false,
        ),
        (
            Gemini,
            json!([{ "error": { "code": 503, "message": "M", "status": "UNAVAILABLE" } }]),
            true,
        ),
    ];
    for (provider, body, retryable) in cases {
        let error = Reply::parse(provider, body.to_string().as_bytes()).unwrap_err();
        assert_eq!(
            (error.kind(), error.message(), error.retryable()),
            (ReplyErrorKind::Provider, "M", retryable),
            "{body}"
        );
    }
    let failed = scripted(Mistral, "", &TWO_CALLS, false).replace("\"stop\"", "\"error\"");
    assert!(
        Reply::parse(Mistral, failed.as_bytes())
            .unwrap_err()
            .retryable()
    );
}

#[test]
fn an_errors_display_is_one_short_line() {
    let body = json!({ "error": { "message": "a\n\u{1b}[0m".repeat(10_000), "code": "b\n" } });
    let shown = Reply::parse(OpenAiChat, body.to_string().as_bytes())
        .unwrap_err()
        .to_string();
    assert!(
        shown.len() < 8192 && !shown.contains(char::is_control),
        "{shown}"
    );
}

#[test]
fn what_is_no_reply_says_what_it_is() {
    let anthropic = scripted(Anthropic, "Hello.", &[], false);
    let cases = [
        ("<html>Bad Gateway", "<html>"),
        ("data: {}\n\n", "ReplyStream"),
        (&anthropic, "one of anthropic"),
        ("{}", "{}"),
    ];
    for (body, clue) in cases {
        let error = Reply::parse(OpenAiChat, body.as_bytes()).unwrap_err();
        assert!(
            error.kind() == ReplyErrorKind::Malformed && error.message().contains(clue),
            "{error}"
        );
    }
    for &provider in Provider::ALL {
        let body = scripted(provider, "é", &TWO_CALLS, false);
        for end in 0..body.len() {
            assert!(
                Reply::parse(provider, &body.as_bytes()[..end])
                    .unwrap_err()
                    .retryable(),
                "{provider} at {end}"
            );
        }
        assert_eq!(
            parse(provider, &format!("\u{feff}\r\n{body}\r\n")),
            parse(provider, &body)
        );
    }
}

#[test]
fn usage_is_counted_the_same_way_everywhere() {
    let chat = |completion| {
        json!({ "choices": [], "usage": {
            "prompt_tokens": 100, "completion_tokens": completion, "total_tokens": 130,
            "prompt_tokens_details": { "cached_tokens": 60 }, "completion_tokens_details": { "reasoning_tokens": 20 },
        } })
    };
    let responses = json!({ "output": [], "usage": {
        "input_tokens": 100, "output_tokens": 30,
        "input_tokens_details": { "cached_tokens": 60 }, "output_tokens_details": { "reasoning_tokens": 20 },
    } });
    let anthropic = json!({ "content": [], "usage": {
        "input_tokens": 15, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 25,
        "output_tokens": 30, "output_tokens_details": { "thinking_tokens": 20 },
    } });
    let gemini = json!({ "usageMetadata": {
        "promptTokenCount": 90, "toolUsePromptTokenCount": 10, "cachedContentTokenCount": 60,
        "candidatesTokenCount": 10, "thoughtsTokenCount": 20,
    } });
    let bodies = [
        (OpenAiChat, chat(30)),
        (OpenAiChat, chat(10)),
        (OpenAiResponses, responses),
        (Anthropic, anthropic),
        (Gemini, gemini),
    ];
    for (provider, body) in bodies {
        let usage = parse(provider, &body).usage();
        let counts = [
            usage.input_tokens,
            usage.output_tokens,
            usage.cached_tokens,
            usage.reasoning_tokens,
        ];
        assert_eq!(counts, [100, 30, 60, 20].map(Some), "{body}");
        let unknown = parse(provider, &scripted(provider, "Hello.", &[], false)).usage();
        assert_eq!((unknown.input_tokens, unknown.output_tokens), (None, None));
    }
}

#[test]
fn arguments_keep_their_exact_text_and_cost_only_their_call() {
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(50_000), "]".repeat(50_000));
    for arguments in [
        r#"{ "a": 1.10, "a": 123456789012345678901234567890 }"#,
        r#"{"s":"\ud83d"}"#,
        &deep,
    ] {
        for &provider in Provider::ALL {
            let reply = parse(
                provider,
                &scripted(
                    provider,
                    "",
                    &[["a", "f", arguments], ["b", "g", "{}"]],
                    false,
                ),
            );
            assert_eq!(summary(&reply), [("f", arguments), ("g", "{}")]);
        }
        let call = format!(r#"{{"function":{{"name":"f","arguments":{arguments}}}}}"#);
        let reply = parse(
            Mistral,
            &format!(r#"{{"choices":[{{"message":{{"tool_calls":[{call}]}}}}]}}"#),
        );
        assert_eq!(summary(&reply), [("f", arguments)]);
    }
}

#[test]
fn half_a_character_in_the_envelope_loses_nothing_else() {
    let call = r#"{"id":"a","function":{"name":"f","arguments":"{\"s\":\"\ud83d\"}"}}"#;
    let message =
        format!(r#"{{"content":"a\udc00\\ud83d","reasoning":"\ud83d!","tool_calls":[{call}]}}"#);
    let reply = parse(
        OpenAiChat,
        &format!(r#"{{"choices":[{{"message":{message},"logprobs":-Infinity}}]}}"#),
    );
    assert_eq!(
        (reply.text(), summary(&reply)),
        ("a\u{fffd}\\ud83d", vec![("f", r#"{"s":"\ud83d"}"#)])
    );
    assert_eq!(
        history(OpenAiChat, &answered(reply))[1]["reasoning"],
        "\u{fffd}!"
    );
}

#[test]
fn content_may_be_a_plain_string() {
    assert_eq!(
        parse(
            Anthropic,
            &json!({ "content": "Hello.", "stop_reason": "end_turn" })
        )
        .text(),
        "Hello."
    );
    let output = json!([{ "type": "message", "role": "assistant", "content": "Hello." }]);
    assert_eq!(
        parse(OpenAiResponses, &json!({ "output": output })).text(),
        "Hello."
    );
}

#[test]
fn only_the_first_choice_is_read() {
    let choice = |index| json!({ "message": { "content": format!("{index}") }, "index": index });
    assert_eq!(
        parse(OpenAiChat, &json!({ "choices": [choice(0), choice(1)] })).text(),
        "0"
    );
    let candidate = |text| json!({ "content": { "parts": [{ "text": text }] } });
    assert_eq!(
        parse(
            Gemini,
            &json!({ "candidates": [candidate("0"), candidate("1")] })
        )
        .text(),
        "0"
    );
}

#[test]
fn a_call_is_read_once_in_either_form() {
    let function = json!({ "name": "add", "arguments": "" });
    for calls in [Value::Null, json!([{ "id": "a", "function": function }])] {
        let body = json!({ "choices": [{ "message": { "function_call": function, "tool_calls": calls } }] });
        assert_eq!(summary(&parse(OpenAiChat, &body)), [("add", "{}")]);
    }
}

#[test]
fn a_call_written_as_text_takes_the_texts_place() {
    for &provider in Provider::ALL {
        let reply = parse(provider, &scripted(provider, "add(1)", &[], false))
            .into_call("add", r#"{"n":1}"#);
        assert_eq!(
            (reply.stop(), reply.text(), summary(&reply)),
            (Stop::Calls, "", vec![("add", r#"{"n":1}"#)])
        );
        assert_eq!(history(provider, &answered(reply)).len(), 3);
    }
}

#[tokio::test]
async fn a_relays_word_for_an_unfinished_reply_is_a_veto() {
    let message =
        json!({ "tool_calls": [{ "id": "a", "function": { "name": "add", "arguments": "" } }] });
    let cases = [
        ("content_filter: OTHER", "", ErrorKind::Denied),
        ("sensitive", "", ErrorKind::Denied),
        ("network_error", "", ErrorKind::Denied),
        ("tool_calls", "max_output_tokens", ErrorKind::Truncated),
        ("tool_calls", "completed", ErrorKind::InvalidArguments),
    ];
    for (reason, native, kind) in cases {
        let choice =
            json!({ "message": message, "finish_reason": reason, "native_finish_reason": native });
        assert_eq!(
            errors(&parse(OpenAiChat, &json!({ "choices": [choice] }))).await,
            [Some(kind)],
            "{choice}"
        );
    }
}

#[test]
fn a_huge_error_is_quoted_and_not_built_into_a_tree() {
    let body = format!(
        r#"{{"error":{{"message":"M","list":[{}0]}}}}"#,
        "0,".repeat(1 << 20)
    );
    let error = Reply::parse(OpenAiChat, body.as_bytes()).unwrap_err();
    assert!(
        error.message().starts_with(r#"{"message":"M","list":[0,"#),
        "{error}"
    );
}
