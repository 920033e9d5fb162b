//! Why a response is not a reply.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use super::Usage;
use super::wire::common::cause::Cause;
use super::wire::common::errors::{Failure, Headers};
use crate::json::raw::small_value;
use crate::text::{OneLine, shorten};

/// How much of a provider's message is kept.
const MESSAGE_BYTES: usize = 2048;
/// How much is kept of a body that is not JSON, such as a gateway's error page.
const PAGE_BYTES: usize = 300;
const CODE_BYTES: usize = 128;

/// The kinds of [`ReplyError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReplyErrorKind {
    /// The provider sent an error, perhaps with status 200 or in the middle of a stream.
    Provider,
    /// The body ended early.
    Interrupted,
    /// The body is not in this provider's format.
    Malformed,
    /// The reply is over a limit.
    TooLarge,
}

/// A response that holds no reply. None of its calls can run.
///
/// ```
/// use tool_core::{Provider, Reply};
///
/// let body = br#"{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}"#;
/// let error = Reply::parse(Provider::Anthropic, body).unwrap_err();
/// assert_eq!((error.message(), error.retryable()), ("Overloaded", true));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplyError(Box<ReplyErrorData>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct ReplyErrorData {
    kind: ReplyErrorKind,
    message: String,
    code: Option<String>,
    /// The field of the request that the error is about, if it names one apart from its message.
    param: String,
    cause: Option<Cause>,
    retryable: bool,
    retry_after: Option<Duration>,
    usage: Usage,
}

impl ReplyError {
    #[cold]
    pub(crate) fn new(kind: ReplyErrorKind, message: &str) -> Self {
        Self(Box::new(ReplyErrorData {
            kind,
            message: shorten(message, MESSAGE_BYTES).into_owned(),
            code: None,
            param: String::new(),
            cause: None,
            retryable: kind == ReplyErrorKind::Interrupted,
            retry_after: None,
            usage: Usage::default(),
        }))
    }

    #[cold]
    pub(crate) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ReplyErrorKind::Malformed, &message.to_string())
    }

    /// Reads an error that a provider sent inside a reply, as JSON or as plain text.
    #[cold]
    pub(crate) fn reported(text: &str) -> Self {
        let body = small_value(text).unwrap_or_else(|| Value::from(text.trim()));
        Self::from_failure(&Failure::new(None, Headers::default(), &body))
    }

    /// Reads a response whose status is one of failure.
    pub(crate) fn refused(status: u16, headers: Headers<'_>, body: &[u8]) -> Self {
        let text = String::from_utf8_lossy(body);
        let text = text.trim_start_matches('\u{feff}');
        let body = small_value(text).unwrap_or_else(|| Value::from(page_start(text)));
        Self::from_failure(&Failure::new(Some(status), headers, &body))
    }

    fn from_failure(failure: &Failure<'_>) -> Self {
        let mut error = Self::new(ReplyErrorKind::Provider, &failure.message);
        let details = &mut *error.0;
        details.code = failure
            .code()
            .map(|code| shorten(code, CODE_BYTES).into_owned());
        details.param = shorten(
            failure.error["param"].as_str().unwrap_or_default(),
            CODE_BYTES,
        )
        .into_owned();
        details.cause = failure.cause();
        details.retry_after = failure.retry_after();
        details.retryable = match details.cause {
            Some(Cause::Busy | Cause::BadCall) => true,
            Some(Cause::Exhausted | Cause::Overflow) => false,
            None => failure.seems_transient(),
        };
        error
    }

    /// The provider said that it failed, and not why.
    #[cold]
    pub(crate) fn failed() -> Self {
        let mut error = Self::new(
            ReplyErrorKind::Provider,
            "the reply failed part of the way through",
        );
        error.0.retryable = true;
        error
    }

    pub(crate) fn with_usage(mut self, usage: Usage) -> Self {
        self.0.usage = usage;
        self
    }

    pub(crate) fn param(&self) -> &str {
        &self.0.param
    }

    pub(crate) fn cause(&self) -> Option<Cause> {
        self.0.cause
    }

    /// What went wrong.
    pub fn kind(&self) -> ReplyErrorKind {
        self.0.kind
    }

    /// The provider's own message, up to 2 KiB, or ours. It is not escaped; the error's `Display` is.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The provider's name or number for the error, such as `overloaded_error`.
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    /// Whether the body suggests that the same request can succeed later.
    ///
    /// [`TransportError::from_response`](crate::transport::TransportError::from_response) weighs the status and headers too.
    pub fn retryable(&self) -> bool {
        self.0.retryable
    }

    /// How long the body asks the client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Whether the request was refused for being too long. Only a shorter one can succeed.
    pub fn is_context_overflow(&self) -> bool {
        self.0.cause == Some(Cause::Overflow)
    }

    /// The tokens that a stream had reported when it broke. They are billed like any others.
    pub fn usage(&self) -> Usage {
        self.0.usage
    }
}

/// The start of a page, on one line.
fn page_start(page: &str) -> String {
    let words: Vec<_> = page.split_whitespace().take(PAGE_BYTES).collect();
    if words.is_empty() {
        return "the response has no body".to_owned();
    }
    shorten(&words.join(" "), PAGE_BYTES).into_owned()
}

impl fmt::Display for ReplyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.code()) {
            (ReplyErrorKind::Provider, Some(code)) => {
                write!(f, "provider error ({}): ", OneLine(code))?;
            }
            (ReplyErrorKind::Provider, None) => f.write_str("provider error: ")?,
            _ => {}
        }
        OneLine(self.message()).fmt(f)
    }
}

impl std::error::Error for ReplyError {}
