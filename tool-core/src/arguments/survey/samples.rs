//! Small values that fit a schema, as tokens.

use std::collections::HashMap;

use serde_json::Value;

use crate::arguments::reader;
use crate::arguments::tape::{GroupForm, Tape, Token};
use crate::schema::{
    ArrayRule, Field, FieldId, JsonType, Kind, Model, NodeId, NumberRule, ObjectRule, RouteStep,
    StringRule,
};

/// The tokens of one value.
pub(super) type Sample = Vec<Token>;

/// A key and its value.
pub(super) type SampleEntry = (Token, Sample);

/// Between them, these fit each format.
const TEXTS: [&str; 13] = [
    "1",
    "a",
    "2030-01-31",
    "2030-01-31T09:30:00Z",
    "2030-01-31T09:30:00",
    "09:30:00Z",
    "09:30:00",
    "P1D",
    "a@example.com",
    "192.0.2.1",
    "::1",
    "https://example.com/",
    "2eb8aa08-aa98-41ea-b4aa-73b441d16380",
];

/// A type that needs a longer list has no sample.
const MAX_LENGTH: usize = 64;

pub(super) struct Samples<'m> {
    model: &'m Model,
    /// What the tokens of strings and wide numbers point into.
    pub(super) tape: Tape,
    /// A node has `None` while its sample is being made, so that a recursive type takes another branch.
    known: HashMap<NodeId, Option<Sample>>,
}

impl<'m> Samples<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        Self {
            model,
            tape: Tape::default(),
            known: HashMap::new(),
        }
    }

    pub(super) fn of(&mut self, node: NodeId) -> Option<Sample> {
        if let Some(known) = self.known.get(&node) {
            return known.clone();
        }
        self.known.insert(node, None);
        let model = self.model;
        let sample = match model.kind(node) {
            _ if model.takes(node, JsonType::Null) => Some(vec![Token::Null]),
            Kind::Bool(only) => Some(vec![Token::Bool(only.unwrap_or(false))]),
            Kind::Number(rule) => self.number(rule),
            Kind::String(rule) => Some(vec![self.string(node, rule)]),
            Kind::Array(rule) => self.array(node, rule),
            Kind::Object(rule) => {
                let mut required = model.fields_of(rule).iter().filter(|field| field.required);
                let is_possible = required.all(|field| self.of(field.slot.node).is_some());
                is_possible.then(|| self.object(node, Vec::new(), None))
            }
            Kind::Union(union) => union.nodes().find_map(|branch| self.of(branch)),
            _ => None,
        };
        self.known.insert(node, sample.clone());
        sample
    }

    /// An example gets a probe past a type that refuses most texts, as one with `try_from` may.
    fn of_field(&mut self, field: &Field) -> Option<Sample> {
        match &field.slot.example {
            Some(example) => Some(vec![self.text(example)]),
            None => self.of(field.slot.node),
        }
    }

    pub(super) fn text(&mut self, text: &str) -> Token {
        Token::text(text, "", &mut self.tape.text)
    }

    fn number(&mut self, rule: &NumberRule) -> Option<Sample> {
        let mut candidates = vec![1.into(), rule.lowest().value, rule.highest().value];
        candidates.extend(rule.choices.iter().flatten());
        let number = candidates.into_iter().find(|&number| rule.allows(number))?;
        self.tape.push_number(number);
        Some(vec![self.tape.tokens.pop()?])
    }

    fn string(&mut self, node: NodeId, rule: &StringRule) -> Token {
        let long = "1".repeat(rule.length.min.min(MAX_LENGTH));
        let last_choice = rule.choices.as_ref().and_then(|names| names.iter().last());
        let mut candidates = last_choice.into_iter().chain(TEXTS).chain([&*long]);
        let text = candidates.find(|&text| reader::fits(self.model, node, &Value::from(text)));
        // serde checks no pattern and no length, so a text that does not fit serves better than none.
        self.text(text.unwrap_or(TEXTS[0]))
    }

    fn array(&mut self, node: NodeId, rule: &ArrayRule) -> Option<Sample> {
        if rule.count.min > MAX_LENGTH {
            return None;
        }
        let items = (0..rule.count.min).map(|index| self.of(rule.item(index)));
        let items: Vec<Sample> = items.collect::<Option<_>>()?;
        Some(group(GroupForm::Array, node, items.len(), items.concat()))
    }

    /// An object that starts with these entries. Then come the other fields that serde may need, but for `without`.
    pub(super) fn object(
        &mut self,
        node: NodeId,
        mut entries: Vec<SampleEntry>,
        without: Option<FieldId>,
    ) -> Sample {
        let model = self.model;
        let mut given: Vec<FieldId> = entries
            .iter()
            .filter_map(|(key, _)| key.as_field())
            .collect();
        given.extend(without);
        let mut fields = model.fields_at(node);
        // A probe is about one parameter, and builds no other.
        let mut parameters = model.parameters.iter();
        if let Some(own) = parameters.find(|own| given.iter().any(|id| own.contains(id))) {
            fields = own.clone();
        }
        for id in fields.filter(|id| !given.contains(id)) {
            let field = &model.fields[id];
            if (field.required || model.may_be_needed(id))
                && let Some(value) = self.of_field(field)
            {
                entries.push((Token::field(id), value));
            }
        }
        let len = entries.len();
        let mut members = Vec::new();
        for (key, value) in entries {
            members.push(key);
            members.extend(value);
        }
        group(GroupForm::Object, node, len, members)
    }

    /// All the arguments, with `value` at the end of `route`. It comes first in each object, so serde soon meets it.
    pub(super) fn around(&mut self, route: &[RouteStep], mut value: Sample) -> Sample {
        for &step in route.iter().rev() {
            value = match step {
                RouteStep::Field(node, id) => {
                    self.object(node, vec![(Token::field(id), value)], None)
                }
                RouteStep::Item(node, index) => self.with_item(node, index, &value),
                RouteStep::Value(node) => {
                    let keys = self.model.object(node).and_then(|rule| rule.keys);
                    let key = keys.and_then(|keys| self.of(keys)?.pop());
                    let key = key.unwrap_or_else(|| self.text(TEXTS[0]));
                    self.object(node, vec![(key, value)], None)
                }
            };
        }
        value
    }

    /// A map that has this key.
    pub(super) fn with_key(&mut self, node: NodeId, key: Token) -> Sample {
        let free = self.model.object(node).and_then(ObjectRule::free);
        let value = free.and_then(|free| self.of(free));
        let value = value.unwrap_or_else(|| vec![Token::Null]);
        self.object(node, vec![(key, value)], None)
    }

    fn with_item(&mut self, node: NodeId, index: usize, value: &[Token]) -> Sample {
        let Kind::Array(rule) = self.model.kind(node) else {
            return value.to_vec();
        };
        let mut items = Vec::new();
        for position in 0..rule.count.min.min(MAX_LENGTH).max(index + 1) {
            if position == index {
                items.push(value.to_vec());
            } else {
                items.extend(self.of(rule.item(position)));
            }
        }
        group(GroupForm::Array, node, items.len(), items.concat())
    }
}

pub(super) fn group(form: GroupForm, node: NodeId, len: usize, mut members: Vec<Token>) -> Sample {
    members.insert(0, Token::group(form, node, len, members.len() + 1));
    members
}
