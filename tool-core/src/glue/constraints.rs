//! Turns a constraint on the wrong kind of standard type into a compile error. Other types are checked at registration.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use super::TypeOf;

pub mod class {
    pub struct Number;
    pub struct Text;
    pub struct Collection;
    pub struct Bool;
    pub struct Unknown;
}

pub trait Classified {
    type Class;
}

macro_rules! classify {
    ($class:ident: $($(<$($parameter:ident),*>)? [$type:ty])*) => {$(
        impl$(<$($parameter),*>)? Classified for $type {
            type Class = class::$class;
        }
    )*};
}

classify!(Number: [u8] [u16] [u32] [u64] [u128] [usize] [i8] [i16] [i32] [i64] [i128] [isize] [f32] [f64]);
classify!(Text: [String] [&str] [Box<str>] [Cow<'_, str>]);
classify!(Bool: [bool]);
classify!(Collection: <T>[Vec<T>] <T>[VecDeque<T>] <T>[BTreeSet<T>] <T, S>[HashSet<T, S>]);
classify!(Collection: <K, V>[BTreeMap<K, V>] <K, V, S>[HashMap<K, V, S>]);

impl<T: Classified> Classified for Option<T> {
    type Class = T::Class;
}

pub trait KnownClass<T: Classified> {
    fn __tool_class(&self) -> TypeOf<(T, T::Class)> {
        TypeOf::NEW
    }
}

impl<T: Classified> KnownClass<T> for &TypeOf<T> {}

pub trait UnknownClass<T> {
    fn __tool_class(&self) -> TypeOf<(T, class::Unknown)> {
        TypeOf::NEW
    }
}

impl<T> UnknownClass<T> for TypeOf<T> {}

macro_rules! constraint {
    ($check:ident, $trait:ident for $($class:ident)*, $message:literal, $note:literal) => {
        #[diagnostic::on_unimplemented(message = $message, label = "does not fit the parameter's type", note = $note)]
        pub trait $trait<T> {}
        $(
            #[diagnostic::do_not_recommend]
            impl<T> $trait<T> for class::$class {}
        )*
        pub fn $check<T, Class: $trait<T>>(_: TypeOf<(T, Class)>) {}
    };
}

constraint!(range, TakesRange for Number Unknown, "`range` needs a number, not `{T}`", "for a string or a list, write `length`");
constraint!(
    length,
    TakesLength for Text Collection Unknown,
    "`length` needs a string, a list or a map, not `{T}`",
    "for a number, write `range`"
);
constraint!(
    text,
    TakesText for Text Unknown,
    "`pattern` and `format` need a string, not `{T}`",
    "for a list's items, use a newtype with `#[schemars(..)]`"
);
