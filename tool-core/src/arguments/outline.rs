//! What a built value serializes to, in as much detail as a `once` key needs.
//!
//! JSON will not do, since it writes both `None` and `Some(None)` as null.

use serde::ser::{self, Serialize, Serializer};
use serde_json::{Error, Value};

/// Serializes a parameter. Generated code has one for each parameter that is `Serialize`.
pub type Writer<T> = fn(&T) -> Outline;

/// The outline of a serialized value.
pub enum Outline {
    /// `None` or a unit.
    Null,
    /// `Some(None)`.
    SomeNull,
    /// A string, which may be a tag.
    Text(String),
    /// The items of a list, a set or a tuple.
    Items(Vec<Outline>),
    /// The entries of a struct or a map.
    Entries(Vec<(String, Outline)>),
    /// Any other value, or one that failed to serialize.
    Other,
}

impl Outline {
    pub(crate) fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        value.serialize(Outliner).unwrap_or(Self::Other)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Self> {
        let Self::Entries(entries) = self else {
            return None;
        };
        let (_, value) = entries.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    pub(super) fn is_blank(&self) -> bool {
        match self {
            Self::Null | Self::SomeNull => true,
            Self::Items(items) => items.is_empty(),
            Self::Entries(entries) => entries.is_empty(),
            Self::Text(_) | Self::Other => false,
        }
    }

    fn in_variant(self, variant: &str) -> Self {
        Self::Entries(vec![(variant.to_owned(), self)])
    }
}

struct Outliner;

/// Methods whose result does not depend on their arguments.
macro_rules! fixed {
    ($($method:ident($($ignored:ty),*))* => $result:expr, $type:ty) => {$(
        fn $method(self, $(_: $ignored),*) -> Result<$type, Error> {
            Ok($result)
        }
    )*};
}

impl Serializer for Outliner {
    type Ok = Outline;
    type Error = Error;
    type SerializeSeq = Group;
    type SerializeTuple = Group;
    type SerializeTupleStruct = Group;
    type SerializeTupleVariant = Group;
    type SerializeMap = Group;
    type SerializeStruct = Group;
    type SerializeStructVariant = Group;

    fixed! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_f32(f32) serialize_f64(f64) serialize_bool(bool) serialize_char(char) serialize_bytes(&[u8])
        => Outline::Other, Outline
    }
    fixed! { serialize_none() serialize_unit() serialize_unit_struct(&str) => Outline::Null, Outline }
    fixed! {
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_tuple_struct(&str, usize)
        => Group::of_items(None), Group
    }
    fixed! { serialize_map(Option<usize>) serialize_struct(&str, usize) => Group::of_entries(None), Group }

    fn serialize_str(self, text: &str) -> Result<Outline, Error> {
        Ok(Outline::Text(text.to_owned()))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Outline, Error> {
        Ok(match Outline::of(value) {
            Outline::Null => Outline::SomeNull,
            other => other,
        })
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Outline, Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<Outline, Error> {
        Ok(Outline::of(value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Outline, Error> {
        Ok(Outline::of(value).in_variant(variant))
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Group, Error> {
        Ok(Group::of_items(Some(variant)))
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Group, Error> {
        Ok(Group::of_entries(Some(variant)))
    }
}

/// A list or an object that is being written.
struct Group {
    variant: Option<&'static str>,
    members: Outline,
    /// The key of the next value, if this is an object.
    key: String,
}

impl Group {
    fn of_items(variant: Option<&'static str>) -> Self {
        Self {
            variant,
            members: Outline::Items(Vec::new()),
            key: String::new(),
        }
    }

    fn of_entries(variant: Option<&'static str>) -> Self {
        Self {
            members: Outline::Entries(Vec::new()),
            ..Self::of_items(variant)
        }
    }

    fn push(&mut self, value: Outline) {
        match &mut self.members {
            Outline::Items(items) => items.push(value),
            Outline::Entries(entries) => entries.push((std::mem::take(&mut self.key), value)),
            _ => {}
        }
    }

    fn finish(self) -> Outline {
        match self.variant {
            Some(variant) => self.members.in_variant(variant),
            None => self.members,
        }
    }
}

macro_rules! groups {
    ($($trait:ident::$method:ident($($key:ident)?))*) => {$(
        impl ser::$trait for Group {
            type Ok = Outline;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), Error> {
                $($key.clone_into(&mut self.key);)?
                self.push(Outline::of(value));
                Ok(())
            }

            fn end(self) -> Result<Outline, Error> {
                Ok(self.finish())
            }
        }
    )*};
}

groups! {
    SerializeSeq::serialize_element()
    SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field()
    SerializeTupleVariant::serialize_field()
    SerializeStruct::serialize_field(key)
    SerializeStructVariant::serialize_field(key)
}

impl ser::SerializeMap for Group {
    type Ok = Outline;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        if let Ok(Value::String(key)) = serde_json::to_value(key) {
            self.key = key;
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.push(Outline::of(value));
        Ok(())
    }

    fn end(self) -> Result<Outline, Error> {
        Ok(self.finish())
    }
}
