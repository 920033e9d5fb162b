//! Untagged enums, where serde takes the first variant that it can build and knows nothing of constraints.

use std::fmt::Write as _;
use std::net::IpAddr;

use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::{Iban, built, refusal, refused_at};

types! {
    #[serde(untagged)]
    pub enum Target { Local(#[schemars(pattern(r"^[a-z]+\.txt$"))] String), Label(String) }
    #[serde(untagged)]
    pub enum Payout { Auto { #[schemars(range(max = 100))] cents: u32 }, Review { cents: u32 } }
    #[serde(untagged)]
    pub enum Find { ById { #[serde(alias = "name")] id: String }, ByName { name: String, force: Option<bool> } }
    #[serde(untagged)]
    pub enum Host { Id(uuid::Uuid), Address(IpAddr), Name(String) }
    #[serde(untagged)]
    pub enum Size { Small(u8), Large(u32), Fraction(f64) }
    #[serde(untagged)]
    pub enum Payment { Bank { iban: Iban, cents: Option<u32> }, Cash { cents: u32 } }
    pub enum Colour { Red, Green, #[serde(untagged)] Custom(String) }
    #[serde(untagged, deny_unknown_fields)]
    pub enum Bom { Kit { parts: Vec<Bom>, name: String }, Batch { parts: Vec<Bom>, count: u32 }, Item { iban: Iban } }
    #[serde(untagged, deny_unknown_fields)]
    pub enum Ui {
        List { ordered: bool, children: Vec<Ui> },
        Link { href: String, children: Vec<Ui> },
        Block { tag: String, children: Vec<Ui> },
        Text { text: String },
    }
}

/// `inner` inside that many copies of `before` and `after`.
fn nest(levels: usize, before: &str, inner: &str, after: &str) -> String {
    format!("{}{inner}{}", before.repeat(levels), after.repeat(levels))
}

#[test]
fn a_value_never_arrives_as_a_variant_whose_constraint_it_breaks() {
    let target = taking!(Target);
    assert_eq!(built(&target, r#""a.txt""#), r#"Local("a.txt")"#);
    assert!(refusal(&target, r#""../../secret""#).starts_with("/v: expected a string matching"));

    let payout = taking!(Vec<Payout>);
    assert_eq!(
        built(&payout, r#"[{"cents":100}]"#),
        "[Auto { cents: 100 }]"
    );
    assert_eq!(
        refused_at(&payout, r#"[{"cents":1},{"cents":999999}]"#),
        "/v/1/cents"
    );
}

#[test]
fn constraints_hold_inside_buffered_values_too() {
    types! {
        #[serde(tag = "op")]
        enum Command { Open { hosts: Vec<Host>, targets: Vec<Target> } }
        struct Order { id: u8, #[serde(flatten)] payout: Payout }
        #[serde(untagged)]
        enum Few { Set(std::collections::BTreeSet<u8>), List(Vec<u8>) }
    }
    let command = taking!(Command);
    let with = |last: &str| json!({ "op": "Open", "hosts": ["::1"], "targets": ["a.txt", last] });
    assert!(built(&command, with("b.txt")).contains("Address(::1)"));
    assert_eq!(refused_at(&command, with("../x")), "/v/targets/1");
    assert_eq!(
        refused_at(&taking!(Order), r#"{"id":1,"cents":101}"#),
        "/v/cents"
    );
    assert_eq!(refused_at(&taking!(Few), "[1,1]"), "/v/1");
}

#[test]
fn variants_that_enforce_their_own_constraints_go_on_working() {
    let host = taking!(Vec<Host>);
    let id = "2eb8aa08-aa98-11ea-b4aa-73b441d16380";
    assert_eq!(
        built(&host, json!(["example", "::1", id])),
        format!(r#"[Name("example"), Address(::1), Id({id})]"#)
    );
    // The uuid crate takes a spelling that the `uuid` format does not, so this is no `Name` to serde.
    assert_eq!(refused_at(&host, json!([id.replace('-', "")])), "/v/0");
    assert_eq!(
        built(&taking!(Vec<Size>), "[1,300,-1,0.5]"),
        "[Small(1), Large(300), Fraction(-1.0), Fraction(0.5)]"
    );
    assert_eq!(
        built(&taking!(Vec<Colour>), r#"["Red","teal"]"#),
        r#"[Red, Custom("teal")]"#
    );
}

#[test]
fn an_alias_does_not_capture_a_later_variant() {
    types! {
        #[serde(untagged, deny_unknown_fields)]
        enum Closed { ById { #[serde(alias = "name")] id: String }, ByName { name: String } }
    }
    let find = taking!(Find);
    assert_eq!(
        built(&find, r#"{"name":"x","force":true}"#),
        r#"ByName { name: "x", force: Some(true) }"#
    );
    assert_eq!(
        built(&find, r#"{"name":"x"}"#),
        r#"ByName { name: "x", force: None }"#
    );
    assert_eq!(built(&find, r#"{"id":"x"}"#), r#"ById { id: "x" }"#);
    assert_eq!(refused_at(&taking!(Closed), r#"{"name":"x"}"#), "/v");
}

#[test]
fn a_list_is_not_read_as_a_tag_and_its_fields() {
    types! {
        #[serde(tag = "op")]
        enum Command { Stop, Start }
        #[serde(untagged)]
        enum Input { Command(Command), Words(Vec<String>) }
    }
    let input = taking!(Input);
    assert_eq!(built(&input, r#"["Go"]"#), r#"Words(["Go"])"#);
    assert_eq!(refused_at(&input, r#"["Stop"]"#), "/v");
}

#[test]
fn a_catch_all_does_not_capture_a_later_variant() {
    types! {
        enum Level { Low, #[serde(other)] Unknown }
        enum Shade { Dark, Light }
        #[serde(untagged)]
        enum Setting { Shade(Shade), Level(Level), Custom(String) }
        #[serde(tag = "type")]
        enum Known { Click { x: u8 }, #[serde(other)] Unknown }
        #[serde(untagged)]
        enum Event { Known(Known), Raw { r#type: RawType, data: String } }
        enum RawType { Raw }
    }
    let setting = taking!(Setting);
    assert_eq!(built(&setting, r#""Low""#), "Level(Low)");
    assert_eq!(refused_at(&setting, r#""teal""#), "/v");
    let event = taking!(Event);
    assert_eq!(
        built(&event, r#"{"type":"Click","x":1}"#),
        "Known(Click { x: 1 })"
    );
    assert_eq!(
        refused_at(&event, r#"{"type":"Raw","data":"d"}"#),
        "/v/type"
    );
}

#[test]
fn a_refused_value_does_not_fall_through_to_a_variant_that_loses_it() {
    types! {
        #[serde(untagged)]
        enum Account { Iban(Iban), Other(String) }
        #[serde(untagged)]
        enum Numbered { Iban(Iban), Number(#[schemars(pattern("^[0-9]+$"))] String) }
    }
    let payment = taking!(Payment);
    assert!(built(&payment, r#"{"iban":"DE1"}"#).starts_with("Bank"));
    assert_eq!(
        refusal(&payment, r#"{"iban":"XX1","cents":5}"#),
        "/v/iban: not a German IBAN"
    );
    assert_eq!(built(&payment, r#"{"cents":5}"#), "Cash { cents: 5 }");
    assert_eq!(built(&taking!(Account), r#""XX1""#), r#"Other("XX1")"#);
    let numbered = taking!(Numbered);
    assert_eq!(built(&numbered, r#""12""#), r#"Number("12")"#);
    assert_eq!(refusal(&numbered, r#""XX1""#), "/v: not a German IBAN");
}

#[test]
fn a_deserializer_written_by_hand_may_have_a_union_as_its_schema() {
    #[derive(Debug)]
    struct Width(#[expect(dead_code, reason = "`Debug` shows it")] String);
    impl<'de> Deserialize<'de> for Width {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            String::deserialize(deserializer).map(Self)
        }
    }
    impl schemars::JsonSchema for Width {
        fn schema_name() -> std::borrow::Cow<'static, str> {
            "Width".into()
        }
        fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
            schemars::json_schema!({ "anyOf": [{ "const": "auto" }, { "type": "string", "pattern": "px$" }] })
        }
    }
    assert_eq!(built(&taking!(Width), r#""10px""#), r#"Width("10px")"#);
}

/// These tests would run for years if serde tried each variant afresh.
#[test]
fn deep_values_are_read_in_any_order_of_keys() {
    let ui = taking!(Ui);
    for (before, after) in [
        (r#"{"tag":"div","children":["#, "]}"),
        (r#"{"children":["#, r#"],"tag":"div"}"#),
    ] {
        let tree = nest(30, before, r#"{"text":"t"}"#, after);
        assert_eq!(built(&ui, tree).matches("Block").count(), 30);
    }
    let bom = taking!(Bom);
    for after in [r#"],"name":"k"}"#, r#"],"count":1}"#] {
        assert!(built(&bom, nest(30, r#"{"parts":["#, r#"{"iban":"DE1"}"#, after)).contains("DE1"));
        assert_eq!(
            refusal(&bom, nest(30, r#"{"parts":["#, r#"{"iban":"XX1"}"#, after)),
            format!("/v{}/iban: not a German IBAN", "/parts/0".repeat(30))
        );
    }
}

#[test]
fn variants_that_differ_only_by_a_missing_field_cannot_block_the_thread() {
    types! {
        #[serde(untagged, deny_unknown_fields)]
        enum Quick { Group { all: Vec<Quick> }, Named { all: Vec<Quick>, name: String }, Leaf(Iban) }
        #[serde(untagged, deny_unknown_fields)]
        enum Slow { Named { all: Vec<Slow>, name: String }, Group { all: Vec<Slow> }, Leaf(Iban) }
    }
    let groups = |levels, leaf| nest(levels, r#"{"all":["#, leaf, "]}");
    let quick = taking!(Quick);
    assert_eq!(
        built(&quick, groups(30, r#""DE1""#))
            .matches("Group")
            .count(),
        30
    );
    assert!(refused_at(&quick, groups(30, r#""XX1""#)).starts_with("/v"));
    let slow = taking!(Slow);
    assert_eq!(
        built(&slow, groups(10, r#""DE1""#))
            .matches("Group")
            .count(),
        10
    );
    assert!(refusal(&slow, groups(30, r#""DE1""#)).contains("fewer levels"));
}

#[test]
fn a_long_list_of_untagged_values_is_taken() {
    let mut children = String::new();
    for index in 0..3000 {
        write!(
            children,
            r#"{{"children":[{{"text":"{index}"}}],"href":"h"}},"#
        )
        .unwrap();
    }
    let page = format!(r#"{{"tag":"body","children":[{children}{{"text":"end"}}]}}"#);
    assert_eq!(built(&taking!(Ui), page).matches("Link").count(), 3000);
}

#[test]
fn a_harmless_error_does_not_hide_a_broken_constraint() {
    types! {
        #[serde(untagged)]
        enum Account { Iban(Iban), Other(String) }
        #[serde(untagged, deny_unknown_fields)]
        enum Closed { ById { #[serde(alias = "name")] id: String }, ByName { name: String } }
        #[serde(tag = "op")]
        enum Command {
            Save { account: Account, target: Target },
            Pair { pair: (Target, Account) },
            Find { account: Account, find: Closed },
        }
        #[serde(untagged)]
        enum Transfer {
            Auto { to: Account, #[schemars(range(max = 100))] cents: u32, #[schemars(range(max = 1))] days: u32 },
            Review { to: Account, cents: u32, days: u32 },
        }
    }
    let command = taking!(Command);
    let save = |target: &str| json!({ "op": "Save", "account": "XX1", "target": target });
    assert!(built(&command, save("a.txt")).contains("Other"));
    assert_eq!(refused_at(&command, save("../x")), "/v/target");
    let pair = json!({ "op": "Pair", "pair": ["../x", "XX1"] });
    assert_eq!(refused_at(&command, pair), "/v/pair/0");
    let find = json!({ "op": "Find", "account": "XX1", "find": { "name": "x" } });
    assert_eq!(refused_at(&command, find), "/v/find");
    for days in [1, 2] {
        let transfer = json!({ "to": "XX1", "cents": 999, "days": days });
        assert_eq!(refused_at(&taking!(Transfer), transfer), "/v/cents");
    }
}

#[test]
fn variants_that_enforce_their_constraints_work_inside_buffered_values() {
    types! {
        #[serde(untagged)]
        enum Route { Direct { from: IpAddr, to: IpAddr }, Named { from: String, to: String }, Other { from: String, to: u8 } }
        #[serde(tag = "op")]
        enum Command { Ping { route: Route, #[schemars(length(min = 2))] hosts: Vec<Host> } }
    }
    let ping = json!({ "op": "Ping", "route": { "from": "a", "to": "b" }, "hosts": vec!["example"; 2000] });
    let command = built(&taking!(Command), ping);
    assert!(command.contains("Named"));
    assert_eq!(command.matches("Name(").count(), 2000);
}

#[test]
fn a_harmless_error_is_not_blamed_on_another_value() {
    types! {
        #[serde(untagged)]
        enum Account { Iban(Iban), Other(String) }
        #[serde(untagged)]
        enum Numbered { Iban(Iban), Number(#[schemars(pattern("^[0-9]+$"))] String) }
        #[serde(tag = "op")]
        enum Command { Pay { from: Account, to: Numbered } }
    }
    let command = taking!(Command);
    let pay = |to: &str| json!({ "op": "Pay", "from": "XX1", "to": to });
    assert_eq!(
        built(&command, pay("DE1")),
        r#"Pay { from: Other("XX1"), to: Iban(Iban("DE1")) }"#
    );
    assert_eq!(refusal(&command, pay("XX2")), "/v/to: not a German IBAN");
}

#[test]
fn a_harmless_error_does_not_hide_an_alias() {
    types! {
        #[serde(untagged, deny_unknown_fields)]
        enum Shelf {
            Row { row: u8 },
            ById { #[serde(alias = "name")] id: String, size: Size },
            ByName { name: String, size: Size },
            ByTag { tag: String, size: Size },
        }
    }
    let shelf = taking!(Shelf);
    assert_eq!(refused_at(&shelf, r#"{"name":"x","size":0.5}"#), "/v");
    assert!(built(&shelf, r#"{"tag":"x","size":0.5}"#).starts_with("ByTag"));
    assert!(built(&shelf, r#"{"id":"x","size":0.5}"#).starts_with("ById"));
}
