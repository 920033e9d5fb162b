//! A JSON tree that borrows its strings, and can hold text that is already JSON.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;

pub(crate) enum Json<'a> {
    Bool(bool),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Object<'a>),
}

/// Members in the order that they are written.
#[derive(Default)]
pub(crate) struct Object<'a>(Vec<(&'a str, Json<'a>)>);

/// Builds an [`Object`] from `"key": value` pairs.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::provider::write::Object::from(vec![$(($key, $value.into())),*])
    };
}
pub(crate) use object;

impl<'a> Object<'a> {
    pub(crate) fn with(mut self, key: &'a str, value: impl Into<Json<'a>>) -> Self {
        self.0.push((key, value.into()));
        self
    }

    pub(crate) fn with_some(self, key: &'a str, value: Option<impl Into<Json<'a>>>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }
}

impl Json<'_> {
    pub(crate) fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("keys are strings")
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items),
            Self::Object(object) => serializer.collect_map(object.0.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'a> From<Vec<(&'a str, Json<'a>)>> for Object<'a> {
    fn from(members: Vec<(&'a str, Json<'a>)>) -> Self {
        Self(members)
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
    &'a str => String,
    String => String,
    Cow<'a, str> => String,
    Vec<Json<'a>> => Array,
    Object<'a> => Object,
}
