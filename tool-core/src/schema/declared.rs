//! What is known of a Rust tool's types beyond their schema. It is settled before the first call.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use serde_json::Value;

use super::generated::Schemas;
use super::{
    Field, FieldId, Kind, Model, NodeId, Others, Parameter, SchemaError, Union, Writing, wording,
};

/// It is empty for a run-time tool.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    pub(crate) parameters: Vec<Parameter>,
    /// Kept only if there are defaults, to notice when one has changed.
    schemas: Option<Schemas>,
    /// The default of each field, as schemars wrote it.
    pub(crate) defaults: Vec<Option<Value>>,
    /// The fields that stand for the keys of a map whose key type is an enum.
    enum_keys: Vec<FieldId>,
    /// One for each field. They cost a second schema, and few tools but `once` and `confirm` ones need them.
    writings: OnceLock<Vec<Writing>>,
    pub(crate) readings: Readings,
}

/// How the types read what the schema allows, as building them from samples has shown.
#[derive(Debug, Default)]
pub(crate) struct Readings {
    /// The fields that the schema has, and that serde skips inside its buffer.
    pub(crate) unread: HashSet<FieldId>,
    /// The optional fields whose errors serde may drop, each with the others that it needs.
    pub(crate) droppable: HashMap<FieldId, Vec<FieldId>>,
    /// The path of each field whose null may mean something else than its absence, as a double `Option`'s does.
    pub(crate) meaningful_nulls: Vec<(FieldId, String)>,
    /// Those of them that are known to be read by something else than `Option`, as with `deserialize_with`.
    pub(crate) converted: HashSet<FieldId>,
    /// Whether only its format keeps a variant of an untagged enum from a later one's text.
    pub(crate) has_variant_by_format: bool,
    /// The way to each optional field whose default the schema does not show.
    pub(crate) hidden_defaults: Vec<(FieldId, Vec<RouteStep>)>,
    /// The fields that a plain `Option` reads.
    pub(crate) options: HashSet<FieldId>,
    /// For a map's keys and for a string inside a set, the ways in which two texts can be one value.
    pub(crate) spellings: HashMap<NodeId, Vec<Spelling>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spelling {
    Path,
    /// A type that is neither a path nor a string, such as a UUID or an IP address.
    Parsed,
}

/// One step from an array or an object to a member.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RouteStep {
    Field(NodeId, FieldId),
    Item(NodeId, usize),
    /// To the value of a free key.
    Value(NodeId),
}

impl RouteStep {
    /// The array or the object.
    pub(crate) fn node(self) -> NodeId {
        let (Self::Field(node, _) | Self::Item(node, _) | Self::Value(node)) = self;
        node
    }
}

impl Model {
    pub(crate) fn from_parameters(parameters: Vec<Parameter>) -> Result<Self, SchemaError> {
        let schemas = Schemas::of(&parameters);
        let mut model = Self::from_schemas(&parameters, &schemas)?;
        model.declared.parameters = parameters;
        let defaults = model.fields.iter().map(|field| field.default.clone());
        model.declared.defaults = defaults.collect();
        if model.declared.defaults.iter().any(Option::is_some) {
            model.declared.schemas = Some(schemas);
        }
        model.declared.enum_keys = model.enum_keys();
        Ok(model)
    }

    /// The default of each field as schemars would write it now, if one has changed.
    ///
    /// schemars gives a field's default only as a part of the schema, so the schema is generated again.
    pub(crate) fn changed_defaults(&self) -> Option<Vec<Option<Value>>> {
        let schemas = Schemas::of(&self.declared.parameters);
        if self.declared.schemas.as_ref() == Some(&schemas) {
            return None;
        }
        let rebuilt = Self::from_schemas(&self.declared.parameters, &schemas).ok()?;
        let defaults = rebuilt.fields.into_iter().map(|field| field.default);
        (defaults.len() == self.fields.len()).then(|| defaults.collect())
    }

    /// schemars writes a map with an enum's keys as a closed object whose optional properties are all alike.
    fn enum_keys(&self) -> Vec<FieldId> {
        let mut keys = Vec::new();
        for node in &self.nodes {
            if let Kind::Object(rule) = &node.kind
                && matches!(rule.others, Others::Refused)
                && rule.required == 0
                && self.are_alike(self.fields_of(rule))
                && !self.is_struct(rule)
            {
                keys.extend(rule.fields.clone());
            }
        }
        keys
    }

    fn are_alike(&self, fields: &[Field]) -> bool {
        let expected = |field: &Field| wording::expected(self, field.slot.node);
        let [first, _, ..] = fields else {
            return false;
        };
        let mut fields = fields.iter();
        fields.all(|field| field.default.is_none() && expected(field) == expected(first))
    }

    /// When each field is serialized. The first use works that out.
    pub(crate) fn writings(&self) -> &[Writing] {
        self.declared.writings.get_or_init(|| {
            if (0..self.fields.len()).any(|id| self.is_optional_member(id)) {
                self.find_writings()
            } else {
                vec![Writing::Always; self.fields.len()]
            }
        })
    }

    pub(crate) fn writing(&self, field: FieldId) -> Writing {
        self.writings()[field]
    }

    /// The parameter that takes this field of the root.
    pub(crate) fn owner(&self, field: FieldId) -> Option<&Parameter> {
        let mut ranges = self.parameters.iter();
        let position = ranges.position(|fields| fields.contains(&field))?;
        Some(&self.declared.parameters[position])
    }

    /// The parameter that this field is the whole of.
    pub(crate) fn parameter_of(&self, field: FieldId) -> Option<&Parameter> {
        self.owner(field).filter(|parameter| !parameter.flatten)
    }

    fn is_optional_member(&self, id: FieldId) -> bool {
        !self.fields[id].required && self.parameter_of(id).is_none()
    }

    /// Whether this is an optional field of the user's type. Neither a whole parameter nor the key of a map is one.
    pub(crate) fn is_optional_field(&self, id: FieldId) -> bool {
        self.is_optional_member(id) && !self.declared.enum_keys.contains(&id)
    }

    /// Whether a field may be optional only because the flattened `Option` that requires it is.
    pub(crate) fn may_be_needed(&self, id: FieldId) -> bool {
        self.is_optional_field(id) && self.fields[id].default.is_none() && !self.is_nullable(id)
    }

    /// Whether this optional field, whose default the schema does not show, counts as empty when it is left out.
    ///
    /// schemars hides a default that `skip_serializing_if` skips. For a list or a map in a `once` tool, each call
    /// checks that the empty one is skipped too. Such a tool is refused over any other hidden default.
    pub(crate) fn defaults_to_empty(&self, field: FieldId) -> bool {
        !self.is_nullable(field) && !self.declared.enum_keys.contains(&field)
    }

    /// A way from the root, as the author of the type knows it.
    pub(crate) fn path_of(&self, route: &[RouteStep]) -> String {
        let mut path = String::new();
        for step in route {
            match *step {
                RouteStep::Field(_, id) => path.extend([".", &self.fields[id].name]),
                _ => path.push_str("[]"),
            }
        }
        path.trim_start_matches('.').to_owned()
    }

    /// Whether serde tries a union's branches in turn. An `Option` is an `anyOf` too.
    pub(crate) fn is_untagged(&self, union: &Union) -> bool {
        let kinds = union.nodes().map(|branch| self.kind(branch));
        union.is_any_of && kinds.filter(|kind| !matches!(kind, Kind::Null)).count() > 1
    }
}
