//! Arguments from markup in which every value is bare text, so that only the schema can tell its type.

use std::collections::HashSet;

use serde_json::Value;

use super::reader::can_be_string;
use super::syntax;
use crate::schema::{JsonType, Kind, Model, NodeId, Others};

/// A deeper value is left as a string here, and the reader then refuses it.
const MAX_LEVELS: usize = 256;

/// The JSON text of the arguments with these names and raw values. It has not been validated.
///
/// A value is JSON if its parameter cannot be that string, and otherwise a string, byte for byte. This gives `None`
/// if a parameter can be both, as `7` can for a string or a number, and `null` for an optional string.
pub(crate) fn from_text<'t>(
    model: &Model,
    parameters: impl IntoIterator<Item = (&'t str, &'t str)>,
) -> Option<String> {
    let mut entries = Vec::new();
    for (name, text) in parameters {
        let nodes = nodes_of_key(model, name).nodes;
        let json = typed(model, &nodes, text)?;
        entries.push(format!("{}:{json}", Value::from(name)));
    }
    Some(format!("{{{}}}", entries.join(",")))
}

fn typed(model: &Model, nodes: &[NodeId], text: &str) -> Option<String> {
    let string = || Value::from(text).to_string();
    let Ok(held) = syntax::check(text, MAX_LEVELS) else {
        return Some(string());
    };
    let mut nodes = nodes.iter();
    let can_be_text = nodes
        .clone()
        .any(|&node| can_be_string(model, node, Some(text)));
    let can_be_json = nodes.any(|&node| model.takes_any_form(node, held));
    match (can_be_text, can_be_json) {
        // Quotes around free text are a part of it.
        (true, true) if held == JsonType::String => Some(string()),
        (true, true) => None,
        (false, true) => Some(text.trim().to_owned()),
        // Null also stands for an optional parameter that is left out.
        (false, false) if held == JsonType::Null => Some("null".to_owned()),
        (_, false) => Some(string()),
    }
}

/// What the root can hold under one key. A root that is a union can hold several things.
#[derive(Default)]
pub(super) struct KeyNodes {
    nodes: Vec<NodeId>,
    /// Whether the schema names the key.
    pub(super) is_listed: bool,
}

pub(super) fn nodes_of_key(model: &Model, key: &str) -> KeyNodes {
    let mut found = KeyNodes::default();
    let mut pending = vec![model.root];
    let mut visited = HashSet::new();
    while let Some(node) = pending.pop() {
        match model.kind(node) {
            _ if !visited.insert(node) => {}
            Kind::Union(union) => pending.extend(union.branches.iter().map(|branch| branch.node)),
            Kind::Object(rule) => {
                if let Some(position) = rule.names.find(key) {
                    found.nodes.push(model.fields_of(rule)[position].slot.node);
                    found.is_listed = true;
                } else if let Others::Allowed(slot) = &rule.others {
                    found.nodes.push(slot.node);
                }
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn typed(name: &str, text: &str) -> Option<String> {
        let schema = json!({ "properties": {
            "code": { "type": "string" },
            "count": { "type": "integer" },
            "tags": { "type": "array" },
            "unit": { "enum": ["c", "1"] },
            "note": { "type": ["string", "null"] },
            "any": {},
        } });
        from_text(&Model::from_json(&schema).unwrap(), [(name, text)])
    }

    #[test]
    fn the_schema_types_each_value() {
        for (name, text, json) in [
            ("code", "007", r#""007""#),
            ("code", " 7\n", r#"" 7\n""#),
            ("code", r#""a""#, r#""\"a\"""#),
            ("code", "[1]", r#""[1]""#),
            ("count", " 7\n", "7"),
            ("count", "007", r#""007""#),
            ("count", "null", "null"),
            ("tags", "[1, 2]", "[1, 2]"),
            ("unit", "1", r#""1""#),
            ("unit", r#""c""#, r#""c""#),
            ("any", "word", r#""word""#),
            ("unknown", "7", r#""7""#),
        ] {
            assert_eq!(typed(name, text), Some(format!(r#"{{"{name}":{json}}}"#)));
        }
    }

    #[test]
    fn a_value_with_two_readings_is_not_typed() {
        assert_eq!(typed("note", "null"), None);
        assert_eq!(typed("any", "7"), None);
    }
}
