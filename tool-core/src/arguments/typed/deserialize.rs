//! serde's view of a tape.
//!
//! These methods are compiled again for every user type, so each calls the fewest visitor methods that it can.

use std::any::type_name;
use std::cell::Cell;
use std::ops::Range;
use std::ptr;

use serde::de::{self, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::failures::{self, Error, Recording};
use crate::arguments::cursor::Cursor;
use crate::arguments::tape::{Form, Token};
use crate::schema::{Number, ObjectRule, StructReader};
use crate::text::{ECHO_BYTES, shorten};

/// What the model is told of a field that the schema has and the type does not.
pub(super) const UNREAD: &str =
    "the tool cannot read this field, since its schema and its type disagree";

/// Whom a value is built for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Purpose {
    #[default]
    Handler,
    /// A handler whose calls are compared, so that what a null means must be known.
    OnceHandler,
    /// A type that may read only some of the fields, as a policy's does.
    Inspection,
}

/// What one build has met so far.
#[derive(Default)]
pub(in crate::arguments) struct Progress {
    pub(super) purpose: Purpose,
    /// Whether the build has met a value that needs an audit, so that its errors are being recorded.
    is_recording: Cell<bool>,
    /// Where the value that serde buffered last ends.
    region_end: Cell<usize>,
    /// Where the first value that needs an audit starts, and where the last one ends.
    audited: Cell<(usize, usize)>,
}

impl Progress {
    /// The start of another build of the same value.
    pub(super) fn again(&self) -> Self {
        Self {
            purpose: self.purpose,
            ..Self::default()
        }
    }

    pub(super) fn is_partial(&self) -> bool {
        self.purpose == Purpose::Inspection
    }

    #[inline]
    pub(super) fn needs_audit(&self) -> bool {
        self.is_recording.get()
    }

    pub(super) fn start(&self, max_failures: usize) {
        if !self.is_recording.replace(true) {
            failures::start(max_failures);
        }
    }

    /// Asks for an audit of these tokens.
    fn audit(&self, tokens: Range<usize>) {
        self.start(usize::MAX);
        self.audited.set(match self.audited.get() {
            (_, 0) => (tokens.start, tokens.end),
            (start, end) => (start, end.max(tokens.end)),
        });
    }

    /// Gives what was recorded, and makes ready for the next build.
    pub(super) fn finish(&self) -> Recording {
        self.is_recording.set(false);
        self.region_end.set(0);
        let (start, end) = self.audited.take();
        Recording {
            failures: failures::stop(),
            tokens: start..end,
        }
    }
}

impl<'d, 'de> Cursor<'d, 'de> {
    /// The type disagrees with its own schema.
    #[cold]
    fn unexpected(self, expected: &dyn Expected) -> Error {
        if self.is_poison() {
            return de::Error::invalid_type(Unexpected::NewtypeStruct, expected);
        }
        let text = self.normalized();
        de::Error::invalid_type(Unexpected::Other(&shorten(&text, ECHO_BYTES)), expected)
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
        let end = self.next().at;
        progress.audit(self.at..end);
        progress.region_end.set(end);
        failures::enter_region(self.at..end);
    }

    /// serde asks for a map both for a real one and for a struct with flattened fields.
    fn enter_map(self) {
        if self.object_rule().is_some_and(|rule| rule.pair.is_none()) {
            self.enter_region();
        } else {
            self.enter_collection();
        }
    }

    /// Asks for an audit of a map or a set, whose members serde may merge.
    fn enter_collection(self) {
        if self.len() > 1 {
            self.view.progress.audit(self.at..self.next().at);
        }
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
                form: Form::Object | Form::Pairs,
                len,
                ..
            } => visitor.visit_map(self.inside(len)),
            _ => Err(self.unexpected(&visitor)),
        }
    }

    /// This object's values without their keys, if this struct can take them so.
    ///
    /// That spares serde the matching of names, which is half of the instructions for a small struct.
    #[inline]
    fn values_for(self, reader: StructReader) -> Option<Values<'d, 'de>> {
        let Token::Group {
            is_complete: true,
            len,
            ..
        } = self.token()
        else {
            return None;
        };
        if self.view.progress.purpose != Purpose::Handler {
            return None;
        }
        let rule = self.object_rule()?;
        let Some(known) = rule.shortcuts.struct_reader.get() else {
            compare_fields(rule, reader);
            return None;
        };
        // Several types can share one schema.
        let known = (*known)?;
        let is_same =
            ptr::eq(known.fields, reader.fields) && ptr::eq(known.visitor, reader.visitor);
        is_same.then(|| Values(self.inside(len)))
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

/// Settles whether the struct that is built from objects of this rule can take their values in order.
#[cold]
fn compare_fields(rule: &ObjectRule, reader: StructReader) {
    let is_same = rule.names.iter().eq(reader.fields.iter().copied());
    let known = (is_same && is_derived(reader.visitor)).then_some(reader);
    rule.shortcuts.struct_reader.get_or_init(|| known);
}

/// Whether `serde_derive` wrote the visitor of this name. One that is written by hand may take only a map.
fn is_derived(visitor: &str) -> bool {
    let (module, rest) = visitor.split_once('<').unwrap_or_default();
    module.ends_with("::_::") && rest.contains("::deserialize::__Visitor")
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
                form: Form::Array | Form::Set,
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
                form: form @ (Form::Array | Form::Set),
                len,
                ..
            } => {
                if form == Form::Set {
                    self.enter_collection();
                }
                visitor.visit_seq(self.inside(len))
            }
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
        self.enter_map();
        self.visit_entries(visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let reader = StructReader {
            fields,
            visitor: type_name::<V>(),
        };
        let Some(mut values) = self.values_for(reader) else {
            return self.visit_entries(visitor);
        };
        let built = visitor.visit_seq(&mut values)?;
        // serde lists aliases among the fields. If the schema does too, the struct has fewer fields than values.
        if values.0.left > 0 {
            return Err(de::Error::custom(UNREAD));
        }
        Ok(built)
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
            // A unit variant has no content, and everything past the end is null.
            _ => (self.at, self.view.tokens.len()),
        };
        visitor.visit_enum(Variant {
            name: self.view.at(name),
            content: self.view.at(content),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.view.progress.is_partial() || self.is_null() || self.is_poison() {
            visitor.visit_unit()
        } else {
            Err(de::Error::custom(UNREAD))
        }
    }

    forward! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128() deserialize_f32()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128() => deserialize_f64
    }
    forward! { deserialize_char() deserialize_string() deserialize_identifier() => deserialize_str }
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

/// What is left of an object's values.
struct Values<'d, 'de>(Items<'d, 'de>);

impl<'de> de::SeqAccess<'de> for Values<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        // A field's key is one token.
        self.0.next.at += 1;
        self.0.next_element_seed(seed)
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
