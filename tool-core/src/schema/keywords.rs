//! Which JSON Schema keywords are understood, and what form their values take.

use serde_json::{Map, Value};

use super::format::{Format, HINTS};
use super::{JsonType, Number, NumberRule, Origin};
use crate::text::Echo;

/// How deep a value in a schema may nest, so that the schema stays readable for a JSON parser.
const MAX_VALUE_LEVELS: usize = 16;

pub(super) type Keywords = Map<String, Value>;

/// A set of JSON types. Integers have a bit of their own, which `number` includes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Types(pub(super) u8);

impl Types {
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(0x7F);
    const INTEGER: Self = Self(1 << 6);

    pub(super) fn of(json_type: JsonType) -> Self {
        Self(
            1 << json_type as u8
                | if json_type == JsonType::Number {
                    Self::INTEGER.0
                } else {
                    0
                },
        )
    }

    pub(super) fn of_value(value: &Value) -> Self {
        match Number::from_json(value) {
            Some(Number::Natural(_) | Number::Negative(_)) => Self::INTEGER,
            _ => Self::of(JsonType::of(value)),
        }
    }

    /// The value of a `type` keyword.
    pub(super) fn named(value: &Value) -> Option<Self> {
        let one = |name: &Value| match name.as_str()? {
            "integer" => Some(Self::INTEGER),
            name => JsonType::ALL
                .into_iter()
                .find(|&json_type| type_name(json_type) == name)
                .map(Self::of),
        };
        match value {
            Value::Array(names) => names
                .iter()
                .try_fold(Self::NONE, |all, name| Some(Self(all.0 | one(name)?.0))),
            name => one(name),
        }
    }

    pub(super) fn has(self, json_type: JsonType) -> bool {
        self.0 & Self::of(json_type).0 != 0
    }

    pub(super) fn has_fractions(self) -> bool {
        self.0 & 1 << JsonType::Number as u8 != 0
    }
}

pub(super) fn type_name(json_type: JsonType) -> &'static str {
    ["string", "number", "boolean", "array", "object", "null"][json_type as usize]
}

/// Checks a keyword's form, and says whether it constrains a value by itself.
pub(super) fn check(keyword: &str, value: &Value, origin: Origin) -> Result<bool, String> {
    let is_schema = |value: &Value| value.is_object() || value.is_boolean();
    let is_list_of = |item: &dyn Fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(item))
    };
    let (constrains, fits, form) = match keyword {
        "type" => (
            true,
            Types::named(value).is_some(),
            "a JSON type's name, such as \"object\", or a list of them",
        ),
        "enum" | "const" | "default" if is_deeper_than(value, MAX_VALUE_LEVELS) => {
            (true, false, "less deeply nested")
        }
        "not" if matches_anything(value) => return Ok(false),
        "enum" => (true, value.is_array(), "a list"),
        "const" => return Ok(true),
        "minimum" | "maximum" => (true, Number::from_json(value).is_some(), "a number"),
        "exclusiveMinimum" | "exclusiveMaximum" => (
            true,
            Number::from_json(value).is_some() || value.is_boolean(),
            "a number",
        ),
        "multipleOf" => (
            true,
            value.as_f64().is_some_and(|step| step > 0.0),
            "a number above 0",
        ),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            (true, count(value).is_some(), "a whole number, 0 or more")
        }
        "pattern" => (true, value.is_string(), "a string"),
        "format" => return check_format(value),
        "uniqueItems" => (true, value.is_boolean(), "true or false"),
        "items" => (true, is_schema(value) || is_list_of(&is_schema), "a schema"),
        "prefixItems" => (true, is_list_of(&is_schema), "a list of schemas"),
        "additionalItems" | "additionalProperties" | "propertyNames" => {
            (true, is_schema(value), "a schema")
        }
        "properties" => (true, value.is_object(), "an object of schemas"),
        "required" => (true, is_list_of(&Value::is_string), "a list of names"),
        "allOf" | "anyOf" | "oneOf" => (false, is_list_of(&is_schema), "a list of schemas"),
        "$ref" => (false, value.is_string(), "a string"),
        "nullable" => (false, value.is_boolean(), "true or false"),
        // What schemars writes for `NonZeroI32`, for maps with patterned keys and for flattened fields.
        "not" if origin == Origin::Rust && *value == serde_json::json!({ "const": 0 }) => {
            return Ok(true);
        }
        "patternProperties"
            if origin == Origin::Rust && value.as_object().is_some_and(|map| map.len() == 1) =>
        {
            return Ok(true);
        }
        "unevaluatedProperties" if origin == Origin::Rust => return Ok(true),
        "$schema"
        | "$id"
        | "$anchor"
        | "$comment"
        | "$defs"
        | "definitions"
        | "title"
        | "description"
        | "default"
        | "examples"
        | "example"
        | "deprecated"
        | "readOnly"
        | "writeOnly"
        | "contentEncoding"
        | "contentMediaType"
        | "contentSchema"
        | "discriminator"
        | "externalDocs"
        | "markdownDescription"
        | "enumNames"
        | "enumDescriptions"
        | "propertyOrdering" => return Ok(false),
        _ if keyword.starts_with("x-") => return Ok(false),
        _ => {
            return Err(format!(
                "the keyword {} cannot be enforced; remove it, and check this in the handler",
                Echo(keyword)
            ));
        }
    };
    if fits {
        Ok(constrains)
    } else {
        Err(format!("`{keyword}` must be {form}"))
    }
}

/// `not` with such a schema allows nothing.
pub(super) fn matches_anything(schema: &Value) -> bool {
    *schema == true || schema.as_object().is_some_and(Map::is_empty)
}

/// Whether a value has more levels than this. A scalar has one.
pub(super) fn is_deeper_than(value: &Value, levels: usize) -> bool {
    let Some(below) = levels.checked_sub(1) else {
        return true;
    };
    match value {
        Value::Array(items) => items.iter().any(|item| is_deeper_than(item, below)),
        Value::Object(members) => members.values().any(|one| is_deeper_than(one, below)),
        _ => false,
    }
}

fn check_format(value: &Value) -> Result<bool, String> {
    let name = value.as_str().ok_or("`format` must be a string")?;
    if Format::named(name).is_some() || NumberRule::width_of(name).is_some() {
        Ok(true)
    } else if HINTS.contains(&name) {
        Ok(false)
    } else {
        Err(format!(
            "the `format` {} cannot be enforced; use a `pattern`, or one of {}",
            Echo(name),
            Format::all_names()
        ))
    }
}

/// The value of a length or count keyword.
pub(super) fn count(value: &Value) -> Option<usize> {
    match Number::from_json(value)? {
        Number::Natural(count) => Some(count.try_into().unwrap_or(usize::MAX)),
        _ => None,
    }
}

/// Equality as JSON Schema has it: 1 and 1.0 are the same.
pub(super) fn same_value(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => Number::from_json(a) == Number::from_json(b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| same_value(a, b)))
        }
        _ => a == b,
    }
}
