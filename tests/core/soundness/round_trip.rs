//! What the handler got, written out again, is what was validated.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use tool_core::{Call, ErrorKind, Registry, tool};

use super::flatten::{Both, Command, Delete, Outer, Pay, Refund, Scan};
use super::untagged::{Colour, Filter, Host, Payment, Size, Sum, Tree};
use super::values::Clean;
use crate::support::{echoing, kind, only, result, send};
use crate::type_tools::{Adjacent, Expression, External, Internal, Line, Tagged, Untagged};

const CASES: u32 = 128;
const STRINGS: [&str; 7] = ["DE1", "DE2", "XX1", "a.txt", "a/b", "a//b", "::1"];

/// Values of the shape that a schema describes. They ignore its constraints, and may leave out any optional field.
fn values(schema: &Value, root: &Value, depth: u8) -> BoxedStrategy<Value> {
    if let Some(reference) = schema["$ref"].as_str() {
        let Some(depth) = depth.checked_sub(1) else {
            return Just(Value::Null).boxed();
        };
        return values(root.pointer(&reference[1..]).unwrap(), root, depth);
    }
    if let Some(branches) = schema["anyOf"].as_array() {
        return Union::new(branches.iter().map(|branch| values(branch, root, depth))).boxed();
    }
    if let Some(choices) = schema["enum"].as_array() {
        return select(choices.clone()).boxed();
    }
    if let Some(only) = schema.get("const") {
        return Just(only.clone()).boxed();
    }
    if schema.get("type").is_none() {
        return select(vec![json!(1), json!("s"), json!([{ "a": 1.5, "A": 2 }])]).boxed();
    }
    let types = schema["type"].as_array().cloned();
    let types = types.unwrap_or_else(|| vec![schema["type"].clone()]);
    let of_each = types
        .iter()
        .map(|name| values_of_type(name.as_str().unwrap(), schema, root, depth));
    Union::new(of_each).boxed()
}

fn values_of_type(name: &str, schema: &Value, root: &Value, depth: u8) -> BoxedStrategy<Value> {
    match name {
        "null" => Just(Value::Null).boxed(),
        "boolean" => any::<bool>().prop_map(Value::from).boxed(),
        "integer" => select(&[1, 2, 7, 50, 101, 300])
            .prop_map(Value::from)
            .boxed(),
        "number" => select(&[0.5, -1.25, 1e-60]).prop_map(Value::from).boxed(),
        "string" => select(&STRINGS).prop_map(Value::from).boxed(),
        "array" => arrays(schema, root, depth),
        _ => objects(schema, root, depth),
    }
}

fn arrays(schema: &Value, root: &Value, depth: u8) -> BoxedStrategy<Value> {
    if let Some(prefix) = schema["prefixItems"].as_array() {
        let items: Vec<_> = prefix
            .iter()
            .map(|item| values(item, root, depth))
            .collect();
        return items.prop_map(Value::from).boxed();
    }
    let is_set = schema["uniqueItems"] == true;
    let items = prop::collection::vec(values(&schema["items"], root, depth), 0..3);
    let sorted_if_set = move |mut items: Vec<Value>| {
        if is_set {
            items.sort_by_key(|item| (item.as_u64(), item.as_str().map(PathBuf::from)));
        }
        Value::from(items)
    };
    items.prop_map(sorted_if_set).boxed()
}

fn objects(schema: &Value, root: &Value, depth: u8) -> BoxedStrategy<Value> {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let mut entries = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let entry = (Just(name.clone()), values(property, root, depth));
        if required.contains(&json!(name)) {
            entries.push(entry.prop_map(Some).boxed());
        } else {
            entries.push(prop::option::of(entry).boxed());
        }
    }
    if schema["additionalProperties"].is_object() {
        let has_integer_keys = schema["description"].to_string().contains("integers");
        let keys: &[&str] = if has_integer_keys {
            &["7", "8"]
        } else {
            &["7", "a/b", "a//b"]
        };
        let key = select(keys).prop_map(str::to_owned);
        let entry = (key, values(&schema["additionalProperties"], root, depth));
        entries.extend(vec![prop::option::of(entry).boxed(); 2]);
    }
    let to_object = |entries: Vec<_>| entries.into_iter().flatten().collect::<Map<_, _>>().into();
    entries.prop_shuffle().prop_map(to_object).boxed()
}

/// The value without null fields, which say the same as absent ones, and with every number as a float.
fn comparable(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(comparable).collect(),
        Value::Object(entries) => {
            let present = entries.iter().filter(|(_, value)| !value.is_null());
            present
                .map(|(key, value)| (key.clone(), comparable(value)))
                .collect()
        }
        Value::Number(number) => number.as_f64().into(),
        other => other.clone(),
    }
}

/// Whether everything that was sent is in `whole`, which may have defaults too.
fn is_part_of(sent: &Value, whole: &Value) -> bool {
    match (sent, whole) {
        (Value::Object(sent), Value::Object(_)) => sent
            .iter()
            .all(|(key, value)| is_part_of(value, &whole[key])),
        (Value::Array(sent), Value::Array(whole)) => {
            sent.len() == whole.len()
                && sent
                    .iter()
                    .zip(whole)
                    .all(|(sent, whole)| is_part_of(sent, whole))
        }
        _ => sent == whole,
    }
}

/// Whether serde alone reads every valid value of a type rightly, so that none may be refused.
#[derive(Clone, Copy, PartialEq)]
enum Serde {
    IsSound,
    IsUnsound,
}

fn check(registry: &Registry, serde: Serde) {
    let schema = registry.tools()[0].schema();
    let schema_alone = echoing(&schema).unwrap();
    let mut runner = TestRunner::new(Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let ran = Cell::new(0);
    let property = |sent: Value| {
        let outcome = send(registry, &sent);
        if outcome.error().is_some() {
            prop_assert_eq!(kind(&outcome), ErrorKind::InvalidArguments);
            let is_valid = send(&schema_alone, &sent).error().is_none();
            prop_assert!(
                !is_valid || serde == Serde::IsUnsound,
                "{}",
                outcome.content()
            );
            return Ok(());
        }
        ran.set(ran.get() + 1);
        let written = comparable(&result(&outcome));
        let validated = registry
            .validate(&Call::new("1", "echo", sent.to_string()))
            .unwrap();
        prop_assert!(
            is_part_of(&comparable(&sent), &written),
            "the handler got {}",
            written
        );
        prop_assert!(
            is_part_of(&comparable(&validated.arguments()), &written),
            "the handler got {}",
            written
        );
        Ok(())
    };
    runner.run(&values(&schema, &schema, 3), property).unwrap();
    assert!(ran.get() >= CASES / 16, "only {} calls ran", ran.get());
}

macro_rules! round_trips {
    ($serde:expr, $($name:ident: $type:ty,)*) => {$(
        #[test]
        fn $name() {
            #[tool(description = "Echoes.", strict = false)]
            fn echo(v: $type) -> Value {
                json!({ "v": v })
            }
            check(&only(echo::tool()), $serde);
        }
    )*};
}

round_trips! {
    Serde::IsUnsound,
    flattened_option: Delete,
    flattened_option_that_refuses: Vec<Pay>,
    flattened_option_with_defaults: Scan,
    two_flattened_options: Both,
    flattened_twice: Outer,
    flattened_in_a_tagged_enum: Vec<Command>,
    flattened_optional_enum: Refund,
    renamed_in_the_schema_alone: Clean,
    untagged_that_refuses: Vec<Payment>,
    recursive_that_refuses: Filter,
    recursive_and_partly_tagged: Sum,
    recursive_with_a_flattened_enum: Tree,
    paths_as_keys: BTreeMap<PathBuf, u8>,
    paths_as_items: BTreeSet<PathBuf>,
    narrow_floats: Vec<f32>,
}

/// Its `Debug` is the same for all values but for a number, whose length changes with each use.
#[derive(Deserialize, serde::Serialize, schemars::JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
struct Secret(u16);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        static USES: AtomicU32 = AtomicU32::new(0);
        let uses = USES.fetch_add(7, Ordering::Relaxed);
        write!(f, "Secret({})", 10_u64.pow(uses % 19))
    }
}

types! {
    #[serde(tag = "op")]
    enum Secrets { Keep { by_name: BTreeMap<Secret, Secret>, spare: Option<Secret> }, Drop { all: BTreeSet<Secret> } }
}

fn through_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u16>, D::Error> {
    serde_json::from_value(Value::deserialize(deserializer)?).map_err(D::Error::custom)
}

types! {
    struct Note(Option<String>);
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Mood { Calm, #[serde(other)] Unknown }
    #[serde(tag = "type")]
    enum Event {
        Click { note: Note, mood: Mood, extra: Value, wait: Range<u16> },
        Scroll { #[serde(deserialize_with = "through_value")] steps: Vec<u16>, result: Result<u16, String> },
        Resize { by: BTreeMap<Mood, Size>, target: Option<Untagged> },
        #[serde(other)]
        Unknown,
    }
    #[serde(untagged, expecting = "a number or a flag")]
    enum Scalar { Number(u16), Flag(bool) }
    #[serde(untagged)]
    enum Json { Null, Scalar(Scalar), Text(String), List(Vec<Json>), Map(BTreeMap<String, Json>) }
    #[serde(untagged)]
    enum OneOrMany { One(Line), Many(Vec<Line>) }
    #[serde(tag = "shape")]
    enum Shape { Dot { size: Size }, Ring { size: Size, hole: bool }, #[serde(untagged)] Other { shape: String, sides: u16 } }
    enum Payload { Count(u16), Name(String), Empty, #[serde(untagged)] Pair { a: u16, b: Size } }
    enum Marker { Box }
    enum Token { Ball }
    #[serde(untagged)]
    enum Marked { Box { items: Vec<Size>, kind: Marker }, Ball { items: Vec<Size>, kind: Token } }
    struct Single { only: Vec<Size> }
    #[serde(untagged)]
    enum Point { Plane { x: Vec<Size>, y: Vec<Host> }, Line { x: Vec<Size> } }
    struct Loose { a: Option<u16>, #[serde(default)] b: Vec<Colour> }
    struct Mixed {
        #[serde(flatten)] single: Option<Single>,
        #[serde(flatten)] loose: Option<Loose>,
        #[serde(flatten)] how: Adjacent,
        hosts: Vec<Host>,
    }
    #[serde(untagged)]
    enum Either { Left { left: Size, #[serde(flatten)] single: Option<Single> }, Right { right: Colour } }
    struct Wrapped { #[serde(flatten)] either: Either, #[serde(flatten)] shape: Option<Internal> }
    struct Open { id: u16, #[serde(flatten)] rest: BTreeMap<String, Value> }
}

round_trips! {
    Serde::IsSound,
    flattened_enum: Tagged,
    flattened_struct: Line,
    flattened_map: Open,
    flattened_in_every_way: Vec<Mixed>,
    flattened_untagged_enum: Vec<Wrapped>,
    with_a_debug_that_hides_values: Secrets,
    untagged_with_formats: Vec<Host>,
    untagged_numbers: Vec<Size>,
    untagged_of_every_type: Untagged,
    untagged_inside_untagged: Json,
    untagged_by_a_constant: Marked,
    untagged_with_a_fallback: Vec<Point>,
    one_or_many: OneOrMany,
    partly_untagged: Colour,
    partly_keyed: Vec<Payload>,
    partly_tagged: Vec<Shape>,
    recursive_tagged: Expression,
    externally_tagged: External,
    internally_tagged: Internal,
    adjacently_tagged: Adjacent,
    buffered_values_of_every_kind: Vec<Event>,
}
