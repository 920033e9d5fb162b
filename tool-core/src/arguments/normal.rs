//! Validated arguments as JSON again: normalised, or in a canonical form for comparing.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::hash::Hash;

use serde_json::{Map, Value};

use super::cursor::{Checked, Cursor};
use super::tape::{GroupForm, Token};
use crate::schema::{FieldId, Number, Origin};

/// How a value is written. The default writes it as it stands on the tape.
#[derive(Clone, Copy, Default)]
pub(super) struct Style<'s> {
    /// Sorts entries and sets, and leaves out the fields that hold their default.
    pub(super) is_canonical: bool,
    /// The text to write in place of the string at each of these positions. Sorted.
    pub(super) respelled: &'s [(usize, String)],
    /// Leaves out each null that is its field's default.
    pub(super) omits_default_nulls: bool,
    /// The JSON text to write for each of these fields where it is absent. Sorted by field.
    pub(super) defaults: &'s [(FieldId, String)],
}

impl Style<'_> {
    pub(super) const CANONICAL: Self = Self {
        is_canonical: true,
        respelled: &[],
        omits_default_nulls: false,
        defaults: &[],
    };
}

impl Checked<'_> {
    /// The arguments after repairs, with maps as objects and tuples as arrays. Validating this again changes nothing.
    pub(crate) fn normalized(self) -> String {
        self.view().at(0).normalized()
    }

    /// The same text for all arguments that give the handler the same values. Stored `once` keys depend on its bytes.
    pub(crate) fn canonical(self) -> String {
        self.view().at(0).to_json(Style::CANONICAL)
    }

    pub(crate) fn to_value(self) -> Value {
        self.view().at(0).to_value()
    }
}

/// What set items and keys are compared by. Strings, the usual case, are not copied.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity<'a> {
    Text(&'a str),
    Json(String),
}

impl Identity<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Json(json) => json.len(),
        }
    }
}

/// The position of each item that equals an earlier one.
pub(super) fn repeats<T: Eq + Hash>(items: &[T]) -> Vec<usize> {
    let mut seen = HashSet::with_capacity(items.len());
    let positions = 0..items.len();
    positions.filter(|&at| !seen.insert(&items[at])).collect()
}

impl<'a> Cursor<'_, 'a> {
    pub(super) fn normalized(self) -> String {
        self.to_json(Style::default())
    }

    pub(super) fn identity(self) -> Identity<'a> {
        match self.text() {
            Some(text) => Identity::Text(text),
            None => Identity::Json(self.to_json(Style::CANONICAL)),
        }
    }

    pub(super) fn to_json(self, style: Style) -> String {
        let mut out = String::new();
        self.write(style, &mut out);
        out
    }

    fn write(self, style: Style, out: &mut String) {
        match self.form() {
            None => self.write_scalar(style, out),
            Some(GroupForm::Array | GroupForm::Set) => self.write_array(style, out),
            Some(GroupForm::Object | GroupForm::Pairs) => self.write_object(style, out),
        }
    }

    fn write_scalar(self, style: Style, out: &mut String) {
        let found = style
            .respelled
            .binary_search_by_key(&self.at, |&(at, _)| at);
        let respelled = found.ok().map(|position| &*style.respelled[position].1);
        let _ = match (self.number(), respelled) {
            (Some(number), _) if style.is_canonical => write!(out, "{}", number.normalized()),
            (Some(number), _) => write!(out, "{number}"),
            (None, Some(text)) => write!(out, "{}", Value::from(text)),
            (None, None) => write!(out, "{}", self.to_value()),
        };
    }

    fn write_array(self, style: Style, out: &mut String) {
        out.push('[');
        if style.is_canonical && self.form() == Some(GroupForm::Set) {
            write_sorted(self.children().map(|item| item.to_json(style)), out);
        } else {
            for item in self.children() {
                separate(out);
                item.write(style, out);
            }
        }
        out.push(']');
    }

    fn write_object(self, style: Style, out: &mut String) {
        out.push('{');
        if style.is_canonical {
            let entries = self.entries().filter(|(key, _)| !key.is_as_if_absent());
            let entries = entries.map(|(key, value)| label(&key.key()) + &value.to_json(style));
            write_sorted(entries, out);
        } else {
            for (key, value) in self.entries() {
                if style.omits_default_nulls && key.has_default_null() {
                    continue;
                }
                separate(out);
                out.push_str(&label(&key.key()));
                value.write(style, out);
            }
            if !style.defaults.is_empty() {
                self.write_defaults(style.defaults, out);
            }
        }
        out.push('}');
    }

    fn write_defaults(self, defaults: &[(FieldId, String)], out: &mut String) {
        for field in self.absent_fields() {
            if let Ok(position) = defaults.binary_search_by_key(&field, |(field, _)| *field) {
                separate(out);
                out.push_str(&label(&self.model().fields[field].name));
                out.push_str(&defaults[position].1);
            }
        }
    }

    /// The optional fields that this object leaves out.
    pub(super) fn absent_fields(self) -> impl Iterator<Item = FieldId> {
        let fields = self.object_rule().map_or(0..0, |rule| rule.fields.clone());
        fields
            .filter(move |&field| !self.model().fields[field].required)
            .filter(move |&field| !self.has_field(field))
    }

    /// The field that this is the key of, if it has an optional null, or is empty and has a default that is hidden.
    pub(super) fn blank_field(self) -> Option<FieldId> {
        let id = self.field()?;
        let field = &self.model().fields[id];
        let value = self.next();
        let is_empty = value.form().is_some() && value.len() == 0;
        let may_be_default = field.default.is_none() && self.model().defaults_to_empty(id);
        let is_blank = value.is_null() || (is_empty && may_be_default);
        (is_blank && !field.required).then_some(id)
    }

    /// Whether this key has a blank that is known to mean something else than its absence.
    fn has_distinct_blank(self) -> bool {
        let tape = self.view.checked.tape;
        self.blank_field()
            .is_some_and(|field| tape.distinct_blanks().contains(&field))
    }

    /// Whether this key has null, and the schema shows null as its default.
    fn has_default_null(self) -> bool {
        let field = self.blank_field().filter(|_| self.next().is_null());
        field.is_some_and(|field| self.model().fields[field].default == Some(Value::Null))
    }

    /// Whether a Rust handler gets the same if this key and its value are left out.
    fn is_as_if_absent(self) -> bool {
        let model = self.model();
        let Some(id) = self.field() else {
            return false;
        };
        let field = &model.fields[id];
        if model.origin != Origin::Rust || field.required || self.has_distinct_blank() {
            return false;
        }
        let value = self.next();
        match &field.default {
            Some(default) => value.gives_same_as(default),
            None => self.blank_field().is_some(),
        }
    }

    /// Whether a Rust handler gets the same from both values, once the defaults inside them are applied.
    pub(super) fn gives_same_as(self, other: &Value) -> bool {
        match (self.token(), other) {
            (Token::Null, Value::Null) => true,
            (Token::Bool(own), Value::Bool(other)) => own == *other,
            (_, Value::String(other)) => self.text() == Some(other),
            (_, Value::Number(_)) => self.number() == Number::from_json(other),
            (_, Value::Array(others)) => self.compare_items(others),
            (_, Value::Object(others)) => self.compare_entries(others),
            _ => false,
        }
    }

    fn compare_items(self, others: &[Value]) -> bool {
        let mut items = self.children();
        match self.form() {
            _ if self.len() != others.len() => false,
            Some(GroupForm::Set) => {
                items.all(|own| others.iter().any(|other| own.gives_same_as(other)))
            }
            Some(GroupForm::Array) => items
                .zip(others)
                .all(|(own, other)| own.gives_same_as(other)),
            _ => false,
        }
    }

    fn compare_entries(self, others: &Map<String, Value>) -> bool {
        if !self.is_object() {
            return false;
        }
        let own_agree = self
            .entries()
            .all(|(key, own)| match others.get(&*key.key()) {
                Some(_) if key.has_distinct_blank() && key.has_default_null() => false,
                Some(other) => own.gives_same_as(other),
                None => key.is_as_if_absent(),
            });
        own_agree
            && others.iter().all(|(name, other)| {
                let is_sent = self.entries().any(|(key, _)| key.key() == *name);
                is_sent || self.value_if_absent(name) == Some(other)
            })
    }

    /// What this object's optional field of that name holds when it is left out.
    fn value_if_absent(self, name: &str) -> Option<&'a Value> {
        let field = &self.model().fields[self.object_rule()?.field(name)?];
        if field.required {
            return None;
        }
        Some(field.default.as_ref().unwrap_or(&Value::Null))
    }

    /// This is built by hand, since `Value`'s own `Deserialize` gives some keys a special meaning.
    pub(super) fn to_value(self) -> Value {
        match (self.token(), self.number()) {
            (Token::Bool(boolean), _) => boolean.into(),
            (Token::Group { .. }, _) if self.is_object() => self
                .entries()
                .map(|(key, value)| (key.key(), value.to_value()))
                .collect(),
            (Token::Group { .. }, _) => self.children().map(Self::to_value).collect(),
            (_, Some(number)) => number.to_json(),
            (_, None) => self.text().into(),
        }
    }
}

fn label(key: &str) -> String {
    format!("{}:", Value::from(key))
}

/// Writes a comma, unless an array or an object has just been opened.
fn separate(out: &mut String) {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
}

fn write_sorted(members: impl Iterator<Item = String>, out: &mut String) {
    let mut members: Vec<String> = members.collect();
    members.sort_unstable();
    for member in &members {
        separate(out);
        out.push_str(member);
    }
}
