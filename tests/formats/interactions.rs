//! Requests to Gemini Interactions, and its replies.

use serde_json::{Value, json};
use tool_core::Provider::{self, GeminiInteractions};
use tool_core::provider::{Effort, ReplyErrorKind, Stop, ToolChoice};
use tool_core::{Content, Conversation, Document, Image, Reply, Runner, Script};

use crate::support::{
    PNG, answered, asked, heard, judged, parse, push, registry, request, streamed,
};

const MODEL: &str = "gemini-3-flash-preview";
const UNSIGNED: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn call(id: &str, arguments: &Value) -> Value {
    json!({ "type": "function_call", "id": id, "name": "add", "arguments": arguments })
}

fn interaction(status: &str) -> Value {
    let usage = json!({
        "total_input_tokens": 156, "total_cached_tokens": 100,
        "total_output_tokens": 34, "total_thought_tokens": 118, "total_tokens": 308,
    });
    json!({ "id": "v1_a", "model": MODEL, "status": status, "usage": usage })
}

fn body(steps: &Value, status: &str) -> Value {
    let mut body = interaction(status);
    body["steps"] = steps.clone();
    body
}

fn start(index: u32, step: &Value) -> Value {
    json!({ "step": step, "index": index, "event_type": "step.start" })
}

fn delta(index: u32, delta: &Value) -> Value {
    json!({ "event_type": "step.delta", "index": index, "delta": delta })
}

fn arguments(index: u32, fragment: &str) -> Value {
    delta(
        index,
        &json!({ "type": "arguments_delta", "arguments": fragment }),
    )
}

fn completed(interaction: &Value) -> Value {
    json!({ "event_type": "interaction.completed", "interaction": interaction })
}

fn stream(events: &[Value]) -> Vec<u8> {
    let created =
        json!({ "event_type": "interaction.created", "interaction": { "status": "in_progress" } });
    let mut stream = String::new();
    for event in [created].iter().chain(events) {
        let name = event["event_type"].as_str().unwrap();
        stream.extend(["event: ", name, "\ndata: ", &event.to_string(), "\n\n"]);
    }
    (stream + "event: done\ndata: [DONE]\n\n").into_bytes()
}

fn input(conversation: &Conversation) -> Value {
    judged(&request(GeminiInteractions, MODEL, conversation))["input"].take()
}

#[test]
fn a_stream_gives_the_same_reply_as_a_body_and_goes_back_unchanged() {
    let source = json!([{ "type": "url_citation", "url": "https://atlas.test" }]);
    let search =
        json!({ "type": "google_search_call", "id": "s", "arguments": { "queries": ["x"] } });
    let steps = json!([
        { "type": "thought", "signature": "c2ln", "summary": [text("Hm.")] },
        search,
        { "type": "model_output", "content": [{ "type": "text", "text": "Héllo", "annotations": source }] },
        call("a", &json!({ "n": 1 })),
        call("b", &json!({})),
    ]);
    let whole = body(&steps, "requires_action");
    let bytes = stream(&[
        start(0, &json!({ "type": "thought" })),
        delta(
            0,
            &json!({ "type": "thought_summary", "content": text("Hm.") }),
        ),
        delta(
            0,
            &json!({ "type": "thought_signature", "signature": "c2ln" }),
        ),
        start(1, &json!({ "type": "google_search_call", "id": "s" })),
        delta(
            1,
            &json!({ "type": "google_search_call", "arguments": search["arguments"] }),
        ),
        start(2, &json!({ "type": "model_output" })),
        delta(2, &text("Hé")),
        delta(2, &text("llo")),
        delta(
            2,
            &json!({ "type": "text_annotation_delta", "annotations": source }),
        ),
        json!({ "event_type": "step.stop", "index": 2 }),
        start(3, &call("a", &json!({}))),
        start(4, &call("b", &json!({}))),
        arguments(3, r#"{"n""#),
        arguments(3, ":1}"),
        // The steps are repeated here, and must not count twice.
        completed(&whole),
    ]);

    let reply = streamed(GeminiInteractions, &bytes).unwrap();
    assert_eq!(reply, parse(GeminiInteractions, &whole));
    assert_eq!(Value::from(reply.messages()), steps);
    let usage = reply.usage();
    assert_eq!(
        [usage.input_tokens, usage.output_tokens],
        [Some(156), Some(152)]
    );
    assert_eq!(
        [usage.cached_tokens, usage.reasoning_tokens],
        [Some(100), Some(118)]
    );

    let heard = heard(GeminiInteractions, &bytes);
    assert_eq!(
        [heard.reasoning, heard.text, heard.arguments],
        ["Hm.", "Héllo", r#"{"n":1}"#]
    );
    assert_eq!(heard.provider_tools, ["google_search"]);
    assert_eq!(input(&answered(reply)).as_array().unwrap().len(), 8);
}

#[test]
fn a_call_that_starts_with_its_arguments_keeps_them() {
    let events = [
        start(0, &call("a", &json!({ "n": 1 }))),
        completed(&interaction("requires_action")),
    ];
    let reply = streamed(GeminiInteractions, &stream(&events)).unwrap();
    assert_eq!(reply.calls()[0].arguments(), r#"{"n":1}"#);
}

#[test]
fn a_call_that_is_cut_before_its_arguments_does_not_run() {
    let empty = json!({});
    let events = [
        start(0, &call("a", &empty)),
        start(1, &call("b", &empty)),
        completed(&interaction("incomplete")),
    ];
    let reply = streamed(GeminiInteractions, &stream(&events)).unwrap();
    assert_eq!(reply.stop(), Stop::Length);
    assert_eq!(
        reply
            .calls()
            .iter()
            .filter(|call| call.is_truncated())
            .count(),
        2
    );

    let error = streamed(GeminiInteractions, &stream(&events[..2])).unwrap_err();
    assert_eq!(error.kind(), ReplyErrorKind::Interrupted);
}

#[test]
fn the_status_says_how_a_reply_ended() {
    let steps = json!([call("a", &json!({ "n": 1 }))]);
    let cases = [
        ("completed", Stop::Calls),
        ("budget_exceeded", Stop::Length),
        ("requires_continuation", Stop::Length),
        ("cancelled", Stop::Discarded),
        ("in_progress", Stop::Discarded),
    ];
    for (status, stop) in cases {
        assert_eq!(
            parse(GeminiInteractions, &body(&steps, status)).stop(),
            stop,
            "{status}"
        );
    }
}

#[test]
fn a_failure_is_an_error_with_its_code() {
    let error = json!({ "code": "unavailable", "message": "Later." });
    let mut failed = body(&json!([]), "failed");
    failed["errors"] = json!([error]);
    let bodies = [
        failed.to_string().into_bytes(),
        stream(&[completed(&failed)]),
        stream(&[json!({ "event_type": "error", "error": error })]),
    ];
    for bytes in bodies {
        let error = streamed(GeminiInteractions, &bytes).unwrap_err();
        assert_eq!(error.to_string(), "provider error (unavailable): Later.");
        assert!(error.retryable());
    }
    let unstarted = streamed(GeminiInteractions, &stream(&[arguments(0, "{}")])).unwrap_err();
    assert_eq!(unstarted.kind(), ReplyErrorKind::Malformed);
}

#[test]
fn a_request_holds_every_step_and_asks_google_to_store_none() {
    let steps = json!([{ "type": "thought", "signature": "c2ln" }, call("a", &json!({ "n": 1 }))]);
    let mut conversation = answered(parse(GeminiInteractions, &body(&steps, "requires_action")));
    conversation.system("Be brief.");
    let request = request(GeminiInteractions, MODEL, &conversation)
        .max_tokens(9)
        .effort(Effort::Max);
    let request = request
        .tool_choice(ToolChoice::Named("add".to_owned()))
        .unwrap();

    let schema = &registry().definitions(Provider::Gemini)[0]["functionDeclarations"][0]["parametersJsonSchema"];
    let expected = json!({
        "model": MODEL,
        "system_instruction": "Be brief.",
        "input": [
            { "type": "user_input", "content": [text("Go.")] }, steps[0], steps[1],
            { "type": "function_result", "call_id": "a", "name": "add", "result": "ok" },
        ],
        "tools": [{ "type": "function", "name": "add", "description": "Adds one to a number.", "parameters": schema }],
        "generation_config": {
            "max_output_tokens": 9, "thinking_level": "high", "thinking_summaries": "auto",
            "tool_choice": { "allowed_tools": { "mode": "any", "tools": ["add"] } },
            "stream_function_call_arguments": true,
        },
        "store": false,
        "stream": true,
    });
    assert_eq!(judged(&request.stream(true)), expected);
}

#[test]
fn the_first_call_of_another_models_turn_gets_the_stand_in_signature() {
    let tool_use = |id| json!({ "type": "tool_use", "id": id, "name": "add", "input": {} });
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": "c2ln" });
    let foreign = json!({ "content": [thinking, tool_use("a"), tool_use("b")] });
    let steps = input(&answered(parse(Provider::Anthropic, &foreign)));
    assert_eq!(steps[1]["signature"], UNSIGNED);
    assert_eq!(steps[2], call("b", &json!({})));
}

#[test]
fn files_go_in_messages_and_in_results() {
    let content = Content::text("See.")
        .with_image(Image::from_base64("image/png", PNG))
        .with_document(Document::new("application/pdf", b"%PDF"));
    let mut conversation = Conversation::new();
    conversation.user(content.clone());
    let reply = parse(
        GeminiInteractions,
        &body(&json!([call("a", &json!({}))]), "requires_action"),
    );
    push(&mut conversation, reply, &content);

    let expected = json!([
        text("See."),
        { "type": "image", "mime_type": "image/png", "data": PNG },
        { "type": "document", "mime_type": "application/pdf", "data": "JVBERg==" },
    ]);
    let steps = input(&conversation);
    assert_eq!(steps[0]["content"], expected);
    assert_eq!(steps[2]["result"], expected);
}

#[tokio::test]
async fn a_long_answer_is_continued_with_its_token_and_the_same_input() {
    let piece = |words, status| {
        body(
            &json!([{ "type": "model_output", "content": [text(words)] }]),
            status,
        )
    };
    let mut paused = piece("It has", "requires_continuation");
    paused["continuation_token"] = json!("more");
    let script = Script::new(GeminiInteractions)
        .reply(parse(GeminiInteractions, &paused))
        .reply(parse(GeminiInteractions, &piece(" shipped.", "completed")));
    let runner = Runner::new(script.clone(), MODEL, registry());
    let report = runner.run(&mut asked()).await.unwrap();
    assert_eq!(report.answer(), Some("It has shipped."));

    let mut requests = script.requests();
    requests[0]["continuation_token"] = json!("more");
    assert_eq!(requests[0], requests[1]);
}

#[test]
fn a_reply_is_not_taken_for_that_of_another_format() {
    let body = body(&json!([]), "completed").to_string();
    for &other in Provider::ALL
        .iter()
        .filter(|other| **other != GeminiInteractions)
    {
        let error = Reply::parse(other, body.as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ReplyErrorKind::Malformed, "{other}");
    }
}

fn coded(code: &str) -> Value {
    json!({ "error": { "code": code, "message": "The model's words." } })
}

#[test]
fn an_errors_code_tells_a_bad_call_from_a_spent_quota() {
    let error = |status, code| {
        let headers = [("content-type", "application/json")];
        let body = coded(code).to_string();
        tool_core::transport::TransportError::from_response(status, headers, body.as_bytes())
    };
    for code in ["malformed_tool_call", "malformed_function_call"] {
        assert_eq!(error(400, code).nudge(), Some("The model's words."));
    }
    assert!(!error(429, "quota_exceeded").retryable());
    assert!(error(429, "rate_limit_exceeded").retryable());
}

#[test]
fn a_blocked_reply_is_a_refusal_in_each_form_of_error() {
    let error = coded("safety")["error"].take();
    let failed = json!({ "status": "failed", "errors": [error] });
    let event = json!({ "event_type": "error", "error": error });
    for body in [
        coded("safety").to_string(),
        failed.to_string(),
        format!("data: {event}\n\n"),
    ] {
        let reply = streamed(GeminiInteractions, body.as_bytes()).unwrap();
        assert_eq!(reply.stop(), Stop::Refused);
        assert_eq!(reply.refusal(), Some("The model's words."));
    }
}
