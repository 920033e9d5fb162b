//! Defaults are shown to whoever decides on a call, and are never guessed for a `once` key.

#![expect(
    clippy::option_option,
    reason = "users write them to tell null from absence"
)]

use std::collections::{BTreeMap, HashMap, HashSet};
use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering};
use std::task::{Context, Poll, Waker};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::{Call, CallInfo, Decision, Registry, Tool, tool};

use super::flatten::Scan;
use crate::support::{only, paths, result, send};

fn yes() -> bool {
    true
}

types! {
    struct Options { #[serde(default = "yes")] recursive: bool, #[serde(default)] tags: Vec<String>, note: Option<String> }
    #[serde(tag = "op")]
    enum Step { Remove { path: String, #[serde(default = "yes")] force: bool } }
}

/// What a policy is shown for these arguments, and what the handler then answers.
fn shown_and_run(registry: &Registry, arguments: &Value) -> (Value, String) {
    let call = Call::new("1", registry.tools()[0].name(), arguments.to_string());
    let validated = registry.validate(&call).unwrap();
    let shown = validated.arguments();
    let Poll::Ready(outcome) = pin!(validated.run()).poll(&mut Context::from_waker(Waker::noop()))
    else {
        panic!("the tool waited");
    };
    assert!(outcome.error().is_none(), "{}", outcome.content());
    (shown, outcome.content().to_owned())
}

#[tool(description = "Removes files.")]
fn remove(#[arg(default = 3)] depth: u8, options: Options, steps: Vec<Step>) -> Value {
    json!({ "depth": depth, "options": options, "steps": steps })
}

#[test]
fn defaults_are_shown_at_every_depth() {
    let sent = json!({ "options": {}, "steps": [{ "op": "Remove", "path": "a" }, { "op": "Remove", "path": "b", "force": false }] });
    let (shown, answer) = shown_and_run(&only(remove::tool()), &sent);
    let mut expected = json!({
        "depth": 3,
        "options": { "recursive": true, "tags": [] },
        "steps": [{ "op": "Remove", "path": "a", "force": true }, { "op": "Remove", "path": "b", "force": false }],
    });
    assert_eq!(shown, expected);
    expected["options"]["note"] = Value::Null;
    assert_eq!(serde_json::from_str::<Value>(&answer).unwrap(), expected);
}

#[tokio::test]
async fn policies_and_deferred_calls_have_the_defaults() {
    #[derive(Deserialize)]
    struct Depth {
        depth: u8,
    }
    let registry = only(remove::tool()).policy_fn(|call, ()| match call.parse() {
        Ok(Depth { depth: 3 }) => Decision::Defer,
        _ => Decision::Deny("The default is missing.".into()),
    });
    let outcome = registry
        .dispatch(&Call::new("1", "remove", r#"{"options":{},"steps":[]}"#))
        .await;
    let deferred = outcome.deferred().unwrap();
    assert_eq!(
        deferred.arguments(),
        r#"{"options":{"recursive":true,"tags":[]},"steps":[],"depth":3}"#
    );
    assert_eq!(
        result(&registry.resume(deferred, Decision::Allow).await)["depth"],
        3
    );
}

#[test]
fn a_default_that_changes_runs_as_it_was_shown() {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    fn next() -> u32 {
        NEXT.fetch_add(1, Ordering::Relaxed)
    }
    types! {
        struct Ticket { #[serde(default = "next")] id: u32 }
    }
    #[tool(description = "Numbers things.")]
    fn number(#[arg(default = next())] id: u32, ticket: Ticket) -> Value {
        json!({ "id": id, "ticket": ticket })
    }
    let registry = only(number::tool());
    let (first, answer) = shown_and_run(&registry, &json!({ "ticket": {} }));
    assert_eq!(serde_json::from_str::<Value>(&answer).unwrap(), first);
    let (second, _) = shown_and_run(&registry, &json!({ "ticket": {} }));
    assert_ne!(first["id"], second["id"]);
    assert_ne!(first["ticket"], second["ticket"]);
}

#[test]
fn a_default_that_would_change_the_call_is_not_shown() {
    types! {
        #[serde(untagged)]
        enum Job { Full { depth: u8, name: String }, Quick { #[serde(default)] depth: u8, name: String } }
        struct Limit { #[serde(default)] #[schemars(range(min = 1))] rows: u8, #[serde(default = "yes")] all: bool }
    }
    let scan = taking!(Scan);
    assert_eq!(
        shown_and_run(&scan, &json!({ "v": {} })).0,
        json!({ "v": {} })
    );
    assert_eq!(
        shown_and_run(&scan, &json!({ "v": { "from": 1 } })).0,
        json!({ "v": { "from": 1, "step": 0 } })
    );
    assert!(
        shown_and_run(&taking!(Job), &json!({ "v": { "name": "n" } }))
            .1
            .starts_with("Quick")
    );
    assert_eq!(
        shown_and_run(&taking!(Limit), &json!({ "v": {} })).0,
        json!({ "v": { "all": true } })
    );
}

/// The `once` tool that takes `v` of this type, and gives its idempotency key.
macro_rules! keyed {
    ($type:ty) => {{
        #[tool(description = "Gives its key.", once)]
        fn key(#[call] call: &CallInfo, #[arg(rename = "v")] _v: $type) -> String {
            call.idempotency_key().unwrap().to_owned()
        }
        key::tool()
    }};
}

/// A tool without guards that takes `v` of this type.
macro_rules! plain {
    ($type:ty) => {{
        #[tool(description = "Does nothing.")]
        fn plain(#[arg(rename = "v")] _v: $type) {}
        plain::tool()
    }};
}

fn key_of(tool: &Tool, v: &str) -> String {
    let registry = only(tool.clone()).once_store(tool_core::MemoryStore::default());
    let outcome = send(&registry.scoped("scope"), format!(r#"{{"v":{v}}}"#));
    assert!(outcome.error().is_none(), "{}", outcome.content());
    outcome.content().to_owned()
}

#[test]
#[expect(dead_code, reason = "these tools are never called")]
fn a_guarded_tool_with_a_hidden_default_is_refused() {
    #[derive(Default, Deserialize, JsonSchema)]
    enum Speed {
        #[default]
        Standard,
        Express,
    }
    #[derive(Deserialize, JsonSchema)]
    struct Order {
        #[serde(default)]
        speed: Speed,
    }
    #[derive(Deserialize, JsonSchema)]
    struct Notify {
        #[serde(default = "every_speed")]
        via: Vec<Speed>,
    }
    fn every_speed() -> Vec<Speed> {
        vec![Speed::Standard, Speed::Express]
    }
    types! {
        struct Gift { #[serde(default, skip_serializing_if = "std::ops::Not::not")] wrap: bool }
        struct Mended { #[serde(default, skip_serializing_if = "std::ops::Not::not")] #[schemars(!skip_serializing_if)] wrap: bool }
    }
    #[derive(Deserialize, JsonSchema)]
    struct Memo {
        note: Option<String>,
    }
    #[tool(description = "Takes a memo.")]
    fn flat(#[arg(flatten)] _memo: Memo) {}
    let error = |tool: Tool| Registry::new([tool]).unwrap_err().to_string();
    let serialize = "derive `Serialize` on this parameter's type";
    for guard in [Tool::once, Tool::confirm] {
        let order = error(guard(plain!(Vec<Order>)));
        assert!(order.contains("at `v`") && order.contains(serialize));
        assert!(error(guard(plain!(Option<Notify>))).contains(serialize));
        assert!(error(guard(plain!(Memo))).contains(serialize));
        assert!(error(guard(flat::tool())).contains(serialize));
        let gift = error(guard(plain!(Gift)));
        assert!(gift.contains("at `v.wrap`") && gift.contains("#[schemars(!skip_serializing_if)]"));
        Registry::new([guard(plain!(Option<Speed>))]).unwrap();
    }
    Registry::new([plain!(Order)]).unwrap();
    let mended = keyed!(Mended);
    assert_eq!(key_of(&mended, "{}"), key_of(&mended, r#"{"wrap":false}"#));
}

#[test]
fn a_hidden_default_is_not_taken_for_null_or_an_empty_list() {
    fn everyone() -> Vec<String> {
        vec!["all".to_owned()]
    }
    fn is_everyone(to: &[String]) -> bool {
        to == everyone()
    }
    types! {
        struct Mail { #[serde(default = "everyone", skip_serializing_if = "is_everyone")] to: Vec<String> }
        struct Retry { #[serde(default = "one", skip_serializing_if = "is_one")] times: Option<u8> }
        struct Secret { #[serde(default = "one", skip_serializing)] #[expect(dead_code)] pin: Option<u8> }
        struct Renamed { #[serde(rename(serialize = "memo"))] note: Option<u8> }
        struct Unsampled<T> { from: super::Iban, inner: T }
    }
    for guard in [Tool::once, Tool::confirm] {
        let error = |tool| Registry::new([guard(tool)]).unwrap_err().to_string();
        assert!(error(plain!(Vec<Mail>)).contains("at `v[].to`"));
        assert!(error(plain!(Retry)).contains("#[schemars(!skip_serializing_if)]"));
        assert!(error(plain!(Secret)).contains("at `v.pin`"));
        Registry::new([guard(plain!(Renamed))]).unwrap();
    }
    // No sample gets past the IBAN, so only the calls show what these defaults are.
    let mail = keyed!(Unsampled<Mail>);
    let key = |to: &str| key_of(&mail, &format!(r#"{{"from":"DE1","inner":{{{to}}}}}"#));
    assert_ne!(key(r#""to":[]"#), key(""));
    let retry = keyed!(Unsampled<Retry>);
    let key = |times: &str| key_of(&retry, &format!(r#"{{"from":"DE1","inner":{{{times}}}}}"#));
    assert_ne!(key(r#""times":null"#), key(""));
}

#[test]
fn keys_are_equal_just_where_the_handler_gets_the_same() {
    types! {
        #[derive(Default)]
        struct Retry { #[serde(default)] times: u8, note: Option<String> }
        struct Send { #[serde(default)] retry: Retry }
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum Day { Monday, Friday }
    }
    let send = keyed!(Send);
    for same in [
        r#"{"retry":{}}"#,
        r#"{"retry":{"times":0}}"#,
        r#"{"retry":{"times":0,"note":null}}"#,
    ] {
        assert_eq!(key_of(&send, same), key_of(&send, "{}"), "{same}");
    }
    assert_ne!(
        key_of(&send, r#"{"retry":{"times":1}}"#),
        key_of(&send, "{}")
    );
    let days = keyed!(BTreeMap<Day, Vec<u8>>);
    assert_ne!(key_of(&days, r#"{"Monday":[]}"#), key_of(&days, "{}"));
}

fn present<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<u8>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// As `serde_with::rust::double_option`, which writes `Some(None)` as a plain null.
mod double_option {
    use serde::{Serialize, Serializer};

    pub(super) use super::present as deserialize;

    #[expect(
        clippy::ref_option,
        clippy::trivially_copy_pass_by_ref,
        reason = "serde passes a reference"
    )]
    pub(super) fn serialize<S: Serializer>(
        age: &Option<Option<u8>>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        age.flatten().serialize(to)
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it is the default of an `Option`")]
fn one() -> Option<u8> {
    Some(1)
}

#[expect(
    clippy::ref_option,
    clippy::trivially_copy_pass_by_ref,
    reason = "serde passes a reference"
)]
fn is_one(number: &Option<u8>) -> bool {
    *number == one()
}

types! {
    #[derive(PartialEq, Eq, Hash)]
    struct Blanks {
        id: u8,
        plain: Option<u8>,
        #[serde(default)] defaulted: Option<u8>,
        #[serde(skip_serializing_if = "Option::is_none")] skipped: Option<u8>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] list: Vec<u8>,
        #[serde(default, deserialize_with = "present")] double: Option<Option<u8>>,
        #[serde(default, skip_serializing_if = "Option::is_none", with = "double_option")]
        #[schemars(with = "Option<u8>")]
        with: Option<Option<u8>>,
    }
    #[serde(tag = "op")]
    enum Tagged { Set(Blanks), Other { with: Option<u8>, skipped: Option<u8> } }
    struct Flattened { op: String, #[serde(flatten)] blanks: Blanks }
}

#[test]
fn a_blank_has_its_own_key_just_where_it_differs_from_absence() {
    let others = r#"{"op":"Other","with":null}"#;
    for (tool, around) in [
        (keyed!(Blanks), r#"{"id":1@}"#.to_owned()),
        (keyed!(Flattened), r#"{"op":"Set","id":1@}"#.to_owned()),
        (
            keyed!(Vec<Tagged>),
            format!(r#"[{others},{{"op":"Set","id":1@}}]"#),
        ),
        (
            keyed!(HashSet<Blanks>),
            r#"[{"id":2},{"id":1@},{"id":3}]"#.to_owned(),
        ),
        (
            keyed!(HashMap<u8, Blanks>),
            r#"{"1":{"id":1@},"2":{"id":2}}"#.to_owned(),
        ),
    ] {
        let key = |fields: &str| key_of(&tool, &around.replace('@', fields));
        let same = r#","plain":null,"defaulted":null,"skipped":null,"list":[]"#;
        assert_eq!(key(same), key(""), "{around}");
        for field in ["double", "with"] {
            let null = format!(r#","{field}":null"#);
            assert_ne!(key(&null), key(""), "{field} in {around}");
            assert_eq!(
                key(&(null.clone() + same)),
                key(&null),
                "{field} in {around}"
            );
        }
    }
    let tagged = keyed!(Tagged);
    assert_eq!(
        key_of(&tagged, others),
        key_of(&tagged, r#"{"op":"Other"}"#)
    );
}

#[test]
fn a_null_keeps_its_key_when_defaults_are_written_in_for_an_approver() {
    #[tool(description = "Gives its key.", once, confirm)]
    fn key(
        #[call] call: &CallInfo,
        #[arg(default = 1)] _n: u8,
        #[arg(flatten)] _v: Blanks,
    ) -> String {
        call.idempotency_key().unwrap().to_owned()
    }
    let key = |arguments: &str| {
        let registry = only(key::tool()).approver_fn(|_, ()| Decision::Allow);
        let registry = registry.once_store(tool_core::MemoryStore::default());
        let outcome = send(&registry.scoped("scope"), arguments);
        assert!(outcome.error().is_none(), "{}", outcome.content());
        outcome.content().to_owned()
    };
    assert_eq!(key(r#"{"id":1,"plain":null}"#), key(r#"{"id":1}"#));
    assert_ne!(key(r#"{"id":1,"with":null}"#), key(r#"{"id":1}"#));
}

#[test]
fn a_once_call_with_nulls_is_built_once() {
    static BUILDS: AtomicU32 = AtomicU32::new(0);
    fn counted<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
        BUILDS.fetch_add(1, Ordering::Relaxed);
        u8::deserialize(from)
    }
    types! {
        struct Counted { #[serde(deserialize_with = "counted")] id: u8, note: Option<u8> }
    }
    key_of(&keyed!(Counted), r#"{"id":1,"note":null}"#);
    assert_eq!(BUILDS.load(Ordering::Relaxed), 1);
}

#[test]
fn a_double_option_inside_a_default_stays_absent() {
    types! {
        #[derive(Default)]
        struct Patch { #[serde(default, deserialize_with = "present")] age: Option<Option<u8>> }
        struct Update { #[serde(default)] patch: Patch }
    }
    let (_, answer) = shown_and_run(&taking!(Update), &json!({ "v": {} }));
    assert_eq!(answer, "Update { patch: Patch { age: None } }");
    let update = keyed!(Update);
    assert_ne!(
        key_of(&update, r#"{"patch":{"age":null}}"#),
        key_of(&update, "{}")
    );
}

/// Stores hold these keys. Each is the SHA-256 of the parts "call", "scope", "key" and the text in its comment.
#[test]
fn stored_keys_stay_valid() {
    types! {
        struct Post {
            title: String,
            #[serde(default, skip_serializing_if = "Vec::is_empty")] tags: Vec<String>,
            #[serde(default)] readers: std::collections::BTreeSet<u8>,
            #[serde(default)] weights: BTreeMap<String, f64>,
            #[serde(default = "yes")] public: bool,
            #[serde(default)] note: Option<String>,
        }
    }
    let post = keyed!(Post);
    // {"v":{"title":"t"}}
    let plain = "6109bd66758b44296f1be0c2a6aae2842d38b86bde6da3e72149553ee8d12e4c";
    assert_eq!(key_of(&post, r#"{"title":"t"}"#), plain);
    assert_eq!(
        key_of(
            &post,
            r#"{"title":"t","tags":[],"readers":[],"public":true,"note":null}"#
        ),
        plain
    );
    // {"v":{"public":false,"readers":[10,2],"tags":["b","a"],"title":"é\n","weights":{"a":0.5,"b":2}}}
    let full = r#"{"title":"\u00e9\n","tags":["b","a"],"readers":[2,10],"weights":[{"key":"b","value":2.0},{"key":"a","value":0.5}],"public":false}"#;
    assert_eq!(
        key_of(&post, full),
        "eb8771b4035b8add61f6928485b0eec02b81c6741db84ade4c0527571d89c9ae"
    );
}

fn gibibyte() -> f64 {
    1_073_741_824.0
}

fn hashed() -> Vec<HashMap<char, Option<HashSet<u8>>>> {
    let digits = || Some((0..8).collect());
    vec![('a'..='h').map(|key| (key, digits())).collect()]
}

types! {
    struct Quota { #[serde(default = "gibibyte")] bytes: f64 }
    struct Hashed { #[serde(default = "hashed")] sets: Vec<HashMap<char, Option<HashSet<u8>>>> }
}

#[test]
fn a_float_default_keeps_its_digits() {
    #[tool(description = "Sets a quota.")]
    fn limit(quota: Quota, #[arg(default = 0.1)] share: f32) -> String {
        format!("{} {share}", quota.bytes)
    }
    let registry = only(limit::tool());
    let properties = &registry.tools()[0].schema()["properties"];
    assert_eq!(
        properties["quota"]["properties"]["bytes"]["default"],
        gibibyte()
    );
    assert_eq!(properties["share"]["default"], 0.1);
    let (shown, answer) = shown_and_run(&registry, &json!({ "quota": {} }));
    assert_eq!(shown["share"], 0.1);
    assert_eq!(answer, "1073741824 0.1");
}

#[test]
fn a_bound_on_an_f64_keeps_its_digits() {
    #[tool(description = "Pays.")]
    fn pay(#[arg(range(max = 2_500_000.25), default = 2_500_000.25)] amount: f64) -> f64 {
        amount
    }
    let registry = only(pay::tool());
    let most = json!({ "amount": 2_500_000.25 });
    assert_eq!(result(&send(&registry, &most)), most["amount"]);
    assert_eq!(result(&send(&registry, json!({}))), most["amount"]);
    let more = json!({ "amount": 2_500_000.26 });
    assert_eq!(paths(&send(&registry, more)), ["/amount"]);
}

#[test]
fn maps_and_sets_are_sorted_at_any_depth_of_a_default() {
    let schema = taking!(Hashed).tools()[0].schema();
    let digits: Value = (0..8).collect();
    let sorted: Value = ('a'..='h').map(|key| (key, digits.clone())).collect();
    let default = &schema["properties"]["v"]["properties"]["sets"]["default"];
    assert_eq!(default.to_string(), json!([sorted]).to_string());
}

#[test]
fn a_default_reaches_the_handler_in_its_own_order() {
    fn ranked() -> Vec<u8> {
        vec![2, 1]
    }
    types! {
        struct Ranking { #[serde(default = "ranked")] #[schemars(with = "HashSet<u8>")] ids: Vec<u8> }
    }
    let (_, answer) = shown_and_run(&taking!(Ranking), &json!({ "v": {} }));
    assert_eq!(answer, "Ranking { ids: [2, 1] }");
}
