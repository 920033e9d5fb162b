//! The stored format. `data/conversation-v1.json` must open in every release, and is never edited.

use serde_json::{Value, json};
use tool_core::{Conversation, Provider, Request};

use crate::support::{history, registry, save_for_judge};

const VERSION_1: &str = include_str!("data/conversation-v1.json");

fn reversed(value: Value) -> Value {
    match value {
        Value::Object(members) => members
            .into_iter()
            .rev()
            .map(|(key, value)| (key, reversed(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(reversed).collect(),
        other => other,
    }
}

/// Leaves out what version 3 adds about `once` calls.
fn without_journal(mut value: Value) -> Value {
    match &mut value {
        Value::Object(members) => {
            members.retain(|key, _| key != "journal" && key != "once_calls");
            members
                .values_mut()
                .for_each(|member| *member = without_journal(member.take()));
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| *item = without_journal(item.take())),
        _ => {}
    }
    value
}

#[test]
fn version_1_opens_and_loses_nothing() {
    let conversation: Conversation = serde_json::from_str(VERSION_1).unwrap();
    let stored: Value = serde_json::from_str(VERSION_1).unwrap();
    let mut migrated = stored.clone();
    migrated["version"] = json!(3);
    migrated["turns"][1]["parts"][0]["text"] = json!("Look it up.");
    assert_eq!(without_journal(json!(conversation)), migrated);
    assert_eq!(
        serde_json::from_str::<Conversation>(&format!("{:#}", reversed(stored))).unwrap(),
        conversation
    );

    let thinking = json!({ "type": "thinking", "thinking": "Look it up.", "signature": "c2ln" });
    assert_eq!(
        history(Provider::Anthropic, &conversation)[1]["content"][0],
        thinking
    );
    let call =
        json!({ "functionCall": { "name": "refund", "args": {} }, "thoughtSignature": "c2ln" });
    assert_eq!(
        history(Provider::Gemini, &conversation)[3]["parts"][1],
        call
    );
    for &provider in Provider::ALL {
        save_for_judge(
            provider,
            "stored",
            &Request::new(provider, "m", &conversation, &registry()),
        );
    }
}

#[test]
fn what_cannot_be_opened_says_why() {
    let edited = |from, to| VERSION_1.replace(from, to);
    let cases = [
        (
            r#"{"turns":7,"version":4}"#.to_owned(),
            "unknown conversation format version 4; this release reads versions 1 to 3",
        ),
        (
            r#"[{"role":"user","content":"Hello"}]"#.to_owned(),
            "Conversation::import",
        ),
        (
            edited(r#"\"direct\"}}"#, r#"\"direct\"}"#),
            "turns[1]: parts[2]: `native` must hold a JSON object",
        ),
        (
            edited(r#""gemini""#, r#""other""#),
            "turns[2]: unknown provider",
        ),
    ];
    for (text, clue) in cases {
        let error = serde_json::from_str::<Conversation>(&text)
            .unwrap_err()
            .to_string();
        assert!(error.contains(clue), "{error}");
    }
}
