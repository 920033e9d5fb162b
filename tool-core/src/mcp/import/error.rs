//! Why a server's tools could not be imported.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use super::session::Failure;
use crate::text::{OneLine, shorten};
use crate::{BoxError, ToolError};

/// Why an [`Import`](super::Import) got no list of tools from a server.
#[derive(Debug)]
#[non_exhaustive]
pub enum ConnectError {
    /// The handshake and the import together took longer than this.
    Timeout(Duration),
    /// The list is over 4096 tools, 1024 pages or 16 MiB.
    TooLong,
    /// The server hung up at the first request, `server/discover`, as some older servers do. Connect again with
    /// [`Import::start_with_initialize`](super::Import::start_with_initialize).
    ClosedAtDiscovery,
    /// The connection failed, or the server answered with an error or with nonsense.
    ///
    /// After an HTTP status, the cause is a [`ToolError`] with the kind and the `retry_after` that a call would get.
    Failed(BoxError),
}

impl ConnectError {
    pub(super) fn failed(cause: impl Into<BoxError>) -> Self {
        Self::Failed(cause.into())
    }

    pub(super) fn unsent(failure: Failure) -> Self {
        match failure {
            Failure::Stale => Self::failed("it hung up"),
            Failure::Other(error) => Self::failed(error),
        }
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timeout(timeout) => {
                write!(f, "the MCP server did not list its tools in {timeout:?}")
            }
            Self::TooLong => {
                f.write_str("the MCP server's list is over 4096 tools, 1024 pages or 16 MiB")
            }
            Self::ClosedAtDiscovery => f.write_str(
                "the MCP server closed the connection at `server/discover`; \
                 if it is an older server, set `Import::start_with_initialize()`",
            ),
            Self::Failed(cause) => {
                // A `ToolError` is worded for a model that made a call, and its source says what happened.
                let cause = cause
                    .downcast_ref()
                    .and_then(ToolError::source)
                    .unwrap_or(&**cause);
                write!(
                    f,
                    "the MCP server did not list its tools: {}",
                    brief(&cause)
                )
            }
        }
    }
}

impl Error for ConnectError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Failed(cause) => Some(&**cause),
            _ => None,
        }
    }
}

/// One short line, for an error that holds a server's text.
pub(super) fn brief(error: &dyn fmt::Display) -> String {
    OneLine(&shorten(&error.to_string(), 512)).to_string()
}
