//! Seeded generators of schemas, and of values that nearly fit one.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 4] = ["a", "b", "c", "type"];

fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

pub fn any_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 8 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i8(-2..6).into(),
        3 => pick(
            rng,
            &[
                json!(0.5),
                json!(2.0),
                json!(-1.5),
                json!(300),
                json!(70_000),
            ],
        ),
        4 | 5 => pick(
            rng,
            &[
                "", "a", "b", "A", "ab", "é🌧", "1", "true", "null", "[1]", "{}",
            ],
        )
        .into(),
        6 => (0..rng.usize(..3))
            .map(|_| any_value(rng, depth - 1))
            .collect(),
        _ => (0..rng.usize(..3))
            .map(|_| (pick(rng, &KEYS), any_value(rng, depth - 1)))
            .collect(),
    }
}

/// `states_closure` makes every object say what it does with other keys, so that our default plays no part.
pub fn schema(rng: &mut Rng, depth: usize, states_closure: bool) -> Value {
    if rng.u8(..12) == 0 {
        return (rng.u8(..4) > 0).into();
    }
    let mut keywords = Map::new();
    for _ in 0..rng.usize(1..4) {
        let inner = |rng: &mut Rng| schema(rng, depth - 1, states_closure);
        let several = |rng: &mut Rng| (0..rng.usize(1..4)).map(|_| inner(rng)).collect::<Value>();
        let types = [
            "string", "integer", "number", "boolean", "null", "array", "object",
        ];
        let (keyword, value) = match rng.u8(..if depth == 0 { 9 } else { 19 }) {
            0 | 1 => ("type", pick(rng, &types).into()),
            2 => ("type", rng.choose_multiple(types, 2).into()),
            3 => ("enum", (0..3).map(|_| any_value(rng, 1)).collect()),
            4 => ("const", any_value(rng, 1)),
            5 => (
                pick(
                    rng,
                    &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
                ),
                pick(rng, &[json!(0), json!(2), json!(0.5)]),
            ),
            6 => (
                pick(
                    rng,
                    &[
                        "minLength",
                        "maxLength",
                        "minItems",
                        "maxItems",
                        "minProperties",
                        "maxProperties",
                    ],
                ),
                rng.u8(..3).into(),
            ),
            7 => pick(
                rng,
                &[
                    ("multipleOf", json!(2)),
                    ("multipleOf", json!(0.5)),
                    ("pattern", json!("^a")),
                    ("uniqueItems", json!(true)),
                ],
            ),
            8 => ("required", rng.choose_multiple(KEYS, 1).into()),
            9..=11 => {
                if states_closure {
                    keywords
                        .entry("additionalProperties")
                        .or_insert(rng.bool().into());
                }
                (
                    "properties",
                    rng.choose_multiple(KEYS, 2)
                        .into_iter()
                        .map(|key| (key, inner(rng)))
                        .collect(),
                )
            }
            12 => (
                pick(rng, &["items", "additionalProperties", "propertyNames"]),
                inner(rng),
            ),
            13 => ("prefixItems", several(rng)),
            14 => ("items", json!({ "$ref": "#/properties/v" })),
            15 => ("allOf", several(rng)),
            16 => ("anyOf", several(rng)),
            _ => ("oneOf", several(rng)),
        };
        keywords.insert(keyword.into(), value);
    }
    keywords.into()
}

/// A value that follows the schema, except for about one part in `slip`.
pub fn value_for(rng: &mut Rng, schema: &Value, root: &Value, depth: usize, slip: u8) -> Value {
    let inner = |rng: &mut Rng, schema: &Value| value_for(rng, schema, root, depth - 1, slip);
    let one_of =
        |rng: &mut Rng, keyword: &str| schema[keyword].as_array().map(|options| pick(rng, options));
    if depth == 0 || rng.u8(..slip) == 0 {
        return any_value(rng, 1);
    }
    if let Some(reference) = schema["$ref"].as_str() {
        return inner(rng, root.pointer(&reference[1..]).unwrap());
    }
    if let Some(branch) = ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .find_map(|union| one_of(rng, union))
    {
        return inner(rng, &branch);
    }
    if let Some(choice) = one_of(rng, "enum").or(schema.get("const").cloned()) {
        return choice;
    }
    let implied = [
        ("properties", "object"),
        ("items", "array"),
        ("prefixItems", "array"),
    ];
    let implied = implied
        .into_iter()
        .find(|(keyword, _)| schema.get(keyword).is_some())
        .map(|(_, name)| json!(name));
    let json_type = one_of(rng, "type")
        .or(schema.get("type").cloned())
        .or(implied)
        .unwrap_or_default();
    match json_type.as_str().unwrap_or_default() {
        "null" => Value::Null,
        "boolean" => rng.bool().into(),
        "integer" | "number" => rng.u8(1..5).into(),
        "string" => pick(rng, &["a", "A1", "B22", "ab"]).into(),
        "array" => {
            let length = schema["minItems"]
                .as_u64()
                .map_or_else(|| rng.usize(..3), |min| min.try_into().unwrap());
            (0..length)
                .map(|index| {
                    inner(
                        rng,
                        schema["prefixItems"].get(index).unwrap_or(&schema["items"]),
                    )
                })
                .collect()
        }
        "object" => {
            let mut object = Map::new();
            for (key, property) in schema["properties"].as_object().into_iter().flatten() {
                object.extend((rng.u8(..slip) > 0).then(|| (key.clone(), inner(rng, property))));
            }
            if rng.u8(..slip) == 0 || schema["additionalProperties"].is_object() {
                object.insert(
                    pick(rng, &KEYS).into(),
                    inner(rng, &schema["additionalProperties"]),
                );
            }
            object.into()
        }
        _ => any_value(rng, 2),
    }
}

/// The text with a few bytes dropped, doubled or replaced.
pub fn mangled(rng: &mut Rng, text: &str) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..3) {
        let at = rng.usize(..=chars.len());
        let end = chars.len().min(at + rng.usize(..3));
        let patch = pick(
            rng,
            &[
                "", "\"", "\\", "{", "}", "[", "]", ",", ":", "-", "e9", ".0", "\n", "\\ud83c",
                "null", "é",
            ],
        );
        chars.splice(at..end, patch.chars());
    }
    chars.into_iter().collect()
}
