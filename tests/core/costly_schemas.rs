//! Small schemas that would take much time, memory or stack, since a part of them is used many times over.

use serde_json::{Value, json};

use crate::support::{echoing, holding, parameters, paths, result, send};

/// A schema that refers to this one so many times.
fn referring(times: usize, definition: &Value) -> Value {
    let uses = vec![json!({ "$ref": "#/$defs/d" }); times];
    let mut schema = holding(json!({ "type": "array", "prefixItems": uses }));
    schema["$defs"] = json!({ "d": definition });
    schema
}

/// A schema that merges this one into so many branches.
fn branching(times: usize, mut shared: Value) -> Value {
    shared["anyOf"] = vec![json!({ "minProperties": 0 }); times].into();
    holding(shared)
}

#[track_caller]
fn assert_too_large(schema: &Value) {
    let error = echoing(schema).unwrap_err().to_string();
    assert!(error.contains("too large"), "{error}");
}

#[test]
fn a_definition_counts_at_each_use() {
    let long = "x".repeat(50_000);
    let unknown_keywords: Value = (0..1000).map(|n| (format!("k{n}"), 1)).collect();
    for definition in [
        json!({ "anyOf": [{ "type": "string", "description": long }, { "type": "null" }] }),
        json!({ "const": [[long]] }),
        json!({ "default": [[long]] }),
        json!({ "$ref": format!("#/$defs/d/$defs/{long}"), "$defs": { &long: {} } }),
        json!({ "nullable": true, "enum": [long] }),
        unknown_keywords,
    ] {
        echoing(&referring(10, &definition)).unwrap();
        assert_too_large(&referring(1000, &definition));
    }
}

#[test]
fn keywords_count_in_each_branch_beside_them() {
    for shared in [
        json!({ "type": "object", "required": vec!["a".repeat(100); 500] }),
        json!({ "type": vec!["object"; 5000] }),
    ] {
        echoing(&branching(10, shared.clone())).unwrap();
        assert_too_large(&branching(1000, shared));
    }
}

#[test]
fn many_unions_under_a_long_path_are_too_large() {
    let unions = vec![json!({ "type": ["string", "null"] }); 10_000];
    let mut schema = json!({ "type": "array", "prefixItems": unions });
    for _ in 0..30 {
        schema = json!({ "type": "object", "properties": { "n".repeat(120): schema } });
    }
    assert_too_large(&schema);
}

#[test]
fn many_choices_with_many_steps_are_too_large() {
    let steps = vec![json!({ "multipleOf": 1 }); 500];
    let choices: Value = (0..1000).collect();
    assert_too_large(&holding(json!({ "enum": choices, "allOf": steps })));
}

#[test]
fn a_number_with_many_steps_is_not_repeated_at_each_use() {
    let number = json!({ "type": "integer", "allOf": vec![json!({ "multipleOf": 1 }); 500] });
    let definition = json!({ "anyOf": [number, { "type": "null" }] });
    let registry = echoing(&referring(200, &definition)).unwrap();
    assert!(parameters(&registry).to_string().len() < 30_000);
}

#[test]
fn a_pattern_that_is_slow_to_parse_is_refused_first() {
    let with = |pattern: String| holding(json!({ "type": "string", "pattern": pattern }));
    assert_too_large(&with(format!("[{}]", r"\pL".repeat(10_000))));
    for class in [r"\p{Any}", r"[a\S]", "[ -\u{10FFFF}]", r"[ -\u{10FFFF}]"] {
        assert_too_large(&with(format!("(?i){}", class.repeat(100))));
        echoing(&with(format!("(?i){class}"))).unwrap();
    }
    echoing(&with(format!("(?i){}", r"[\w.äöü-]".repeat(100)))).unwrap();
}

#[test]
fn keys_are_only_strings() {
    let registry = echoing(&holding(
        json!({ "type": "object", "propertyNames": { "maxLength": 1 } }),
    ))
    .unwrap();
    assert_eq!(
        parameters(&registry)["properties"]["v"]["propertyNames"],
        json!({ "type": "string", "maxLength": 1 })
    );
    let valid = json!({ "v": { "a": 1 } });
    assert_eq!(result(&send(&registry, &valid)), valid);
    let invalid = json!({ "v": { "ab": 1 } });
    assert_eq!(paths(&send(&registry, invalid)), ["/v/ab"]);
}

/// The keys' schema lists the links from the last to the first, so that none of them is deep when it is reached.
#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    const LINKS: usize = 20_000;
    let reference = |n: usize| json!({ "$ref": format!("#/$defs/{n}") });
    let link = |n: usize| json!({ "type": "array", "items": reference(n - 1) });
    let mut chain: Value = (1..=LINKS).map(|n| (n.to_string(), link(n))).collect();
    chain["0"] = json!({ "type": "null" });
    let schema = json!({
        "propertyNames": { "prefixItems": (0..LINKS).map(reference).collect::<Value>() },
        "additionalProperties": reference(LINKS),
        "$defs": chain,
    });
    let error = echoing(&schema).unwrap_err().to_string();
    assert!(error.contains("too deeply"), "{error}");
}
