//! Which fields a Rust tool's parameters write when they are serialized.

use std::cmp::Reverse;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::parameters::Schemas;
use super::{FieldId, Kind, Model, ObjectRule};

/// When a field is serialized under its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Writing {
    Always,
    /// It has `skip_serializing_if`, or is part of a flattened `Option`.
    Sometimes,
    /// It is skipped, or has another name there.
    Never,
}

impl Model {
    pub(crate) fn writing(&self, field: FieldId) -> Writing {
        self.declared.writings.get_or_init(|| self.writings())[field]
    }

    /// The schemas of what the parameters serialize to require each field that is always written.
    fn writings(&self) -> Vec<Writing> {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let schemas = Schemas::generate(&self.declared.parameters, settings);
        let objects = schemas.objects();
        let mut writings = vec![Writing::Never; self.fields.len()];
        for node in &self.nodes {
            let Kind::Object(rule) = &node.kind else {
                continue;
            };
            let mut by_likeness = objects.clone();
            by_likeness.sort_by_cached_key(|schema| Reverse(self.likeness(rule, schema)));
            for id in rule.fields.clone() {
                let name = &self.fields[id].name;
                let mut listings = by_likeness.iter().filter_map(|schema| {
                    let writing = writing_in(schema, name)?;
                    Some((self.likeness(rule, schema), writing))
                });
                let Some((best, first)) = listings.next() else {
                    continue;
                };
                let equals = listings.take_while(|&(likeness, _)| likeness == best);
                writings[id] = equals.map(|(_, writing)| writing).fold(first, Ord::max);
            }
        }
        writings
    }

    /// Several types can have a field of one name. The likeliest has the most properties in common with the rule,
    /// and then the fewest others.
    fn likeness(&self, rule: &ObjectRule, schema: &Value) -> (usize, Reverse<usize>) {
        let mut shared = 0;
        let mut others = 0;
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let field = rule.names.find(name).map(|at| &self.fields_of(rule)[at]);
            let tag = property["const"].as_str();
            match field {
                Some(field) if tag.is_none() || tag == self.only_choice(field.slot.node) => {
                    shared += 1;
                }
                _ => others += 1,
            }
        }
        (shared, Reverse(others))
    }
}

fn writing_in(schema: &Value, name: &str) -> Option<Writing> {
    schema["properties"].get(name)?;
    let mut required = schema["required"].as_array().into_iter().flatten();
    if required.any(|one| one == name) {
        Some(Writing::Always)
    } else {
        Some(Writing::Sometimes)
    }
}
