//! Whether the keywords that are left to the server may allow an object more keys than it lists.

use serde_json::Value;

use super::nested_keywords;
use crate::schema::Names;

/// Whether a keyword that is left to the server may allow an object a key that is not among `listed`.
pub(super) fn may_allow_other_keys(keyword: &str, value: &Value, listed: &Names) -> bool {
    let names_others = |schema: &Value| names_other_keys(schema, listed);
    match keyword {
        "patternProperties"
        | "$ref"
        | "$dynamicRef"
        | "$recursiveRef"
        | "extends"
        | "allOf"
        | "anyOf"
        | "oneOf"
        | "additionalProperties" => true,
        "unevaluatedProperties" => *value != false,
        "if" | "then" | "else" => names_others(value),
        "dependencies" | "dependentRequired" | "dependentSchemas" => {
            let mut dependencies = value.as_object().into_iter().flatten();
            dependencies.any(|(key, needs)| match needs {
                _ if listed.find(key).is_none() => true,
                Value::Array(_) => has_other_name(needs, listed),
                schema => names_others(schema),
            })
        }
        _ => false,
    }
}

fn names_other_keys(schema: &Value, listed: &Names) -> bool {
    nested_keywords(schema).into_iter().any(|keywords| {
        keywords.iter().any(|(keyword, value)| match &**keyword {
            "$ref" | "patternProperties" => true,
            "properties" | "required" => has_other_name(value, listed),
            _ => false,
        })
    })
}

/// Whether a list of names, or an object's keys, has one that is not among `listed`.
fn has_other_name(names: &Value, listed: &Names) -> bool {
    let is_other = |name: &str| listed.find(name).is_none();
    match names {
        Value::Array(names) => names.iter().filter_map(Value::as_str).any(is_other),
        Value::Object(map) => map.keys().map(String::as_str).any(is_other),
        _ => false,
    }
}
