//! serde's view of a tape.
//!
//! These methods are compiled again for every user type, so each calls the fewest visitor methods that it can.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::tape::{Cursor, Form, Token};
use crate::schema::Number;
use crate::text::shorten;

/// A failure in a user's `Deserialize`, and the innermost token that it was about.
#[derive(Debug)]
pub(super) struct Error(pub(super) Box<(String, Option<usize>)>);

impl Error {
    #[cold]
    pub(super) fn new(message: &dyn fmt::Display) -> Self {
        Self(Box::new((
            shorten(&message.to_string(), 256).into_owned(),
            None,
        )))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(&message)
    }
}

impl<'d, 'de> Cursor<'d, 'de> {
    /// The type disagrees with its own schema.
    #[cold]
    fn unexpected(self, expected: &dyn Expected) -> Error {
        de::Error::invalid_type(
            Unexpected::Other(&shorten(&self.normalized(), 64)),
            expected,
        )
    }

    #[inline]
    fn inside(self, len: u32) -> Items<'d, 'de> {
        Items {
            next: self.document.at(self.at + 1),
            left: len as usize,
        }
    }

    #[inline]
    fn seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        // In place, so that a large value is not copied.
        let mut built = seed.deserialize(self);
        if let Err(error) = &mut built {
            error.0.1.get_or_insert(self.at);
        }
        built
    }
}

macro_rules! forward {
    ($($method:ident($($ignored:ty),*))* => $target:ident) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value, Error> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Cursor<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.token() {
            Token::Null => visitor.visit_unit(),
            Token::Bool(boolean) => visitor.visit_bool(boolean),
            Token::Integer(_) | Token::Float(_) | Token::Wide(_) => self.deserialize_f64(visitor),
            Token::Input { .. } | Token::Decoded { .. } | Token::Field(_) => {
                self.deserialize_str(visitor)
            }
            Token::Group {
                form: Form::Array | Form::Set,
                ..
            } => self.deserialize_seq(visitor),
            Token::Group { .. } => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (self.token(), self.text()) {
            // A map's keys are strings.
            (Token::Bool(true), _) | (_, Some("true")) => visitor.visit_bool(true),
            (Token::Bool(false), _) | (_, Some("false")) => visitor.visit_bool(false),
            _ => Err(self.unexpected(&visitor)),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.token() {
            Token::Integer(integer @ 0..) => visitor.visit_u64(integer.unsigned_abs()),
            Token::Integer(integer) => visitor.visit_i64(integer),
            Token::Float(float) => visitor.visit_f64(float),
            _ => match self.number() {
                Some(Number::Natural(wide)) => match wide.try_into() {
                    Ok(narrow) => visitor.visit_u64(narrow),
                    Err(_) => visitor.visit_u128(wide),
                },
                Some(negative) if negative.to_i128().is_some() => {
                    visitor.visit_i128(negative.to_i128().unwrap_or(i128::MIN))
                }
                _ => Err(self.unexpected(&visitor)),
            },
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.text() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => Err(self.unexpected(&visitor)),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.token(), Token::Null) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.token() {
            Token::Group {
                form: Form::Array | Form::Set,
                len,
                ..
            } => visitor.visit_seq(self.inside(len)),
            _ => Err(self.unexpected(&visitor)),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.token() {
            Token::Group {
                form: Form::Object | Form::Pairs,
                len,
                ..
            } => visitor.visit_map(self.inside(len)),
            _ => Err(self.unexpected(&visitor)),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (name, content) = match self.token() {
            Token::Group {
                form: Form::Object,
                len: 1,
                ..
            } => (self.at + 1, self.at + 2),
            _ => (self.at, usize::MAX),
        };
        visitor.visit_enum(Variant {
            name: self.document.at(name),
            content: self.document.at(content),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128() deserialize_f32()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128() => deserialize_f64
    }
    forward! { deserialize_char() deserialize_string() deserialize_identifier() => deserialize_str }
    forward! { deserialize_tuple(usize) deserialize_tuple_struct(&str, usize) => deserialize_seq }
    forward! { deserialize_struct(&str, &[&str]) => deserialize_map }
    forward! {
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_unit_struct(&str) => deserialize_any
    }
}

/// What is left of an array or an object.
struct Items<'d, 'de> {
    next: Cursor<'d, 'de>,
    left: usize,
}

impl<'d, 'de> Items<'d, 'de> {
    #[inline]
    fn advance(&mut self) -> Cursor<'d, 'de> {
        let current = self.next;
        self.next = current.next();
        current
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.left == 0 {
            return Ok(None);
        }
        self.left -= 1;
        match self.advance().seed(seed) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error),
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.advance().seed(seed)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// Some of the root's entries, as the map that a flattened parameter is built from.
pub(super) struct Selection<'d, 'de> {
    pub(super) keys: std::vec::IntoIter<Cursor<'d, 'de>>,
    pub(super) value: Cursor<'d, 'de>,
}

impl<'de> de::MapAccess<'de> for Selection<'_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(key) = self.keys.next() else {
            return Ok(None);
        };
        self.value = key.next();
        key.seed(seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.value.seed(seed)
    }
}

impl<'de> Deserializer<'de> for Selection<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

struct Variant<'d, 'de> {
    name: Cursor<'d, 'de>,
    content: Cursor<'d, 'de>,
}

impl<'d, 'de> de::EnumAccess<'de> for Variant<'d, 'de> {
    type Error = Error;
    type Variant = Cursor<'d, 'de>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), Error> {
        Ok((self.name.seed(seed)?, self.content))
    }
}

impl<'de> de::VariantAccess<'de> for Cursor<'_, 'de> {
    type Error = Error;

    #[inline]
    fn unit_variant(self) -> Result<(), Error> {
        if matches!(self.token(), Token::Null) {
            Ok(())
        } else {
            Err(self.unexpected(&"no content"))
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.deserialize_map(visitor)
    }
}
