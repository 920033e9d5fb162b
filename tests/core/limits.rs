//! Nothing that a model sends is unbounded.

use serde_json::{Value, json};
use tool_core::{ErrorKind, Limits, tool};

use crate::cases::registry;
use crate::support::{call, echoing, holding, kind, only, paths, send};

#[test]
fn size_and_depth_are_capped_exactly() {
    let registry = echoing(&holding(true)).unwrap();
    let text = |bytes: usize| format!(r#"{{"v":"{}"}}"#, "a".repeat(bytes - 8));
    assert!(send(&registry, text(4 << 20)).error().is_none());
    assert_eq!(
        kind(&send(&registry, text((4 << 20) + 1))),
        ErrorKind::TooLarge
    );

    let nested = |levels: usize| {
        format!(
            r#"{{"v":{}{}}}"#,
            "[".repeat(levels - 1),
            "]".repeat(levels - 1)
        )
    };
    assert!(send(&registry, nested(64)).error().is_none());
    assert_eq!(kind(&send(&registry, nested(65))), ErrorKind::TooLarge);
    let unlimited = registry.limits(Limits {
        max_depth: usize::MAX,
        ..Limits::default()
    });
    assert!(send(&unlimited, nested(256)).error().is_none());
    assert_eq!(
        kind(&send(&unlimited, nested(500_000))),
        ErrorKind::TooLarge
    );
}

#[test]
fn an_error_is_short_valid_json_whatever_was_sent() {
    let nasty = "\u{1}\"\n🌧".repeat(50_000);
    let keys = |key: &str| {
        Value::Object((0..200).map(|n| (format!("{n}{key}"), json!(1))).collect()).to_string()
    };
    let outcomes = [
        call(&registry().lenient(), &nasty, "{}"),
        call(&registry(), "ping", &keys("")),
        call(&registry(), "ping", &keys(&nasty[..7000])),
        call(
            &registry(),
            "get_weather",
            &json!({ "city": nasty, "unit": nasty, "days": nasty }).to_string(),
        ),
    ];
    for outcome in &outcomes {
        assert!(outcome.content().len() <= 4096);
        let read: Value = serde_json::from_str(outcome.content()).unwrap();
        assert_eq!(
            read["error"]["problems"].as_array().map_or(0, Vec::len),
            outcome.error().unwrap().problems().len()
        );
        assert!(
            !outcome
                .error()
                .unwrap()
                .to_string()
                .contains(['\n', '\u{1}'])
        );
    }
    assert_eq!(paths(&outcomes[1]).len(), 16);
    assert_eq!(
        outcomes[1].error().unwrap().message(),
        "Fix at least 17 problems and call ping again."
    );
}

#[test]
fn a_handlers_own_message_is_capped_too() {
    #[tool(description = "Fails at length.")]
    fn fails() -> Result<(), tool_core::ToolError> {
        Err(tool_core::ToolError::failed("\u{1}é".repeat(100_000)))
    }
    let outcome = send(&only(fails::tool()), "{}");
    assert!((2048..=4096).contains(&outcome.content().len()));
    assert_eq!(
        serde_json::from_str::<Value>(outcome.content()).unwrap()["error"]["kind"],
        "failed"
    );
}

/// Trying each branch afresh would take 2^60 steps.
#[test]
fn nested_untagged_unions_do_not_explode() {
    let chain = |end: &str, levels: usize| {
        format!(
            r#"{{"v":{}{end}{}}}"#,
            r#"{"next":"#.repeat(levels),
            r#","b":1}"#.repeat(levels)
        )
    };
    for union in ["anyOf", "oneOf"] {
        let branch = |key: &str| json!({ "type": "object", "properties": { "next": { "$ref": "#/properties/v" }, key: {} }, "required": [key] });
        let registry = echoing(&holding(
            json!({ union: [branch("a"), branch("b"), { "type": "integer" }] }),
        ))
        .unwrap();
        assert!(send(&registry, chain("1", 60)).error().is_none(), "{union}");
        assert_eq!(
            kind(&send(&registry, chain("true", 60))),
            ErrorKind::InvalidArguments,
            "{union}"
        );
    }
}

#[test]
fn a_pattern_that_would_backtrack_does_not() {
    let registry = echoing(&holding(json!({ "type": "string", "pattern": "^(a+)+$" }))).unwrap();
    assert_eq!(
        paths(&send(&registry, json!({ "v": "a".repeat(10_000) + "!" }))),
        ["/v"]
    );
}

#[test]
fn patterns_take_long_text() {
    let with = |pattern: &str, text: String| {
        let registry = echoing(&holding(json!({ "pattern": pattern }))).unwrap();
        send(&registry, json!({ "v": text }))
    };
    for (pattern, text) in [
        ("^.{1,5000}$", "a".repeat(4900)),
        (r"^\s*.{1,10000}$", "a".repeat(8000)),
        (r"^(\S+\s*){1,2000}$", "a ".repeat(200)),
        ("^[a-z0-9-]{1,255}[a-z]*$", "a".repeat(100_000)),
        ("a{1000}b", "a".repeat(1_000_000) + "b"),
    ] {
        assert!(with(pattern, text).error().is_none(), "{pattern}");
    }
    for pattern in ["a{1000}b", "^a*a{1000}b", "^(a{1,30}){1,30}b"] {
        let outcome = with(pattern, "a".repeat(1_000_000));
        assert_eq!(paths(&outcome), ["/v"], "{pattern}");
    }
}

#[test]
fn unions_around_every_level_cannot_overflow_the_stack() {
    let object = json!({ "type": "object", "properties": { "v": { "$ref": "#/properties/v" } } });
    let unions = (0..8).fold(
        object,
        |inner, n| json!({ "oneOf": [inner, { "type": "object", "required": [n.to_string()] }] }),
    );
    let registry = echoing(&holding(unions)).unwrap().limits(Limits {
        max_depth: 256,
        ..Limits::default()
    });
    let nested = |levels: usize| format!("{}{{}}{}", r#"{"v":"#.repeat(levels), "}".repeat(levels));
    assert!(send(&registry, nested(8)).error().is_none());
    assert_eq!(kind(&send(&registry, nested(255))), ErrorKind::TooLarge);
}
