//! A JSON tree that borrows its strings, and can hold text that is already JSON.

use std::borrow::Cow;

use serde::{Serialize, Serializer, ser};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::raw::is_blank;
use crate::offer::{Definitions, ListEntry};

pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    Integer(u64),
    Float(f64),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Object<'a>),
    /// The text of one value, which whoever adds it has checked.
    Raw(Cow<'a, str>),
    Value(&'a Value),
    Tools(&'a Definitions),
}

/// Members in the order that they are written.
#[derive(Default)]
pub(crate) struct Object<'a>(Vec<(&'a str, Json<'a>)>);

/// Builds an [`Object`] from `"key": value` pairs.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::provider::wire::common::json::Object::from(vec![$(($key, $value.into())),*])
    };
}
pub(crate) use object;

impl<'a> Object<'a> {
    pub(crate) fn push(&mut self, key: &'a str, value: impl Into<Json<'a>>) {
        self.0.push((key, value.into()));
    }

    pub(crate) fn push_some(&mut self, key: &'a str, value: Option<impl Into<Json<'a>>>) {
        if let Some(value) = value {
            self.push(key, value);
        }
    }

    pub(crate) fn with(mut self, key: &'a str, value: impl Into<Json<'a>>) -> Self {
        self.push(key, value);
        self
    }

    /// Adds a member that is `true` if it is set, and is otherwise left out.
    pub(crate) fn push_flag(&mut self, key: &'a str, is_set: bool) {
        if is_set {
            self.push(key, true);
        }
    }

    pub(crate) fn push_unless_empty(&mut self, key: &'a str, object: Self) {
        if !object.is_empty() {
            self.push(key, object);
        }
    }

    /// Adds the members of `more` that are not here yet.
    pub(crate) fn and(mut self, more: Self) -> Self {
        let own = self.0.len();
        for (key, value) in more.0 {
            if self.0[..own].iter().all(|(known, _)| *known != key) {
                self.0.push((key, value));
            }
        }
        self
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    /// Whether a member that a provider wrote is there, and is not null or empty.
    pub(crate) fn has_value(&self, key: &str) -> bool {
        self.raw(key).is_some_and(|json| !is_blank(json))
    }

    /// A member that a provider wrote, if it is a string.
    pub(crate) fn string(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<Json<'a>> {
        let (_, value) = self.0.remove(self.position(key)?);
        Some(value)
    }

    fn raw(&self, key: &str) -> Option<&str> {
        match &self.0[self.position(key)?] {
            (_, Json::Raw(json)) => Some(json),
            _ => None,
        }
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|(known, _)| *known == key)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn remove(&mut self, key: &str) {
        self.0.retain(|(known, _)| *known != key);
    }

    /// Lays `value` over the member `key`: objects are merged, lists are joined, and `null` removes it.
    pub(crate) fn overlay(&mut self, key: &'a str, value: &'a Value) {
        if value.is_null() {
            return self.remove(key);
        }
        match self.position(key) {
            Some(position) => self.0[position].1.overlay(value),
            None => self.push(key, value),
        }
    }
}

impl<'a> Json<'a> {
    fn overlay(&mut self, value: &'a Value) {
        match (&mut *self, value) {
            (Self::Object(known), Value::Object(members)) => {
                for (key, value) in members {
                    known.overlay(key, value);
                }
            }
            (Self::Array(known), Value::Array(items)) => {
                known.extend(items.iter().map(Self::Value));
            }
            (&mut Self::Tools(tools), Value::Array(items)) => {
                let known = tools.as_array().into_iter().flatten();
                *self = known.chain(items).map(Self::Value).collect();
            }
            _ => *self = value.into(),
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("raw text was checked when it was added")
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Integer(value) => serializer.serialize_u64(*value),
            Self::Float(value) => serializer.serialize_f64(*value),
            Self::Raw(text) => serde_json::from_str::<&RawValue>(text)
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            Self::Value(value) => value.serialize(serializer),
            Self::Tools(tools) => tools.serialize(serializer),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items),
            Self::Object(object) => {
                serializer.collect_map(object.0.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

impl<'a> From<Vec<(&'a str, Json<'a>)>> for Object<'a> {
    fn from(members: Vec<(&'a str, Json<'a>)>) -> Self {
        Self(members)
    }
}

/// Opens objects and lists, so that a later value can be laid over them.
impl<'a> From<&'a Value> for Json<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Object(members) => Self::Object(Object(
                members.iter().map(|(k, v)| (&**k, v.into())).collect(),
            )),
            Value::Array(items) => items.iter().map(Self::Value).collect(),
            _ => Self::Value(value),
        }
    }
}

impl<'a, T: Into<Json<'a>>> FromIterator<T> for Json<'a> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        // `collect` would compile a chain of adapters for each caller.
        let items = items.into_iter();
        let mut list = Vec::with_capacity(items.size_hint().0);
        for item in items {
            list.push(item.into());
        }
        Self::Array(list)
    }
}

impl<'a, T: Into<Json<'a>>, const N: usize> From<[T; N]> for Json<'a> {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<'a> From<&'a RawValue> for Json<'a> {
    fn from(json: &'a RawValue) -> Self {
        Self::Raw(json.get().into())
    }
}

impl<'a> From<&'a ListEntry> for Json<'a> {
    fn from(entry: &'a ListEntry) -> Self {
        Self::Raw(entry.json.as_str().into())
    }
}

macro_rules! json_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl<'a> From<$source> for Json<'a> {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

json_from! {
    bool => Bool,
    u32 => Integer,
    f64 => Float,
    &'a str => String,
    String => String,
    Cow<'a, str> => String,
    Vec<Json<'a>> => Array,
    Object<'a> => Object,
}
