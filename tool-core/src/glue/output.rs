//! From what a tool returns to content.
//!
//! The cases overlap: a `String` and a `Result` are both `Serialize`. So generated code calls a method on
//! `&&&TypeOf<T>`, and the implementation with the most references that applies is the one chosen.

use std::convert::Infallible;

use serde::Serialize;

use super::TypeOf;
use crate::dispatch::output::{Verbatim, serialize};
use crate::{Content, DynamicOutput, ToolError};

pub(super) type Converted = Result<Content, ToolError>;

choice!(IsResult::__tool_shape for <T, E>[&TypeOf<Result<T, E>>] => Fallible);
choice!(IsPlain::__tool_shape for <T>[TypeOf<T>] => Plain);

impl Fallible {
    #[inline]
    pub fn split<T, E>(self, output: Result<T, E>) -> Result<T, E> {
        output
    }

    pub fn result_type<T, E>(self, output: TypeOf<Result<T, E>>) -> TypeOf<Result<T, E>> {
        output
    }
}

impl Plain {
    #[inline]
    pub fn split<T>(self, output: T) -> Result<T, Infallible> {
        Ok(output)
    }

    pub fn result_type<T>(self, _: TypeOf<T>) -> TypeOf<Result<T, Infallible>> {
        TypeOf::NEW
    }
}

/// What rmcp takes as a tool's result. Only the feature `mcp` implements it.
pub trait McpOutput {
    fn into_success(self, is_shown: bool) -> Converted;
    fn into_failure(self, is_shown: bool) -> ToolError;
}

choice!(IsNested::__tool_value for <T, E>[&&TypeOf<Result<T, E>>] => Nested);
impl<T, E> IsNested for &&TypeOf<Option<Result<T, E>>> {}
impl<T, E> IsNested for &&TypeOf<Vec<Result<T, E>>> {}
impl<T, E> IsNested for &&TypeOf<Box<Result<T, E>>> {}
choice!(IsText::__tool_value for <T: Verbatim>[&&TypeOf<T>] => AsIs);
choice!(IsMcp::__tool_value for <T: McpOutput>[&TypeOf<T>] => AsMcp);
choice!(IsData::__tool_value for <T>[TypeOf<T>] => AsJson);
// rmcp takes `()` too, and a feature must not change what it gives.
impl IsData for &&TypeOf<()> {}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{T}`",
    label = "cannot be sent to the model",
    note = "return a string, a `Content` or a type that derives `serde::Serialize`, or a `Result` of one",
    note = "for rmcp's `Json`, turn on tool-core's feature `mcp`"
)]
pub trait Converts<T> {
    fn convert(self, value: T, max_bytes: usize, shows_errors: bool) -> Converted;
}

#[diagnostic::do_not_recommend]
impl<T: DynamicOutput> Converts<T> for AsIs {
    #[inline]
    fn convert(self, value: T, max_bytes: usize, _: bool) -> Converted {
        value.into_content(max_bytes)
    }
}

#[diagnostic::do_not_recommend]
impl<T: McpOutput> Converts<T> for AsMcp {
    fn convert(self, value: T, _: usize, shows_errors: bool) -> Converted {
        value.into_success(shows_errors)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Converts<T> for AsJson {
    fn convert(self, value: T, max_bytes: usize, _: bool) -> Converted {
        serialize(&value, max_bytes)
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

impl<T: NotNested> Converts<T> for Nested {
    fn convert(self, value: T, _: usize, _: bool) -> Converted {
        value.converted()
    }
}
