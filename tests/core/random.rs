//! Strategies for schemas, and for values that nearly fit one.

use std::fmt::Debug;
use std::rc::Rc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};
use serde_json::{Map, Value, json};

const KEYS: &[&str] = &["a", "b", "c", "type"];
const TYPES: &[&str] = &[
    "string", "integer", "number", "boolean", "null", "array", "object",
];
const BOUNDS: &[&str] = &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const COUNTS: &[&str] = &[
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];

/// A valid string for each format, by its name or by the start of the words that stand for it.
pub const FORMATTED: &[(&str, &str)] = &[
    ("date-time", "2030-01-31T09:30:00Z"),
    ("date", "2030-01-31"),
    ("uuid", "0f0e0d0c-0b0a-4908-8706-050403020100"),
    ("uri", "https://example.org/a"),
    ("An absolute URI", "https://example.org/a"),
    ("An IP address", "10.0.0.1"),
    ("A date and time without an offset", "2030-01-31T09:30:00"),
    ("A time without an offset", "09:30:00"),
];

type Keyword = (&'static str, Value);

/// Checks a property on the same cases in every run. `PROPTEST_CASES=100000` searches for longer.
#[track_caller]
pub fn check<T: Debug>(
    cases: u32,
    strategy: impl Strategy<Value = T>,
    property: impl Fn(T) -> TestCaseResult,
) {
    let mut config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if let Err(failure) = TestRunner::new(config).run(&strategy, property) {
        panic!("{failure}");
    }
}

fn scalar() -> impl Strategy<Value = Value> {
    let numbers = vec![
        json!(0.5),
        json!(2.0),
        json!(-1.5),
        json!(300),
        json!(70_000),
    ];
    let texts = &[
        "", "a", "b", "A", "ab", "é🌧", "1", "true", "null", "[1]", "{}",
    ][..];
    prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => (-2..6).prop_map(Value::from),
        1 => select(numbers),
        2 => select(texts).prop_map(Value::from),
    ]
}

fn any_value(depth: usize) -> BoxedStrategy<Value> {
    if depth == 0 {
        return scalar().boxed();
    }
    let inner = any_value(depth - 1);
    prop_oneof![
        6 => scalar(),
        1 => vec(inner.clone(), 0..3).prop_map(Value::from),
        1 => vec((select(KEYS), inner), 0..3).prop_map(Value::from_iter),
    ]
    .boxed()
}

fn keyword<V: Into<Value>>(
    names: &'static [&'static str],
    value: impl Strategy<Value = V>,
) -> impl Strategy<Value = Keyword> {
    (select(names), value.prop_map(Into::into))
}

fn leaf_keyword() -> impl Strategy<Value = Keyword> {
    let others = vec![
        ("multipleOf", json!(2)),
        ("multipleOf", json!(0.5)),
        ("pattern", json!("^a")),
        ("uniqueItems", json!(true)),
    ];
    prop_oneof![
        2 => keyword(&["type"], select(TYPES)),
        1 => keyword(&["type"], subsequence(TYPES, 2)),
        1 => keyword(&["enum"], vec(any_value(1), 3)),
        1 => keyword(&["const"], any_value(1)),
        1 => keyword(BOUNDS, select(vec![json!(0), json!(2), json!(0.5)])),
        1 => keyword(COUNTS, 0..3),
        1 => select(others),
        1 => keyword(&["required"], subsequence(KEYS, 1)),
    ]
}

/// A schema for the property `v`. With `states_closure`, every object says what it does with other keys, so that
/// the library's default plays no part.
pub fn schema(depth: usize, states_closure: bool) -> BoxedStrategy<Value> {
    let mut one_keyword = leaf_keyword().boxed();
    if depth > 0 {
        let inner = schema(depth - 1, states_closure);
        let properties = vec((select(KEYS), inner.clone()), 2).prop_map(Value::from_iter);
        one_keyword = prop_oneof![
            9 => one_keyword,
            3 => keyword(&["properties"], properties),
            1 => keyword(&["items", "additionalProperties", "propertyNames"], inner.clone()),
            1 => Just(("items", json!({ "$ref": "#/properties/v" }))),
            5 => keyword(&["prefixItems", "allOf", "anyOf", "oneOf", "oneOf"], vec(inner, 1..4)),
        ]
        .boxed();
    }
    let object = (vec(one_keyword, 1..4), any::<bool>()).prop_map(move |(keywords, is_open)| {
        let mut schema = Value::from_iter(keywords);
        let is_silent =
            schema.get("properties").is_some() && schema.get("additionalProperties").is_none();
        if states_closure && is_silent {
            schema["additionalProperties"] = is_open.into();
        }
        schema
    });
    prop_oneof![11 => object, 1 => prop::bool::weighted(0.75).prop_map(Value::from)].boxed()
}

/// Makes values that follow the schemas of one document, except for about one part in `slip`.
#[derive(Clone)]
pub struct Values {
    document: Rc<Value>,
    slip: u32,
    noise: BoxedStrategy<Value>,
}

impl Values {
    pub fn new(document: &Value, slip: u32) -> Self {
        Self {
            document: Rc::new(document.clone()),
            slip,
            noise: any_value(1),
        }
    }

    pub fn near(&self, schema: &Value, depth: usize) -> BoxedStrategy<Value> {
        if depth == 0 {
            return self.noise.clone();
        }
        let values = self.clone();
        let schema = schema.clone();
        // Building the parts only once they are drawn keeps a recursive schema's strategy finite.
        let pick = move |roll| {
            if roll == values.slip {
                values.noise.clone()
            } else {
                values.following(&schema, depth - 1)
            }
        };
        (1..=self.slip).prop_flat_map(pick).boxed()
    }

    fn following(&self, schema: &Value, depth: usize) -> BoxedStrategy<Value> {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.near(self.document.pointer(&reference[1..]).unwrap(), depth);
        }
        for combinator in ["anyOf", "oneOf", "allOf"] {
            if let Some(branches) = schema[combinator].as_array() {
                return self.near_one_of(branches.clone(), depth);
            }
        }
        if let Some(choices) = schema["enum"].as_array() {
            return select(choices.clone()).boxed();
        }
        if let Some(only) = schema.get("const") {
            return Just(only.clone()).boxed();
        }
        if let Some(types) = schema["type"].as_array() {
            let with_type = |name: &Value| {
                let mut narrowed = schema.clone();
                narrowed["type"] = name.clone();
                narrowed
            };
            return self.near_one_of(types.iter().map(with_type).collect(), depth + 1);
        }
        match type_of(schema) {
            "null" => Just(Value::Null).boxed(),
            "boolean" => any::<bool>().prop_map(Value::from).boxed(),
            "integer" | "number" => (1..5).prop_map(Value::from).boxed(),
            "string" => string(schema),
            "array" => self.array(schema, depth),
            "object" => self.object(schema, depth),
            _ => any_value(2),
        }
    }

    fn near_one_of(&self, schemas: Vec<Value>, depth: usize) -> BoxedStrategy<Value> {
        let values = self.clone();
        select(schemas)
            .prop_flat_map(move |schema| values.near(&schema, depth))
            .boxed()
    }

    fn array(&self, schema: &Value, depth: usize) -> BoxedStrategy<Value> {
        let lengths = match schema["minItems"].as_u64() {
            Some(min) => min..=min,
            None => 0..=2,
        };
        let values = self.clone();
        let schema = schema.clone();
        let items = move |length: u64| {
            let item = |index| schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
            let indexes = 0..usize::try_from(length).unwrap();
            indexes
                .map(|index| values.near(item(index), depth))
                .collect::<Vec<_>>()
        };
        lengths.prop_flat_map(items).prop_map(Value::from).boxed()
    }

    fn object(&self, schema: &Value, depth: usize) -> BoxedStrategy<Value> {
        let slips = 1.0 / f64::from(self.slip);
        let mut entries = Vec::new();
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            let entry = (Just(key.clone()), self.near(property, depth)).boxed();
            entries.push(prop::option::weighted(1.0 - slips, entry));
        }
        let others = &schema["additionalProperties"];
        let other_key = select(&["a", "b", "type", "1"][..]).prop_map(String::from);
        let other = (other_key, self.near(others, depth)).boxed();
        entries.push(prop::option::weighted(
            if others.is_object() { 0.9 } else { slips },
            other,
        ));
        let collect =
            |entries: Vec<_>| Value::from(entries.into_iter().flatten().collect::<Map<_, _>>());
        entries.prop_map(collect).boxed()
    }
}

/// The type that a schema states, or that its keywords imply.
fn type_of(schema: &Value) -> &str {
    if let Some(name) = schema["type"].as_str() {
        name
    } else if schema.get("properties").is_some() {
        "object"
    } else if schema.get("items").is_some() || schema.get("prefixItems").is_some() {
        "array"
    } else {
        "any"
    }
}

fn string(schema: &Value) -> BoxedStrategy<Value> {
    let description = schema["description"].as_str().unwrap_or_default();
    for &(format, text) in FORMATTED {
        if schema["format"] == format || description.starts_with(format) {
            return Just(text.into()).boxed();
        }
    }
    select(&["a", "A1", "B22", "ab"][..])
        .prop_map(Value::from)
        .boxed()
}

/// The text with a few characters dropped, added or replaced.
pub fn mangled(text: &str) -> impl Strategy<Value = String> + use<> {
    let patches = &[
        "", "\"", "\\", "{", "}", "[", "]", ",", ":", "-", "e9", ".0", "\n", "\\ud83c", "null", "é",
    ][..];
    let original: Vec<char> = text.chars().collect();
    vec((any::<Index>(), 0..3_usize, select(patches)), 1..3).prop_map(move |edits| {
        let mut chars = original.clone();
        for (place, dropped, patch) in edits {
            let start = place.index(chars.len() + 1);
            let end = chars.len().min(start + dropped);
            chars.splice(start..end, patch.chars());
        }
        chars.into_iter().collect()
    })
}
