//! Fields that a type does not read, members that merge, and numbers that round.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Deserializer};
use serde_json::json;
use uuid::Uuid;

use super::{Iban, built, refusal, refused_at};

types! {
    #[schemars(rename_all = "camelCase")]
    pub struct Clean { path: String, #[serde(default)] dry_run: bool }
}

#[test]
fn a_field_that_the_type_does_not_have_is_refused() {
    types! {
        #[serde(tag = "op")]
        enum Command { Clean(Clean) }
        struct Flat { #[serde(flatten)] clean: Clean }
        struct Skipped { #[expect(dead_code, reason = "serde skips it")] #[serde(skip)] #[schemars(!skip)] force: bool }
        struct Pair { #[schemars(with = "Vec<u8>")] ends: (u8, u8) }
    }
    let clean = taking!(Clean);
    assert!(
        refusal(&clean, r#"{"path":"x","dryRun":true}"#)
            .starts_with("/v/dryRun: the tool cannot read")
    );
    assert!(built(&clean, r#"{"path":"x"}"#).contains("dry_run: false"));
    assert_eq!(
        refused_at(
            &taking!(Command),
            r#"{"op":"Clean","path":"x","dryRun":true}"#
        ),
        "/v/dryRun"
    );
    assert_eq!(
        refused_at(&taking!(Flat), r#"{"path":"x","dryRun":true}"#),
        "/v/dryRun"
    );
    assert_eq!(
        refused_at(&taking!(Skipped), r#"{"force":true}"#),
        "/v/force"
    );
    assert_eq!(refused_at(&taking!(Pair), r#"{"ends":[1,2,3]}"#), "/v/ends");
}

#[test]
fn an_error_inside_a_tagged_enum_has_the_path_of_that_enum() {
    types! {
        #[serde(tag = "by")]
        enum Method { Bank { name: String, accounts: Vec<Iban> } }
    }
    let sent =
        r#"[{"by":"Bank","name":"n","accounts":[]},{"by":"Bank","name":"n","accounts":["XX1"]}]"#;
    assert_eq!(
        refusal(&taking!(Vec<Method>), sent),
        "/v/1: not a German IBAN"
    );
}

#[test]
fn an_error_about_a_whole_struct_is_not_blamed_on_one_field() {
    types! {
        #[serde(tag = "by")]
        enum Method { Card { last4: String } }
        struct Unchecked { method: Method, cents: u32 }
        #[serde(try_from = "Unchecked")]
        struct Charge(u32);
    }
    impl TryFrom<Unchecked> for Charge {
        type Error = &'static str;

        fn try_from(charge: Unchecked) -> Result<Self, Self::Error> {
            match charge.cents {
                0 => Err("nothing to charge"),
                cents => Ok(Self(cents)),
            }
        }
    }
    let sent = r#"{"method":{"by":"Card","last4":"1234"},"cents":0}"#;
    assert_eq!(refusal(&taking!(Charge), sent), "/v: nothing to charge");
}

#[test]
fn two_spellings_of_one_key_are_refused() {
    types! {
        #[serde(tag = "op")]
        enum Command { Write { files: HashMap<PathBuf, u8> } }
        struct Rest { id: u8, #[serde(flatten)] files: HashMap<PathBuf, u8> }
    }
    let files = taking!(BTreeMap<PathBuf, String>);
    assert_eq!(
        refusal(&files, r#"{"a/b":"first","a//b":"second"}"#),
        "/v/a~1~1b: counts as the same as an earlier key; send each once"
    );
    assert_eq!(
        refused_at(
            &files,
            r#"[{"key":"a/./b","value":""},{"key":"a/b/","value":""}]"#
        ),
        "/v/1/key"
    );
    assert!(built(&files, r#"{"a//b":"","a/../b":"","A/b":""}"#).contains("a//b"));
    assert_eq!(
        refused_at(
            &taking!(Command),
            r#"{"op":"Write","files":{"a/":1,"a":2}}"#
        ),
        "/v/files/a"
    );

    let id = "2eb8aa08-aa98-11ea-b4aa-73b441d16380";
    let ids = taking!(BTreeMap<Uuid, u8>);
    for other in [
        id.to_uppercase(),
        id.replace('-', ""),
        format!("urn:uuid:{id}"),
    ] {
        assert_eq!(
            refused_at(&ids, format!(r#"{{"{id}":1,"{other}":2}}"#)),
            format!("/v/{other}")
        );
    }
    assert_eq!(
        refused_at(&taking!(Rest), r#"{"id":1,"a/":1,"a":2}"#),
        "/v/a"
    );
}

#[test]
fn two_spellings_of_one_item_are_refused() {
    #[derive(Debug, Deserialize, schemars::JsonSchema, PartialEq, Eq, Hash)]
    struct Entry {
        path: PathBuf,
        note: String,
    }
    assert_eq!(
        refused_at(&taking!(HashSet<IpAddr>), r#"["::1","0:0:0:0:0:0:0:1"]"#),
        "/v/1"
    );
    let id = "2eb8aa08-aa98-11ea-b4aa-73b441d16380";
    assert_eq!(
        refused_at(&taking!(HashSet<Uuid>), json!([id, id.to_uppercase()])),
        "/v/1"
    );

    let entries = taking!(HashSet<Entry>);
    assert_eq!(
        refused_at(
            &entries,
            r#"[{"path":"a/b","note":""},{"path":"a//b","note":""}]"#
        ),
        "/v/1"
    );
    assert!(
        built(
            &entries,
            r#"[{"path":"a","note":"a/b"},{"path":"a","note":"a//b"}]"#
        )
        .contains("a//b")
    );
}

#[test]
fn well_known_types_need_not_be_printable() {
    #[derive(Deserialize, schemars::JsonSchema)]
    struct Files(BTreeMap<PathBuf, u8>);
    #[tool_core::tool(description = "Counts files.")]
    fn count(v: Files) -> usize {
        v.0.into_values().count()
    }
    let registry = crate::support::only(count::tool());
    assert_eq!(built(&registry, r#"{"a//b":1,"a-b":2}"#), "2");
    assert_eq!(refused_at(&registry, r#"{"a/":1,"a":2}"#), "/v/a");
}

#[test]
fn a_set_whose_items_print_differently_each_time_is_taken() {
    fn next_id() -> u64 {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        10_u64.pow(NEXT.fetch_add(7, Ordering::Relaxed) % 19)
    }
    types! {
        #[derive(PartialEq, Eq, Hash)]
        struct Line { sku: u8, #[serde(skip_deserializing, default = "next_id")] id: u64 }
    }
    let lines = taking!(HashSet<Line>);
    for _ in 0..20 {
        let set = built(&lines, r#"[{"sku":1},{"sku":2},{"sku":3}]"#);
        assert_eq!(set.matches("Line").count(), 3);
    }
}

#[test]
fn strings_that_only_look_like_such_values_stay_apart() {
    let sent = r#"["1.0","1.00","::0:1","::1","a//b","a/b"]"#;
    let kept = built(&taking!(BTreeSet<String>), sent);
    assert_eq!(kept.split(", ").count(), 6);
}

#[test]
fn a_slice_of_bytes_takes_the_array_of_its_schema() {
    #[derive(Deserialize, schemars::JsonSchema)]
    struct Chunk<'a> {
        rest: &'a [u8],
    }
    #[tool_core::tool(description = "Shows bytes.")]
    fn show(v: &[u8], #[arg(flatten)] chunk: Chunk<'_>) -> String {
        format!("{v:?} {:?}", chunk.rest)
    }
    let registry = crate::support::only(show::tool());
    assert_eq!(
        built(&registry, r#"[0,255],"rest":[7,8,9]"#),
        "[0, 255] [7, 8, 9]"
    );
    assert_eq!(built(&registry, r#"[],"rest":[1]"#), "[] [1]");
    assert_eq!(refused_at(&registry, r#"[256],"rest":[]"#), "/v/0");
}

#[test]
fn a_float_is_checked_as_the_handler_gets_it() {
    types! {
        struct Positive { #[schemars(extend("exclusiveMinimum" = 0))] m: f32 }
        struct Share { #[schemars(range(min = 0.1), extend("exclusiveMaximum" = 1))] m: f32 }
        struct Count { #[schemars(range(max = 16_777_219))] m: f32 }
    }
    assert!(refusal(&taking!(Positive), r#"{"m":1e-60}"#).ends_with("would be rounded to 0"));
    let share = taking!(Share);
    assert_eq!(refused_at(&share, r#"{"m":0.999999999}"#), "/v/m");
    assert_eq!(built(&share, r#"{"m":0.1}"#), "Share { m: 0.1 }");
    assert_eq!(refused_at(&taking!(Count), r#"{"m":16777219}"#), "/v/m");
    assert_eq!(refused_at(&taking!(f32), "-1e-60"), "/v");
    assert_eq!(refused_at(&taking!(f64), "1e-400"), "/v");
    assert_eq!(
        built(&taking!(Vec<f32>), "[0.0,-0.0,0e-400,0.123456789]"),
        "[0.0, -0.0, 0.0, 0.12345679]"
    );
}

#[test]
#[expect(clippy::option_option, reason = "this is the type under test")]
fn null_reaches_a_field_that_tells_it_from_absence() {
    fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<u8>>, D::Error> {
        Option::deserialize(deserializer).map(Some)
    }
    types! {
        struct Patch { #[serde(default, deserialize_with = "present")] age: Option<Option<u8>> }
    }
    let patch = taking!(Patch);
    assert_eq!(built(&patch, "{}"), "Patch { age: None }");
    assert_eq!(
        built(&patch, r#"{"age":null}"#),
        "Patch { age: Some(None) }"
    );
    assert_eq!(
        built(&patch, r#"{"age":1}"#),
        "Patch { age: Some(Some(1)) }"
    );
}
