//! Validated arguments as JSON again: normalised, or in a canonical form for comparing.

use std::borrow::Cow;
use std::fmt::Write as _;

use serde_json::Value;

use super::tape::{Cursor, Document, Form, Token};
use crate::schema::{JsonType, Number, Origin};

impl Document<'_> {
    /// The arguments after repairs, with maps as objects and tuples as arrays. Validating this again changes nothing.
    pub(crate) fn normalized(&self) -> String {
        self.at(0).normalized()
    }

    /// The same text for all arguments that give the handler the same values.
    pub(crate) fn canonical(&self) -> String {
        self.at(0).canonical()
    }

    pub(crate) fn to_value(self) -> Value {
        self.at(0).to_value()
    }
}

impl<'a> Cursor<'_, 'a> {
    pub(super) fn normalized(self) -> String {
        let mut out = String::new();
        self.write(&mut out, false);
        out
    }

    fn canonical(self) -> String {
        let mut out = String::new();
        self.write(&mut out, true);
        out
    }

    /// Equal for equal values. Strings, the usual case, are not copied.
    pub(super) fn identity(self) -> (bool, Cow<'a, str>) {
        self.text().map_or_else(
            || (false, self.canonical().into()),
            |text| (true, text.into()),
        )
    }

    fn write(self, out: &mut String, canonical: bool) {
        let Token::Group { form, .. } = self.token() else {
            let _ = match self.number() {
                Some(number) => write!(
                    out,
                    "{}",
                    if canonical {
                        number.normalized()
                    } else {
                        number
                    }
                ),
                None => write!(out, "{}", self.to_value()),
            };
            return;
        };
        let is_object = matches!(form, Form::Object | Form::Pairs);
        // Only members that have to be sorted are held apart.
        let (is_sorted, mut held) = (canonical && form != Form::Array, Vec::new());
        out.push(if is_object { '{' } else { '[' });
        let (mut children, mut separator) = (self.children(), "");
        while let Some(first) = children.next() {
            let (key, value) = if is_object {
                (Some(first), children.next().unwrap_or(first))
            } else {
                (None, first)
            };
            if canonical && key.is_some_and(|key| key.is_as_if_absent(value)) {
                continue;
            }
            if is_sorted {
                let mut member = String::new();
                value.write_member(key, &mut member, canonical);
                held.push(member);
            } else {
                out.push_str(std::mem::replace(&mut separator, ","));
                value.write_member(key, out, canonical);
            }
        }
        held.sort();
        for member in &held {
            out.extend([std::mem::replace(&mut separator, ","), member]);
        }
        out.push(if is_object { '}' } else { ']' });
    }

    fn write_member(self, key: Option<Self>, out: &mut String, canonical: bool) {
        if let Some(key) = key {
            let _ = write!(out, "{}:", Value::from(key.key()));
        }
        self.write(out, canonical);
    }

    /// Whether a Rust handler gets the same if this key, with this value, is left out.
    fn is_as_if_absent(self, value: Self) -> bool {
        let model = self.document.model;
        let Token::Field(field) = self.token() else {
            return false;
        };
        let field = &model.fields[field as usize];
        // schemars does not show a default that has `skip_serializing_if`, which is nearly always an empty one.
        let is_empty = matches!(value.token(), Token::Group { len: 0, .. })
            && !model.takes(field.slot.node, JsonType::Null);
        let is_default = field
            .default
            .as_ref()
            .map_or(is_empty || value.equals(&Value::Null), |default| {
                value.equals(default)
            });
        model.origin == Origin::Rust && !field.required && is_default
    }

    pub(super) fn equals(self, other: &Value) -> bool {
        match (self.token(), other) {
            (Token::Null, Value::Null) => true,
            (Token::Bool(own), Value::Bool(other)) => own == *other,
            (_, Value::String(other)) => self.text() == Some(other),
            (_, Value::Number(_)) => self.number() == Number::from_json(other),
            (
                Token::Group {
                    form: Form::Set,
                    len,
                    ..
                },
                Value::Array(others),
            ) => {
                len as usize == others.len()
                    && self
                        .children()
                        .all(|own| others.iter().any(|other| own.equals(other)))
            }
            (
                Token::Group {
                    form: Form::Array,
                    len,
                    ..
                },
                Value::Array(others),
            ) => {
                len as usize == others.len()
                    && self
                        .children()
                        .zip(others)
                        .all(|(own, other)| own.equals(other))
            }
            (
                Token::Group {
                    form: Form::Object | Form::Pairs,
                    len,
                    ..
                },
                Value::Object(others),
            ) => {
                len as usize == others.len()
                    && self.entries().all(|(key, own)| {
                        others
                            .get(&*key.key())
                            .is_some_and(|other| own.equals(other))
                    })
            }
            _ => false,
        }
    }

    /// Built by hand: `Value`'s own `Deserialize` gives some keys a special meaning, depending on cargo features.
    fn to_value(self) -> Value {
        match self.token() {
            Token::Null => Value::Null,
            Token::Bool(boolean) => boolean.into(),
            Token::Group {
                form: Form::Array | Form::Set,
                ..
            } => self.children().map(Self::to_value).collect(),
            Token::Group { .. } => self
                .entries()
                .map(|(key, value)| (key.key(), value.to_value()))
                .collect(),
            _ => self
                .number()
                .map_or_else(|| self.text().into(), Number::to_json),
        }
    }
}
