//! What the release with version 1 of the format stored. The files in `data/` are its output, and are never edited.

use serde_json::Value;
use tool_core::conversation::{Part, Turn};
use tool_core::{Conversation, Provider};

use crate::support::{body, reopened, results};

const PROVIDERS: &str = include_str!("data/providers-v1.json");
const WAITING: &str = include_str!("data/waiting-v1.json");
const INTERRUPTED: &str = include_str!("data/interrupted-v1.json");
const EMPTY: &str = include_str!("data/empty-v1.json");

fn open(stored: &str) -> Conversation {
    reopened(&serde_json::from_str(stored).unwrap())
}

/// Checks that `new` has everything that `old` has, in the same place.
fn assert_kept(old: &Value, new: &Value) {
    match old {
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| *key != "version") {
                assert_kept(member, &new[key]);
            }
        }
        Value::Array(items) => {
            // The migration adds a part for reasoning that was kept on the turn.
            let is_added = |item: &&Value| item["type"] == "reasoning" && item["native"].is_null();
            let kept: Vec<_> = new
                .as_array()
                .unwrap()
                .iter()
                .filter(|item| !is_added(item))
                .collect();
            assert_eq!(kept.len(), items.len());
            for (old, new) in items.iter().zip(kept) {
                assert_kept(old, new);
            }
        }
        _ => assert_eq!(new, old),
    }
}

#[test]
fn every_member_of_version_1_is_kept() {
    for stored in [PROVIDERS, WAITING, INTERRUPTED, EMPTY] {
        let migrated = serde_json::to_value(open(stored)).unwrap();
        assert_eq!(migrated["version"], 3);
        let mut stored: Value = serde_json::from_str(stored).unwrap();
        if let Some(Value::String(scope)) = stored.as_object_mut().unwrap().remove("turn_id") {
            assert!(migrated["journal"].as_str().unwrap().contains(&scope));
        }
        assert_kept(&stored, &migrated);
    }
    assert_eq!(open(WAITING).waiting().next().unwrap().tool(), "refund");
}

#[test]
fn reasoning_and_citations_of_version_1_become_readable() {
    let conversation = open(PROVIDERS);
    let mut thoughts = Vec::new();
    let mut sources = Vec::new();
    for part in conversation.turns().flat_map(Turn::parts) {
        match part {
            Part::Reasoning(text) => thoughts.push(text.strip_suffix(" thought.").unwrap()),
            Part::Citation(citation) => sources.push(citation.title.as_deref().unwrap()),
            _ => {}
        }
    }
    assert_eq!(
        thoughts,
        ["First", "Second", "Third", "Fourth", "Fifth", "Sixth"]
    );
    assert_eq!(sources, ["Two", "Three"]);
    assert_eq!(
        body(Provider::OpenAiChat, &conversation)
            .matches("First thought.")
            .count(),
        1
    );
}

#[test]
fn a_store_may_turn_numbers_into_floats_and_write_nulls() {
    let result = r#"{"text":"long","shown_bytes":512.0,"is_error":null,"images":null}"#;
    let call = format!(
        r#"{{"type":"call","id":"1","name":"a","arguments":"{{}}","result":{result},"native":null}}"#
    );
    let stored = format!(
        r#"{{"turns":[{{"role":"model","parts":[{call}],"later":1}}],"system":null,"version":2.0}}"#
    );
    assert!(results(&open(&stored))[0].is_shortened());
}
