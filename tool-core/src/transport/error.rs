//! Why a request got no reply.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::BoxError;
use crate::provider::wire::common::cause::{Cause, names_tool_choice};
use crate::provider::{ReplyError, Usage};
use crate::text::OneLine;

/// The providers' codes for a request that is not valid.
const INVALID: &[&str] = &[
    "400",
    "invalid_argument",
    "invalid_request_error",
    "validationexception",
];

/// A request that got no reply, or a transport that could not be set up.
///
/// Two errors are equal if everything but their sources is. The source is not serialized.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TransportError {
    details: Box<TransportErrorData>,
    #[serde(skip)]
    source: Option<Arc<dyn Error + Send + Sync>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct TransportErrorData {
    message: String,
    status: Option<u16>,
    code: Option<String>,
    retryable: bool,
    retry_after: Option<Duration>,
    is_context_overflow: bool,
    nudge: Option<String>,
    usage: Usage,
    /// The field of the request that the error is about, if it names one apart from its message.
    #[serde(skip_serializing_if = "String::is_empty")]
    param: String,
    /// Whether a quota or a balance is used up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_exhausted: bool,
}

impl TransportError {
    /// An error that is not retried. The message is logged, so it must hold no credential.
    #[expect(
        clippy::needless_pass_by_value,
        reason = "so that it can be handed to `map_err`"
    )]
    pub fn new(message: impl ToString) -> Self {
        let details = TransportErrorData {
            message: message.to_string(),
            ..TransportErrorData::default()
        };
        Self {
            details: Box::new(details),
            source: None,
        }
    }

    /// Notes the response's HTTP status.
    #[must_use]
    pub fn with_status(mut self, status: u16) -> Self {
        self.details.status = Some(status);
        self
    }

    /// Notes the provider's name or number for the error.
    #[must_use]
    pub fn with_code(mut self, code: impl Into<String>) -> Self {
        self.details.code = Some(code.into());
        self
    }

    /// Says whether the same request can succeed later.
    #[must_use]
    pub fn with_retryable(mut self, retryable: bool) -> Self {
        self.details.retryable = retryable;
        self
    }

    /// Says how long to wait before a retry, in place of the runner's own backoff.
    #[must_use]
    pub fn with_retry_after(mut self, delay: Duration) -> Self {
        self.details.retry_after = Some(delay);
        self
    }

    /// Says whether the request was refused for being too long.
    #[must_use]
    pub fn with_context_overflow(mut self, is_context_overflow: bool) -> Self {
        self.details.is_context_overflow = is_context_overflow;
        self
    }

    /// Sets what the model is told when the request is retried.
    #[must_use]
    pub fn with_nudge(mut self, nudge: impl Into<String>) -> Self {
        self.details.nudge = Some(nudge.into());
        self
    }

    /// Notes the tokens that the attempt had used when it failed.
    #[must_use]
    pub fn with_usage(mut self, usage: Usage) -> Self {
        self.details.usage = usage;
        self
    }

    /// Keeps the error that caused this one, for [`Error::source`].
    #[must_use]
    pub fn with_source(mut self, source: impl Into<BoxError>) -> Self {
        self.source = Some(Arc::from(source.into()));
        self
    }

    /// Adds to the message what the user can do about it.
    pub(super) fn with_advice(mut self, advice: &str) -> Self {
        self.details.message.extend(["; ", advice]);
        self
    }

    /// Passes every text through `hide`, and drops a source in which it finds something to hide.
    pub(super) fn redact(mut self, hide: impl Fn(&str) -> String) -> Self {
        let details = &mut *self.details;
        details.message = hide(&details.message);
        details.code = details.code.as_deref().map(&hide);
        details.param = hide(&details.param);
        details.nudge = details.nudge.as_deref().map(&hide);
        self.source = self.source.filter(|source| {
            let shown = format!("{source} {source:?}");
            hide(&shown) == shown
        });
        self
    }

    /// What went wrong, in the provider's words if it sent any. It is not escaped; the error's `Display` is.
    pub fn message(&self) -> &str {
        &self.details.message
    }

    /// The HTTP status, if a response began. It is 200 for an error inside a reply.
    pub fn status(&self) -> Option<u16> {
        self.details.status
    }

    /// The provider's name or number for the error, such as `insufficient_quota`.
    pub fn code(&self) -> Option<&str> {
        self.details.code.as_deref()
    }

    /// Whether the same request can succeed later.
    pub fn retryable(&self) -> bool {
        self.details.retryable
    }

    /// How long the server asked its client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.details.retry_after
    }

    /// Whether the request was refused for being too long. Only a shorter one can succeed.
    pub fn is_context_overflow(&self) -> bool {
        self.details.is_context_overflow
    }

    /// Whether the server refused the request's tool choice.
    pub fn is_choice_refused(&self) -> bool {
        !self.retryable() && names_tool_choice(self.message())
    }

    /// Whether another form of the request might have been accepted.
    pub(crate) fn is_about_the_request(&self) -> bool {
        let has_failed = self
            .status()
            .is_some_and(|status| status >= 400 && !matches!(status, 401 | 429));
        let has_other_cause = self.details.is_exhausted || self.nudge().is_some();
        (has_failed || self.is_invalid_request() || self.is_context_overflow()) && !has_other_cause
    }

    /// Whether the server says that the request is not valid.
    pub(crate) fn is_invalid_request(&self) -> bool {
        let is_invalid = |code: &str| INVALID.iter().any(|known| known.eq_ignore_ascii_case(code));
        let says_so = match self.status() {
            // The error came inside a reply.
            None | Some(200) => self.code().is_some_and(is_invalid),
            Some(status) => matches!(status, 400 | 422),
        };
        says_so && !self.retryable()
    }

    /// All that the server said of the request.
    pub(crate) fn complaint(&self) -> String {
        format!("{} {}", self.message(), self.details.param)
    }

    /// What to tell the model on a retry, if the server refused a call that the model wrote.
    pub fn nudge(&self) -> Option<&str> {
        self.details.nudge.as_deref()
    }

    /// The tokens that a stream had reported when it broke. They are billed like any others.
    pub fn usage(&self) -> Usage {
        self.details.usage
    }
}

impl From<ReplyError> for TransportError {
    fn from(error: ReplyError) -> Self {
        let said = error.message();
        let details = TransportErrorData {
            message: match error.code() {
                Some(code) => format!("{said} ({code})"),
                None => said.to_owned(),
            },
            status: None,
            code: error.code().map(str::to_owned),
            retryable: error.retryable(),
            retry_after: error.retry_after(),
            is_context_overflow: error.is_context_overflow(),
            nudge: (error.cause() == Some(Cause::BadCall)).then(|| said.to_owned()),
            usage: error.usage(),
            param: error.param().to_owned(),
            is_exhausted: error.cause() == Some(Cause::Exhausted),
        };
        Self {
            details: Box::new(details),
            source: Some(Arc::new(error)),
        }
    }
}

impl PartialEq for TransportError {
    fn eq(&self, other: &Self) -> bool {
        self.details == other.details
    }
}

impl Eq for TransportError {}

// The source is left out, because that of a failed `prepare` may quote a credential.
impl fmt::Debug for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TransportError")
            .field(&self.details)
            .finish()
    }
}

impl fmt::Display for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.status() {
            write!(f, "HTTP {status}: ")?;
        }
        OneLine(self.message()).fmt(f)
    }
}

impl Error for TransportError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        let source = self.source.as_deref()?;
        Some(source)
    }
}
