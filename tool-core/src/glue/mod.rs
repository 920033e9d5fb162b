//! Everything that generated code needs. Not a public API.
#![allow(
    missing_docs,
    clippy::missing_errors_doc,
    reason = "only the macros use these items"
)]

/// Declares a trait whose method gives the strategy for the types that it is implemented for.
macro_rules! choice {
    ($trait:ident::$method:ident for $(<$($parameter:ident $(: $bound:path)?),*>)? [$receiver:ty] => $strategy:ident) => {
        #[derive(Clone, Copy)]
        pub struct $strategy;

        pub trait $trait {
            #[inline]
            fn $method(&self) -> $strategy {
                $strategy
            }
        }

        impl$(<$($parameter $(: $bound)?),*>)? $trait for $receiver {}
    };
}

mod constraints;
mod declaration;
mod doc_comment;
mod failure;
mod output;
mod returned;
mod running;
mod timing;
mod writing;

use std::marker::PhantomData;
pub use std::option::Option::{None, Some};
pub use std::result::Result::{Err, Ok};
pub use std::sync::Arc;
pub use std::{boxed::Box, convert::AsRef, convert::Into, default::Default, vec::Vec};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

pub use self::constraints::*;
pub use self::declaration::*;
pub use self::failure::*;
pub use self::output::*;
pub use self::returned::*;
pub use self::running::Converting;
pub use self::timing::*;
pub use self::writing::*;
pub use crate::ToolError;
use crate::arguments::Arguments;
pub use crate::dispatch::{Options, SchemaFn};
use crate::schema::DefaultJson;

/// The traits whose methods are called on a [`TypeOf`], without names that could clash with the user's.
pub mod specializations {
    pub use super::{
        HasNoSchema as _, HasSchema as _, IsData as _, IsForeign as _, IsFuture as _,
        IsMarked as _, IsMcp as _, IsMcpError as _, IsNested as _, IsOther as _, IsPlain as _,
        IsResult as _, IsText as _, IsUnsendable as _, IsUnstructured as _, IsValue as _,
    };
    pub use super::{KnownClass as _, ShownDefault as _, UnknownClass as _, Writable as _};
}

/// Stands for a type in a method call, so that autoref can choose among traits that overlap.
pub struct TypeOf<T>(PhantomData<T>);

impl<T> TypeOf<T> {
    pub const NEW: Self = Self(PhantomData);

    #[inline]
    pub fn of(_: &T) -> Self {
        Self::NEW
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's parameter, because it has no schema",
    label = "does not implement `JsonSchema`",
    note = "derive `schemars::JsonSchema` on your type, or turn on the schemars feature for another crate's",
    note = "if this value comes from your program and not from the model, write `#[context] name: &Type`"
)]
pub trait Described {
    fn schema(generator: &mut SchemaGenerator) -> Schema;
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema> Described for T {
    fn schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's parameter, because it cannot be read from JSON",
    label = "does not implement `Deserialize`",
    note = "derive `serde::Deserialize` on your type; in place of a reference other than `&str`, take the owned type"
)]
pub trait Readable<'a>: Sized {
    fn take(arguments: &mut Arguments<'a>, writer: Option<Writer<Self>>) -> Option<Self>;
    fn take_or(
        arguments: &mut Arguments<'a>,
        default: fn() -> Self,
        writer: Option<Writer<Self>>,
    ) -> Option<Self>;
    fn take_flattened(arguments: &mut Arguments<'a>, writer: Option<Writer<Self>>) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<'a, T: Deserialize<'a>> Readable<'a> for T {
    #[inline]
    fn take(arguments: &mut Arguments<'a>, writer: Option<Writer<T>>) -> Option<T> {
        arguments.take(writer)
    }

    #[inline]
    fn take_or(
        arguments: &mut Arguments<'a>,
        default: fn() -> T,
        writer: Option<Writer<T>>,
    ) -> Option<T> {
        arguments.take_or(default, writer)
    }

    #[inline]
    fn take_flattened(arguments: &mut Arguments<'a>, writer: Option<Writer<T>>) -> Option<T> {
        arguments.take_flattened(writer)
    }
}

/// Lets `default = 3` stand for `Some(3)` too.
#[diagnostic::on_unimplemented(
    message = "the default is not a `{T}`",
    label = "does not fit the parameter's type"
)]
pub trait Literal<T> {
    fn into_default(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Literal<T> for T {
    fn into_default(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T> Literal<Option<T>> for T {
    fn into_default(self) -> Option<T> {
        Some(self)
    }
}

/// A default is shown in the schema if it can be serialized.
pub trait ShownDefault<T> {
    fn __tool_show(&self, default: fn() -> T) -> Option<DefaultJson>;
}

impl<T: Serialize + 'static> ShownDefault<T> for &TypeOf<T> {
    fn __tool_show(&self, default: fn() -> T) -> Option<DefaultJson> {
        Some(Arc::new(move || {
            // Going through text shows `0.1_f32` as 0.1, where `to_value` would widen it first.
            let text = serde_json::to_string(&default()).ok()?;
            serde_json::from_str(&text).ok()
        }))
    }
}

impl<T> ShownDefault<T> for TypeOf<T> {
    fn __tool_show(&self, _: fn() -> T) -> Option<DefaultJson> {
        None
    }
}
