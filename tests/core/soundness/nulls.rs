//! A model is never made to send a null that clears a value, and a null that a schema allows is not dropped.

#![expect(
    clippy::option_option,
    reason = "users write them to tell null from absence"
)]
#![expect(dead_code, reason = "these tools are only offered")]

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use tool_core::provider::LintKind;
use tool_core::{Provider, Registry, tool};

use crate::support::{echoing, holding, only, parameters, result, send};

fn double_option<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(from).map(Some)
}

macro_rules! offering {
    ($type:ty) => {{
        #[tool(description = "Updates a task.")]
        fn update(#[arg(rename = "v")] _v: $type) {}
        only(update::tool())
    }};
}

fn is_strict(registry: &Registry) -> bool {
    registry.definitions(Provider::OpenAiChat)[0]["function"]["strict"] == true
}

types! {
    struct Patch { id: u8, #[serde(default, deserialize_with = "double_option")] due: Option<Option<String>> }
    struct Skipped {
        #[serde(default, deserialize_with = "double_option", skip_serializing_if = "Option::is_none")]
        due: Option<Option<String>>,
    }
    #[serde(tag = "op")]
    enum Tagged<T> { Update(T) }
    struct Flattened<T> { task: u8, #[serde(flatten)] patch: T }
    struct Ordinary {
        plain: Option<String>,
        #[serde(default)] defaulted: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")] skipped: Option<String>,
    }
    struct Bare { note: Option<String> }
}

#[derive(Deserialize, JsonSchema)]
enum Priority {
    High,
}

/// The schema shows no default for it, since `Priority` is not `Serialize`.
#[derive(Deserialize, JsonSchema)]
struct Opaque {
    #[serde(default, deserialize_with = "double_option")]
    priority: Option<Option<Priority>>,
}

#[test]
fn a_double_option_is_not_offered_where_no_field_can_be_left_out() {
    assert!(!is_strict(&offering!(Patch)));
    assert!(!is_strict(&offering!(Vec<Skipped>)));
    assert!(!is_strict(&offering!(Opaque)));
    assert!(!is_strict(&offering!(Tagged<Patch>)));
    assert!(!is_strict(&offering!(Tagged<Opaque>)));
    assert!(!is_strict(&offering!(Flattened<Skipped>)));
}

#[test]
fn a_double_option_is_found_though_its_schema_shows_no_default() {
    #[derive(Deserialize)]
    struct Day(#[expect(dead_code)] String);
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code)]
    struct Move {
        #[serde(default, deserialize_with = "double_option")]
        #[schemars(with = "Option<String>")]
        due: Option<Option<Day>>,
    }
    assert!(!is_strict(&offering!(Move)));
}

#[test]
fn a_flattened_parameter_is_looked_at_too() {
    #[tool(description = "Updates a task.")]
    fn update(_list: u8, #[arg(flatten)] _patch: Patch) {}
    assert!(!is_strict(&only(update::tool())));
}

#[test]
fn the_model_can_both_leave_such_a_field_and_clear_it() {
    let registry = offering!(Patch);
    let patch = &parameters(&registry)["properties"]["v"];
    assert_eq!(patch["required"], json!(["id"]));
    assert_eq!(
        patch["properties"]["due"]["type"],
        json!(["string", "null"])
    );

    let report = registry.lint(Provider::OpenAiChat);
    let mut lints = report.lints().iter();
    let lint = lints
        .find(|lint| lint.kind() == LintKind::NotStrict)
        .unwrap();
    assert!(lint.to_string().contains("at `v.due`"));
    assert_eq!(registry.definitions(Provider::Anthropic)[0]["strict"], true);
}

#[test]
fn plain_options_stay_strict() {
    assert!(is_strict(&offering!(Ordinary)));
    assert!(is_strict(&offering!(Option<Priority>)));
    assert!(is_strict(&offering!(Tagged<Bare>)));
    assert!(is_strict(&offering!(Flattened<Bare>)));
}

#[test]
fn a_null_goes_to_the_branch_that_takes_it_as_written() {
    let with_due = |due: Value| json!({ "type": "object", "properties": { "id": {}, "due": due } });
    let text = with_due(json!({ "type": "string" }));
    let nullable = with_due(json!({ "type": ["string", "null"] }));
    let sent = json!({ "v": { "id": 1, "due": null } });

    let both = echoing(&holding(json!({ "anyOf": [text, nullable] }))).unwrap();
    assert_eq!(result(&send(&both, &sent)), sent);

    let number = with_due(json!({ "type": "number" }));
    let neither = echoing(&holding(json!({ "anyOf": [text, number] }))).unwrap();
    assert_eq!(result(&send(&neither, &sent)), json!({ "v": { "id": 1 } }));
}
