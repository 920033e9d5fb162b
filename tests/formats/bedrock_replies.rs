//! Replies of Bedrock Converse, whole and streamed.

use serde_json::{Value, json};
use tool_core::Provider::Bedrock;
use tool_core::Reply;
use tool_core::conversation::Part;
use tool_core::provider::{ReplyErrorKind, ReplyStream, Stop};

use crate::event_stream::frame;
use crate::support::{answered, heard, parse, streamed};

pub fn body(content: &Value, stop_reason: &str) -> Value {
    let message = json!({ "role": "assistant", "content": content });
    json!({ "output": { "message": message }, "stopReason": stop_reason, "usage": usage() })
}

pub fn tool_use(id: &str) -> Value {
    json!({ "toolUse": { "toolUseId": id, "name": "add", "input": { "n": 1 } } })
}

fn usage() -> Value {
    json!({
        "inputTokens": 3, "cacheReadInputTokens": 40, "cacheWriteInputTokens": 500,
        "outputTokens": 5, "totalTokens": 548,
    })
}

fn event(name: &str, payload: &Value) -> Vec<u8> {
    frame("event", name, payload.to_string().as_bytes())
}

fn start(index: u32, start: &Value) -> Vec<u8> {
    event(
        "contentBlockStart",
        &json!({ "start": start, "contentBlockIndex": index, "p": "abc" }),
    )
}

fn delta(index: u32, delta: &Value) -> Vec<u8> {
    event(
        "contentBlockDelta",
        &json!({ "contentBlockIndex": index, "delta": delta }),
    )
}

fn start_call(index: u32, id: &str) -> Vec<u8> {
    start(
        index,
        &json!({ "toolUse": { "toolUseId": id, "name": "add" } }),
    )
}

fn input(index: u32, fragment: &str) -> Vec<u8> {
    delta(index, &json!({ "toolUse": { "input": fragment } }))
}

fn begin() -> Vec<u8> {
    event("messageStart", &json!({ "role": "assistant" }))
}

fn stream(blocks: &[Vec<u8>], stop_reason: &str) -> Vec<u8> {
    let stop = event("messageStop", &json!({ "stopReason": stop_reason }));
    let metadata = event("metadata", &json!({ "usage": usage() }));
    [begin(), blocks.concat(), stop, metadata].concat()
}

#[test]
fn a_stream_gives_the_same_reply_as_a_body_and_goes_back_unchanged() {
    let served = json!({ "toolUseId": "s", "name": "code", "type": "server_tool_use" });
    let result = json!({ "toolUseId": "s", "status": "success", "type": "code_result" });
    let mut content = json!([
        { "reasoningContent": { "reasoningText": { "text": "ab", "signature": "SIGNED" } } },
        { "reasoningContent": { "redactedContent": "QQ==" } },
        { "toolUse": served }, { "toolResult": result },
        { "text": "Héllo" }, tool_use("tooluse_1"),
    ]);
    content[2]["toolUse"]["input"] = json!({ "x": 2 });
    content[3]["toolResult"]["content"] = json!([{ "text": "4" }]);
    let blocks = [
        delta(0, &json!({ "reasoningContent": { "text": "a" } })),
        delta(0, &json!({ "reasoningContent": { "text": "b" } })),
        delta(0, &json!({ "reasoningContent": { "signature": "SIGNED" } })),
        event("contentBlockStop", &json!({ "contentBlockIndex": 0 })),
        delta(
            1,
            &json!({ "reasoningContent": { "redactedContent": "QQ==" } }),
        ),
        start(2, &json!({ "toolUse": served })),
        input(2, r#"{"x":2}"#),
        start(3, &json!({ "toolResult": result })),
        delta(3, &json!({ "toolResult": [{ "text": "4" }] })),
        event("somethingNew", &json!({ "more": 1 })),
        delta(4, &json!({ "text": "Hé" })),
        delta(4, &json!({ "text": "llo" })),
        start_call(5, "tooluse_1"),
        input(5, r#"{"n""#),
        input(5, ":1}"),
    ];
    let bytes = stream(&blocks, "tool_use");

    let reply = streamed(Bedrock, &bytes).unwrap();
    assert_eq!(reply, parse(Bedrock, &body(&content, "tool_use")));
    assert_eq!((reply.text(), reply.calls().len()), ("Héllo", 1));
    assert_eq!(
        reply.messages(),
        [json!({ "role": "assistant", "content": content })]
    );

    let usage = reply.usage();
    assert_eq!(
        [usage.input_tokens, usage.output_tokens],
        [Some(543), Some(5)]
    );
    assert_eq!(
        [usage.cached_tokens, usage.cache_write_tokens],
        [Some(40), Some(500)]
    );

    let heard = heard(Bedrock, &bytes);
    assert_eq!(
        [heard.reasoning, heard.text, heard.arguments],
        ["ab", "Héllo", r#"{"n":1}"#]
    );
    assert_eq!(heard.provider_tools, ["code"]);
}

#[test]
fn cited_text_is_text_with_its_sources() {
    let citation =
        json!({ "title": "Atlas", "location": { "web": { "url": "https://atlas.test" } } });
    let cited = json!({ "content": [{ "text": "Oslo." }], "citations": [citation] });
    let reply = parse(
        Bedrock,
        &body(&json!([{ "citationsContent": cited }]), "end_turn"),
    );
    let blocks = [
        delta(0, &json!({ "text": "Oslo." })),
        delta(0, &json!({ "citation": citation })),
    ];
    assert_eq!(
        streamed(Bedrock, &stream(&blocks, "end_turn")).unwrap(),
        reply
    );

    let conversation = answered(reply);
    let parts: Vec<_> = conversation.turns().next_back().unwrap().parts().collect();
    let [Part::Text("Oslo."), Part::Citation(citation)] = parts[..] else {
        panic!("{parts:?}")
    };
    assert_eq!(citation.url.as_deref(), Some("https://atlas.test"));
}

#[test]
fn interleaved_calls_keep_their_own_arguments() {
    let blocks = [
        start_call(0, "a"),
        start_call(1, "b"),
        input(0, r#"{"n":"#),
        input(1, ""),
        input(0, "1}"),
    ];
    let reply = streamed(Bedrock, &stream(&blocks, "tool_use")).unwrap();
    let arguments: Vec<_> = reply
        .calls()
        .iter()
        .map(tool_core::Call::arguments)
        .collect();
    assert_eq!(arguments, [r#"{"n":1}"#, "{}"]);
}

#[tokio::test]
async fn a_stop_reason_can_keep_a_call_from_running() {
    let cases = [
        ("max_tokens", Stop::Length),
        ("model_context_window_exceeded", Stop::Length),
        ("guardrail_intervened", Stop::Refused),
        ("content_filtered", Stop::Refused),
        ("malformed_tool_use", Stop::Discarded),
        ("malformed_model_output", Stop::Discarded),
        ("end_turn", Stop::Calls),
    ];
    for (reason, stop) in cases {
        let reply = parse(Bedrock, &body(&json!([tool_use("a")]), reason));
        assert_eq!(reply.stop(), stop);
        let outcome = crate::support::registry().dispatch(&reply.calls()[0]).await;
        assert_eq!(outcome.error().is_none(), stop == Stop::Calls, "{reason}");
    }
}

#[test]
fn an_index_may_follow_its_delta() {
    let late = br#"{"delta":{"toolUse":{"input":"{\"n\":1}"}},"contentBlockIndex":1}"#;
    let blocks = [
        start_call(0, "a"),
        start_call(1, "b"),
        frame("event", "contentBlockDelta", late),
    ];
    let reply = streamed(Bedrock, &stream(&blocks, "tool_use")).unwrap();
    assert_eq!(reply.calls()[0].arguments(), "{}");
    assert_eq!(reply.calls()[1].arguments(), r#"{"n":1}"#);
}

#[test]
fn a_frame_is_heard_with_its_last_byte() {
    let mut stream = ReplyStream::new(Bedrock);
    let mut heard = 0;
    for byte in [begin(), delta(0, &json!({ "text": "Hi" }))].concat() {
        stream.push_with(&[byte], |_| heard += 1).unwrap();
    }
    assert_eq!(heard, 1);
}

#[test]
fn a_stream_is_no_reply_until_its_stop_has_come() {
    let unfinished = [begin(), start_call(0, "a"), input(0, r#"{"n":1}"#)].concat();
    let stop = event("messageStop", &json!({ "stopReason": "tool_use" }));
    let bytes = [unfinished, stop].concat();
    for end in 0..bytes.len() {
        let mut stream = ReplyStream::new(Bedrock);
        stream.push(&bytes[..end]).unwrap();
        assert_eq!(
            stream.finish().unwrap_err().kind(),
            ReplyErrorKind::Interrupted
        );
    }
    assert_eq!(streamed(Bedrock, &bytes).unwrap().calls().len(), 1);
}

#[test]
fn an_exception_in_a_stream_is_told_apart_by_its_name() {
    let fail = |name, message| {
        let payload = json!({ "message": message }).to_string();
        let bytes = [begin(), frame("exception", name, payload.as_bytes())].concat();
        streamed(Bedrock, &bytes).unwrap_err()
    };
    for name in [
        "throttlingException",
        "modelStreamErrorException",
        "internalServerException",
    ] {
        let error = fail(name, "Later.");
        assert_eq!((error.code(), error.message()), (Some(name), "Later."));
        assert!(error.retryable());
    }
    assert!(!fail("validationException", "No.").retryable());
    assert!(fail("validationException", "Input is too long.").is_context_overflow());
}

#[test]
fn a_stream_that_makes_no_sense_is_an_error() {
    let unstarted = stream(&[input(0, "{}")], "tool_use");
    let begun_twice = stream(
        &[start_call(0, "a"), begin(), start_call(0, "b")],
        "tool_use",
    );
    let cases = [
        (&unstarted[..], "never started"),
        (&begun_twice, "part of the way through"),
        (b"data: {\"choices\":[]}\n\n", "not an AWS event stream"),
        (
            br#"{"message":"The model is unknown."}"#,
            "The model is unknown.",
        ),
    ];
    for (bytes, message) in cases {
        let error = streamed(Bedrock, bytes).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn many_small_frames_cannot_pass_the_limit() {
    let mut stream = ReplyStream::new(Bedrock).with_max_bytes(10_000);
    let more = delta(0, &json!({ "text": "x".repeat(100) }));
    let error = (0..200).find_map(|_| stream.push(&more).err()).unwrap();
    assert_eq!(error.kind(), ReplyErrorKind::TooLarge);
}

#[test]
fn a_reply_is_not_taken_for_that_of_another_format() {
    let body = body(&json!([{ "text": "Hi." }]), "end_turn").to_string();
    for &other in tool_core::Provider::ALL
        .iter()
        .filter(|other| **other != Bedrock)
    {
        let error = Reply::parse(other, body.as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ReplyErrorKind::Malformed, "{other}");
    }
}
