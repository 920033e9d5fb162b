//! What a provider's error means, as a transport of any kind finds it out.

use std::error::Error;
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::provider::{ReplyError, ReplyStream};
use tool_core::transport::TransportError;
use tool_core::{Provider, Reply};

fn refused(status: u16, body: &Value) -> TransportError {
    with_headers(status, &[], body)
}

fn with_headers(status: u16, headers: &[(&str, &str)], body: &Value) -> TransportError {
    TransportError::from_response(status, headers.iter().copied(), body.to_string().as_bytes())
}

fn coded(code: &str, message: &str) -> Value {
    json!({ "error": { "code": code, "type": "invalid_request_error", "message": message } })
}

fn typed(kind: &str, message: &str) -> Value {
    json!({ "type": "error", "error": { "type": kind, "message": message } })
}

fn google(code: u16, status: &str, message: &str, details: &Value) -> Value {
    json!({ "error": { "code": code, "status": status, "message": message, "details": details } })
}

fn overflows() -> Vec<(Provider, u16, Value)> {
    let gemini = "The input token count (9) exceeds the maximum number of tokens allowed (8).";
    let gemini = google(400, "INVALID_ARGUMENT", gemini, &Value::Null);
    let relayed = json!({ "raw": "This model's Maximum Context Length is 8 tokens." });
    let relayed = json!({ "error": { "code": 400, "message": "Provider returned error", "metadata": relayed } });
    let mistral = |kind, code, message| json!({ "object": "error", "type": kind, "code": code, "message": message });
    let per_minute = "Request too large for a-model on tokens per min (TPM): Limit 8, Requested 9.";
    vec![
        (
            Provider::OpenAiResponses,
            400,
            coded("context_length_exceeded", "Too much."),
        ),
        (Provider::OpenAiChat, 400, relayed),
        (
            Provider::OpenAiChat,
            400,
            coded("", "Please reduce the length of the messages."),
        ),
        (
            Provider::OpenAiChat,
            400,
            json!({ "error": "prompt too long; exceeded max context length" }),
        ),
        (
            Provider::OpenAiChat,
            500,
            typed("exceed_context_size_error", "Too much."),
        ),
        (
            Provider::OpenAiChat,
            429,
            coded("rate_limit_exceeded", per_minute),
        ),
        (
            Provider::Anthropic,
            400,
            typed("invalid_request_error", "Prompt is too long: 9 > 8"),
        ),
        (
            Provider::Anthropic,
            413,
            typed("request_too_large", "Too many bytes."),
        ),
        (
            Provider::Mistral,
            400,
            mistral("invalid_request_prompt_too_long", "3059", "Too much."),
        ),
        (
            Provider::Mistral,
            400,
            mistral("invalid_args", "3051", "over the maximum context length"),
        ),
        (Provider::Gemini, 400, json!([gemini])),
        (Provider::GeminiInteractions, 400, gemini),
        (
            Provider::Bedrock,
            400,
            json!({ "message": "Input is too long for requested model." }),
        ),
        (
            Provider::Bedrock,
            400,
            json!({ "message": "The model returned: prompt is too long" }),
        ),
    ]
}

#[test]
fn an_overflow_is_known_on_every_provider_with_or_without_its_status() {
    for (provider, status, body) in overflows() {
        let parsed = Reply::parse(provider, body.to_string().as_bytes()).unwrap_err();
        for error in [refused(status, &body), parsed.into()] {
            assert!(error.is_context_overflow(), "{body}");
            assert!(!error.retryable(), "{body}");
        }
    }
}

#[test]
fn an_overflow_inside_a_stream_is_known() {
    let failed = json!({ "status": "failed", "error": { "code": "context_length_exceeded", "message": "No." } });
    let event = json!({ "type": "response.failed", "response": failed });
    let mut stream = ReplyStream::new(Provider::OpenAiResponses);
    let error = stream
        .push(format!("data: {event}\n\n").as_bytes())
        .unwrap_err();
    assert!(error.is_context_overflow());
}

#[test]
fn errors_that_only_resemble_an_overflow_are_none() {
    let per_minute = "Quota exceeded for input token count per minute.";
    let cases = [
        (
            429,
            google(429, "RESOURCE_EXHAUSTED", per_minute, &Value::Null),
        ),
        (400, coded("3051", "Invalid structured output syntax.")),
        (
            400,
            coded(
                "string_above_max_length",
                "Invalid 'name': string too long.",
            ),
        ),
        (
            400,
            coded(
                "tool_use_failed",
                "/q: \"maximum context length\" is not a number",
            ),
        ),
    ];
    for (status, body) in cases {
        assert!(!refused(status, &body).is_context_overflow(), "{body}");
    }
}

#[test]
fn a_spent_quota_is_not_retried_whatever_the_status_and_headers_say() {
    let details = json!({ "error_code": "enforced_spend_limit_reached" });
    let daily = json!([{ "violations": [{ "quotaId": "GenerateRequestsPerDayPerProject" }] }, { "retryDelay": "3s" }]);
    let bodies = [
        coded("insufficient_quota", "No credit."),
        typed("insufficient_quota", "No credit."),
        coded("project_spend_limit_exceeded", "Over the limit."),
        coded("1113", "No balance."),
        json!({ "error": { "type": "rate_limit_error", "message": "Over.", "details": details } }),
        google(429, "RESOURCE_EXHAUSTED", "Over.", &daily),
    ];
    for body in bodies {
        let error = with_headers(429, &[("x-should-retry", "true")], &body);
        assert!(!error.retryable(), "{body}");
        assert!(!error.is_context_overflow(), "{body}");
    }
}

#[test]
fn a_refused_call_is_retried_with_the_servers_words() {
    let body = coded("tool_use_failed", "/city: expected string");
    let error = with_headers(400, &[("x-should-retry", "false")], &body);
    assert!(error.retryable());
    assert_eq!(error.nudge(), Some("/city: expected string"));
    assert_eq!(error.code(), Some("tool_use_failed"));
    assert_eq!(refused(500, &coded("server_error", "Oops.")).nudge(), None);
}

#[test]
fn the_status_decides_where_the_body_leaves_doubt() {
    assert!(refused(429, &coded("", "Slow down.")).retryable());
    assert!(refused(400, &typed("overloaded_error", "Busy.")).retryable());
    assert!(!refused(400, &json!({ "error": "unknown field: timeout" })).retryable());
    assert!(!refused(401, &typed("api_error", "Who are you?")).retryable());
}

#[test]
fn a_wait_in_the_body_holds_unless_a_header_gives_one() {
    let details =
        json!([{ "violations": [{ "quotaId": "RequestsPerMinute" }] }, { "retryDelay": "14.5s" }]);
    let body = google(429, "RESOURCE_EXHAUSTED", "Over.", &details);
    let error = refused(429, &body);
    assert!(error.retryable());
    assert_eq!(error.code(), Some("RESOURCE_EXHAUSTED"));
    assert_eq!(error.retry_after(), Some(Duration::from_millis(14_500)));

    let error = with_headers(429, &[("Retry-After", " 2 ")], &body);
    assert_eq!(error.retry_after(), Some(Duration::from_secs(2)));

    for delay in ["-1s", "NaNs", "14", "s"] {
        let body = google(
            429,
            "RESOURCE_EXHAUSTED",
            "Over.",
            &json!([{ "retryDelay": delay }]),
        );
        assert_eq!(refused(429, &body).retry_after(), None, "{delay}");
    }
}

#[test]
fn a_prompt_over_mistrals_budget_for_a_minute_is_an_overflow() {
    let body = json!({ "object": "error", "type": "rate_limited", "code": "1300", "message": "Slow down." });
    let error = |remaining| {
        let headers = [
            ("x-ratelimit-limit-tokens-minute", "5000"),
            ("x-ratelimit-remaining-tokens-minute", remaining),
        ];
        with_headers(429, &headers, &body)
    };
    assert!(error("5000").is_context_overflow() && !error("5000").retryable());
    assert!(error("12").retryable());
    assert!(refused(429, &body).retryable());
}

#[test]
fn bedrock_gives_its_code_in_a_header() {
    let body = json!({ "message": "Wait." });
    let error = with_headers(
        400,
        &[("X-Amzn-ErrorType", "ThrottlingException:more")],
        &body,
    );
    assert_eq!(error.to_string(), "HTTP 400: Wait. (ThrottlingException)");
    assert!(error.retryable());
}

#[test]
fn the_providers_error_is_the_source() {
    let error = refused(401, &coded("invalid_api_key", "No."));
    let source = error
        .source()
        .unwrap()
        .downcast_ref::<ReplyError>()
        .unwrap();
    assert_eq!(source.code(), Some("invalid_api_key"));
}

#[test]
fn an_overflow_is_told_by_the_meaning_of_its_words() {
    #[rustfmt::skip]
    let wordings = [
        ("xAI", "This model's maximum prompt length is 256000 but the request contains 270100 tokens."),
        ("Together", "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 32769."),
        ("Together", "The input (9000 tokens) is longer than the model's context length (8192 tokens)."),
        ("LM Studio", "The number of tokens to keep from the initial prompt is greater than the context length."),
        ("LM Studio", "Trying to keep the first 9000 tokens when context the overflows. The context length is 4096."),
        ("Kimi", "Invalid request: Your request exceeded model token limit: 262144"),
        ("Z.ai", "Prompt exceeds max length"),
        ("Z.ai", "Prompt 超长"),
        ("DashScope", "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]"),
        ("MiniMax", "invalid params, context window exceeds limit (2013)"),
        ("OpenAI", "Your input exceeds the context window of this model. Please adjust your input and try again."),
        ("llama.cpp", "the request exceeds the available context size, try increasing it"),
        ("llama.cpp", "Context size has been exceeded."),
        ("made up", "Total tokens of image and text exceed max message tokens."),
        ("made up", "Input does not fit in the context window"),
        ("made up", "ContextWindowExceededError"),
        ("made up", "输入长度超过模型最大上下文长度"),
        ("Anthropic", "input length and `max_tokens` exceed context limit: 197000 + 4096 > 200000"),
    ];
    for (server, message) in wordings {
        for status in [400, 500] {
            let error = refused(status, &json!({ "error": message }));
            assert!(
                error.is_context_overflow() && !error.retryable(),
                "{server}: {message}"
            );
        }
    }
}

#[test]
fn other_limits_are_no_overflow() {
    let wordings = [
        "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens for this model",
        "Invalid 'prompt_cache_key': string too long. Expected a string with maximum length 64.",
        "Too many images in the prompt.",
        "Rate limit reached: too many tokens per minute.",
        "context deadline exceeded",
        "Timeout: deadline exceeded while processing the prompt",
        "Too many tokens, please wait before trying again.",
        "Invalid request body: temperature must be <= 2",
        "Invalid JSON payload received. Unknown name \"maximum\".",
    ];
    for message in wordings {
        assert!(
            !refused(400, &json!({ "error": message })).is_context_overflow(),
            "{message}"
        );
    }
}
