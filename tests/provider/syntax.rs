//! The JSON of replies and requests, with `serde_json` as the judge.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde::de::IgnoredAny;
use serde_json::json;
use tool_core::Provider::{self, Anthropic};
use tool_core::{Conversation, Reply, Request};

use crate::support::{parse, registry};

/// Pieces of a string's inside: plain text, whole escapes, broken ones, and bytes that must be escaped.
const STRING_PIECES: &[&str] = &[
    "a",
    " ",
    "!#[]",
    "seven..",
    "é",
    "今天",
    "😀",
    "\u{7f}",
    r#"\""#,
    r"\\",
    r"\/",
    r"\b\f",
    r"\n\r\t",
    r"\u0000",
    r"\u00E9",
    r"\uffff",
    r"\ud83d\ude00",
    r"\ud83d",
    r"\ude00",
    r"\u+123",
    r"\u12",
    r"\ué",
    r"\é",
    r"\x",
    "\\",
    "\"",
    "\n",
    "\u{1f}",
];

const TOKENS: &[&str] = &[
    "", " ", "\n", "\u{c}", "{", "}", "[", "]", ",", ":", "\"", "\\", "0", "7", "-", ".", "e",
    "null", "é",
];

/// It has each kind of value both where the reader looks into it and where it is skipped.
const REPLY: &str = r#"{"id":"m","a":null,"b":10,"c":"x","d":[1,{}],"e\n":true,"content":[{"type":"text","text":"a\n"},{}],
    "usage":{"input_tokens":0,"output_tokens":25}}"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_string_is_decoded_as_serde_json_does(pieces in vec(select(STRING_PIECES), 0..7)) {
        let string = format!("\"{}\"", pieces.concat());
        let body = format!(r#"{{"content":[{{"type":"text","text":{string}}}]}}"#);
        let reply = Reply::parse(Anthropic, body.as_bytes());
        prop_assert_eq!(reply.is_ok(), serde_json::from_str::<IgnoredAny>(&body).is_ok());
        if let Ok(reply) = reply {
            match serde_json::from_str::<String>(&string) {
                Ok(expected) => prop_assert_eq!(reply.text(), expected),
                Err(_) => prop_assert!(reply.text().contains('\u{fffd}'), "half a character is replaced"),
            }
        }
    }

    #[test]
    fn an_edited_reply_is_read_only_if_it_is_json(at: Index, removed in 0..2_usize, token in select(TOKENS)) {
        let mut body = REPLY.to_owned();
        let at = 1 + at.index(body.len() - 2);
        body.replace_range(at..at + removed, token);
        // Without this key, JSON is no reply.
        prop_assume!(body.contains(r#""content":["#));
        let is_json = serde_json::from_str::<IgnoredAny>(&body).is_ok();
        prop_assert_eq!(Reply::parse(Anthropic, body.as_bytes()).is_ok(), is_json, "{}", body);
    }

    #[test]
    fn a_count_of_any_length_is_read(count: u64, shift in 0..64) {
        let count = count >> shift;
        let reply = parse(Anthropic, &json!({ "content": [], "usage": { "output_tokens": count } }));
        prop_assert_eq!(reply.usage().output_tokens, Some(count));
    }

    #[test]
    fn to_json_writes_the_bytes_of_serde_json(
        provider in select(Provider::ALL),
        text in vec(any::<char>(), 0..40),
        temperature in prop_oneof![any::<f64>(), 0.0..2.0, (0..200_u8).prop_map(|n| f64::from(n) / 100.0)],
    ) {
        let text = String::from_iter(text);
        let mut conversation = Conversation::new();
        conversation.user(&*text);
        let request = Request::new(provider, "m", &conversation, &registry())
            .temperature(temperature)
            .extra(&text, json!({ "list": [text, null, 1.5], "empty": {} }));
        prop_assert_eq!(request.to_json().unwrap(), serde_json::to_vec(&request).unwrap());
    }
}
