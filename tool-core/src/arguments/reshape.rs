//! Valid arguments in the shape that one dialect's schema has, to show a model as an example.

#[cfg(test)]
mod tests;

use serde_json::{Map, Value, json};

use super::cursor::Cursor;
use super::reader::read_value;
use crate::schema::{Dialect, Kind, Model, ObjectRule, Origin};

/// Writes maps, tuples, absent fields and keys as `model.rendered(dialect)` asks for them.
///
/// Arguments that do not fit the model are given back as they are.
pub(crate) fn reshape(model: &Model, dialect: &Dialect, arguments: &Value) -> Value {
    match read_value(model, model.root, arguments.to_string()) {
        // Reading makes every map an object and every tuple an array, whichever form the author wrote.
        Ok(read) => shaped(read.checked(model).view().at(0), dialect),
        Err(_) => arguments.clone(),
    }
}

fn shaped(value: Cursor, dialect: &Dialect) -> Value {
    let is_strict = dialect.strict.is_some();
    let items = value.children().map(|item| shaped(item, dialect));
    match value.node().map(|node| value.model().kind(node)) {
        Some(Kind::Array(rule)) if is_strict && rule.positional.is_some() => {
            (0..).map(|key: usize| key.to_string()).zip(items).collect()
        }
        Some(Kind::Array(_)) => items.collect(),
        Some(Kind::Object(rule)) if is_strict && rule.pair.is_some() => pairs(value, dialect),
        Some(Kind::Object(rule)) => object(value, rule, dialect).into(),
        _ => value.to_value(),
    }
}

fn object(object: Cursor, rule: &ObjectRule, dialect: &Dialect) -> Map<String, Value> {
    let model = object.model();
    let requires_all = dialect.strict.is_some_and(|mode| mode.requires_all);
    let mut members = Map::new();
    for id in rule.fields.clone() {
        // A Rust type's schema does not offer null where the field can be left out.
        let drops_null = model.origin == Origin::Rust && !model.fields[id].required;
        let value = match object.entries().find(|(key, _)| key.field() == Some(id)) {
            Some((_, value)) if !(drops_null && value.is_null()) => shaped(value, dialect),
            _ if requires_all && !model.is_forbidden(id) => Value::Null,
            _ => continue,
        };
        members.insert(model.key_in(dialect, id).to_owned(), value);
    }
    for (key, value) in object.entries().filter(|(key, _)| key.field().is_none()) {
        members.insert(key.key().into(), shaped(value, dialect));
    }
    members
}

/// A map as a list of `{"key", "value"}`.
fn pairs(map: Cursor, dialect: &Dialect) -> Value {
    let pair = |(key, value): (Cursor, Cursor)| json!({ "key": key.to_value(), "value": shaped(value, dialect) });
    map.entries().map(pair).collect()
}
