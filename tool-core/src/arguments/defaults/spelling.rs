//! Undoing what serializing does to a Rust default: it widens an `f32`, and writes a `HashSet` in any order.

use serde_json::Value;

use crate::arguments::fits;
use crate::schema::{Kind, Model, NodeId, Number};

/// Gives each default the form that calls are compared with, and the one that a model is shown.
pub(in crate::arguments) fn normalize(model: &mut Model) {
    // Stored `once` keys depend on this form.
    for id in 0..model.fields.len() {
        if let Some(mut default) = model.fields[id].default.take() {
            shorten_floats(&mut default);
            sort_set(model.kind(model.node_of(id)), &mut default);
            model.fields[id].default = Some(default);
        }
    }
    // This runs the validator, which reads the first form.
    for id in 0..model.fields.len() {
        if let Some(mut default) = model.fields[id].shown_default.take() {
            default.sort_all_objects();
            edit_parts(model, model.node_of(id), &mut default, shorten_f32);
            edit_parts(model, model.node_of(id), &mut default, sort_set);
            model.fields[id].shown_default = Some(default);
        }
    }
}

/// A default as its author wrote it, unless a `once` key knows it only rounded and so would not recognize it.
pub(super) fn exact(model: &Model, node: NodeId, mut default: Value) -> Option<Value> {
    edit_parts(model, node, &mut default, shorten_f32);
    let mut rounded = default.clone();
    shorten_floats(&mut rounded);
    (rounded == default).then_some(default)
}

/// Edits each part of a value of this node, from the inside out.
fn edit_parts(model: &Model, node: NodeId, value: &mut Value, edit: fn(&Kind, &mut Value)) {
    match (model.kind(node), &mut *value) {
        (Kind::Array(rule), Value::Array(items)) => {
            for (index, item) in items.iter_mut().enumerate() {
                edit_parts(model, rule.item(index), item, edit);
            }
        }
        (Kind::Object(rule), Value::Object(members)) => {
            for (key, member) in members {
                if let Some(node) = model.member(rule, key) {
                    edit_parts(model, node, member, edit);
                }
            }
        }
        (Kind::Union(union), value) => {
            for branch in union.nodes() {
                let mut edited = value.clone();
                edit_parts(model, branch, &mut edited, edit);
                if fits(model, branch, &edited) {
                    *value = edited;
                    break;
                }
            }
        }
        _ => {}
    }
    edit(model.kind(node), value);
}

fn sort_set(kind: &Kind, value: &mut Value) {
    if let (Kind::Array(rule), Value::Array(items)) = (kind, value)
        && rule.unique
    {
        items.sort_unstable_by_key(Value::to_string);
    }
}

fn shorten_f32(kind: &Kind, value: &mut Value) {
    if matches!(kind, Kind::Number(rule) if rule.is_f32()) {
        shorten_floats(value);
    }
}

/// schemars widens an `f32`, which turns 0.1 into 0.10000000149.
fn shorten_floats(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(shorten_floats),
        Value::Object(map) => map.values_mut().for_each(shorten_floats),
        Value::Number(number) if number.is_f64() => {
            let float = Number::Float(number.as_f64().unwrap_or_default());
            *value = float.as_written().to_json();
        }
        _ => {}
    }
}
