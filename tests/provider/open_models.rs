//! Replies of servers for open models: `<think>` blocks in the text, and arguments that are sent again.

use serde_json::{Value, json};
use tool_core::Provider::{Anthropic, OpenAiChat};
use tool_core::provider::Stop;

use crate::live::{chat_stream, listen, pieces};
use crate::support::{answered, history, parse, scripted, streamed, summary};

#[test]
fn a_leading_think_block_is_reasoning_wherever_a_stream_cuts_it() {
    let cases = [
        ("<think>2 < 3, </so></think>\n\n4", "2 < 3, </so>", "4"),
        (
            "\r\n<think>\r\n é \r\n</think>\r\nA <think>b</think>",
            "é",
            "A <think>b</think>",
        ),
        ("<think>\n\n</think>\n\nHi", "", "Hi"),
        ("<think>never closed </thi", "never closed </thi", ""),
        (" <thinker> is a tag", "", " <thinker> is a tag"),
        ("Use <think>this</think>.", "", "Use <think>this</think>."),
        ("<thi", "", "<thi"),
    ];
    for (content, reasoning, text) in cases {
        let whole = parse(OpenAiChat, &scripted(OpenAiChat, content, &[], false));
        assert_eq!(whole.reasoning(), reasoning);
        assert_eq!(whole.text(), text);
        for size in 1..10 {
            let deltas = pieces(content, size).into_iter();
            let body = chat_stream(deltas.map(|piece| json!({ "content": piece })));
            let (heard, reply) = listen(OpenAiChat, body);
            assert_eq!(heard.reasoning, reasoning, "in pieces of {size}");
            assert_eq!(heard.text, text, "in pieces of {size}");
            assert_eq!(reply, whole);
        }
    }
}

#[test]
fn thinking_alone_is_an_empty_reply() {
    let reply = parse(
        OpenAiChat,
        &scripted(OpenAiChat, "<think>Hmm.</think>\n", &[], false),
    );
    assert_eq!(reply.stop(), Stop::Empty);
    assert!(reply.messages().is_empty());
}

#[test]
fn a_think_block_goes_back_unchanged_and_only_to_its_writer() {
    let content = "<think>\nSECRET\n</think>\n\n4";
    let conversation = answered(parse(
        OpenAiChat,
        &scripted(OpenAiChat, content, &[], false),
    ));
    assert_eq!(history(OpenAiChat, &conversation)[1]["content"], content);
    let elsewhere = Value::from(history(Anthropic, &conversation)).to_string();
    assert!(!elsewhere.contains("SECRET"), "{elsewhere}");
}

const OSLO: &str = r#"{"city":"Oslo"}"#;

/// The fragments of one call, with the members in `head` on the first and those in `later` on the others.
fn fragments(arguments: &[&str], head: &Value, later: &Value) -> String {
    let mut deltas = Vec::new();
    for (position, text) in arguments.iter().enumerate() {
        let mut fragment = if position == 0 { head } else { later }.clone();
        fragment["function"]["arguments"] = json!(text);
        deltas.push(json!({ "tool_calls": [fragment] }));
    }
    chat_stream(deltas)
}

fn head() -> Value {
    json!({ "index": 0, "id": "c", "function": { "name": "weather" } })
}

#[test]
fn arguments_that_are_sent_again_give_one_call() {
    let streams: [&[&str]; 8] = [
        &[r#"{"ci"#, r#"{"city":"Os"#, OSLO],
        &[
            "{",
            r#"{"city""#,
            r#"{"city":"#,
            r#"{"city":"Oslo""#,
            OSLO,
            OSLO,
        ],
        &[r#"{"city":"#, OSLO],
        &["", r#"{"city":"#, r#""Oslo"}"#, OSLO],
        &[r#"{"city":"#, r#""Oslo"}"#, r#"{ "city": "Oslo" }"#],
        &[OSLO, OSLO, OSLO],
        &["{}", r#"{"city":"#, r#""Oslo"}"#],
        &["{}", OSLO],
    ];
    let named = json!({ "index": 0, "function": { "name": "weather" } });
    let bare = json!({ "index": 0 });
    let servers = [
        (head(), &bare),
        (head(), &named),
        (head(), &head()),
        (named.clone(), &named),
    ];
    for arguments in streams {
        for (first, later) in &servers {
            let body = fragments(arguments, first, later);
            let reply = streamed(OpenAiChat, &body).unwrap();
            assert_eq!(summary(&reply), [("weather", OSLO)], "{body}");
            let (heard, _) = listen(OpenAiChat, &body);
            assert!(heard.fields.values().eq(["Oslo"]), "{body}");
        }
    }
}

#[test]
fn a_streamed_call_that_comes_again_whole_under_a_new_id_or_index_runs_once() {
    for (index, id) in [(0, "other"), (1, "c")] {
        let mut again = json!({ "index": index, "id": id });
        again["function"] = json!({ "name": "weather", "arguments": OSLO });
        let body = chat_stream([
            json!({ "tool_calls": [head()] }),
            json!({ "tool_calls": [{ "index": 0, "function": { "arguments": OSLO } }] }),
            json!({ "tool_calls": [again] }),
        ]);
        assert_eq!(
            summary(&streamed(OpenAiChat, &body).unwrap()),
            [("weather", OSLO)]
        );
    }
}

#[test]
fn fragments_that_only_look_like_repeats_are_joined() {
    let mut deep = vec![r#"{"a":"#; 12];
    deep.push("1}}}}}}}}}}}}");
    let streams: [&[&str]; 4] = [
        &[r#"{"a":"#, r#"{"a":1}"#, "}"],
        &[r#"{"a":["#, r#"{"a":["#, r#"{"a":[]}"#, "]}]}"],
        &deep,
        // Two different objects stay invalid JSON, since taking either would be a guess.
        &[OSLO, r#"{"city":"Rome"}"#],
    ];
    for arguments in streams {
        let (heard, reply) = listen(
            OpenAiChat,
            fragments(arguments, &head(), &json!({ "index": 0 })),
        );
        assert_eq!(summary(&reply), [("weather", &*arguments.concat())]);
        assert_eq!(heard.calls[0][2], arguments.concat());
    }
}
