//! Untagged enums, where serde takes the first variant that it can build and knows nothing of constraints.

use std::collections::BTreeSet;
use std::net::IpAddr;

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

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
fn a_variant_whose_constraint_serde_would_skip_is_refused() {
    types! {
        #[serde(tag = "op")]
        enum Command { Open { targets: Vec<Target> } }
        struct Order { id: u8, #[serde(flatten)] payout: Payout }
        #[serde(untagged)]
        enum Or<A, B> { First(A), Second(B) }
        struct Short(#[schemars(length(max = 2))] Vec<u8>);
        struct Pair(#[schemars(length(equal = 2))] Vec<u8>);
        struct Mail(#[schemars(email)] String);
    }
    for error in [
        undefinable!(Target),
        undefinable!(Vec<Payout>),
        undefinable!(Order),
        undefinable!(Or<BTreeSet<u8>, Vec<u8>>),
        undefinable!(Or<Short, Vec<u8>>),
        undefinable!(Or<f32, f64>),
        undefinable!(Or<Short, Value>),
    ] {
        assert!(error.contains("skip a constraint"), "{error}");
        assert!(error.contains("give the enum a tag"), "{error}");
    }
    assert!(undefinable!(Command).contains("at `v.targets[]`"));
    for error in [
        undefinable!(Or<Mail, String>),
        undefinable!(Or<Pair, Vec<u8>>),
    ] {
        assert!(error.contains("that its schema does not allow"), "{error}");
    }
    assert_eq!(
        built(&taking!(Or<[u8; 2], Vec<u8>>), "[1,2,3]"),
        "Second([1, 2, 3])"
    );
}

#[test]
fn a_constraint_is_no_obstacle_where_variants_differ_otherwise() {
    types! {
        #[serde(untagged)]
        enum Limit {
            Rows { #[schemars(range(max = 9))] most: u32, table: String },
            Bytes { most: u32, file: String },
            Name(#[schemars(pattern("^[a-z]+$"))] String),
            Count(#[schemars(range(min = 1))] u32),
        }
        enum Hue { Red, #[serde(untagged)] Hex(#[schemars(pattern("^#"))] String) }
    }
    let limit = taking!(Limit);
    assert!(built(&limit, r#"{"most":10,"file":"f"}"#).starts_with("Bytes"));
    assert_eq!(refused_at(&limit, r#"{"table":"t","most":10}"#), "/v/most");
    assert_eq!(built(&taking!(Hue), r##""#fff""##), r##"Hex("#fff")"##);
}

#[test]
fn variants_that_enforce_their_own_constraints_go_on_working() {
    let host = taking!(Vec<Host>);
    let id = "2eb8aa08-aa98-11ea-b4aa-73b441d16380";
    assert_eq!(
        built(&host, json!(["example", "::1", id])),
        format!(r#"[Name("example"), Address(::1), Id({id})]"#)
    );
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
fn an_alias_that_would_capture_a_later_variant_is_refused() {
    types! {
        #[serde(untagged, deny_unknown_fields)]
        enum Closed { Row { row: u8 }, ById { #[serde(alias = "name")] id: String }, ByName { name: String } }
        #[serde(untagged)]
        enum Checked { ById { #[serde(alias = "name")] id: Iban }, ByName { name: String } }
        #[serde(tag = "op")]
        enum Command { Find { from: Iban, find: Vec<Find> } }
        struct Flat { page: u8, #[serde(flatten)] find: Find }
        #[serde(untagged)]
        enum Harmless { ById { #[serde(alias = "key")] id: String }, ByName { name: String } }
    }
    for error in [
        undefinable!(Find),
        undefinable!(Closed),
        undefinable!(Checked),
        undefinable!(Command),
        undefinable!(Flat),
    ] {
        assert!(
            error.contains(r#""name" or take it through an `alias`"#),
            "{error}"
        );
    }
    assert!(built(&taking!(Harmless), r#"{"name":"x"}"#).starts_with("ByName"));
}

#[test]
fn a_field_that_only_the_schema_requires_keeps_no_variants_apart() {
    types! {
        #[serde(untagged)]
        enum Lax { ById { #[schemars(required)] id: Option<u8> }, ByName { name: String } }
    }
    assert!(undefinable!(Lax).contains(r#"drop "name""#));
}

#[test]
fn an_enum_that_calls_its_variants_one_of_is_compared_too() {
    fn one_of(schema: &mut schemars::Schema) {
        let variants = schema.remove("anyOf").unwrap();
        schema.insert("oneOf".into(), variants);
    }
    types! {
        #[serde(untagged)]
        #[schemars(transform = one_of)]
        enum Shadowed { Short { a: u8 }, Long { a: u8, b: u8 } }
    }
    assert!(undefinable!(Shadowed).contains(r#"drop "b""#));
}

#[test]
fn enums_that_are_flattened_together_are_taken() {
    types! {
        enum Mode { Fast(u8), Slow(u8) }
        #[serde(tag = "by")]
        enum Method { Card { last4: String }, Cash }
        struct Job {
            next: Option<Box<Job>>,
            #[serde(flatten)] mode: Mode,
            #[serde(flatten)] method: Option<Method>,
            #[serde(flatten)] payment: Option<Payment>,
        }
    }
    let job = json!({ "Slow": 1, "by": "Cash", "next": { "Fast": 2, "iban": "DE1" } });
    let job = built(&taking!(Job), job);
    assert!(
        job.contains("Slow(1), method: Some(Cash), payment: None"),
        "{job}"
    );
    assert!(
        job.contains("Fast(2), method: None, payment: Some(Bank"),
        "{job}"
    );
}

#[test]
fn a_list_that_would_be_read_as_a_tag_is_refused() {
    types! {
        #[serde(tag = "op")]
        enum Command { Stop, Start }
        #[serde(untagged)]
        enum Input<T> { Command(Command), Many(Vec<T>) }
    }
    assert!(undefinable!(Input<String>).contains("take a list for a tag"));
    assert_eq!(
        built(&taking!(Input<Command>), r#"[{"op":"Stop"}]"#),
        "Many([Stop])"
    );
}

#[test]
fn a_catch_all_that_would_capture_a_later_variant_is_refused() {
    types! {
        enum Level { Low, #[serde(other)] Unknown }
        enum Shade { Dark, Light }
        #[serde(untagged)]
        enum Setting<A, B> { First(A), Second(B), Custom(String) }
        #[serde(tag = "type")]
        enum Known { Click { x: u8 }, #[serde(other)] Unknown }
        #[serde(untagged)]
        enum Event { Known(Known), Raw { r#type: RawType, data: String } }
        enum RawType { Raw }
    }
    for error in [
        undefinable!(Setting<Shade, Level>),
        undefinable!(Setting<Level, Shade>),
        undefinable!(Event),
    ] {
        assert!(error.contains("`#[serde(other)]`"), "{error}");
    }
    assert_eq!(
        built(&taking!(Setting<Shade, RawType>), r#""teal""#),
        r#"Custom("teal")"#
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
        "/v: not a German IBAN"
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

#[test]
fn an_enum_on_which_serde_takes_exponential_time_is_refused() {
    types! {
        #[serde(untagged)]
        enum Direct { Left { left: u8, next: Box<Direct> }, Right { right: u8, next: Box<Direct> }, End }
        enum Marker { Box }
        enum Token { Ball }
        #[serde(untagged)]
        enum Marked { Box { items: Vec<Marked>, kind: Marker }, Ball { items: Vec<Marked>, kind: Token } }
        #[serde(untagged)]
        enum Lists { Two(Box<Lists>, u8), Three(Box<Lists>, u8, u8), End }
    }
    for error in [
        undefinable!(Bom),
        undefinable!(Ui),
        undefinable!(Direct),
        undefinable!(Marked),
        undefinable!(Lists),
    ] {
        assert!(
            error.contains("exponential time") && error.contains("a tag"),
            "{error}"
        );
    }
}

types! {
    #[serde(untagged)]
    pub enum Filter { All { all: Vec<Filter> }, Any { any: Vec<Filter> }, Is { iban: Iban } }
    #[serde(tag = "op")]
    pub enum Sum { Add { terms: Vec<Sum> }, Mul { terms: Vec<Sum> }, #[serde(untagged)] Leaf(Iban) }
    pub struct Tree { children: Vec<Tree>, #[serde(flatten)] payment: Option<Payment> }
}

/// These would run for years if serde, or the check after it, tried each variant afresh.
#[test]
fn deep_values_of_other_recursive_enums_are_quick() {
    for (registry, before, leaf, after) in [
        (taking!(Filter), r#"{"any":["#, r#"{"iban":"@"}"#, "]}"),
        (taking!(Sum), r#"{"terms":["#, r#""@""#, r#"],"op":"Mul"}"#),
        (
            taking!(Tree),
            r#"{"children":["#,
            r#"{"children":[],"iban":"@"}"#,
            r#"],"cents":1}"#,
        ),
    ] {
        let tree = |iban| nest(30, before, &leaf.replace('@', iban), after);
        assert!(built(&registry, tree("DE1")).contains("DE1"));
        assert!(refusal(&registry, tree("XX1")).ends_with("not a German IBAN"));
    }
}

#[test]
fn a_long_list_of_untagged_values_is_taken() {
    let filters = vec![json!({ "any": [{ "iban": "DE1" }] }); 3000];
    let filter = built(&taking!(Filter), json!({ "all": filters }));
    assert_eq!(filter.matches("Any").count(), 3000);
}

#[test]
fn a_text_that_a_lenient_type_would_change_is_refused() {
    types! {
        #[serde(untagged)]
        enum Link { Url(url::Url), Text(String) }
    }
    let link = taking!(Link);
    assert!(refusal(&link, json!("Note: Milk")).contains("would be read as"));
    assert_eq!(built(&link, json!("at 9:30")), r#"Text("at 9:30")"#);
    assert!(built(&link, json!("https://example.com/")).starts_with("Url("));

    let hosts = taking!(Vec<Host>);
    let digest = "d41d8cd98f00b204e9800998ecf8427e";
    assert_eq!(refused_at(&hosts, json!(["a", digest])), "/v/1");
    assert!(built(&hosts, json!([digest.repeat(2)])).starts_with("[Name("));
}

#[test]
fn a_type_that_refuses_zero_or_a_longer_text_may_come_first() {
    types! {
        #[serde(untagged)]
        enum Or<A, B> { First(A), Second(B) }
        struct Positive(#[schemars(range(min = 1))] u32);
        struct Letter(#[schemars(length(equal = 1))] String);
    }
    let number = taking!(Or<std::num::NonZeroU32, i64>);
    assert_eq!(built(&number, 0), "Second(0)");
    assert_eq!(built(&number, 3), "First(3)");
    let text = taking!(Or<char, String>);
    assert_eq!(built(&text, json!("ab")), r#"Second("ab")"#);
    for error in [
        undefinable!(Or<Positive, i64>),
        undefinable!(Or<Letter, String>),
    ] {
        assert!(error.contains("checks the value itself"), "{error}");
    }
}

#[test]
fn an_enum_that_would_take_an_object_for_its_name_is_refused() {
    types! {
        enum Mode { Auto }
        #[serde(untagged)]
        enum Or<A, B> { First(A), Second(B) }
    }
    type Map<T> = std::collections::BTreeMap<String, T>;
    assert!(undefinable!(Or<Mode, Map<Option<u8>>>).contains("take an object for a name"));
    let setting = taking!(Or<Mode, Map<u8>>);
    assert!(built(&setting, json!({ "Auto": 1 })).starts_with("Second"));
}

#[test]
fn variants_that_pair_in_countless_ways_are_refused_and_not_compared_for_ever() {
    types! {
        #[serde(deny_unknown_fields)]
        struct Web { a: Link, b: Link, c: Link, d: Link, e: Link, f: Link, g: Link, h: Link }
        #[serde(untagged)]
        enum Loose { Known(Web), Raw(Value) }
    }
    type Link = Option<Box<Web>>;
    assert!(undefinable!(Loose).contains("give the enum a tag"));
}

#[test]
fn a_harmless_error_neither_hides_a_refusal_nor_counts_as_one() {
    types! {
        #[serde(untagged)]
        enum Key { ById { id: uuid::Uuid, note: Option<String> }, ByName { id: String, note: Option<String> } }
        #[serde(tag = "op")]
        enum Command { Pay { host: Host, size: Size, key: Key, payment: Payment } }
    }
    let command = taking!(Command);
    let pay = |iban: &str| {
        let key = json!({ "id": "name", "note": "n" });
        let payment = json!({ "iban": iban, "cents": 1 });
        json!({ "op": "Pay", "host": "example", "size": 300, "key": key, "payment": payment })
    };
    assert!(built(&command, pay("DE1")).contains("Bank"));
    assert!(refusal(&command, pay("XX1")).contains("not a German IBAN"));

    // `Uuid` takes this, though its format does not, so there is one harmless error fewer.
    let mut lenient = pay("XX1");
    lenient["host"] = json!("2eb8aa08aa9811eab4aa73b441d16380");
    assert_eq!(refused_at(&command, lenient), "/v/host");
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
