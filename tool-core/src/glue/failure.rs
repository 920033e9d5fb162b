//! From the error that a tool returns to a [`ToolError`]. Autoref chooses the strategy, as for a success.

use std::error::Error;
use std::fmt::Display;

use super::{McpOutput, TypeOf};
use crate::{BoxError, ToolError};

choice!(IsMarked::__tool_error for <E: Into<ToolError>>[&&&TypeOf<E>] => Marked);
choice!(IsMcpError::__tool_error for <E: McpOutput>[&&TypeOf<E>] => McpError);
choice!(IsForeign::__tool_error for <E: Into<BoxError>>[&TypeOf<E>] => Foreign);
choice!(IsOther::__tool_error for <E>[TypeOf<E>] => Displayed);
choice!(IsUnsendable::__tool_error for [&&&&TypeOf<Box<dyn Error>>] => Unsendable);

// These fit an earlier strategy too, but not because the tool's author marked them.
impl IsForeign for &&&&TypeOf<String> {}
impl IsForeign for &&&&TypeOf<BoxError> {}
impl IsForeign for &&&&TypeOf<std::io::Error> {}
impl IsForeign for &&&&TypeOf<serde_json::Error> {}

/// `anyhow` and its like keep what `context` attached out of the chain of causes, and give it through a method of this
/// name. An inherent method wins over a trait's, so this one is called only on the other types.
pub trait NothingAttached {
    fn downcast_ref<T>(&self) -> Option<&T> {
        None
    }
}

impl<E> NothingAttached for E {}

#[diagnostic::on_unimplemented(
    message = "`{E}` cannot be a tool's error",
    label = "not an error type",
    note = "implement `From<{E}> for ToolError` to choose what the model reads, or `std::error::Error` to keep it private"
)]
pub trait Reports<E> {
    /// `attached` is the `ToolError` that the error has as a context, and `is_shown` is the option `show_errors`.
    fn report(self, attached: Option<ToolError>, error: E, is_shown: bool) -> ToolError;
}

#[diagnostic::do_not_recommend]
impl<E: Into<ToolError>> Reports<E> for Marked {
    #[inline]
    fn report(self, _: Option<ToolError>, error: E, _: bool) -> ToolError {
        error.into()
    }
}

#[diagnostic::do_not_recommend]
impl<E: McpOutput> Reports<E> for McpError {
    fn report(self, _: Option<ToolError>, error: E, is_shown: bool) -> ToolError {
        error.into_failure(is_shown)
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<BoxError>> Reports<E> for Foreign {
    fn report(self, attached: Option<ToolError>, error: E, is_shown: bool) -> ToolError {
        match attached {
            Some(marked) => marked.with_source(error),
            None => ToolError::from_boxed(error.into(), is_shown),
        }
    }
}

#[diagnostic::do_not_recommend]
impl Reports<Box<dyn Error>> for Unsendable {
    fn report(self, _: Option<ToolError>, error: Box<dyn Error>, is_shown: bool) -> ToolError {
        ToolError::find_in(&*error).unwrap_or_else(|| Displayed.report(None, error, is_shown))
    }
}

#[diagnostic::do_not_recommend]
impl<E: Display> Reports<E> for Displayed {
    fn report(self, _: Option<ToolError>, error: E, is_shown: bool) -> ToolError {
        ToolError::from_boxed(error.to_string().into(), is_shown)
    }
}
