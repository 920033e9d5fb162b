//! Arguments from markup in which every value is bare text, so that only the schema can tell its type.

#[cfg(test)]
mod tests;

use serde_json::Value;

use super::reader::can_be_string;
use super::syntax;
use crate::schema::{JsonType, Model, NodeId};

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
    // A root that is a union can hold several things under one key.
    let roots = model.alternatives(vec![model.root]);
    let mut entries = Vec::new();
    for (name, text) in parameters {
        let objects = roots.iter().filter_map(|&root| model.object(root));
        let nodes: Vec<NodeId> = objects
            .filter_map(|rule| model.member(rule, name))
            .collect();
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
