//! Which JSON Schema keywords there are, and what form their values take.

use serde_json::{Map, Value, json};

use crate::schema::json::{is_deeper_than, size};
use crate::schema::{JsonType, Number, Origin};

/// How deep a value in a schema may nest, so that the schema stays readable for a JSON parser.
const MAX_VALUE_LEVELS: usize = 16;
const WORK_PER_KEYWORD: usize = 8;

pub(super) type Keywords = Map<String, Value>;

/// The keywords whose value is a schema, or a list of them.
pub(super) const SCHEMA_HOLDERS: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// The keywords whose value gives a schema for each of some names.
pub(super) const SCHEMA_MAPS: &[&str] = &[
    "$defs",
    "definitions",
    "dependentSchemas",
    "patternProperties",
    "properties",
];

/// Standard keywords that restrict a value in a way that the model cannot hold. The last three are draft 3's.
const UNSUPPORTED: &[&str] = &[
    "$dynamicRef",
    "$recursiveRef",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "else",
    "if",
    "maxContains",
    "minContains",
    "not",
    "patternProperties",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
    "disallow",
    "divisibleBy",
    "extends",
];

/// Keywords of JSON Schema, OpenAPI and editors that are known to restrict nothing.
const ANNOTATIONS: &[&str] = &[
    "$anchor",
    "$comment",
    "$defs",
    "$dynamicAnchor",
    "$id",
    "$recursiveAnchor",
    "$schema",
    "$vocabulary",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "discriminator",
    "enumDescriptions",
    "enumNames",
    "example",
    "examples",
    "externalDocs",
    "markdownDescription",
    "propertyOrdering",
    "readOnly",
    "title",
    "writeOnly",
    "xml",
];

/// What a keyword, with its value, means for lowering.
pub(super) enum KeywordRole {
    /// It restricts a value by itself.
    Constraint,
    /// It brings in other schemas.
    Combinator,
    Annotation,
    Unsupported,
    Unknown,
    /// With the form that its value must have.
    Malformed(&'static str),
}

pub(super) fn role(keyword: &str, value: &Value, origin: Origin) -> KeywordRole {
    let constraint = |fits: bool, form| with_form(KeywordRole::Constraint, fits, form);
    let combinator = |fits: bool, form| with_form(KeywordRole::Combinator, fits, form);
    match keyword {
        "enum" | "const" | "default" if is_deeper_than(value, MAX_VALUE_LEVELS) => {
            KeywordRole::Malformed("less deeply nested")
        }
        "type" => constraint(
            Types::named(value).is_some(),
            "a JSON type's name, such as \"object\", or a list of them",
        ),
        "enum" => constraint(value.is_array(), "a list"),
        "const" => KeywordRole::Constraint,
        "minimum" | "maximum" => constraint(is_number(value), "a number"),
        // Draft 4 and OpenAPI 3.0 write `"exclusiveMinimum": true` beside `minimum`.
        "exclusiveMinimum" | "exclusiveMaximum" => {
            constraint(is_number(value) || value.is_boolean(), "a number")
        }
        "multipleOf" => constraint(
            value.as_f64().is_some_and(|step| step > 0.0),
            "a number above 0",
        ),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            constraint(count(value).is_some(), "a whole number, 0 or more")
        }
        "pattern" | "format" => constraint(value.is_string(), "a string"),
        "uniqueItems" => constraint(value.is_boolean(), "true or false"),
        "items" => constraint(is_schema(value) || is_list(value, is_schema), "a schema"),
        "prefixItems" => constraint(is_list(value, is_schema), "a list of schemas"),
        "additionalItems" | "additionalProperties" | "propertyNames" => {
            constraint(is_schema(value), "a schema")
        }
        "properties" => constraint(value.is_object(), "an object of schemas"),
        "required" => constraint(is_list(value, Value::is_string), "a list of names"),
        "allOf" | "anyOf" | "oneOf" => combinator(is_list(value, is_schema), "a list of schemas"),
        "$ref" => combinator(value.is_string(), "a string"),
        "nullable" => combinator(value.is_boolean(), "true or false"),
        "not" if *value == true || *value == json!({}) => KeywordRole::Combinator,
        _ if origin == Origin::Rust && is_written_by_schemars(keyword, value) => {
            KeywordRole::Constraint
        }
        _ if UNSUPPORTED.contains(&keyword) => KeywordRole::Unsupported,
        _ if ANNOTATIONS.contains(&keyword) || keyword.starts_with("x-") => KeywordRole::Annotation,
        _ => KeywordRole::Unknown,
    }
}

fn with_form(role: KeywordRole, fits: bool, form: &'static str) -> KeywordRole {
    if fits {
        role
    } else {
        KeywordRole::Malformed(form)
    }
}

/// What schemars writes for `NonZeroI32`, for maps with patterned keys and for flattened fields.
fn is_written_by_schemars(keyword: &str, value: &Value) -> bool {
    match keyword {
        "not" => *value == json!({ "const": 0 }),
        "patternProperties" => value.as_object().is_some_and(|map| map.len() == 1),
        _ => keyword == "unevaluatedProperties",
    }
}

pub(super) fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

fn is_number(value: &Value) -> bool {
    Number::from_json(value).is_some()
}

pub(super) fn is_list(value: &Value, is_item: fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|all| all.iter().all(is_item))
}

/// The value of a length or count keyword.
pub(super) fn count(value: &Value) -> Option<usize> {
    match Number::from_json(value)? {
        Number::Natural(count) => Some(count.try_into().unwrap_or(usize::MAX)),
        _ => None,
    }
}

/// The work of reading a schema's own keywords once. The schemas inside it count when they are read in turn.
pub(super) fn work(schema: &Keywords) -> usize {
    let mut work = 0;
    for (keyword, value) in schema {
        work += WORK_PER_KEYWORD;
        work += match keyword.as_str() {
            "$ref" | "const" | "default" | "enum" | "pattern" | "required" | "type" => size(value),
            _ => value.as_array().map_or(0, Vec::len),
        };
    }
    work
}

/// The schemas directly inside one, whether or not they can be enforced.
pub(super) fn subschemas(keywords: &Keywords) -> Vec<&Value> {
    let mut inside = Vec::new();
    for (keyword, value) in keywords {
        match value {
            Value::Object(map) if SCHEMA_MAPS.contains(&&**keyword) => inside.extend(map.values()),
            _ if !SCHEMA_HOLDERS.contains(&&**keyword) => {}
            Value::Array(list) => inside.extend(list),
            one => inside.push(one),
        }
    }
    inside
}

/// A set of JSON types. Integers have a bit of their own, which `number` includes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Types(u8);

impl Types {
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(0x7F);
    const INTEGER: Self = Self(1 << 6);
    const FRACTION: Self = Self(1 << JsonType::Number as u8);

    pub(super) fn of(json_type: JsonType) -> Self {
        match json_type {
            JsonType::Number => Self::INTEGER.or(Self::FRACTION),
            other => Self(1 << other as u8),
        }
    }

    fn of_value(value: &Value) -> Self {
        match Number::from_json(value) {
            Some(Number::Natural(_) | Number::Negative(_)) => Self::INTEGER,
            Some(Number::Float(_)) => Self::FRACTION,
            None => Self::of(JsonType::of(value)),
        }
    }

    pub(super) fn of_values<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        let types = values.into_iter().map(Self::of_value);
        types.fold(Self::NONE, Self::or)
    }

    /// The value of a `type` keyword.
    pub(super) fn named(value: &Value) -> Option<Self> {
        let Value::Array(names) = value else {
            return Self::with_name(value.as_str()?);
        };
        let mut all = Self::NONE;
        for name in names {
            all = all.or(Self::with_name(name.as_str()?)?);
        }
        Some(all)
    }

    fn with_name(name: &str) -> Option<Self> {
        Some(match name {
            "integer" => Self::INTEGER,
            "number" => Self::of(JsonType::Number),
            "string" => Self::of(JsonType::String),
            "boolean" => Self::of(JsonType::Bool),
            "array" => Self::of(JsonType::Array),
            "object" => Self::of(JsonType::Object),
            "null" => Self::of(JsonType::Null),
            _ => return None,
        })
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn has(self, json_type: JsonType) -> bool {
        self.and(Self::of(json_type)) != Self::NONE
    }

    pub(super) fn has_value(self, value: &Value) -> bool {
        self.and(Self::of_value(value)) != Self::NONE
    }

    pub(super) fn has_fractions(self) -> bool {
        self.and(Self::FRACTION) != Self::NONE
    }
}
