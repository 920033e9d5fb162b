//! Finding the [`ToolError`] inside another error.

use std::error::Error;
use std::{fmt, iter};

use super::{BoxError, ToolError, ToolErrorData};

/// A chain of causes can be a loop.
const MAX_CAUSES: usize = 64;

impl ToolError {
    /// Keeps a `ToolError` that was boxed or wrapped on its way here. Any other error is internal, unless `is_shown`.
    pub(crate) fn from_boxed(error: BoxError, is_shown: bool) -> Self {
        #[cfg(feature = "mcp")]
        let error = match error.downcast::<rmcp::ErrorData>() {
            Ok(data) => return Self::from_error_data(*data, is_shown),
            Err(other) => other,
        };
        let error = match error.downcast() {
            Ok(own) => return *own,
            Err(other) => other,
        };
        match Self::find_in(&*error) {
            Some(marked) => marked.with_source(error),
            None if is_shown => Self::failed(error.to_string()).with_source(error),
            None => Self::internal(error),
        }
    }

    /// The outermost `ToolError` among an error and its causes.
    pub(crate) fn find_in(error: &(dyn Error + 'static)) -> Option<Self> {
        let chain = iter::successors(Some(error), |&error| error.source());
        let details: &ToolErrorData = chain.take(MAX_CAUSES).find_map(<dyn Error>::downcast_ref)?;
        Some(Self(Box::new(details.clone())))
    }
}

/// The details are a link of their own, before the cause. A boxed `anyhow::Error`, an `io::Error` and a transparent
/// variant all hide the error that they wrap, and show only its `source`.
impl Error for ToolError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.0)
    }
}

impl Error for ToolErrorData {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}

impl fmt::Display for ToolErrorData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a tool's error of the kind `{}`", self.kind)
    }
}
