//! One small input for each kind of mistake that models make, with the right result in both modes.

use serde_json::{Value, json};
use tool_core::{Registry, tools};

use crate::case_tools::{create_order, get_weather, outline, ping, restock, update};
use crate::support::{call, kind, paths, result};

pub fn registry() -> Registry {
    Registry::new(tools![
        get_weather,
        create_order,
        update,
        restock,
        outline,
        ping
    ])
    .unwrap()
}

pub fn rows() -> impl Iterator<Item = Value> {
    include_str!("data/arguments.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
}

fn check(registry: &Registry, mode: &str) {
    for row in rows() {
        let case = &row["case"];
        let expected = &row[mode];
        let outcome = call(
            registry,
            row["tool"].as_str().unwrap(),
            row["arguments"].as_str().unwrap(),
        );
        if let Some(echo) = expected.get("ok") {
            assert_eq!(&result(&outcome), echo, "{case}");
            assert_eq!(
                outcome.repairs().is_empty(),
                row["strict"].get("ok").is_some(),
                "{case}"
            );
            continue;
        }
        assert_eq!(
            kind(&outcome).as_str(),
            expected["kind"],
            "{case}: {}",
            outcome.content()
        );
        assert!(outcome.error().unwrap().retryable(), "{case}");
        if let Some(expected) = expected.get("paths") {
            assert_eq!(&json!(paths(&outcome)), expected, "{case}");
        }
    }
}

#[test]
fn strict() {
    check(&registry(), "strict");
}

#[test]
fn lenient() {
    check(&registry().lenient(), "lenient");
}
