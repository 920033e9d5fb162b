//! Mistakes in real servers' schemas that have only one meaning.

use serde_json::{Value, json};

use crate::schema::lower::keywords::{self, Keywords, SCHEMA_HOLDERS, SCHEMA_MAPS};

const NUMERIC: &[&str] = &[
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
];
const BOOLEAN: &[&str] = &["additionalProperties", "nullable", "uniqueItems"];

/// Rewrites a schema, and those inside it, as their authors meant them. Nothing moves, so references still hold.
pub(super) fn repair(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    keywords.retain(|keyword, value| !is_unset(keyword, value));
    repair_required(keywords);
    repair_type(keywords);
    for (keyword, value) in keywords {
        let keyword = keyword.as_str();
        if NUMERIC.contains(&keyword) || BOOLEAN.contains(&keyword) {
            unquote(value);
        }
        match value {
            Value::Array(list) if list.is_empty() && SCHEMA_MAPS.contains(&keyword) => {
                // PHP writes an empty object as an empty list.
                *value = json!({});
            }
            Value::Object(map) if SCHEMA_MAPS.contains(&keyword) => {
                map.values_mut().for_each(repair_subschema);
            }
            _ if !SCHEMA_HOLDERS.contains(&keyword) => {}
            Value::Array(list) => list.iter_mut().for_each(repair_subschema),
            one => repair_subschema(one),
        }
    }
}

fn repair_subschema(schema: &mut Value) {
    match schema {
        Value::Null => *schema = json!({}),
        Value::Array(list) if list.is_empty() => *schema = json!({}),
        // `"items": "string"` names a type where a schema belongs.
        Value::String(name) => {
            if let Some(name) = standard_type(name) {
                *schema = json!({ "type": name });
            }
        }
        _ => repair(schema),
    }
}

/// Go, Java and C# write a field that was never set as null, or as an empty list or string.
fn is_unset(keyword: &str, value: &Value) -> bool {
    match keyword {
        "const" | "default" => false,
        "enum" | "allOf" | "anyOf" | "oneOf" | "type" | "examples" if *value == json!([]) => true,
        "type" | "format" | "$ref" if *value == "" => true,
        _ => value.is_null(),
    }
}

/// Gathers in `required` the names that are marked as required anywhere else.
fn repair_required(keywords: &mut Keywords) {
    let mut names = Vec::new();
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        // The list may have slipped into `properties`, where a list of names cannot be a property's schema.
        if let Some(list) = properties.get("required")
            && keywords::is_list(list, Value::is_string)
        {
            names.extend(list.as_array().into_iter().flatten().cloned());
            properties.retain(|name, _| name != "required");
        }
        // Draft 3 marks the property itself.
        for (name, property) in properties.iter() {
            if property["required"] == true {
                names.push(name.as_str().into());
            }
        }
    }
    match keywords.get("required") {
        Some(Value::Array(listed)) => drop(names.splice(..0, listed.iter().cloned())),
        Some(name @ Value::String(_)) => names.insert(0, name.clone()),
        Some(Value::Bool(_)) | None => {}
        Some(_) => return,
    }
    if names.is_empty() {
        keywords.retain(|keyword, _| keyword != "required");
    } else {
        keywords.insert("required".into(), names.into());
    }
}

fn repair_type(keywords: &mut Keywords) {
    let names = match keywords.get_mut("type") {
        Some(Value::Array(names)) => names.as_mut_slice(),
        Some(name) => std::slice::from_mut(name),
        None => return,
    };
    let mut takes_all = false;
    for name in names {
        let written = match &*name {
            Value::Null => "null",
            other => other.as_str().unwrap_or_default(),
        };
        takes_all |= written.eq_ignore_ascii_case("any");
        if let Some(standard) = standard_type(written) {
            *name = standard.into();
        }
    }
    if takes_all {
        keywords.retain(|keyword, _| keyword != "type");
    }
}

/// JSON Schema's name for a type that is named as in a programming language, or in capitals.
fn standard_type(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().as_str() {
        "string" | "str" => "string",
        "integer" | "int" | "long" => "integer",
        "number" | "float" | "double" => "number",
        "boolean" | "bool" => "boolean",
        "array" | "list" => "array",
        "object" | "dict" | "map" => "object",
        "null" | "none" => "null",
        _ => return None,
    })
}

/// Reads `"10"` or `"false"` as what it spells.
fn unquote(value: &mut Value) {
    if let Some(text) = value.as_str()
        && let Ok(scalar @ (Value::Number(_) | Value::Bool(_))) = serde_json::from_str(text)
    {
        *value = scalar;
    }
}
