//! The error contract: what the model reads when a call gives no result.

mod chain;

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::arguments::Problem;
use crate::excerpt;
use crate::text::OneLine;

/// Any error that can cross threads.
pub type BoxError = Box<dyn Error + Send + Sync>;

/// Why a call gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// No offered tool has this name.
    UnknownTool,
    /// The arguments are not JSON.
    InvalidJson,
    /// The arguments end early, or the reply was cut at the token limit.
    Truncated,
    /// The arguments, or the number of calls in the reply, are over a limit.
    TooLarge,
    /// The arguments do not fit the schema. See [`ToolError::problems`].
    InvalidArguments,
    /// Nothing happened, and the same call may work later.
    Unavailable,
    /// The deadline passed. The effect may have happened.
    Timeout,
    /// The call was stopped or held back. Unless the message says otherwise, the effect may have happened.
    Interrupted,
    /// A policy, a person or the provider said no.
    Denied,
    /// The handler failed with a message meant for the model.
    Failed,
    /// Any other error, or a panic. Only the application sees the cause.
    Internal,
}

impl ErrorKind {
    /// The name that the model reads, such as `invalid_arguments`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::UnknownTool => "unknown_tool",
            Self::InvalidJson => "invalid_json",
            Self::Truncated => "truncated",
            Self::TooLarge => "too_large",
            Self::InvalidArguments => "invalid_arguments",
            Self::Unavailable => "unavailable",
            Self::Timeout => "timeout",
            Self::Interrupted => "interrupted",
            Self::Denied => "denied",
            Self::Failed => "failed",
            Self::Internal => "internal",
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A failed call: a message for the model, and perhaps a cause for the application alone.
///
/// The model reads only text that was marked for it, through [`failed`](Self::failed),
/// [`unavailable`](Self::unavailable), [`denied`](Self::denied) or [`interrupted`](Self::interrupted). Any other error
/// that a tool returns becomes [`ErrorKind::Internal`]. Your own error type opts in by implementing `From`:
///
/// ```
/// use tool_core::ToolError;
///
/// enum ShopError {
///     NoSuchOrder(String),
///     Database(std::io::Error),
/// }
///
/// impl From<ShopError> for ToolError {
///     fn from(error: ShopError) -> Self {
///         match error {
///             ShopError::NoSuchOrder(id) => ToolError::failed(format!("There is no order {id}.")),
///             ShopError::Database(cause) => ToolError::internal(cause),
///         }
///     }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ToolError(Box<ToolErrorData>);

/// Serializes to the object that the model reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ToolErrorData {
    kind: ErrorKind,
    message: String,
    retryable: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    retry_after_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem>,
    #[serde(skip)]
    is_cut: bool,
    #[serde(skip)]
    source: Option<Arc<dyn Error + Send + Sync>>,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    error: T,
}

impl ToolError {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        use ErrorKind::{
            InvalidArguments, InvalidJson, TooLarge, Truncated, Unavailable, UnknownTool,
        };
        let retryable = matches!(
            kind,
            UnknownTool | InvalidJson | Truncated | TooLarge | InvalidArguments | Unavailable
        );
        let message = message.into();
        Self(Box::new(ToolErrorData {
            kind,
            message,
            retryable,
            retry_after_ms: None,
            problems: Vec::new(),
            is_cut: false,
            source: None,
        }))
    }

    /// The tool failed, and the model may read why. Not retryable unless you [say so](Self::with_retryable).
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// Nothing happened, and the same call may work later. The model reads the message.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// Nothing happened, because the call is not allowed. The model reads the reason.
    pub fn denied(reason: impl Into<String>) -> Self {
        Self::new(ErrorKind::Denied, reason)
    }

    /// A fault that the model must not read. It gets a fixed sentence, and the application gets [`source`](Self::source).
    pub fn internal(source: impl Into<BoxError>) -> Self {
        Self::new(
            ErrorKind::Internal,
            "The tool failed with an internal error.",
        )
        .with_source(source)
    }

    /// The call may or may not have taken effect, as when a bank did not answer. The model reads the message.
    ///
    /// The later side effects of its reply do not start, and a `once` call's repeat is told to check first.
    pub fn interrupted(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Interrupted, message)
    }

    /// The answer to a call whose result is not known.
    pub(crate) fn unknown_outcome() -> Self {
        Self::interrupted("The call was interrupted. Whether it took effect is unknown.")
    }

    /// Says whether another call can succeed and is safe to make.
    #[must_use]
    pub fn with_retryable(mut self, retryable: bool) -> Self {
        self.0.retryable = retryable;
        self
    }

    /// Tells the model how long to wait before it calls again.
    #[must_use]
    pub fn with_retry_after(mut self, delay: Duration) -> Self {
        self.0.retry_after_ms = Some(delay.as_millis().try_into().unwrap_or(u64::MAX));
        self
    }

    /// Attaches a cause that only the application sees.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<BoxError>) -> Self {
        self.0.source = Some(source.into().into());
        self
    }

    pub(crate) fn with_problems(mut self, problems: Vec<Problem>) -> Self {
        self.0.problems = problems;
        self
    }

    pub(super) fn problems_mut(&mut self) -> &mut [Problem] {
        &mut self.0.problems
    }

    pub(super) fn message_mut(&mut self) -> &mut String {
        &mut self.0.message
    }

    pub(super) fn with_cut(mut self, is_cut: bool) -> Self {
        self.0.is_cut = is_cut;
        self
    }

    /// Takes the message and the problems from a changed copy of its JSON, so that nothing redacted there stays here.
    pub(super) fn reword(&mut self, text: &str) {
        if let Some(changed) = Self::from_rendered(text) {
            self.0.message = changed.0.message;
            self.0.problems = changed.0.problems;
        } else {
            text.clone_into(&mut self.0.message);
            self.0.problems.clear();
        }
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message that the model reads.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether another call can succeed and is safe to make. The kind says whether that call must differ.
    pub fn retryable(&self) -> bool {
        self.0.retryable
    }

    /// How long the handler asked the model to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after_ms.map(Duration::from_millis)
    }

    /// What is wrong with the arguments. Empty unless the kind is [`ErrorKind::InvalidArguments`].
    pub fn problems(&self) -> &[Problem] {
        &self.0.problems
    }

    /// The cause that was kept from the model: a handler's own error, a panic's message, or advice for the application.
    ///
    /// [`Error::source`] has one more link before this cause, by which a wrapped `ToolError` is found again.
    pub fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }

    /// The JSON that the model reads. To fit `max_bytes`, all problems but the first are dropped, then the middle of the
    /// message, and then that problem.
    pub(crate) fn render(&mut self, max_bytes: usize) -> String {
        while self.0.problems.len() > 1 && self.to_json().len() > max_bytes {
            self.0.problems.pop();
        }
        let whole = std::mem::take(&mut self.0.message);
        let mut json = self.fit_message(&whole, max_bytes);
        if json.len() > max_bytes && self.0.problems.pop().is_some() {
            json = self.fit_message(&whole, max_bytes);
        }
        self.0.is_cut |= self.0.message != whole;
        json
    }

    /// Sets the message to as much of `whole` as fits, and returns the JSON.
    fn fit_message(&mut self, whole: &str, max_bytes: usize) -> String {
        let mut room = whole.len().min(max_bytes);
        loop {
            self.0.message = excerpt::cut(whole, room).into_owned();
            let json = self.to_json();
            if json.len() <= max_bytes || room == 0 {
                return json;
            }
            // The message loses the share that the JSON is too long by. An escape takes at most six bytes.
            let excess = json.len() - max_bytes;
            let share = excess.saturating_mul(self.0.message.len()) / json.len();
            let excess = share.max(excess.div_ceil(6));
            room = room.min(self.0.message.len()).saturating_sub(excess);
        }
    }

    fn to_json(&self) -> String {
        serde_json::to_string(&Envelope { error: &self.0 }).expect("strings and numbers serialize")
    }

    /// Whether [`render`](Self::render) cut the message.
    pub(crate) fn is_cut(&self) -> bool {
        self.0.is_cut
    }

    /// Reads what [`render`](Self::render) wrote.
    pub(crate) fn from_rendered(json: &str) -> Option<Self> {
        serde_json::from_str(json)
            .ok()
            .map(|Envelope { error }| Self(error))
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), OneLine(self.message()))?;
        self.problems().iter().try_for_each(|problem| {
            write!(
                f,
                " [{}: {}]",
                OneLine(problem.path()),
                OneLine(problem.message())
            )
        })
    }
}

impl From<BoxError> for ToolError {
    fn from(error: BoxError) -> Self {
        Self::from_boxed(error, false)
    }
}

impl From<std::io::Error> for ToolError {
    fn from(error: std::io::Error) -> Self {
        Self::from_boxed(error.into(), false)
    }
}

impl From<serde_json::Error> for ToolError {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}
