//! Moving about a tape.

use std::borrow::Cow;
use std::iter::successors;

use super::problem::pointer_step;
use super::tape::{GroupForm, Tape, Token};
use super::typed::BuildProgress;
use crate::schema::{FieldId, Kind, Model, NodeId, Number, ObjectRule};

/// A tape with what its tokens point into.
#[derive(Clone, Copy)]
pub(crate) struct Checked<'a> {
    pub(crate) model: &'a Model,
    pub(crate) input: &'a str,
    pub(crate) tape: &'a Tape,
}

/// A tape with the text that it was read from, where that is not a call's own.
#[derive(Debug)]
pub(crate) struct OwnedChecked {
    pub(super) text: String,
    pub(super) tape: Tape,
}

impl Checked<'_> {
    pub(crate) fn copy(self) -> OwnedChecked {
        let mut tape = Tape::default();
        tape.tokens.clone_from(&self.tape.tokens);
        tape.text.clone_from(&self.tape.text);
        tape.wide.clone_from(&self.tape.wide);
        OwnedChecked {
            text: self.input.to_owned(),
            tape,
        }
    }
}

impl OwnedChecked {
    pub(crate) fn checked<'a>(&'a self, model: &'a Model) -> Checked<'a> {
        Checked {
            model,
            input: &self.text,
            tape: &self.tape,
        }
    }
}

/// A tape's own tokens, or a copy of those of one flattened parameter.
///
/// Strings are borrowed from the checked arguments, so a value that serde builds from a copy can outlive the copy.
pub(super) struct View<'t, 'a> {
    pub(super) checked: Checked<'a>,
    pub(super) tokens: &'t [Token],
    pub(super) progress: BuildProgress,
}

/// One value or key in a view.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'v, 'a> {
    pub(super) view: &'v View<'v, 'a>,
    pub(super) at: usize,
}

impl<'a> Checked<'a> {
    #[inline]
    pub(super) fn view(self) -> View<'a, 'a> {
        self.view_of(&self.tape.tokens)
    }

    #[inline]
    pub(super) fn view_of(self, tokens: &[Token]) -> View<'_, 'a> {
        View {
            checked: self,
            tokens,
            progress: BuildProgress::default(),
        }
    }
}

impl<'a> View<'_, 'a> {
    #[inline]
    pub(super) fn at(&self, at: usize) -> Cursor<'_, 'a> {
        Cursor { view: self, at }
    }
}

impl<'v, 'a> Cursor<'v, 'a> {
    #[inline]
    pub(super) fn model(self) -> &'a Model {
        self.view.checked.model
    }

    /// Past the end of the tape everything is null, which is how an absent parameter is read.
    #[inline]
    pub(super) fn token(self) -> Token {
        // Choosing between two references saves a copy through the stack, and 40 instructions for each parameter.
        *self.view.tokens.get(self.at).unwrap_or(&Token::Null)
    }

    /// The tokens of this value, its members included.
    pub(super) fn tokens(self) -> &'v [Token] {
        &self.view.tokens[self.at..self.next().at]
    }

    /// Whether the token at this position is a part of this value.
    pub(super) fn contains(self, at: usize) -> bool {
        (self.at..self.next().at).contains(&at)
    }

    /// What follows this value and its members.
    #[inline]
    pub(super) fn next(self) -> Self {
        self.view.at(self.at + self.token().size())
    }

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "serde reads every key through this")]
    pub(super) fn text(self) -> Option<&'a str> {
        let Checked { model, input, tape } = self.view.checked;
        match self.token() {
            Token::Field(field) => Some(&model.fields[field as usize].name),
            Token::Input { start, end } => input.get(start as usize..end as usize),
            Token::Decoded { start, end } => tape.text.get(start as usize..end as usize),
            _ => None,
        }
    }

    pub(super) fn number(self) -> Option<Number> {
        match self.token() {
            Token::Integer(integer) => Some(integer.into()),
            Token::Float(float) => Some(Number::Float(float)),
            Token::Wide(index) => Some(self.view.checked.tape.wide[index as usize]),
            _ => None,
        }
    }

    /// A key as text. The keys of a Rust map may be integers.
    pub(super) fn key(self) -> Cow<'a, str> {
        match self.number() {
            Some(number) => number.to_string().into(),
            None => self.text().unwrap_or_default().into(),
        }
    }

    /// The field that this is the key of.
    #[inline]
    pub(super) fn field(self) -> Option<FieldId> {
        self.token().as_field()
    }

    pub(super) fn has_field(self, field: FieldId) -> bool {
        self.heads().any(|key| key.field() == Some(field))
    }

    /// If serde may drop the field that this is the key of, the other fields that it needs.
    pub(super) fn companions(self) -> Option<&'a Vec<FieldId>> {
        self.model().declared.readings.droppable.get(&self.field()?)
    }

    #[inline]
    pub(super) fn is_null(self) -> bool {
        matches!(self.token(), Token::Null)
    }

    /// The form of an array or an object.
    #[inline]
    pub(super) fn form(self) -> Option<GroupForm> {
        match self.token() {
            Token::Group { form, .. } => Some(form),
            _ => None,
        }
    }

    pub(super) fn is_object(self) -> bool {
        matches!(self.form(), Some(GroupForm::Object | GroupForm::Pairs))
    }

    /// How many items or entries an array or an object has.
    #[inline]
    pub(super) fn len(self) -> usize {
        match self.token() {
            Token::Group { len, .. } => len as usize,
            _ => 0,
        }
    }

    /// The node that an array or an object was checked against.
    #[inline]
    pub(super) fn node(self) -> Option<NodeId> {
        match self.token() {
            Token::Group { node, .. } => Some(NodeId::from_u32(node)),
            _ => None,
        }
    }

    /// The rule that an object was checked against, unless it is a free value.
    #[inline]
    pub(super) fn object_rule(self) -> Option<&'a ObjectRule> {
        self.model().object(self.node()?)
    }

    /// An array's items, or an object's keys and values in turn.
    pub(super) fn children(self) -> impl Iterator<Item = Cursor<'v, 'a>> + Clone {
        let end = self.next().at;
        let first = self.view.at(self.at + 1);
        successors(Some(first), |child| Some(child.next())).take_while(move |child| child.at < end)
    }

    pub(super) fn entries(self) -> impl Iterator<Item = (Cursor<'v, 'a>, Cursor<'v, 'a>)> {
        self.children().step_by(2).map(|key| (key, key.next()))
    }

    /// An array's items, or an object's keys.
    pub(super) fn heads(self) -> impl Iterator<Item = Cursor<'v, 'a>> + Clone {
        self.children()
            .step_by(if self.is_object() { 2 } else { 1 })
    }

    /// An array's items or an object's values, each with the node that it was checked against.
    /// A free value has none.
    pub(super) fn members(self) -> impl Iterator<Item = (Cursor<'v, 'a>, Option<NodeId>)> {
        self.heads().enumerate().map(move |(index, first)| {
            let value = if self.is_object() {
                first.next()
            } else {
                first
            };
            (value, self.member_node(index, first))
        })
    }

    fn member_node(self, index: usize, key: Self) -> Option<NodeId> {
        let model = self.model();
        match (model.kind(self.node()?), key.field()) {
            (_, Some(field)) => Some(model.node_of(field)),
            (Kind::Array(rule), _) => Some(rule.item(index)),
            (Kind::Object(rule), _) => rule.free(),
            _ => None,
        }
    }

    /// For each token of this value, which was checked against `node`, the node that it was checked against.
    pub(super) fn nodes_from(self, node: NodeId) -> Vec<Option<NodeId>> {
        let mut nodes = vec![None; self.token().size()];
        nodes[0] = Some(node);
        for (member, node) in self.descendants().flat_map(Self::members) {
            nodes[member.at - self.at] = node;
        }
        nodes
    }

    /// This value, and every key and value inside it.
    pub(super) fn descendants(self) -> impl Iterator<Item = Cursor<'v, 'a>> {
        (self.at..self.next().at).map(move |at| self.view.at(at))
    }

    /// The JSON Pointer, from this value as the model sent it, to the value or key at `target`.
    pub(super) fn path_to(self, target: usize) -> String {
        let mut path = String::new();
        let mut parent = self;
        while parent.at != target {
            let mut children = parent.children().enumerate();
            let Some((index, child)) = children.find(|(_, child)| child.next().at > target) else {
                break;
            };
            let step = match parent.form() {
                Some(GroupForm::Object) => pointer_step(&self.view.at(child.at - index % 2).key()),
                Some(GroupForm::Pairs) => format!("/{}/{}", index / 2, ["key", "value"][index % 2]),
                _ => format!("/{index}"),
            };
            path.push_str(&step);
            parent = child;
        }
        path
    }
}
