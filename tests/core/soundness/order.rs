//! Fields in the schema's order take a shorter way through the validator, which must end where the usual one does.
#![allow(dead_code, reason = "the tests read fields through `Debug`")]

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use super::{built, refused_at};
use crate::support::{echoing, paths, result, send};

#[track_caller]
fn assert_builds(registry: &tool_core::Registry, v: &str, expected: &str) {
    assert_eq!(built(registry, v), expected);
}

types! {
    struct Transfer {
        from: String,
        to: String,
    }

    /// It shares the schema of a struct whose fields stand the other way round.
    #[schemars(with = "Transfer")]
    struct Reversed {
        to: String,
        from: String,
    }

    struct Irregular {
        #[serde(skip)]
        cache: u8,
        #[serde(alias = "source")]
        from: String,
        to: String,
    }

    struct Skipping {
        #[serde(skip)]
        cache: u8,
        from: String,
        note: Option<String>,
        to: Option<String>,
    }
}

#[test]
fn each_value_reaches_the_field_of_its_name() {
    let sent = r#"{"from":"a","to":"b"}"#;
    assert_builds(
        &taking!((Transfer, Reversed, Transfer)),
        &format!("[{sent},{sent},{sent}]"),
        r#"(Transfer { from: "a", to: "b" }, Reversed { to: "b", from: "a" }, Transfer { from: "a", to: "b" })"#,
    );
    assert_builds(
        &taking!(Irregular),
        sent,
        r#"Irregular { cache: 0, from: "a", to: "b" }"#,
    );

    let skipping = taking!(Skipping);
    let whole = r#"Skipping { cache: 0, from: "a", note: Some("n"), to: Some("b") }"#;
    assert_builds(&skipping, r#"{"from":"a","note":"n","to":"b"}"#, whole);
    assert_builds(&skipping, r#"{"from":"a","to":"b","note":"n"}"#, whole);
    let short = r#"Skipping { cache: 0, from: "a", note: None, to: Some("b") }"#;
    assert_builds(&skipping, sent, short);
    assert_builds(&skipping, r#"{"from":"a","note":null,"to":"b"}"#, short);
}

types! {
    struct WithAlias {
        amount: u32,
        cents: u32,
        to: u32,
    }

    #[schemars(with = "WithAlias")]
    struct Payment {
        #[serde(alias = "cents")]
        amount: u32,
        to: u32,
    }
}

#[test]
fn an_alias_that_the_schema_lists_is_no_field_of_its_own() {
    let path = refused_at(&taking!(Payment), r#"{"amount":1,"cents":2,"to":3}"#);
    assert_eq!(path, "/v");
}

#[derive(Debug, schemars::JsonSchema)]
struct OnlyMaps {
    cents: u32,
}

impl<'de> Deserialize<'de> for OnlyMaps {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ByHand;

        impl<'de> Visitor<'de> for ByHand {
            type Value = OnlyMaps;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<OnlyMaps, A::Error> {
                let (_, cents) = map.next_entry::<&str, u32>()?.unwrap();
                Ok(OnlyMaps { cents })
            }
        }

        deserializer.deserialize_struct("OnlyMaps", &["cents"], ByHand)
    }
}

#[test]
fn a_visitor_that_is_written_by_hand_gets_a_map() {
    assert_builds(
        &taking!(OnlyMaps),
        r#"{"cents":5}"#,
        "OnlyMaps { cents: 5 }",
    );
}

#[test]
fn a_value_that_only_starts_like_a_right_one_is_refused() {
    let registry = echoing(&json!({
        "type": "object",
        "properties": {
            "unit": { "enum": ["c", "a value of more than sixteen bytes"] },
            "flag": { "type": ["boolean", "null"] },
            "count": { "type": "integer", "minimum": 1, "maximum": 100 },
        },
    }))
    .unwrap();
    let long = r#"{"unit":"a value of more than sixteen bytes!"}"#;
    for (arguments, path) in [
        (r#"{"unit":"cc","flag":true,"count":1}"#, "/unit"),
        (long, "/unit"),
        (r#"{"units":"c","flag":true,"count":1}"#, "/units"),
        (r#"{"unit":"c","flag":true,"count":0}"#, "/count"),
        (r#"{"unit":"c","flag":true,"count":101}"#, "/count"),
        (r#"{"unit":"c","flag":true,"count":1.5}"#, "/count"),
        (r#"{"unit":"c","flag":1,"count":true}"#, "/count /flag"),
    ] {
        let outcome = send(&registry, arguments);
        assert_eq!(paths(&outcome).join(" "), path, "{arguments}");
    }
    for broken in [r#"{"flag":truex}"#, r#"{"flag":nul}"#, r#"{"count":01}"#] {
        let kind = send(&registry, broken).error().unwrap().kind();
        assert_eq!(kind, tool_core::ErrorKind::InvalidJson, "{broken}");
    }
}

#[test]
fn a_required_field_is_missed_at_any_position_of_a_wide_object() {
    for width in [63, 64, 65, 130] {
        let names: Vec<String> = (0..width).map(|n| format!("f{n:03}")).collect();
        let each = |value: Value| -> Map<String, Value> {
            let entry = |name: &String| (name.clone(), value.clone());
            names.iter().map(entry).collect()
        };
        let properties = each(json!({ "type": "integer" }));
        let schema = json!({ "type": "object", "properties": properties, "required": names });
        let registry = echoing(&schema).unwrap();
        let whole = each(json!(1));
        assert_eq!(result(&send(&registry, json!(whole))), json!(whole));
        for name in &names {
            let mut lacking = whole.clone();
            lacking.retain(|key, _| key != name);
            assert_eq!(
                paths(&send(&registry, json!(lacking))),
                [format!("/{name}")]
            );
        }
    }
}
