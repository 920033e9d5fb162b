//! From what a tool returns to content or an error.
//!
//! The cases overlap: a `String` and a `Result` are both `Serialize`. So generated code calls a method on
//! `&&&TypeOf<T>`, and the implementation with the most references that applies is the one chosen.

use std::convert::Infallible;
use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;

use super::{SchemaFn, TypeOf};
use crate::dispatch::output::{Verbatim, serialize};
use crate::{BoxError, Content, ToolError};

pub(super) type Converted = Result<Content, ToolError>;

/// Declares a trait whose method gives the strategy for the types that it is implemented for.
macro_rules! choice {
    ($trait:ident::$method:ident for $(<$($parameter:ident $(: $bound:path)?),*>)? [$receiver:ty] => $strategy:ident) => {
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

choice!(IsResult::__tool_shape for <T, E>[&TypeOf<Result<T, E>>] => Fallible);
choice!(IsPlain::__tool_shape for <T>[TypeOf<T>] => Plain);

impl Fallible {
    #[inline]
    pub fn split<T, E>(self, output: Result<T, E>) -> Result<T, E> {
        output
    }

    pub fn success_type<T, E>(self, _: TypeOf<Result<T, E>>) -> TypeOf<T> {
        TypeOf::NEW
    }
}

impl Plain {
    #[inline]
    pub fn split<T>(self, output: T) -> Result<T, Infallible> {
        Ok(output)
    }

    pub fn success_type<T>(self, output: TypeOf<T>) -> TypeOf<T> {
        output
    }
}

/// Text and files are not sent as JSON, so they have no schema.
pub trait IsUnstructured {
    fn __tool_output_schema(&self) -> Option<SchemaFn> {
        None
    }
}

impl<T: Verbatim> IsUnstructured for &&TypeOf<T> {}

pub trait HasSchema {
    fn __tool_output_schema(&self) -> Option<SchemaFn>;
}

impl<T: JsonSchema> HasSchema for &TypeOf<T> {
    fn __tool_output_schema(&self) -> Option<SchemaFn> {
        Some(T::json_schema)
    }
}

pub trait HasNoSchema {
    fn __tool_output_schema(&self) -> Option<SchemaFn> {
        None
    }
}

impl<T> HasNoSchema for TypeOf<T> {}

choice!(IsNested::__tool_value for <T, E>[&&TypeOf<Result<T, E>>] => Nested);
impl<T, E> IsNested for &&TypeOf<Option<Result<T, E>>> {}
impl<T, E> IsNested for &&TypeOf<Vec<Result<T, E>>> {}
impl<T, E> IsNested for &&TypeOf<Box<Result<T, E>>> {}
choice!(IsText::__tool_value for <T: Verbatim>[&TypeOf<T>] => AsIs);
choice!(IsData::__tool_value for <T>[TypeOf<T>] => AsJson);

impl AsIs {
    #[inline]
    pub fn convert(self, value: impl Verbatim, max_bytes: usize) -> Converted {
        value.into_content(max_bytes)
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "cannot be sent to the model",
    note = "return a string, a `Content` or a type that derives `serde::Serialize`, or a `Result` of one"
)]
pub trait Returnable {
    fn serialized(&self, max_bytes: usize) -> Converted;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Returnable for T {
    fn serialized(&self, max_bytes: usize) -> Converted {
        serialize(self, max_bytes)
    }
}

impl AsJson {
    #[expect(
        clippy::needless_pass_by_value,
        reason = "every strategy has the same signature"
    )]
    pub fn convert(self, value: impl Returnable, max_bytes: usize) -> Converted {
        value.serialized(max_bytes)
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return a `Result` inside another type",
    label = "the inner error would reach the model as a success",
    note = "take it out with `?`, or map it to a type that holds only what the model may read"
)]
pub trait NotNested {
    fn converted(self) -> Converted;
}

impl Nested {
    pub fn convert(self, value: impl NotNested, _: usize) -> Converted {
        value.converted()
    }
}

choice!(IsMarked::__tool_error for <E: Into<ToolError>>[&&TypeOf<E>] => Marked);
choice!(IsForeign::__tool_error for <E: Into<BoxError>>[&TypeOf<E>] => Foreign);
choice!(IsOther::__tool_error for <E>[TypeOf<E>] => Displayed);

impl Marked {
    #[inline]
    pub fn convert(self, error: impl Into<ToolError>) -> Converted {
        Err(error.into())
    }
}

impl Foreign {
    pub fn convert(self, error: impl Into<BoxError>) -> Converted {
        Err(ToolError::internal(error))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool's error",
    label = "not an error type",
    note = "implement `From<{Self}> for ToolError` to choose what the model reads, or `std::error::Error` to keep it private"
)]
pub trait Reportable {
    fn report(&self) -> String;
}

#[diagnostic::do_not_recommend]
impl<E: Display> Reportable for E {
    fn report(&self) -> String {
        self.to_string()
    }
}

impl Displayed {
    #[expect(
        clippy::needless_pass_by_value,
        reason = "every strategy has the same signature"
    )]
    pub fn convert(self, error: impl Reportable) -> Converted {
        Err(ToolError::internal(error.report()))
    }
}
