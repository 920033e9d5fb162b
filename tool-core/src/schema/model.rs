//! The typed form of a schema: a graph of nodes, which has cycles where a type is recursive.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::declared::Declared;
use super::error::SchemaLint;
use super::format::Format;
use super::pattern::Pattern;
use super::render::RenderCache;
use super::shortcuts::Shortcuts;
use super::{Dialect, Names, NumberRule, Routing, Union};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(pub(super) usize);

impl NodeId {
    /// The form in which a token of the tape holds it.
    #[expect(
        clippy::cast_possible_truncation,
        reason = "a schema with so many nodes is refused as too large"
    )]
    #[inline]
    pub(crate) fn to_u32(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    pub(crate) fn from_u32(index: u32) -> Self {
        Self(index as usize)
    }
}

/// An index into [`Model::fields`].
pub(crate) type FieldId = usize;

/// Who wrote a schema. Only a Rust type's may be reshaped to fit a provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Rust,
    Json,
}

#[derive(Debug, Default)]
pub(crate) struct Model {
    pub(super) nodes: Vec<Node>,
    pub(crate) fields: Vec<Field>,
    pub(crate) root: NodeId,
    pub(crate) origin: Origin,
    /// For each Rust parameter, the fields of the root that it takes: one, unless it is flattened.
    pub(crate) parameters: Vec<Range<FieldId>>,
    pub(crate) declared: Declared,
    pub(crate) lints: Vec<SchemaLint>,
    /// Whether the source had a `$schema`.
    pub(super) names_its_draft: bool,
    /// Sentences for the end of the root's description.
    pub(super) root_notes: Vec<String>,
    /// The plain name for each property name that is not plain.
    pub(super) aliases: HashMap<Box<str>, Box<str>>,
    pub(super) rendered: RenderCache,
    pub(super) shortcuts: OnceLock<Vec<Shortcuts>>,
}

#[derive(Debug, Default)]
pub(super) struct Node {
    pub(super) kind: Kind,
    /// The definition that this came from.
    pub(super) name: Option<Arc<str>>,
    /// Stands in where the place of use has no description.
    pub(super) description: Option<Arc<str>>,
}

/// A use of a node.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeSlot {
    pub(crate) node: NodeId,
    pub(crate) description: Option<Arc<str>>,
    /// The first example, if it is a string.
    pub(crate) example: Option<Arc<str>>,
    /// Sentences for the end of the description, such as examples.
    pub(super) notes: Vec<String>,
}

impl NodeSlot {
    pub(super) fn of(node: NodeId) -> Self {
        Self {
            node,
            ..Self::default()
        }
    }
}

#[derive(Debug, Default)]
pub(crate) enum Kind {
    Any(Box<AnyRules>),
    #[default]
    Never,
    Null,
    /// With the only value allowed, if there is just one.
    Bool(Option<bool>),
    Number(Box<NumberRule>),
    String(Box<StringRule>),
    Array(Box<ArrayRule>),
    Object(Box<ObjectRule>),
    Union(Box<Union>),
}

/// Rules that allow everything, so that a free value is read by the same code as any other.
#[derive(Debug)]
pub(crate) struct AnyRules {
    pub(crate) string: StringRule,
    pub(crate) number: NumberRule,
    pub(crate) array: ArrayRule,
    pub(crate) object: ObjectRule,
}

impl AnyRules {
    /// `node` is where the rules will stand.
    pub(super) fn new(node: NodeId) -> Self {
        let any = NodeSlot::of(node);
        let mut number = NumberRule::new(false);
        number.finish();
        let array = ArrayRule {
            rest: any.clone(),
            ..ArrayRule::default()
        };
        let object = ObjectRule {
            others: Others::Allowed(any),
            ..ObjectRule::default()
        };
        Self {
            string: StringRule::default(),
            number,
            array,
            object,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JsonType {
    String,
    Number,
    Bool,
    Array,
    Object,
    Null,
}

impl JsonType {
    pub(crate) const ALL: [Self; 6] = [
        Self::String,
        Self::Number,
        Self::Bool,
        Self::Array,
        Self::Object,
        Self::Null,
    ];

    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Bool,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }
}

/// Limits on the characters of a string, the items of an array or the entries of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Count {
    pub(crate) min: usize,
    pub(crate) max: usize,
}

impl Default for Count {
    fn default() -> Self {
        Self {
            min: 0,
            max: usize::MAX,
        }
    }
}

impl Count {
    #[inline]
    pub(crate) fn allows(self, count: usize) -> bool {
        self.min <= count && count <= self.max
    }
}

#[derive(Debug, Default)]
pub(crate) struct StringRule {
    pub(crate) length: Count,
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) formats: Vec<Format>,
    /// Formats that are shown, and left to the server of an imported tool.
    pub(super) unchecked_formats: Vec<&'static str>,
    pub(crate) choices: Option<Names>,
    /// What the documented choices mean.
    pub(super) meanings: Vec<(Box<str>, Arc<str>)>,
}

impl StringRule {
    /// Whether the rule asks for nothing but its choices, if it has any.
    #[inline]
    pub(crate) fn is_bare(&self) -> bool {
        self.length == Count::default() && self.patterns.is_empty() && self.formats.is_empty()
    }
}

#[derive(Debug, Default)]
pub(crate) struct ArrayRule {
    pub(crate) prefix: Vec<NodeSlot>,
    /// Every item after the prefix.
    pub(crate) rest: NodeSlot,
    pub(crate) count: Count,
    pub(crate) unique: bool,
    pub(crate) choices: Option<Vec<Value>>,
    /// For a Rust tuple, the object with keys "0", "1", .. that may stand for it.
    pub(crate) positional: Option<NodeId>,
}

impl ArrayRule {
    #[inline]
    pub(crate) fn item(&self, index: usize) -> NodeId {
        self.prefix.get(index).unwrap_or(&self.rest).node
    }
}

#[derive(Debug, Default)]
pub(crate) struct ObjectRule {
    pub(crate) fields: Range<FieldId>,
    /// The fields' names, in the same order.
    pub(crate) names: Names,
    pub(crate) required: usize,
    pub(crate) others: Others,
    /// What every key must fit: a string rule, or a number rule for a Rust map with integer keys.
    pub(crate) keys: Option<NodeId>,
    pub(crate) count: Count,
    pub(crate) choices: Option<Vec<Value>>,
    /// For a Rust map, the `{"key", "value"}` object whose list may stand for it.
    pub(crate) pair: Option<NodeId>,
}

impl ObjectRule {
    /// The field that has this name or alias.
    pub(crate) fn field(&self, key: &str) -> Option<FieldId> {
        Some(self.fields.start + self.names.find(key)?)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.names.find(key).is_some()
    }

    /// The node for the value of a key that is not a field, if such a key is allowed.
    pub(crate) fn free(&self) -> Option<NodeId> {
        match &self.others {
            Others::Allowed(slot) => Some(slot.node),
            _ => None,
        }
    }
}

/// What becomes of a key that is not a field.
#[derive(Debug, Default)]
pub(crate) enum Others {
    /// The schema refuses it.
    #[default]
    Refused,
    /// The schema is silent, and it is refused all the same.
    Unlisted,
    Allowed(NodeSlot),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: Box<str>,
    pub(crate) slot: NodeSlot,
    pub(crate) required: bool,
    /// For a Rust tool, this is in the form on which stored `once` keys depend, which may have rounded an `f64`.
    pub(crate) default: Option<Value>,
    /// The default as a model is shown it.
    pub(crate) shown_default: Option<Value>,
    /// Whether a null is read as if the field had been left out.
    pub(crate) null_is_absent: bool,
}

impl Field {
    pub(super) fn new(name: &str, slot: NodeSlot, required: bool, default: Option<Value>) -> Self {
        Self {
            name: name.into(),
            slot,
            required,
            shown_default: default.clone(),
            default,
            null_is_absent: false,
        }
    }
}

impl Model {
    #[inline]
    pub(crate) fn kind(&self, node: NodeId) -> &Kind {
        &self.nodes[node.0].kind
    }

    pub(crate) fn fields_of(&self, object: &ObjectRule) -> &[Field] {
        &self.fields[object.fields.clone()]
    }

    /// The fields of a node, which has none unless it is an object.
    pub(crate) fn fields_at(&self, node: NodeId) -> Range<FieldId> {
        self.object(node).map_or(0..0, |rule| rule.fields.clone())
    }

    #[inline]
    pub(crate) fn node_of(&self, field: FieldId) -> NodeId {
        self.fields[field].slot.node
    }

    /// The node for the value of this key, if the object allows the key.
    pub(crate) fn member(&self, object: &ObjectRule, key: &str) -> Option<NodeId> {
        let listed = object.field(key).map(|field| self.node_of(field));
        listed.or(object.free())
    }

    /// Whether any value of this type can fit the node, not counting the stand-ins for maps and tuples.
    pub(crate) fn takes(&self, node: NodeId, json_type: JsonType) -> bool {
        match self.kind(node) {
            Kind::Any(_) => true,
            Kind::Never => false,
            Kind::Null => json_type == JsonType::Null,
            Kind::Bool(_) => json_type == JsonType::Bool,
            Kind::Number(_) => json_type == JsonType::Number,
            Kind::String(_) => json_type == JsonType::String,
            Kind::Array(_) => json_type == JsonType::Array,
            Kind::Object(_) => json_type == JsonType::Object,
            Kind::Union(union) => !matches!(union.route(json_type), Routing::Refuse),
        }
    }

    /// The types that a node [`takes`](Self::takes).
    pub(crate) fn types(&self, node: NodeId) -> impl Iterator<Item = JsonType> {
        let all = JsonType::ALL.into_iter();
        all.filter(move |&json_type| self.takes(node, json_type))
    }

    pub(crate) fn is_nullable(&self, field: FieldId) -> bool {
        self.takes(self.node_of(field), JsonType::Null)
    }

    /// Whether the node is a list or a map, and no tuple or struct.
    pub(crate) fn is_collection(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Array(rule) => rule.prefix.is_empty(),
            Kind::Object(rule) => rule.free().is_some(),
            _ => false,
        }
    }

    /// Like [`takes`](Self::takes), but counting the stand-ins.
    pub(crate) fn takes_any_form(&self, node: NodeId, json_type: JsonType) -> bool {
        match (self.kind(node), json_type) {
            (Kind::Object(rule), JsonType::Array) => rule.pair.is_some(),
            (Kind::Array(rule), JsonType::Object) => rule.positional.is_some(),
            _ => self.takes(node, json_type),
        }
    }

    /// The description at this place of use, or else the node's own.
    pub(crate) fn description<'a>(&'a self, slot: &'a NodeSlot) -> Option<&'a str> {
        slot.description
            .as_deref()
            .or(self.nodes[slot.node.0].description.as_deref())
    }

    /// The name under which a dialect lists a field.
    pub(crate) fn key_in(&self, dialect: &Dialect, field: FieldId) -> &str {
        let name = &self.fields[field].name;
        let alias = self.alias(name).filter(|_| dialect.plain_keys);
        alias.unwrap_or(name)
    }

    /// Whether a field is listed only to say that it must be left out.
    pub(crate) fn is_forbidden(&self, field: FieldId) -> bool {
        self.origin == Origin::Json
            && !self.fields[field].required
            && matches!(self.kind(self.node_of(field)), Kind::Never)
    }

    pub(crate) fn object(&self, node: NodeId) -> Option<&ObjectRule> {
        match self.kind(node) {
            Kind::Object(rule) => Some(rule),
            _ => None,
        }
    }

    /// The rule and its values, if the node is an enum of strings and nothing more.
    pub(super) fn choices(&self, node: NodeId) -> Option<(&StringRule, &Names)> {
        match self.kind(node) {
            Kind::String(rule) if rule.is_bare() => Some((rule, rule.choices.as_ref()?)),
            _ => None,
        }
    }

    /// The one string that the node allows, as a tag does.
    pub(crate) fn only_choice(&self, node: NodeId) -> Option<&str> {
        let (_, choices) = self.choices(node)?;
        (choices.len() == 1).then(|| choices.get(0))
    }

    /// These nodes without repeats, and with each union replaced by its branches. The order is kept.
    pub(crate) fn alternatives(&self, mut pending: Vec<NodeId>) -> Vec<NodeId> {
        let mut alternatives = Vec::new();
        let mut seen = HashSet::new();
        pending.reverse();
        while let Some(node) = pending.pop() {
            match self.kind(node) {
                _ if !seen.insert(node) => {}
                Kind::Union(union) => pending.extend(union.nodes().rev()),
                _ => alternatives.push(node),
            }
        }
        alternatives
    }

    /// Whether the arguments, or one of their variants, have this field.
    pub(crate) fn has_parameter(&self, name: &str) -> bool {
        let mut roots = self.alternatives(vec![self.root]).into_iter();
        roots.any(|root| self.object(root).is_some_and(|rule| rule.has(name)))
    }

    /// This node and each that a value of it can hold at any depth, once each.
    pub(crate) fn reachable(&self, from: NodeId) -> Vec<NodeId> {
        let mut reached = Vec::new();
        let mut seen = HashSet::from([from]);
        let mut pending = vec![from];
        while let Some(node) = pending.pop() {
            reached.push(node);
            let inside = self.slots(node).into_iter().map(|slot| slot.node);
            pending.extend(inside.filter(|&inner| seen.insert(inner)));
        }
        reached
    }

    /// The places for items, values or branches that a node has.
    pub(super) fn slots(&self, node: NodeId) -> Vec<&NodeSlot> {
        let mut slots = Vec::new();
        match self.kind(node) {
            Kind::Array(rule) => {
                slots.extend(&rule.prefix);
                slots.push(&rule.rest);
            }
            Kind::Object(rule) => {
                slots.extend(self.fields_of(rule).iter().map(|field| &field.slot));
                if let Others::Allowed(slot) = &rule.others {
                    slots.push(slot);
                }
            }
            Kind::Union(union) => slots.extend(&union.branches),
            _ => {}
        }
        slots
    }

    /// The nodes that this one's schema contains.
    pub(super) fn children(&self, node: NodeId) -> Vec<NodeId> {
        let mut children: Vec<NodeId> = self.slots(node).iter().map(|slot| slot.node).collect();
        if let Some(keys) = self.object(node).and_then(|rule| rule.keys) {
            children.push(keys);
        }
        children
    }
}
