//! serde's view of a tape.
//!
//! These methods are compiled again for every user type, so each calls the fewest visitor methods that it can.

use std::any::type_name;
use std::cell::Cell;

use serde::de::{self, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::failures::{self, Error, ErrorCause, SerdeFailure};
use crate::arguments::cursor::Cursor;
use crate::arguments::tape::{GroupForm, Token};
use crate::schema::{FieldId, Number};
use crate::text::{ECHO_BYTES, shorten};

/// What the model is told of a field that the schema has and the type does not.
pub(super) const UNREAD: &str =
    "the tool cannot read this field, since its schema and its type disagree";

/// Whom a value is built for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum BuildFor {
    #[default]
    Handler,
    /// A handler whose calls are compared, so that what a null means must be known.
    OnceHandler,
    /// A type that may read only some of the fields, as a policy's does.
    Inspection,
    /// A survey of the type.
    Probe(Until),
}

/// Where a probe ends, if no error ends it before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::arguments) enum Until {
    End,
    /// It goes on to serialize the value, and to settle its blanks.
    Written,
    Poison,
    /// It ends at this field if that is read straight from the tape.
    Field(FieldId),
}

/// What one build has met so far.
#[derive(Default)]
pub(in crate::arguments) struct BuildProgress {
    pub(super) build_for: BuildFor,
    /// Where the value that serde buffered last ends. From the first such value on, errors are recorded.
    region_end: Cell<usize>,
}

impl BuildProgress {
    #[inline]
    pub(super) fn is_probe(&self) -> bool {
        matches!(self.build_for, BuildFor::Probe(_))
    }

    #[inline]
    pub(super) fn has_buffered(&self) -> bool {
        self.region_end.get() > 0
    }

    /// Gives what was recorded, and makes ready for the next build.
    pub(super) fn finish(&self) -> Vec<SerdeFailure> {
        match self.region_end.take() {
            0 => Vec::new(),
            _ => failures::stop(),
        }
    }
}

impl<'d, 'de> Cursor<'d, 'de> {
    /// The type disagrees with its own schema.
    #[cold]
    fn unexpected(self, expected: &dyn Expected) -> Error {
        let text = self.normalized();
        let text = shorten(&text, ECHO_BYTES);
        let unexpected = match self.token() {
            Token::Poison => Unexpected::NewtypeStruct,
            Token::Bool(boolean) => Unexpected::Bool(boolean),
            _ => Unexpected::Other(&text),
        };
        de::Error::invalid_type(unexpected, expected)
    }

    /// Notes that serde may buffer this value, and then read it out of our sight.
    #[inline]
    fn enter_region(self) {
        if self.at >= self.view.progress.region_end.get() {
            self.start_region();
        }
    }

    fn start_region(self) {
        let progress = &self.view.progress;
        // A probe keeps its own record.
        if !progress.has_buffered() && !progress.is_probe() {
            failures::start(false);
        }
        progress.region_end.set(self.next().at);
        failures::enter_region(self.at);
    }

    /// Ends a probe at its field, if the type that is about to read it is the field's own and not serde's buffer.
    #[cold]
    fn check_probed(self, reader: &str) -> Result<(), Error> {
        let progress = &self.view.progress;
        let key = self.view.at(self.at - 1).field();
        if key.is_none_or(|key| progress.build_for != BuildFor::Probe(Until::Field(key))) {
            return Ok(());
        }
        let (option, _) = type_name::<Option<()>>()
            .split_once('<')
            .unwrap_or_default();
        let is_option = reader
            .split_once('<')
            .is_some_and(|(outer, _)| outer == option);
        if is_option || self.at >= progress.region_end.get() {
            return Err(Error::new(ErrorCause::Direct { is_option }, &""));
        }
        Ok(())
    }

    /// This array as bytes that live as long as the arguments, if each item is one.
    fn bytes(self) -> Option<&'de [u8]> {
        let mut items = self.children();
        if self.form() != Some(GroupForm::Array)
            || !items.all(|item| item.token().as_byte().is_some())
        {
            return None;
        }
        let start = self.position_on_tape()? + 1;
        self.view
            .checked
            .tape
            .bytes()
            .get(start..start + self.len())
    }

    /// The view of a flattened parameter has only some of the root's entries, and so other positions.
    fn position_on_tape(self) -> Option<usize> {
        let whole = self.view.checked.view();
        if whole.tokens.len() == self.view.tokens.len() {
            return Some(self.at);
        }
        let (key, _) = self
            .view
            .at(0)
            .entries()
            .find(|(_, value)| value.contains(self.at))?;
        let original = whole
            .at(0)
            .heads()
            .find(|other| other.field() == key.field())?;
        Some(original.at + self.at - key.at)
    }

    /// Visits an integer beyond `i64`.
    fn visit_wide<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let number = self.number();
        if let Some(Number::Natural(natural)) = number {
            return match u64::try_from(natural) {
                Ok(narrow) => visitor.visit_u64(narrow),
                Err(_) => visitor.visit_u128(natural),
            };
        }
        match number.and_then(Number::to_i128) {
            Some(negative) => visitor.visit_i128(negative),
            None => Err(self.unexpected(&visitor)),
        }
    }

    #[inline]
    fn visit_entries<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.token() {
            Token::Group {
                form: GroupForm::Object | GroupForm::Pairs,
                len,
                ..
            } => visitor.visit_map(self.inside(len)),
            _ => Err(self.unexpected(&visitor)),
        }
    }

    #[inline]
    fn inside(self, len: u32) -> Items<'d, 'de> {
        Items {
            next: self.view.at(self.at + 1),
            left: len as usize,
        }
    }

    #[inline]
    fn seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self).map_err(|mut error| {
            error.locate(self.at);
            error
        })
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
        self.enter_region();
        match self.token() {
            Token::Poison => visitor.visit_newtype_struct(Poison(POISON_LAYERS)),
            Token::Null => visitor.visit_unit(),
            Token::Bool(boolean) => visitor.visit_bool(boolean),
            Token::Integer(_) | Token::Float(_) | Token::Wide(_) => self.deserialize_f64(visitor),
            Token::Input { .. } | Token::Decoded { .. } | Token::Field(_) => {
                self.deserialize_str(visitor)
            }
            Token::Group {
                form: GroupForm::Array | GroupForm::Set,
                ..
            } => self.deserialize_seq(visitor),
            Token::Group { .. } => self.visit_entries(visitor),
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
            _ => self.visit_wide(visitor),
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
        if self.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.token() {
            Token::Group {
                form: GroupForm::Array | GroupForm::Set,
                len,
                ..
            } => visitor.visit_seq(self.inside(len)),
            _ => Err(self.unexpected(&visitor)),
        }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        // The visitor would stop after `len` items, and drop the others.
        if self.len() > len {
            return Err(de::Error::invalid_length(self.len(), &visitor));
        }
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // serde asks for a map both for a real one and for a struct with flattened fields.
        if self.object_rule().is_some_and(|rule| rule.pair.is_none()) {
            self.enter_region();
        }
        self.visit_entries(visitor)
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
                form: GroupForm::Object,
                len: 1,
                ..
            } => (self.at + 1, self.at + 2),
            // A unit variant has no content, and everything past the end is null.
            _ => (self.at, self.view.tokens.len()),
        };
        visitor.visit_enum(Variant {
            name: self.view.at(name),
            content: self.view.at(content),
        })
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.text() {
            Some(text) => visitor.visit_borrowed_str(text),
            // A probe's key goes on to a flattened map.
            None if matches!(self.token(), Token::Bool(true)) => visitor.visit_bool(true),
            None => Err(self.unexpected(&visitor)),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.bytes() {
            Some(bytes) => visitor.visit_borrowed_bytes(bytes),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.view.progress.build_for == BuildFor::Inspection || self.is_null() {
            visitor.visit_unit()
        } else {
            Err(de::Error::custom(UNREAD))
        }
    }

    forward! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128() deserialize_f32()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128() => deserialize_f64
    }
    forward! { deserialize_struct(&str, &[&str]) => visit_entries }
    forward! { deserialize_char() deserialize_string() => deserialize_str }
    forward! {
        deserialize_byte_buf() deserialize_unit() deserialize_unit_struct(&str) => deserialize_any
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
        self.advance().seed(seed).map(Some)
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
        if self.left == 0 {
            return Ok(None);
        }
        self.left -= 1;
        let key = self.next;
        // A key is always one token.
        self.next.at += 1;
        key.seed(seed).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        if self.next.view.progress.is_probe() {
            self.next.check_probed(type_name::<S::Value>())?;
        }
        self.advance().seed(seed)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// A newtype struct unwraps one layer of poison, so there are more layers than newtypes nest in practice.
const POISON_LAYERS: u8 = 8;

/// The inside of poison: that many newtypes. JSON has no such value, so a type that reads JSON refuses it.
struct Poison(u8);

impl<'de> Deserializer<'de> for Poison {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.checked_sub(1) {
            Some(layers) => visitor.visit_newtype_struct(Self(layers)),
            None => visitor.visit_unit(),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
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
        if self.is_null() {
            Ok(())
        } else {
            Err(self.unexpected(&"no content"))
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.visit_entries(visitor)
    }
}
