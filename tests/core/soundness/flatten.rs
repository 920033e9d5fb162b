//! Flattened fields, whose errors serde discards if they are in an `Option`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tool_core::tool;

use super::{Iban, built, refusal, refused_at};
use crate::support::{only, paths, send};

types! {
    pub struct Span { from: u32, to: u32 }
    pub struct Delete { table: String, #[serde(flatten)] only: Option<Span> }
    pub struct Payee { iban: Iban }
    pub struct Pay { cents: u32, #[serde(flatten)] payee: Option<Payee> }
    #[serde(deny_unknown_fields)]
    pub struct Closed { #[serde(flatten)] payee: Option<Payee> }
    pub struct Stepped { from: u32, #[serde(default)] step: u32, note: Option<String> }
    pub struct Scan { #[serde(flatten)] range: Option<Stepped> }
    pub struct Both { #[serde(flatten)] span: Option<Span>, #[serde(flatten)] payee: Option<Payee> }
    pub struct Outer { id: u8, #[serde(flatten)] inner: Delete }
    #[serde(tag = "op")]
    pub enum Command { Delete(Delete), Pay { payment: Pay }, Stop }
    #[serde(tag = "by")]
    pub enum Method { Bank { iban: Iban }, Cash }
    pub struct Refund { cents: u32, #[serde(flatten)] method: Option<Method> }
    pub struct Rest { #[serde(flatten)] span: Option<Span>, #[serde(flatten)] others: BTreeMap<String, u32> }
}

#[test]
fn an_optional_group_is_sent_whole_or_not_at_all() {
    let registry = taking!(Delete);
    assert_eq!(
        refusal(&registry, r#"{"table":"t","from":5}"#),
        r#"/v/to: missing field; it is needed together with "from""#
    );
    assert_eq!(
        refused_at(&registry, r#"{"to":5,"table":"t","from":null}"#),
        "/v/from"
    );
    assert!(built(&registry, r#"{"table":"t","from":5,"to":6}"#).contains("from: 5, to: 6"));
    assert!(built(&registry, r#"{"table":"t","from":null,"to":null}"#).contains("only: None"));
}

#[test]
fn a_field_beside_a_group_does_not_need_it() {
    types! {
        struct Page { cursor: Option<String> }
        struct Query { table: String, note: Option<String>, #[serde(flatten)] page: Page, #[serde(flatten)] only: Option<Span> }
        struct Inner { depth: u8, #[serde(flatten)] only: Option<Span> }
        struct Nested { #[serde(flatten)] inner: Option<Inner> }
        /// No sample gets past its first field.
        struct Guarded { iban: Iban, note: Option<String>, #[serde(flatten)] only: Option<Span> }
    }
    let query = built(&taking!(Query), r#"{"table":"t","note":"n","cursor":"c"}"#);
    assert!(query.contains("only: None"));

    let nested = taking!(Nested);
    assert!(built(&nested, r#"{"depth":1}"#).contains("depth: 1, only: None"));
    assert_eq!(refused_at(&nested, r#"{"from":1,"to":2}"#), "/v/depth");
    assert_eq!(refused_at(&nested, r#"{"depth":1,"to":2}"#), "/v/from");

    let guarded = taking!(Guarded);
    assert!(built(&guarded, r#"{"iban":"DE1","note":"n"}"#).contains("only: None"));
    assert!(built(&guarded, r#"{"iban":"DE1","from":1,"to":2}"#).contains("to: 2"));
    assert_eq!(refused_at(&guarded, r#"{"iban":"DE1","to":2}"#), "/v/from");
}

#[test]
fn a_required_field_with_a_pattern_or_an_example_does_not_hide_the_groups() {
    types! {
        struct Limit { limit: Option<u32> }
        struct Span { from: u32, to: u32 }
        struct Ticket {
            #[schemars(pattern("^[A-Z]+-[0-9]+$"))] key: String,
            #[schemars(example = &"DE1")] iban: Iban,
            #[serde(flatten)] limit: Limit,
            #[serde(flatten)] span: Option<Span>,
        }
    }
    let ticket = taking!(Ticket);
    assert!(
        built(&ticket, json!({ "key": "AB-1", "iban": "DE2", "limit": 1 })).contains("Some(1)")
    );
    assert_eq!(
        refused_at(&ticket, json!({ "key": "AB-1", "iban": "DE2", "to": 1 })),
        "/v/from"
    );
}

#[test]
fn an_optional_member_alone_does_not_vanish() {
    let registry = taking!(Scan);
    assert_eq!(refused_at(&registry, r#"{"step":2}"#), "/v/from");
    assert_eq!(refused_at(&registry, r#"{"note":"n"}"#), "/v/from");
    assert_eq!(built(&registry, r#"{"note":null}"#), "Scan { range: None }");
    assert!(built(&registry, r#"{"from":1}"#).contains("from: 1, step: 0"));
}

#[test]
fn a_member_that_only_serde_requires_is_missed_too() {
    types! {
        struct Until { from: u32, #[serde(deserialize_with = "serde::Deserialize::deserialize")] to: Option<u32> }
        struct Purge { #[serde(flatten)] only: Option<Until> }
    }
    let registry = taking!(Purge);
    assert_eq!(refused_at(&registry, r#"{"from":1}"#), "/v/to");
    assert!(built(&registry, r#"{"from":1,"to":null}"#).contains("from: 1"));
}

#[test]
fn a_value_that_its_type_refuses_is_not_read_as_none() {
    let registry = taking!(Pay);
    assert!(built(&registry, r#"{"cents":5,"iban":"DE1"}"#).contains("DE1"));
    assert_eq!(
        refusal(&registry, r#"{"cents":5,"iban":"XX1"}"#),
        "/v: not a German IBAN"
    );

    assert_eq!(refused_at(&taking!(Closed), r#"{"iban":"XX1"}"#), "/v");

    let registry = taking!(Refund);
    assert!(built(&registry, r#"{"cents":5}"#).contains("method: None"));
    assert!(built(&registry, r#"{"cents":5,"by":"Cash"}"#).contains("Cash"));
    assert!(built(&registry, r#"{"cents":5,"by":"Bank","iban":"DE1"}"#).contains("DE1"));
    assert_eq!(
        refusal(&registry, r#"{"cents":5,"by":"Bank","iban":"XX1"}"#),
        "/v: not a German IBAN"
    );
}

#[test]
fn an_integer_that_serde_cannot_buffer_is_refused() {
    types! {
        struct Amount { wei: u128 }
        struct Optional { #[serde(flatten)] amount: Option<Amount> }
        struct Required { #[serde(flatten)] amount: Amount }
    }
    assert_eq!(
        refusal(&taking!(Optional), r#"{"wei":1}"#),
        "/v: u128 is not supported"
    );
    assert!(refusal(&taking!(Required), r#"{"wei":1}"#).ends_with("u128 is not supported"));
}

#[test]
fn groups_are_checked_wherever_they_stand() {
    let both = taking!(Both);
    assert!(built(&both, r#"{"iban":"DE1"}"#).contains("span: None, payee: Some"));
    assert_eq!(refused_at(&both, r#"{"iban":"DE1","to":1}"#), "/v/from");
    assert_eq!(
        refused_at(&taking!(Outer), r#"{"id":1,"table":"t","from":5}"#),
        "/v/to"
    );
    assert_eq!(
        refused_at(
            &taking!(BTreeMap<String, Delete>),
            r#"{"a":{"table":"t","from":5}}"#
        ),
        "/v/a/to"
    );

    let commands = taking!(Vec<Command>);
    let whole = r#"{"op":"Delete","table":"t","from":1,"to":2},{"op":"Stop"}"#;
    assert!(built(&commands, format!("[{whole}]")).contains("to: 2"));
    let half = r#"{"op":"Delete","table":"t","to":2}"#;
    assert_eq!(
        refused_at(&commands, format!("[{whole},{half}]")),
        "/v/2/from"
    );
    let bad = r#"{"op":"Pay","payment":{"cents":1,"iban":"XX"}}"#;
    assert_eq!(refused_at(&commands, format!("[{whole},{bad}]")), "/v/2");

    let rest = taking!(Rest);
    assert!(built(&rest, r#"{"from":1,"to":2,"x":3}"#).contains(r#"others: {"x": 3}"#));
    assert_eq!(refused_at(&rest, r#"{"from":1,"x":3}"#), "/v/to");
}

#[test]
fn a_flattened_parameter_is_checked_too() {
    #[tool(description = "Deletes rows.")]
    fn delete(dry_run: bool, #[arg(flatten)] rows: Delete) -> String {
        format!("{dry_run} {rows:?}")
    }
    let registry = only(delete::tool());
    assert_eq!(
        paths(&send(&registry, r#"{"table":"t","dry_run":true,"from":5}"#)),
        ["/to"]
    );
    let whole = send(&registry, r#"{"to":6,"table":"t","dry_run":true,"from":5}"#);
    assert!(whole.content().contains("from: 5, to: 6"));
}

#[test]
fn an_enum_or_a_map_that_is_all_the_arguments_is_checked_too() {
    #[tool(description = "Runs a command.", strict = false)]
    fn run(#[arg(flatten)] command: Command) -> String {
        format!("{command:?}")
    }
    #[tool(description = "Counts files.", strict = false)]
    fn count(#[arg(flatten)] files: BTreeMap<std::path::PathBuf, u8>) -> usize {
        files.into_values().count()
    }
    let run = only(run::tool());
    assert_eq!(
        paths(&send(&run, r#"{"op":"Delete","table":"t","to":5}"#)),
        ["/from"]
    );
    assert!(
        send(&run, r#"{"op":"Delete","table":"t"}"#)
            .content()
            .contains("only: None")
    );
    let count = only(count::tool());
    assert_eq!(paths(&send(&count, r#"{"a/":1,"a":2}"#)), ["/a"]);
    assert_eq!(send(&count, r#"{"a/":1,"b":2}"#).content(), "2");
}

#[test]
fn one_bad_row_among_thousands_is_found() {
    let registry = taking!(Vec<Both>);
    let shapes = [
        json!({}),
        json!({ "iban": "DE1" }),
        json!({ "from": 1, "to": 2 }),
    ];
    let mut rows: Vec<Value> = shapes.into_iter().cycle().take(3000).collect();
    assert_eq!(built(&registry, json!(rows)).matches("DE1").count(), 1000);
    rows[2500] = json!({ "iban": "XX1" });
    assert_eq!(refused_at(&registry, json!(rows)), "/v/2500");
}
