//! serde's way through one buffered value, as far as the schema tells it.

use crate::arguments::cursor::Cursor;
use crate::arguments::reader;
use crate::arguments::tape::Token;
use crate::schema::{ArrayRule, Kind, NodeId, NumberRule, ObjectRule, Others, StringRule, Union};

#[derive(Default)]
pub(super) struct Replay {
    /// How many values the wrong variants refuse, as a UUID refuses a name and a `u8` refuses 300.
    pub(super) refusals: usize,
    /// Where a text stands that a wrong variant may have taken in spite of its format, and that format in words.
    pub(super) doubt: Option<(usize, &'static str)>,
    /// Whether one more refusal could make serde go on with `None`, or with a variant that does not fit.
    pub(super) can_lose: bool,
    pub(super) has_untagged: bool,
}

impl Replay {
    pub(super) fn of(value: Cursor, node: NodeId) -> Self {
        let mut replay = Self::default();
        replay.takes(node, value, true);
        replay
    }

    /// How many refusals are sure to be harmless. One too many would hide a real one.
    pub(super) fn harmless_refusals(&self) -> usize {
        if self.doubt.is_some() {
            0
        } else {
            self.refusals
        }
    }

    /// Whether serde builds this node from the value. `is_right` says that no variant around it is a wrong one.
    fn takes(&mut self, node: NodeId, value: Cursor, is_right: bool) -> bool {
        let is_right_group = is_right && value.node() == Some(node);
        match value.model().kind(node) {
            Kind::Any(_) => true,
            Kind::Never => false,
            Kind::Null => value.is_null(),
            Kind::Bool(_) => matches!(value.token(), Token::Bool(_)),
            Kind::Number(rule) => self.number(rule, value),
            Kind::String(rule) => self.string(rule, value),
            Kind::Array(rule) => self.array(rule, value, is_right_group),
            Kind::Object(rule) => self.object(rule, value, is_right_group),
            Kind::Union(union) => self.union(union, value, is_right),
        }
    }

    fn accepts(&mut self, is_allowed: bool) -> bool {
        self.refusals += usize::from(!is_allowed);
        is_allowed
    }

    fn number(&mut self, rule: &NumberRule, value: Cursor) -> bool {
        match (value.token(), value.number()) {
            (Token::Float(_), _) => !rule.integer,
            (_, Some(number)) => self.accepts(rule.width.contains(&number)),
            (_, None) => false,
        }
    }

    fn string(&mut self, rule: &StringRule, value: Cursor) -> bool {
        let Some(text) = value.text() else {
            return false;
        };
        if let Some(names) = &rule.choices {
            return names.find(text).is_some();
        }
        let broken = rule.formats.iter().find(|format| !(format.check)(text));
        if let Some(format) = broken.filter(|format| format.may_be_tolerated(text)) {
            self.doubt = Some((value.at, format.wording));
        }
        self.accepts(broken.is_none())
    }

    fn array(&mut self, rule: &ArrayRule, array: Cursor, is_right: bool) -> bool {
        if array.form().is_none() || array.is_object() {
            return false;
        }
        let mut items = array.children().enumerate();
        items.all(|(index, item)| self.takes(rule.item(index), item, is_right))
    }

    fn object(&mut self, rule: &ObjectRule, object: Cursor, is_right: bool) -> bool {
        let model = object.model();
        if !object.is_object() || has_other_tag(rule, object) {
            return false;
        }
        let mut required = 0;
        for (key, (value, right_node)) in object.heads().zip(object.members()) {
            let field = key.text().and_then(|name| rule.field(name));
            let field = field.map(|id| &model.fields[id]);
            required += usize::from(field.is_some_and(|field| field.required));
            let node = match (field, &rule.others) {
                (Some(field), _) => field.slot.node,
                (None, Others::Allowed(slot)) => slot.node,
                (None, Others::Unlisted) => continue,
                (None, Others::Refused) => return false,
            };
            self.can_lose |= is_right && !value.is_null() && key.companions().is_some();
            // The fields beside a flattened enum stand in each of its variants, and serde reads them only once.
            let is_shared = !is_right && Some(node) == right_node;
            if !is_shared && !self.takes(node, value, is_right) {
                return false;
            }
        }
        required == rule.required
    }

    fn union(&mut self, union: &Union, value: Cursor, is_right: bool) -> bool {
        let model = value.model();
        let is_untagged = model.is_untagged(union);
        self.has_untagged |= is_untagged;
        let mut branches = union.nodes();
        if !branches.any(|branch| self.takes(branch, value, is_right)) {
            // An untagged enum adds an error of its own.
            self.refusals += usize::from(is_untagged);
            return false;
        }
        if is_right && is_untagged && !self.can_lose {
            self.can_lose = branches.any(|later| {
                Self::default().takes(later, value, false)
                    && reader::read_value(model, later, value.normalized()).is_err()
            });
        }
        true
    }
}

/// Whether the object names another variant than this one. serde then reads none of its other fields.
fn has_other_tag(rule: &ObjectRule, object: Cursor) -> bool {
    let model = object.model();
    object.entries().any(|(key, value)| {
        let field = key.text().and_then(|name| rule.field(name));
        let tag = field.and_then(|id| model.only_choice(model.node_of(id)));
        tag.is_some() && tag != value.text()
    })
}
