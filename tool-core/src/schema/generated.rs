//! The schemas that schemars generates for a function's parameters, and what they show that the model does not.

use std::cmp::Reverse;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::json::descendants;
use super::{FieldId, Model, NodeId, ObjectRule, Parameter};

/// When a field is serialized under its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Writing {
    Always,
    /// It has `skip_serializing_if`, or is part of a flattened `Option`.
    Sometimes,
    /// It is skipped, or has another name there.
    Never,
}

#[derive(Debug, PartialEq)]
pub(super) struct Schemas {
    /// One for each parameter's type.
    pub(super) types: Vec<Value>,
    /// What their references point into.
    pub(super) document: Value,
}

impl Schemas {
    /// The schemas of what the parameters are read from.
    pub(super) fn of(parameters: &[Parameter]) -> Self {
        Self::generate(parameters, inlining())
    }

    fn generate(parameters: &[Parameter], settings: SchemaSettings) -> Self {
        let mut generator = settings.into_generator();
        let types = parameters
            .iter()
            .map(|parameter| (parameter.schema)(&mut generator).into())
            .collect();
        let document = Value::from_iter([("$defs", generator.take_definitions(false))]);
        Self { types, document }
    }

    /// Each schema, at any depth, that lists properties.
    fn objects(&self) -> impl Iterator<Item = &Value> {
        let roots = self.types.iter().chain([&self.document]);
        let values = roots.flat_map(descendants);
        values.filter(|value| value["properties"].is_object())
    }

    /// The schema of each property of this name.
    fn properties(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.objects()
            .map(move |object| &object["properties"][name])
    }
}

/// Behind a `$ref`, schemars silently drops the constraints on a newtype.
fn inlining() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true)
}

impl Model {
    /// The schemas in which each type of the user's own has a definition.
    fn with_definitions(&self) -> Schemas {
        Schemas::generate(&self.declared.parameters, SchemaSettings::draft2020_12())
    }

    /// Whether an object is a struct, and not a variant with named fields. Only a struct has a definition.
    pub(super) fn is_struct(&self, object: &ObjectRule) -> bool {
        let schemas = self.with_definitions();
        let definitions = schemas.document["$defs"].as_object().into_iter().flatten();
        definitions
            .filter_map(|(_, definition)| definition["properties"].as_object())
            .filter(|fields| fields.len() == object.names.len())
            .any(|fields| object.names.iter().all(|name| fields.contains_key(name)))
    }

    /// Whether a field of this name has a type of the user's own. Any other type is `Serialize`.
    pub(crate) fn has_own_type(&self, id: FieldId) -> bool {
        let schemas = self.with_definitions();
        let properties = schemas.properties(&self.fields[id].name);
        let mut parts = properties.flat_map(descendants);
        parts.any(|part| part["$ref"].is_string())
    }

    /// Whether a field has `skip_serializing`. One that is serialized under another name is never written either.
    pub(crate) fn is_write_only(&self, id: FieldId) -> bool {
        let schemas = Schemas::of(&self.declared.parameters);
        let mut properties = schemas.properties(&self.fields[id].name);
        properties.any(|property| property["writeOnly"] == true)
    }

    /// One for each field. The schemas of what the parameters serialize to require each that is always written.
    pub(super) fn find_writings(&self) -> Vec<Writing> {
        let schemas = Schemas::generate(&self.declared.parameters, inlining().for_serialize());
        let objects: Vec<&Value> = schemas.objects().collect();
        let mut writings = vec![Writing::Never; self.fields.len()];
        for rule in (0..self.nodes.len()).filter_map(|index| self.object(NodeId(index))) {
            let likenesses = objects.iter().map(|schema| self.likeness(rule, schema));
            let likenesses: Vec<_> = likenesses.collect();
            for id in rule.fields.clone() {
                let listings = objects
                    .iter()
                    .zip(&likenesses)
                    .filter_map(|(schema, likeness)| {
                        Some((likeness, writing_in(schema, &self.fields[id].name)?))
                    });
                if let Some((_, writing)) = listings.max() {
                    writings[id] = writing;
                }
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
            let tag = property["const"].as_str();
            match rule.field(name) {
                Some(id) if tag.is_none() || tag == self.only_choice(self.node_of(id)) => {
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
