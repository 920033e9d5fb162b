//! What is known of the defaults of a Rust tool's fields.

use std::collections::HashSet;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::parameters::Schemas;
use super::{Field, FieldId, JsonType, Kind, Model, NodeId, Number, Origin, Others};
use crate::arguments;

const DERIVE_SERIALIZE: &str = "`once` must know this default to tell that two calls are equal; derive `Serialize` on its type";
const SHOW_DEFAULT: &str = "`once` must know what leaving this out means, to tell that two calls are equal; \
    if it has a default, derive `Serialize` on its type and add `#[schemars(!skip_serializing_if)]`; \
    if it is part of a flattened `Option`, remove `flatten`";

impl Model {
    /// The defaults of these fields as they would be worked out now, where the schema shows one.
    pub(crate) fn current_defaults(
        &self,
        fields: impl Iterator<Item = FieldId>,
    ) -> Vec<(FieldId, Value)> {
        let mut rebuilt = None;
        let mut defaults = Vec::new();
        for field in fields {
            let default = if let Some(parameter) = self.parameter_of(field) {
                parameter.current_default()
            } else {
                let changed = rebuilt.get_or_insert_with(|| self.rebuild_if_changed());
                let model = changed.as_ref().unwrap_or(self);
                model.fields[field].written_default.clone()
            };
            let Some(mut default) = default else {
                continue;
            };
            self.edit_parts(self.fields[field].slot.node, &mut default, shorten_f32);
            // A `once` key would not recognize a default that it knows only rounded, so that is left to serde.
            let mut rounded = default.clone();
            shorten_floats(&mut rounded);
            if rounded == default {
                defaults.push((field, default));
            }
        }
        defaults
    }

    /// schemars gives a field's default only as a part of the schema, so the schema is generated again.
    fn rebuild_if_changed(&self) -> Option<Self> {
        let parameters = &self.declared.parameters;
        let schemas = Schemas::generate(parameters, SchemaSettings::draft2020_12());
        if self.declared.schemas.as_ref() == Some(&schemas) {
            return None;
        }
        let rebuilt = Self::from_schemas(parameters.clone(), schemas).ok()?;
        (rebuilt.fields.len() == self.fields.len()).then_some(rebuilt)
    }

    /// Whether this optional field, whose default the schema does not show, counts as empty when it is left out.
    ///
    /// schemars hides a default that `skip_serializing_if` skips. For a list or a map in a `once` tool, each call
    /// checks that it is the empty one. [`hidden_default`](Self::hidden_default) finds every other hidden default.
    pub(crate) fn defaults_to_empty(&self, field: FieldId) -> bool {
        let is_nullable = self.takes(self.fields[field].slot.node, JsonType::Null);
        !is_nullable && !self.declared.enum_keys.contains(&field)
    }

    /// The path of a field whose value is unknown when it is left out, and what its author can do about that.
    pub(crate) fn hidden_default(&self) -> Option<(String, &'static str)> {
        let parameters = &self.declared.parameters;
        if let Some(parameter) = parameters.iter().find(|one| one.hides_default()) {
            return Some((parameter.name.to_owned(), DERIVE_SERIALIZE));
        }
        if parameters.is_empty() {
            return None;
        }
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let mut search = Search {
            model: self,
            written: Schemas::generate(parameters, settings),
            visited: HashSet::new(),
        };
        let (path, advice) = search.node(self.root)?;
        Some((path.trim_start_matches('.').to_owned(), advice))
    }

    /// A field's default as it was written, and the same on every run, whatever order a `HashSet` is in.
    pub(crate) fn shown_default(&self, field: &Field) -> Option<Value> {
        let mut default = field.written_default.clone()?;
        if self.origin == Origin::Rust {
            default.sort_all_objects();
            self.edit_parts(field.slot.node, &mut default, shorten_f32);
            self.edit_parts(field.slot.node, &mut default, sort_set);
        }
        Some(default)
    }

    /// Puts the defaults into the form that calls are compared with. Stored `once` keys depend on it.
    pub(super) fn normalize_defaults(&mut self) {
        for field in &mut self.fields {
            if let Some(default) = &mut field.default {
                shorten_floats(default);
                sort_set(&self.nodes[field.slot.node.0].kind, default);
            }
        }
    }

    /// Edits each part of a value of this node, from the inside out.
    fn edit_parts(&self, node: NodeId, value: &mut Value, edit: fn(&Kind, &mut Value)) {
        match (self.kind(node), &mut *value) {
            (Kind::Array(rule), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.edit_parts(rule.item(index), item, edit);
                }
            }
            (Kind::Object(rule), Value::Object(members)) => {
                for (key, member) in members {
                    if let Some(position) = rule.names.find(key) {
                        self.edit_parts(self.fields_of(rule)[position].slot.node, member, edit);
                    } else if let Others::Allowed(slot) = &rule.others {
                        self.edit_parts(slot.node, member, edit);
                    }
                }
            }
            (Kind::Union(union), value) => {
                for branch in &union.branches {
                    let mut edited = value.clone();
                    self.edit_parts(branch.node, &mut edited, edit);
                    if arguments::fits(self, branch.node, &edited) {
                        *value = edited;
                        break;
                    }
                }
            }
            _ => {}
        }
        edit(self.kind(node), value);
    }
}

fn sort_set(kind: &Kind, value: &mut Value) {
    if let (Kind::Array(rule), Value::Array(items)) = (kind, value)
        && rule.unique
    {
        items.sort_by_cached_key(Value::to_string);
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

/// A walk over the model that stops at the first hidden default.
struct Search<'m> {
    model: &'m Model,
    /// The schemas of what the parameters serialize to. They require every field that is always written.
    written: Schemas,
    visited: HashSet<NodeId>,
}

impl Search<'_> {
    fn node(&mut self, node: NodeId) -> Option<(String, &'static str)> {
        if !self.visited.insert(node) {
            return None;
        }
        let model = self.model;
        if let Kind::Object(rule) = model.kind(node) {
            for id in rule.fields.clone() {
                let field = &model.fields[id];
                let found = match self.advice_for(id, field) {
                    Some(advice) => Some((String::new(), advice)),
                    None => self.node(field.slot.node),
                };
                if let Some((path, advice)) = found {
                    return Some((format!(".{}{path}", field.name), advice));
                }
            }
        }
        let step = match model.kind(node) {
            Kind::Union(_) => "",
            _ => "[]",
        };
        let mut children = model.children(node).into_iter();
        let (path, advice) = children.find_map(|child| self.node(child))?;
        Some((format!("{step}{path}"), advice))
    }

    fn advice_for(&self, id: FieldId, field: &Field) -> Option<&'static str> {
        let is_known = field.required
            || field.default.is_some()
            || self.model.takes(field.slot.node, JsonType::Null)
            || self.model.declared.enum_keys.contains(&id);
        if is_known {
            return None;
        }
        let is_collection = match self.model.kind(field.slot.node) {
            Kind::Array(rule) => rule.prefix.is_empty(),
            Kind::Object(rule) => matches!(rule.others, Others::Allowed(_)),
            _ => false,
        };
        if !self.written.any(&|schema| may_skip(schema, &field.name)) {
            Some(DERIVE_SERIALIZE)
        } else if is_collection {
            None
        } else {
            Some(SHOW_DEFAULT)
        }
    }
}

/// Whether a schema lists this property without requiring it.
fn may_skip(schema: &Value, name: &str) -> bool {
    let required = schema["required"].as_array();
    let is_required = required.is_some_and(|names| names.iter().any(|one| one == name));
    schema["properties"].get(name).is_some() && !is_required
}
