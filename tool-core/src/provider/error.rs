//! Why a response is not a reply.

use std::fmt;

use serde_json::Value;

use super::Provider;
use super::wire::common::raw::small_value;
use crate::text::{OneLine, shorten};

/// How much of a provider's message is kept.
const MESSAGE_BYTES: usize = 2048;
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
pub struct ReplyError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ReplyErrorKind,
    message: String,
    code: Option<String>,
    retryable: bool,
}

impl ReplyError {
    #[cold]
    pub(super) fn new(kind: ReplyErrorKind, message: &str) -> Self {
        let message = shorten(message, MESSAGE_BYTES).into_owned();
        Self(Box::new(Details {
            kind,
            message,
            code: None,
            retryable: kind == ReplyErrorKind::Interrupted,
        }))
    }

    #[cold]
    pub(super) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ReplyErrorKind::Malformed, &message.to_string())
    }

    /// Reads an error that a provider sent: flat, under `error`, or as plain text.
    #[cold]
    pub(super) fn reported(text: &str) -> Self {
        let value = small_value(text).unwrap_or_else(|| Value::from(text.trim()));
        let error = value
            .get("error")
            .filter(|error| error.is_object())
            .unwrap_or(&value);
        let message = ["message", "error", "detail"]
            .iter()
            .map(|key| &error[key])
            .find(|said| !said.is_null());
        let mut this = Self::new(ReplyErrorKind::Provider, &plain(message.unwrap_or(error)));

        let codes = ["code", "status", "type", "status_code"]
            .iter()
            .map(|key| &error[key]);
        let codes: Vec<_> = codes
            .filter(|code| !code.is_null())
            .map(plain)
            .filter(|code| !matches!(&**code, "" | "error"))
            .collect();
        this.0.retryable = is_passing(&codes, this.message());
        let named = codes.iter().find(|code| code.parse::<u64>().is_err());
        this.0.code = named
            .or(codes.first())
            .map(|code| shorten(code, CODE_BYTES).into_owned());
        this
    }

    /// The provider said that it failed, and not why.
    #[cold]
    pub(super) fn failed() -> Self {
        let mut this = Self::new(
            ReplyErrorKind::Provider,
            "the reply failed part of the way through",
        );
        this.0.retryable = true;
        this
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

    /// Whether the body suggests that the same request can succeed later. An HTTP status of failure knows better.
    pub fn retryable(&self) -> bool {
        self.0.retryable
    }
}

fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn is_passing(codes: &[String], message: &str) -> bool {
    // With no code, the message is all there is to go by.
    let words = if codes.is_empty() {
        message.replace(' ', "_")
    } else {
        codes.join(" ")
    }
    .to_ascii_lowercase();
    let passing_status = codes
        .iter()
        .any(|code| matches!(code.parse(), Ok(408 | 409 | 429 | 500..=599_u16)));
    // Relays pass on any provider's codes, so those of every format count.
    let mut formats = Provider::ALL
        .iter()
        .map(|provider| provider.wire().errors());
    let has_any = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
    if formats.clone().any(|format| has_any(format.permanent)) {
        return false;
    }
    passing_status || formats.any(|format| has_any(format.transient))
}

impl fmt::Display for ReplyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.code()) {
            (ReplyErrorKind::Provider, Some(code)) => {
                write!(f, "provider error ({}): ", OneLine(code))?
            }
            (ReplyErrorKind::Provider, None) => f.write_str("provider error: ")?,
            _ => {}
        }
        OneLine(self.message()).fmt(f)
    }
}

impl std::error::Error for ReplyError {}
