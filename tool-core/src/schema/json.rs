//! Questions about JSON values that serde_json does not answer.

use serde_json::{Map, Value};

use super::Number;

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

/// A value, and every value inside it.
pub(super) fn descendants(value: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![value];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.as_array().into_iter().flatten());
        pending.extend(next.as_object().into_iter().flat_map(Map::values));
        Some(next)
    })
}

/// About how long a value's text is, without the time that it takes to write it.
pub(super) fn size(value: &Value) -> usize {
    let member_size = |(key, member): (&String, &Value)| key.len() + size(member);
    1 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(members) => members.iter().map(member_size).sum(),
        _ => 0,
    }
}

/// Equality as JSON Schema has it, where 1 and 1.0 are the same.
pub(crate) fn same_value(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => Number::from_json(a) == Number::from_json(b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            let is_in_b =
                |(key, a): (&String, &Value)| b.get(key).is_some_and(|b| same_value(a, b));
            a.len() == b.len() && a.iter().all(is_in_b)
        }
        _ => a == b,
    }
}
