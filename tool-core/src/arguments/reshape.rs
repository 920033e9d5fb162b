//! Valid arguments in the shape that one dialect's schema has, to show a model as an example.

use serde_json::{Map, Value, json};

use super::Document;
use super::reader::{fits, read_value};
use crate::schema::{
    ArrayRule, Dialect, JsonType, Kind, Model, NodeId, ObjectRule, Origin, Others, Union,
};

/// Writes maps, tuples, absent fields and keys as `model.rendered(dialect)` asks for them.
///
/// Arguments that do not fit the model are given back as they are.
pub(crate) fn reshape(model: &Model, dialect: &Dialect, arguments: &Value) -> Value {
    let input = arguments.to_string();
    let Ok(tape) = read_value(model, model.root, &input) else {
        return arguments.clone();
    };
    // Reading has made every map an object and every tuple an array, whichever form the author wrote.
    let document = Document {
        model,
        input: &input,
        tape: &tape,
    };
    Shaper { model, dialect }.value(model.root, document.to_value())
}

struct Shaper<'a> {
    model: &'a Model,
    dialect: &'a Dialect,
}

impl Shaper<'_> {
    fn value(&self, node: NodeId, value: Value) -> Value {
        match (self.model.kind(node), value) {
            (Kind::Union(union), value) => match self.branch(union, &value) {
                Some(branch) => self.value(branch, value),
                None => value,
            },
            (Kind::Array(rule), Value::Array(items)) => self.array(rule, items),
            (Kind::Object(rule), Value::Object(members)) => self.object(rule, members),
            (_, value) => value,
        }
    }

    fn branch(&self, union: &Union, value: &Value) -> Option<NodeId> {
        let mut branches = union.branches.iter().map(|branch| branch.node);
        branches.find(|&branch| {
            self.model.takes(branch, JsonType::of(value)) && fits(self.model, branch, value)
        })
    }

    fn array(&self, rule: &ArrayRule, items: Vec<Value>) -> Value {
        let items = items.into_iter().enumerate();
        let shaped = items.map(|(index, item)| self.value(rule.item(index), item));
        if rule.positional.is_some() && self.dialect.strict.is_some() {
            (0..)
                .map(|key: usize| key.to_string())
                .zip(shaped)
                .collect()
        } else {
            shaped.collect()
        }
    }

    fn object(&self, rule: &ObjectRule, mut members: Map<String, Value>) -> Value {
        let requires_all = self.dialect.strict.is_some_and(|mode| mode.requires_all);
        let mut shaped = Map::new();
        for field in self.model.fields_of(rule) {
            let mut value = members.get(&*field.name).cloned();
            if self.model.origin == Origin::Rust && !field.required {
                // A Rust type's schema does not offer null where the field can be left out.
                value = value.filter(|value| !value.is_null());
            }
            let value = match value {
                Some(value) => self.value(field.slot.node, value),
                None if requires_all && !self.model.is_forbidden(field) => Value::Null,
                None => continue,
            };
            shaped.insert(self.model.key_in(self.dialect, field).to_owned(), value);
        }

        if let Others::Allowed(slot) = &rule.others {
            members.retain(|key, _| rule.names.find(key).is_none());
            for (key, value) in members {
                shaped.insert(key, self.value(slot.node, value));
            }
        }
        if rule.pair.is_some() && self.dialect.strict.is_some() {
            return self.entries(rule, shaped);
        }
        shaped.into()
    }

    /// A map as a list of `{"key", "value"}`.
    fn entries(&self, rule: &ObjectRule, members: Map<String, Value>) -> Value {
        let has_integer_keys = rule
            .keys
            .is_some_and(|keys| self.model.takes(keys, JsonType::Number));
        let entry = |(key, value): (String, Value)| match key.parse::<serde_json::Number>() {
            Ok(integer) if has_integer_keys => json!({ "key": integer, "value": value }),
            _ => json!({ "key": key, "value": value }),
        };
        members.into_iter().map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use schemars::JsonSchema;

    use super::*;
    use crate::schema::Parameter;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Order {
        #[serde(rename = "$top")]
        top: u8,
        note: Option<String>,
        stock: Option<BTreeMap<u8, (bool, String)>>,
    }

    fn reshaped(dialect: &Dialect, order: &Value) -> Value {
        let parameter = Parameter::new("order", Order::json_schema);
        let model = Model::from_parameters(vec![parameter]).unwrap();
        reshape(&model, dialect, &json!({ "order": order }))["order"].take()
    }

    #[test]
    fn either_form_becomes_the_dialects_own() {
        let plain = json!({ "$top": 1, "stock": { "7": [true, "a"] } });
        let entry = json!({ "key": 7, "value": { "0": true, "1": "a" } });
        let strict = json!({ "$top": 1, "note": null, "stock": [entry] });
        for written in [&plain, &strict] {
            assert_eq!(reshaped(&Dialect::PLAIN, written), plain);
            assert_eq!(reshaped(&Dialect::STRICT, written), strict);
        }
    }

    #[test]
    fn keys_are_those_of_the_dialect() {
        let dialect = Dialect {
            plain_keys: true,
            ..Dialect::PLAIN
        };
        assert_eq!(
            reshaped(&dialect, &json!({ "$top": 1 })),
            json!({ "top": 1 })
        );
    }
}
