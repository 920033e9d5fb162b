//! What is known of the defaults of a Rust tool's fields.

use std::collections::HashSet;
use std::ops::Range;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::parameters::Schemas;
use super::{Field, FieldId, JsonType, Kind, Model, NodeId, Number, Origin, Others, Writing};
use crate::arguments;

const DERIVE_SERIALIZE: &str = "a `confirm` or `once` tool must know what leaving a value out means, \
    to show a call and to compare it; derive `Serialize` on this parameter's type";
const SHOW_DEFAULT: &str = "a `confirm` or `once` tool must know what leaving this out means, \
    and the schema hides it; if it has `skip_serializing_if`, add `#[schemars(!skip_serializing_if)]`; \
    if it has `skip_serializing`, remove that; if it is part of a flattened `Option`, remove `flatten`";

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
    /// checks that the empty one is skipped too. [`hidden_default`](Self::hidden_default) finds every other hidden default.
    pub(crate) fn defaults_to_empty(&self, field: FieldId) -> bool {
        let is_nullable = self.takes(self.fields[field].slot.node, JsonType::Null);
        !is_nullable && !self.declared.enum_keys.contains(&field)
    }

    /// The path of a field whose value is unknown when it is left out, and what its author can do about that.
    pub(crate) fn hidden_default(
        &self,
        builder: &dyn arguments::Builder,
    ) -> Option<(String, &'static str)> {
        for (parameter, fields) in self.declared.parameters.iter().zip(&self.parameters) {
            let name = parameter.name.to_owned();
            if parameter.hides_default() {
                return Some((name, DERIVE_SERIALIZE));
            }
            if !parameter.is_serialize && self.find_field(fields, &|_| true).is_some() {
                return Some((name, DERIVE_SERIALIZE));
            }
            if let Some(path) = self.find_field(fields, &|field| self.hides_default(field)) {
                return Some((path, SHOW_DEFAULT));
            }
        }
        let path = arguments::unblank_default(self, builder)?;
        Some((path, SHOW_DEFAULT))
    }

    /// The path of the first optional field that passes the test, in the parameter that has these fields of the root.
    fn find_field(
        &self,
        fields: &Range<FieldId>,
        test: &dyn Fn(FieldId) -> bool,
    ) -> Option<String> {
        let mut search = Search {
            model: self,
            test,
            visited: HashSet::new(),
        };
        // A sole parameter has all of the root.
        let path = match self.parameters.len() {
            1 => search.node(self.root)?,
            _ => fields.clone().find_map(|field| search.field(field))?,
        };
        Some(path.trim_start_matches('.').to_owned())
    }

    /// Whether this optional field may hold something else than null or an empty collection, unseen.
    fn hides_default(&self, id: FieldId) -> bool {
        let field = &self.fields[id];
        if field.default.is_some() {
            return false;
        }
        let is_nullable = self.takes(field.slot.node, JsonType::Null);
        match self.writing(id) {
            Writing::Always => !is_nullable,
            Writing::Sometimes => !is_nullable && !self.is_collection(field.slot.node),
            Writing::Never => !is_nullable || self.is_write_only(field),
        }
    }

    /// Whether a field has `skip_serializing`. One that is serialized under another name is never written either.
    fn is_write_only(&self, field: &Field) -> bool {
        let schemas = Schemas::generate(&self.declared.parameters, SchemaSettings::draft2020_12());
        let mut objects = schemas.objects().into_iter();
        objects.any(|object| object["properties"][&*field.name]["writeOnly"] == true)
    }

    pub(crate) fn is_collection(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Array(rule) => rule.prefix.is_empty(),
            Kind::Object(rule) => matches!(rule.others, Others::Allowed(_)),
            _ => false,
        }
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

/// A walk over the model that stops at the first optional field that passes a test.
struct Search<'m> {
    model: &'m Model,
    test: &'m dyn Fn(FieldId) -> bool,
    visited: HashSet<NodeId>,
}

impl Search<'_> {
    fn field(&mut self, id: FieldId) -> Option<String> {
        let model = self.model;
        let field = &model.fields[id];
        let path = if model.is_optional_field(id) && (self.test)(id) {
            String::new()
        } else {
            self.node(field.slot.node)?
        };
        Some(format!(".{}{path}", field.name))
    }

    fn node(&mut self, node: NodeId) -> Option<String> {
        if !self.visited.insert(node) {
            return None;
        }
        let model = self.model;
        if let Some(rule) = model.object(node)
            && let Some(path) = rule.fields.clone().find_map(|field| self.field(field))
        {
            return Some(path);
        }
        let step = match model.kind(node) {
            Kind::Union(_) => "",
            _ => "[]",
        };
        let mut children = model.children(node).into_iter();
        let path = children.find_map(|child| self.node(child))?;
        Some(format!("{step}{path}"))
    }
}
