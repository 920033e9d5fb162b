//! A serializer that stands before serde_json's, and catches what plain JSON would get wrong.
//!
//! | In the value | serde_json would write | The screen |
//! |---|---|---|
//! | `Err(cause)` | `{"Err": cause}`, as part of a success | Stops, and keeps the cause for the application |
//! | NaN, infinity | `null` | Writes `"NaN"`, `"Infinity"` or `"-Infinity"` |
//! | An image or a document | Its base64 | Attaches the file, and writes `"[attached]"` |

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::mem::take;

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::Value;

use crate::dispatch::content::{DOCUMENT_DATA, FILE_NAME, IMAGE_DATA, MEDIA_TYPE};
use crate::dispatch::{Content, Document, Image};

/// How many items are read to find a long value's end. A list that is made as it is written may have none.
const MAX_ITEMS: usize = 1 << 22;

/// How much of an `Err` is kept for the application.
const CAUSE_BYTES: usize = 4096;

/// What the screens of one value share.
pub(super) struct Findings {
    items_left: Cell<usize>,
    found: RefCell<Caught>,
}

#[derive(Default)]
pub(super) struct Caught {
    pub(super) halt: Option<Halt>,
    pub(super) has_non_finite: bool,
    /// The images and documents so far.
    pub(super) files: Content,
    /// The fields of the file whose data comes next.
    media_type: String,
    file_name: Option<String>,
}

/// Why the screen stopped early.
pub(super) enum Halt {
    /// It met an `Err` with this content.
    Error(String),
    TooManyItems,
}

impl Findings {
    #[inline]
    pub(super) fn new(max_bytes: usize) -> Self {
        Self {
            // An item takes at least a byte, so a value that fits is never stopped.
            items_left: Cell::new(MAX_ITEMS.max(max_bytes)),
            found: RefCell::default(),
        }
    }

    pub(super) fn into_inner(self) -> Caught {
        self.found.into_inner()
    }

    #[inline]
    fn count_item<E: ser::Error>(&self) -> Result<(), E> {
        let Some(left) = self.items_left.get().checked_sub(1) else {
            return Err(self.halt(Halt::TooManyItems));
        };
        self.items_left.set(left);
        Ok(())
    }

    #[cold]
    fn halt<E: ser::Error>(&self, reason: Halt) -> E {
        self.found.borrow_mut().halt.get_or_insert(reason);
        E::custom("the result was not written to its end")
    }

    #[cold]
    fn halt_at_error<E: ser::Error, T: Serialize + ?Sized>(&self, cause: &T) -> E {
        let cause = serde_json::to_string(cause).unwrap_or_else(|error| error.to_string());
        let cause = crate::excerpt::cut(&cause, CAUSE_BYTES).into_owned();
        self.halt(Halt::Error(cause))
    }

    #[cold]
    fn name_non_finite(&self, number: f64) -> &'static str {
        self.found.borrow_mut().has_non_finite = true;
        if number.is_nan() {
            "NaN"
        } else if number > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        }
    }

    /// Takes one field of an image or a document, and returns what the text shows in its place.
    #[cold]
    fn take_file_field(&self, field: &str, text: String) -> String {
        let found = &mut *self.found.borrow_mut();
        match field {
            MEDIA_TYPE => {
                found.media_type.clone_from(&text);
                return text;
            }
            FILE_NAME => {
                found.file_name = Some(text.clone());
                return text;
            }
            IMAGE_DATA => {
                let image = Image::from_base64(take(&mut found.media_type), text);
                found.files = take(&mut found.files).with_image(image);
            }
            _ => {
                let mut document = Document::from_base64(take(&mut found.media_type), text);
                if let Some(name) = found.file_name.take() {
                    document = document.with_name(name);
                }
                found.files = take(&mut found.files).with_document(document);
            }
        }
        "[attached]".to_owned()
    }
}

/// Wraps a serializer, one of its compound parts, or a value that is on its way to either.
pub(super) struct Screened<'a, T> {
    inner: T,
    findings: &'a Findings,
}

impl<'a, T> Screened<'a, T> {
    #[inline]
    pub(super) fn new(inner: T, findings: &'a Findings) -> Self {
        Self { inner, findings }
    }
}

impl<T: Serialize + ?Sized> Serialize for Screened<'_, &T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner
            .serialize(Screened::new(serializer, self.findings))
    }
}

/// Methods for values that hold nothing to screen.
macro_rules! pass_on {
    ($($method:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.inner.$method($($argument),*)
        }
    )*};
}

/// Methods that open a compound value, whose members are screened in turn.
macro_rules! open {
    ($($method:ident($($argument:ident: $type:ty),*) -> $compound:ident;)*) => {$(
        type $compound = Screened<'a, S::$compound>;

        #[inline]
        fn $method(self, $($argument: $type),*) -> Result<Self::$compound, S::Error> {
            Ok(Screened::new(self.inner.$method($($argument),*)?, self.findings))
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Screened<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    pass_on! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_i64(value: i64);
        serialize_i128(value: i128);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_u32(value: u32);
        serialize_u64(value: u64);
        serialize_u128(value: u128);
        serialize_char(value: char);
        serialize_str(value: &str);
        serialize_bytes(value: &[u8]);
        serialize_none();
        serialize_unit();
        serialize_unit_struct(name: &'static str);
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str);
    }

    open! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: &'static str, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: &'static str, index: u32, variant: &'static str, len: usize) -> SerializeTupleVariant;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_struct(name: &'static str, len: usize) -> SerializeStruct;
        serialize_struct_variant(name: &'static str, index: u32, variant: &'static str, len: usize) -> SerializeStructVariant;
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        if value.is_finite() {
            self.inner.serialize_f32(value)
        } else {
            self.serialize_f64(value.into())
        }
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<S::Ok, S::Error> {
        if value.is_finite() {
            self.inner.serialize_f64(value)
        } else {
            let name = self.findings.name_non_finite(value);
            self.inner.serialize_str(name)
        }
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner
            .serialize_some(&Screened::new(value, self.findings))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        if !matches!(name, MEDIA_TYPE | FILE_NAME | IMAGE_DATA | DOCUMENT_DATA) {
            let value = Screened::new(value, self.findings);
            return self.inner.serialize_newtype_struct(name, &value);
        }
        let Ok(Value::String(text)) = serde_json::to_value(value) else {
            return Err(S::Error::custom("a file's field is not a string"));
        };
        let shown = self.findings.take_file_field(name, text);
        self.inner.serialize_str(&shown)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        if name == "Result" && variant == "Err" {
            return Err(self.findings.halt_at_error(value));
        }
        let value = Screened::new(value, self.findings);
        self.inner
            .serialize_newtype_variant(name, index, variant, &value)
    }

    #[inline]
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.collect_str(value)
    }
}

/// The compound values whose number of members is fixed by their type.
macro_rules! screen_members {
    ($($compound:ident::$method:ident($($key:ident)?);)*) => {$(
        impl<S: ser::$compound> ser::$compound for Screened<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), S::Error> {
                self.inner.$method($($key,)? &Screened::new(value, self.findings))
            }

            #[inline]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.inner.end()
            }
        }
    )*};
}

screen_members! {
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(key);
    SerializeStructVariant::serialize_field(key);
}

impl<S: ser::SerializeSeq> ser::SerializeSeq for Screened<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        self.findings.count_item()?;
        self.inner
            .serialize_element(&Screened::new(value, self.findings))
    }

    #[inline]
    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

impl<S: ser::SerializeMap> ser::SerializeMap for Screened<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    #[inline]
    fn serialize_key<K: Serialize + ?Sized>(&mut self, key: &K) -> Result<(), S::Error> {
        self.findings.count_item()?;
        self.inner.serialize_key(key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        self.inner
            .serialize_value(&Screened::new(value, self.findings))
    }

    #[inline]
    fn serialize_entry<K, T>(&mut self, key: &K, value: &T) -> Result<(), S::Error>
    where
        K: Serialize + ?Sized,
        T: Serialize + ?Sized,
    {
        if is_err_variant(key) {
            return Err(self.findings.halt_at_error(value));
        }
        self.serialize_key(key)?;
        self.serialize_value(value)
    }

    #[inline]
    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

/// Whether a map's key is really the variant of a `Result`.
///
/// Under `#[serde(flatten)]` or in an internally tagged enum, serde writes a variant as an entry whose key is a bare
/// `str` (serde, src/private/ser.rs). The keys of a real map arrive as references or as `String`s.
#[inline]
fn is_err_variant<K: Serialize + ?Sized>(key: &K) -> bool {
    size_of_val(key) == "Err".len()
        && type_name::<K>() == type_name::<str>()
        && serde_json::to_value(key).is_ok_and(|key| key == "Err")
}
