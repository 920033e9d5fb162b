//! A user's `Deserialize` runs once for a valid call, and is given nothing that makes it panic.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::built;
use super::flatten::Span;
use super::untagged::Host;

thread_local! {
    static RUNS: Cell<u32> = const { Cell::new(0) };
    static ERRORS: Cell<u32> = const { Cell::new(0) };
}

/// Counts the errors that an `unwrap` would have panicked on.
fn counted<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    RUNS.set(RUNS.get() + 1);
    T::deserialize(from).inspect_err(|_| ERRORS.set(ERRORS.get() + 1))
}

types! {
    struct Note { text: Option<String> }
    struct Fields {
        #[serde(deserialize_with = "counted")] text: String,
        #[serde(default, deserialize_with = "counted")] note: Option<String>,
        #[serde(deserialize_with = "counted")] files: BTreeMap<PathBuf, u8>,
        #[serde(deserialize_with = "counted")] names: BTreeSet<String>,
        host: Host,
    }
    struct Plain { #[serde(deserialize_with = "counted")] note: Note, fields: Fields }
    #[serde(tag = "op")]
    enum Tagged { Run(Fields) }
    struct Flattened { op: String, #[serde(flatten)] only: Option<Span>, #[serde(flatten)] fields: Fields }
    #[serde(untagged)]
    enum Untagged { Stop { stop: bool }, Run { op: String, fields: Fields } }
}

#[test]
fn each_value_is_read_once() {
    let fields = json!({ "text": "t", "note": "n", "files": { "a//b": 1, "c": 2 }, "names": ["a/", "a"], "host": "h" });
    let mut inline = fields.clone();
    inline["op"] = json!("Run");
    let nested = json!({ "op": "Run", "fields": fields });
    for (registry, sent) in [
        (taking!(Fields), &fields),
        (taking!(Tagged), &inline),
        (taking!(Flattened), &inline),
        (taking!(Untagged), &nested),
    ] {
        RUNS.set(0);
        built(&registry, sent);
        assert_eq!(RUNS.get(), 4, "{sent}");
    }
}

#[test]
fn a_definition_gives_a_deserializer_no_error_to_unwrap() {
    types! {
        #[serde(tag = "op")]
        enum Shout {
            Always { #[serde(deserialize_with = "counted")] text: String },
            Maybe { #[serde(default, deserialize_with = "counted")] text: Option<String> },
            Files { #[serde(deserialize_with = "counted")] files: BTreeMap<PathBuf, u8> },
        }
    }
    taking!(Shout);
    assert_eq!(ERRORS.get(), 0);
    taking!(Plain);
    assert_eq!(ERRORS.get(), 0);
    taking!(Tagged);
    assert_eq!(ERRORS.get(), 0);
    taking!(Flattened);
    assert_eq!(ERRORS.get(), 0);
    taking!(Untagged);
    assert_eq!(ERRORS.get(), 0);
}
