//! Streams: the same reply as unstreamed, servers' quirks, broken streams and limits.

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::provider::{Progress, ReplyErrorKind, ReplyStream};

use crate::pairs::{Pair, delta, open_router, pairs, responses};
use crate::support::{answered, history, in_chunks, parse, scripted, sse, streamed, summary};

#[test]
fn a_stream_ends_in_the_unstreamed_reply() {
    for Pair {
        provider,
        body,
        events,
        ..
    } in pairs()
    {
        let (reply, text) = (parse(provider, &body), sse(&events));
        assert_eq!(
            (reply.text(), summary(&reply)),
            ("Héllo", vec![("add", r#"{"n":1}"#)])
        );
        let spellings = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace("\n\n", "\n"),
            text.replace(
                "\n\n",
                "\n\nevent: heartbeat\ndata: still here\n\ndata:\n\n",
            ),
            text.replace("data: {", ": wait\n\nid: 1\nevent: x\ndata:{\ndata: "),
            format!("\u{feff}{}", text.trim_end()),
            format!("{text}data: [DONE]\n\ndata: junk\n\n"),
            body.to_string(),
            text,
        ];
        for text in spellings {
            assert_eq!(streamed(provider, &text).as_ref(), Ok(&reply), "{text}");
        }
    }
}

#[test]
fn opaque_parts_go_back_only_to_their_provider() {
    for Pair {
        provider,
        events,
        replay,
        ..
    } in pairs()
    {
        let reply = streamed(provider, &sse(events)).unwrap();
        assert_eq!(reply.messages(), replay);
        let conversation = answered(reply);
        assert_eq!(history(provider, &conversation)[1..=replay.len()], replay);
        for &other in Provider::ALL.iter().filter(|other| **other != provider) {
            let sent = Value::from(history(other, &conversation)).to_string();
            assert!(
                sent.contains("Héllo") && !sent.contains("SECRET") && !sent.contains("\"ab\""),
                "{sent}"
            );
        }
    }
}

#[test]
fn a_character_may_be_cut_between_its_two_escapes() {
    for Pair {
        provider, events, ..
    } in pairs()
    {
        let text = sse(events)
            .replace(r#""Hé""#, r#""Hé\ud83c""#)
            .replace(r#""llo""#, r#""\udf27llo""#);
        assert_eq!(
            streamed(provider, &text.replace("Héllo", "Hé🌧llo"))
                .unwrap()
                .text(),
            "Hé🌧llo",
            "{provider}"
        );
    }
    let fragment = |text| {
        delta(
            json!({ "tool_calls": [{ "index": 0, "function": { "name": "f", "arguments": text } }] }),
        )
    };
    let text = sse([fragment(r#"{"s":"<"#), fragment(r#">"}"#)])
        .replace('<', r"\ud83c")
        .replace('>', r"\udf27");
    let reply = streamed(OpenAiChat, &(text + "data: [DONE]")).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(reply.calls()[0].arguments()).unwrap(),
        json!({ "s": "🌧" })
    );
}

#[test]
fn progress_comes_as_it_arrives() {
    for Pair {
        provider, events, ..
    } in pairs()
    {
        let mut seen = Vec::new();
        let mut listener = |progress: Progress<'_>| match progress {
            Progress::Text(text) => seen.push(format!("text {text}")),
            Progress::Call { index, name, .. } => seen.push(format!("call {index} {name}")),
            Progress::Arguments {
                index, fragment, ..
            } => seen.push(format!("{index} {fragment}")),
            _ => {}
        };
        let mut stream = ReplyStream::new(provider);
        for byte in sse(events).bytes() {
            stream.push_with(&[byte], &mut listener).unwrap();
        }
        assert_eq!(seen[..3], ["text Hé", "text llo", "call 0 add"]);
        if provider == Gemini {
            assert_eq!(seen[3..], [r#"0 {"n":1}"#]);
        } else {
            assert_eq!(seen[3..], [r#"0 {"n""#, "0 :1}"]);
        }
    }
}

#[test]
fn a_stream_cut_anywhere_is_a_retryable_error() {
    for Pair {
        provider, events, ..
    } in pairs()
    {
        let text = sse(events);
        for end in 0..text.trim_end().len() {
            let error = in_chunks(provider, &text.as_bytes()[..end], 4096).unwrap_err();
            assert_eq!(
                (error.kind(), error.retryable()),
                (ReplyErrorKind::Interrupted, true),
                "{provider} at {end}"
            );
        }
    }
}

#[test]
fn an_error_in_a_stream_is_final() {
    let error = json!({ "error": { "type": "overloaded_error", "message": "M" } });
    let endings = [
        sse([&error]),
        format!("{error:#}"),
        format!("event: error\ndata: {}\n\n", error["error"]),
    ];
    for Pair {
        provider, events, ..
    } in pairs()
    {
        for ending in &endings {
            for text in [sse(&events[..3]) + ending, ending.clone()] {
                let error = streamed(provider, &text).unwrap_err();
                assert_eq!((error.message(), error.retryable()), ("M", true), "{text}");
            }
        }
        let mut stream = ReplyStream::new(provider);
        let error = stream.push(b"data: {\"a\":]\n\n").unwrap_err();
        assert_eq!(stream.push(sse(events).as_bytes()).as_ref(), Err(&error));
        assert_eq!(stream.finish(), Err(error));
    }
    let flat = sse([json!({ "type": "error", "code": "server_error", "message": "M" })]);
    assert_eq!(streamed(OpenAiResponses, &flat).unwrap_err().message(), "M");
}

#[test]
fn chat_fragments_find_their_calls() {
    type Fragment = (Option<u8>, &'static str, &'static str, &'static str);
    let check = |fragments: &[Fragment], expected: &[(&str, &str)]| {
        let events = fragments.iter().map(|(index, id, name, arguments)| {
            delta(json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] }))
        });
        let reply = streamed(OpenAiChat, &(sse(events) + "data: [DONE]")).unwrap();
        assert_eq!(summary(&reply), expected, "{fragments:?}");
    };
    let (one, two, zero) = (r#"{"n":"}"}"#, r#"{"n":2}"#, Some(0));
    // Whole calls without ids.
    check(
        &[(zero, "", "f", one), (zero, "", "f", two)],
        &[("f", one), ("f", two)],
    );
    check(
        &[(zero, "null", "f", one), (zero, "null", "g", "")],
        &[("f", one), ("g", "{}")],
    );
    check(
        &[
            (None, "", "f", one),
            (None, "", "f", ""),
            (None, "", "", two),
        ],
        &[("f", one), ("f", two)],
    );
    // A name on every fragment starts nothing, not even at an inner brace or at the end.
    check(
        &[
            (zero, "", "f", r#"{"n":"#),
            (zero, "", "f", "{}}"),
            (zero, "", "f", ""),
        ],
        &[("f", r#"{"n":{}}"#)],
    );
    // One id for two calls, and one call sent twice.
    check(
        &[(zero, "a", "f", one), (Some(1), "a", "f", one)],
        &[("f", one), ("f", one)],
    );
    check(
        &[(zero, "a", "f", one), (zero, "a", "f", one)],
        &[("f", one)],
    );
    check(
        &[
            (zero, "a", "f", r#"{"n":1,"m":2}"#),
            (zero, "a", "f", r#"{"m": 2, "n": 1}"#),
        ],
        &[("f", r#"{"n":1,"m":2}"#)],
    );
    // A float may be spelled anew, and two long integers differ in their last digit.
    let (short, padded) = (r#"{"n":1.5}"#, r#"{"n":1.50}"#);
    check(
        &[(zero, "a", "f", short), (zero, "a", "f", padded)],
        &[("f", short)],
    );
    let [first, second] = [
        r#"{"n":100000000000000000001}"#,
        r#"{"n":100000000000000000002}"#,
    ];
    check(
        &[(zero, "a", "f", first), (zero, "a", "f", second)],
        &[("f", first), ("f", second)],
    );
    check(
        &[(zero, "a", "f", one), (zero, "", "f", one)],
        &[("f", one)],
    );
    check(
        &[(zero, "a", "f", one), (zero, "a", "f", two)],
        &[("f", one), ("f", two)],
    );
    // A name in pieces, whose start may be another tool's name.
    check(
        &[
            (zero, "a", "refund", ""),
            (zero, "", "_status", ""),
            (zero, "", "", two),
        ],
        &[("refund_status", two)],
    );
    // Interleaved, with only the ids to go by.
    for index in [None, zero] {
        let fragments = [
            (index, "a", "f", "{"),
            (index, "b", "g", "["),
            (index, "a", "f", "}"),
            (index, "b", "", "]"),
        ];
        check(&fragments, &[("f", "{}"), ("g", "[]")]);
    }
    // A name that comes late.
    check(
        &[(zero, "a", "", "{"), (zero, "z", "f", "}")],
        &[("f", "{}")],
    );
}

#[test]
fn a_later_finish_reason_does_not_lift_a_veto() {
    let reason = |reason| json!({ "choices": [{ "delta": {}, "finish_reason": reason }] });
    let call = delta(
        json!({ "tool_calls": [{ "id": "a", "function": { "name": "f", "arguments": "{}" } }] }),
    );
    let reply = streamed(OpenAiChat, &sse([call, reason("length"), reason("stop")])).unwrap();
    assert!(reply.calls()[0].is_truncated());
}

#[test]
fn a_stream_that_starts_over_runs_nothing_twice() {
    for Pair {
        provider,
        mut events,
        ..
    } in pairs()
    {
        let start = match provider {
            Anthropic => json!({ "type": "message_start", "message": {} }),
            OpenAiResponses => {
                json!({ "type": "response.created", "response": { "status": "in_progress" } })
            }
            _ => continue,
        };
        events.insert(0, start);
        let text = sse(&events[..events.len() - 1]) + &sse(&events);
        assert!(
            streamed(provider, &text).unwrap_err().retryable(),
            "{provider}"
        );
    }
}

#[test]
fn responses_streams_may_leave_events_out() {
    let Pair { body, events, .. } = responses();
    let reply = parse(OpenAiResponses, &body);
    for missing in [
        &[".added"][..],
        &[".delta"],
        &[".done"],
        &[".added", ".delta"],
        &[".added", ".delta", ".done"],
    ] {
        let kept = events.iter().filter(|event| {
            !missing
                .iter()
                .any(|end| event["type"].as_str().unwrap().ends_with(end))
        });
        assert_eq!(
            streamed(OpenAiResponses, &sse(kept)).as_ref(),
            Ok(&reply),
            "without {missing:?}"
        );
    }
    let mut bare = events;
    bare.last_mut().unwrap()["response"]["output"] = json!([]);
    for index in [Value::Null, json!(0)] {
        for event in &mut bare {
            event["output_index"] = index.clone();
        }
        assert_eq!(
            streamed(OpenAiResponses, &sse(&bare)).as_ref(),
            Ok(&reply),
            "with index {index}"
        );
    }
}

#[test]
fn responses_calls_are_found_by_their_call_ids() {
    let item = |event: &str, id| {
        let item = json!({ "type": "function_call", "call_id": id, "name": id, "arguments": "" });
        json!({ "type": format!("response.output_item.{event}"), "item": item })
    };
    let delta = |id, text| json!({ "type": "response.function_call_arguments.delta", "item_id": id, "delta": text });
    let end = json!({ "type": "response.completed", "response": {} });
    let events = [
        item("added", "a"),
        item("added", "b"),
        delta("a", "[1]"),
        delta("b", "[2]"),
        item("done", "a"),
        item("done", "b"),
        end,
    ];
    assert_eq!(
        summary(&streamed(OpenAiResponses, &sse(events)).unwrap()),
        [("a", "[1]"), ("b", "[2]")]
    );
}

#[test]
fn a_whole_message_in_the_last_chunk_adds_only_what_is_missing() {
    let Pair {
        body, mut events, ..
    } = open_router();
    *events.last_mut().unwrap() = body.clone();
    let without_calls = events
        .iter()
        .filter(|event| event["choices"][0]["delta"].get("tool_calls").is_none());
    for text in [sse(&events), sse(without_calls), sse([&body])] {
        assert_eq!(streamed(OpenAiChat, &text), Ok(parse(OpenAiChat, &body)));
    }
}

#[test]
fn an_anthropic_call_without_fragments_keeps_its_input() {
    let block = json!({ "type": "tool_use", "id": "a", "name": "f", "input": { "n": 1 } });
    let events = [
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "input_json_delta", "partial_json": "" } }),
        json!({ "type": "message_stop" }),
    ];
    assert_eq!(
        summary(&streamed(Anthropic, &sse(events)).unwrap()),
        [("f", r#"{"n":1}"#)]
    );
}

#[test]
fn a_tiny_push_has_its_effect_at_once() {
    let event = sse([delta(json!({ "content": "Hi" }))]);
    for size in 1..12 {
        let mut stream = ReplyStream::new(OpenAiChat).with_max_bytes(1000);
        let mut heard = 0;
        for bytes in event.as_bytes().chunks(size) {
            stream.push_with(bytes, |_| heard += 1).unwrap();
        }
        assert_eq!(heard, 1);

        let bytes = vec![b'x'; size];
        let accepted = (0..2000).take_while(|_| stream.push(&bytes).is_ok());
        assert_eq!(accepted.count(), 1000 / size);
        assert_eq!(
            stream.push(b"x").unwrap_err().kind(),
            ReplyErrorKind::TooLarge
        );
    }
}

#[test]
fn endless_streams_hit_the_limit() {
    let text = "x".repeat(100);
    let pieces = [
        text.clone(),
        format!("data: {text}\n"),
        format!("{text}\n"),
        sse([delta(json!({ "content": text }))]),
        sse([delta(json!({ "reasoning": text }))]),
        sse([delta(
            json!({ "reasoning_details": [{ "type": "reasoning.text", "text": text }] }),
        )]),
        sse([delta(
            json!({ "tool_calls": [{ "function": { "name": "f", "arguments": "{}" } }] }),
        )]),
    ];
    for piece in pieces {
        let mut stream = ReplyStream::new(OpenAiChat).with_max_bytes(10_000);
        let error = (0..200)
            .find_map(|_| stream.push(piece.as_bytes()).err())
            .expect(&piece);
        assert_eq!(
            (error.kind(), error.retryable()),
            (ReplyErrorKind::TooLarge, false)
        );
    }
    for &provider in Provider::ALL {
        let body = scripted(provider, "", &vec![["a", "f", "{}"]; 40_001], false);
        assert_eq!(
            in_chunks(provider, body.as_bytes(), 4096)
                .unwrap_err()
                .kind(),
            ReplyErrorKind::TooLarge
        );
    }
}

/// Puts a value of another type at a random place.
fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    let mut children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && random.u8(..5) > 0 {
        let at = random.usize(..children.len());
        return damage(children[at], random);
    }
    let others = [
        json!(null),
        json!(""),
        json!("é\""),
        json!(1),
        json!(u64::MAX),
        json!([]),
        json!([1]),
        json!({}),
        json!([{}]),
    ];
    *value = random.choice(others).unwrap();
}

#[test]
fn whatever_is_read_from_a_damaged_stream_can_be_stored_and_sent() {
    let mut random = fastrand::Rng::with_seed(1);
    for Pair {
        provider, events, ..
    } in pairs()
    {
        let mut read = 0;
        for _ in 0..1000 {
            let mut events = events.clone();
            for _ in 0..3 {
                let [at, other] = [(); 2].map(|()| random.usize(..events.len()));
                match random.u8(..6) {
                    0 => events.swap(at, other),
                    1 => events.insert(at, events[other].clone()),
                    _ => damage(&mut events[at], &mut random),
                }
            }
            let Ok(reply) = in_chunks(provider, sse(&events).as_bytes(), 4096) else {
                continue;
            };
            let conversation = answered(reply);
            let stored = serde_json::to_value(&conversation).unwrap();
            assert_eq!(
                serde_json::from_value::<tool_core::Conversation>(stored).unwrap(),
                conversation
            );
            assert!(!history(provider, &conversation).is_empty());
            read += 1;
        }
        assert!(read > 300, "{provider}: only {read} streams were read");
    }
}
