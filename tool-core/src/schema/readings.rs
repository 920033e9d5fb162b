//! What a Rust tool's types do with its schema, beyond what the schema says. `arguments::survey` finds it out.

use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::generate::SchemaSettings;

use super::parameters::Schemas;
use super::{Field, FieldId, JsonType, Kind, Model, NodeId, Union, Writing};

#[derive(Debug, Default)]
pub(crate) struct Readings {
    /// The fields that the schema has, and that serde skips inside its buffer.
    pub(crate) unread: HashSet<FieldId>,
    /// The optional fields whose errors serde may drop, each with the others that it needs.
    pub(crate) droppable: HashMap<FieldId, Vec<FieldId>>,
    /// The path of each field whose null may mean something else than its absence, as a double `Option`'s does.
    pub(crate) meaningful_nulls: BTreeMap<FieldId, String>,
    /// Those of them that are known to be read by something else than `Option`, as with `deserialize_with`.
    pub(crate) converted: HashSet<FieldId>,
    /// Whether only its format keeps a variant of an untagged enum from a later one's text.
    pub(crate) has_variant_by_format: bool,
    /// The way to each `Option`, list or map whose default the schema does not show.
    pub(crate) blank_defaults: Vec<Vec<Step>>,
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
pub(crate) enum Step {
    Field(NodeId, FieldId),
    Item(NodeId, usize),
    /// To the value of a free key.
    Value(NodeId),
}

impl Step {
    /// The array or the object.
    pub(crate) fn node(self) -> NodeId {
        let (Self::Field(node, _) | Self::Item(node, _) | Self::Value(node)) = self;
        node
    }
}

impl Model {
    /// A way from the root, as the author of the type knows it.
    pub(crate) fn path_of(&self, route: &[Step]) -> String {
        let mut path = String::new();
        for step in route {
            match *step {
                Step::Field(_, id) => path.extend([".", &self.fields[id].name]),
                _ => path.push_str("[]"),
            }
        }
        path.trim_start_matches('.').to_owned()
    }

    /// Whether serde tries a union's branches in turn. An `Option` is an `anyOf` too.
    pub(crate) fn is_untagged(&self, union: &Union) -> bool {
        let kinds = union.branches.iter().map(|branch| self.kind(branch.node));
        union.is_any_of && kinds.filter(|kind| !matches!(kind, Kind::Null)).count() > 1
    }

    /// Whether this is an optional field of the user's type. Neither a whole parameter nor the key of a map is one.
    pub(crate) fn is_optional_field(&self, id: FieldId) -> bool {
        !self.fields[id].required
            && self.parameter_of(id).is_none()
            && !self.declared.enum_keys.contains(&id)
    }

    pub(super) fn has_meaningful_null(&self, field: &Field) -> bool {
        let mut ids = self.declared.readings.meaningful_nulls.keys();
        ids.any(|&id| std::ptr::eq(&raw const self.fields[id], field))
    }

    /// Whether a field may be optional only because the flattened `Option` that requires it is.
    pub(crate) fn may_be_needed(&self, id: FieldId) -> bool {
        let field = &self.fields[id];
        self.is_optional_field(id)
            && field.default.is_none()
            && !self.takes(field.slot.node, JsonType::Null)
    }

    /// Whether a field may have `#[serde(default)]`, if the schema tells. `outermost` is its field of the root.
    ///
    /// schemars hides a default that is skipped, and one whose type is not `Serialize`.
    pub(crate) fn has_default(&self, id: FieldId, outermost: Option<FieldId>) -> Option<bool> {
        if self.fields[id].default.is_some() || self.writing(id) != Writing::Always {
            return Some(true);
        }
        let mut ranges = self.parameters.iter();
        let position =
            ranges.position(|range| outermost.is_some_and(|field| range.contains(&field)));
        let parameter = &self.declared.parameters[position.unwrap_or(0)];
        parameter.is_serialize.then_some(false)
    }

    /// Whether a field of this name has a type of the user's own. Only those get a `$ref`, and the others are `Serialize`.
    pub(crate) fn has_own_type(&self, id: FieldId) -> bool {
        let field = &self.fields[id];
        let schemas =
            Schemas::with_references(&self.declared.parameters, SchemaSettings::draft2020_12());
        let mut listings = schemas
            .objects()
            .into_iter()
            .map(|object| &object["properties"][&*field.name]);
        listings.any(|listing| listing.to_string().contains("\"$ref\""))
    }
}
