//! What the validator can expect in an object, worked out once for each schema.
//!
//! Most values are short strings and small integers. With these tables the validator reads such an entry without a
//! visit to the graph of nodes, in half the instructions.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::model::Node;
use super::{Count, FieldId, JsonType, Kind, Model, NodeId, ObjectRule, Routing};

/// An enum with more values than this is searched by name.
const MAX_CHOICES: usize = 12;

/// A piece of JSON text, prepared so that a short one is compared in one step and without a call to `memcmp`.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    text: Box<[u8]>,
    /// The first bytes of the text, and which bits of this number they fill.
    head: u128,
    mask: u128,
}

impl Label {
    const HEAD_BYTES: usize = size_of::<u128>();

    fn new(text: String) -> Self {
        let mut head = [0; Self::HEAD_BYTES];
        let mut mask = [0; Self::HEAD_BYTES];
        let len = text.len().min(Self::HEAD_BYTES);
        head[..len].copy_from_slice(&text.as_bytes()[..len]);
        mask[..len].fill(u8::MAX);
        Self {
            text: text.into_bytes().into(),
            head: u128::from_le_bytes(head),
            mask: u128::from_le_bytes(mask),
        }
    }

    fn of_key(key: &str) -> Self {
        Self::new(format!("{}:", Value::from(key)))
    }

    /// The labels of an enum's values, unless it has too many or one needs an escape.
    fn of_choices<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Arc<[Self]> {
        if names.len() > MAX_CHOICES {
            return Arc::default();
        }
        let label = |name: &str| {
            let quoted = Value::from(name).to_string();
            (quoted.len() == name.len() + 2).then(|| Self::new(quoted))
        };
        names.map(label).collect::<Option<_>>().unwrap_or_default()
    }

    /// What follows this label, if `text` starts with it.
    #[inline]
    pub(crate) fn strip<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        let len = self.text.len();
        match text.first_chunk() {
            Some(head) if len <= Self::HEAD_BYTES => {
                (u128::from_le_bytes(*head) & self.mask == self.head).then(|| &text[len..])
            }
            _ => text.strip_prefix(&*self.text),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Shortcuts {
    /// One for each of the first 64 fields, in order. An object with a rule for its keys has none.
    pub(crate) fields: Vec<Shortcut>,
    /// The bits of them all, and of those that are required.
    pub(crate) all: u64,
    pub(crate) required: u64,
    /// Whether an object that has the required ones needs no check as a whole.
    pub(crate) required_is_enough: bool,
}

/// A field's key, and the values that fit it with no further check.
#[derive(Debug)]
pub(crate) struct Shortcut {
    pub(crate) id: FieldId,
    /// What stands for the field in a set.
    pub(crate) bit: u64,
    pub(crate) key: Label,
    pub(crate) strings: Strings,
    pub(crate) integers: Range<i64>,
    pub(crate) takes_booleans: bool,
    pub(crate) takes_null: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Strings {
    Any,
    OneOf(Arc<[Label]>),
}

impl Model {
    /// The shortcuts of a node, which has none unless it is an object. The first call to a tool works them all out.
    #[inline]
    pub(crate) fn shortcuts(&self, node: NodeId) -> &Shortcuts {
        &self.shortcuts.get_or_init(|| self.plan_shortcuts())[node.0]
    }

    fn plan_shortcuts(&self) -> Vec<Shortcuts> {
        let nodes = self.nodes.iter();
        let strings: Vec<Strings> = nodes.clone().map(|node| strings_of(&node.kind)).collect();
        let plan = |node: &Node| match &node.kind {
            Kind::Object(rule) if rule.keys.is_none() => self.shortcuts_of(rule, &strings),
            _ => Shortcuts::default(),
        };
        nodes.map(plan).collect()
    }

    /// `strings` holds what each node takes.
    fn shortcuts_of(&self, rule: &ObjectRule, strings: &[Strings]) -> Shortcuts {
        let mut shortcuts = Shortcuts::default();
        for (position, id) in (0..u64::BITS).zip(rule.fields.clone()) {
            let bit = 1 << position;
            shortcuts.fields.push(self.shortcut(id, bit, strings));
            shortcuts.all |= bit;
            if self.fields[id].required {
                shortcuts.required |= bit;
            }
        }
        let has_all = shortcuts.fields.len() == rule.fields.len();
        shortcuts.required_is_enough =
            has_all && rule.choices.is_none() && rule.count == Count::default();
        shortcuts
    }

    fn shortcut(&self, id: FieldId, bit: u64, strings: &[Strings]) -> Shortcut {
        let field = &self.fields[id];
        let branch = |json_type| self.only_branch(field.slot.node, json_type);
        let is_null = matches!(self.kind(branch(JsonType::Null)), Kind::Null);
        Shortcut {
            id,
            bit,
            key: Label::of_key(&field.name),
            strings: strings[branch(JsonType::String).0].clone(),
            integers: integers_of(self.kind(branch(JsonType::Number))),
            takes_booleans: matches!(self.kind(branch(JsonType::Bool)), Kind::Bool(None)),
            takes_null: is_null && !field.null_is_absent,
        }
    }

    /// Looks into a union that has one branch for this type, as an `Option` does.
    pub(crate) fn only_branch(&self, node: NodeId, json_type: JsonType) -> NodeId {
        if let Kind::Union(union) = self.kind(node)
            && let Routing::One(branch) = union.route(json_type)
        {
            return *branch;
        }
        node
    }
}

fn strings_of(kind: &Kind) -> Strings {
    match kind {
        Kind::String(rule) if rule.is_bare() => match &rule.choices {
            Some(choices) => Strings::OneOf(Label::of_choices(choices.iter())),
            None => Strings::Any,
        },
        _ => Strings::OneOf(Arc::default()),
    }
}

fn integers_of(kind: &Kind) -> Range<i64> {
    match kind {
        Kind::Number(rule) => rule.exact_integers.clone(),
        _ => 0..0,
    }
}
