//! Reading a response whose status is one of failure.

use std::time::Duration;

use super::TransportError;
use crate::provider::ReplyError;
use crate::provider::wire::common::cause::Cause;
use crate::provider::wire::common::errors::{Headers, duration};

impl TransportError {
    /// The error for a response whose status is not one of success, from any provider. It is for a transport of your
    /// own, which then tells errors apart as `Http` does.
    ///
    /// The body outranks the status, so a spent quota is not retried although it comes as a 429. Headers are pairs of a
    /// name and a value; a reference to the crate `http`'s `HeaderMap` will do. A server may echo a credential, and
    /// nothing here hides it. A `Retry-After` is read as seconds; pass the time until a date to
    /// [`with_retry_after`](Self::with_retry_after), as `Http` does.
    ///
    /// ```
    /// use tool_core::transport::TransportError;
    ///
    /// let body = br#"{"error":{"message":"No credit is left.","code":"insufficient_quota"}}"#;
    /// let error = TransportError::from_response(429, [("content-type", "application/json")], body);
    /// assert_eq!(error.code(), Some("insufficient_quota"));
    /// assert!(!error.retryable());
    /// ```
    pub fn from_response(
        status: u16,
        headers: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
        body: &[u8],
    ) -> Self {
        let owned: Vec<_> = headers.into_iter().collect();
        let borrowed: Vec<_> = owned
            .iter()
            .map(|(name, value)| (name.as_ref(), value.as_ref()))
            .collect();
        refusal(status, Headers(&borrowed), body)
    }
}

/// Reads the body, and then the hints on retrying that the providers' SDKs look for in the headers.
fn refusal(status: u16, headers: Headers<'_>, body: &[u8]) -> TransportError {
    let reported = ReplyError::refused(status, headers, body);
    let is_open_to_hints = matches!(reported.cause(), None | Some(Cause::Busy));
    let mut error = TransportError::from(reported).with_status(status);

    let should_retry = headers.get("x-should-retry");
    if is_open_to_hints && let Some(Ok(should_retry)) = should_retry.map(str::parse) {
        error = error.with_retryable(should_retry);
    }
    match retry_after(headers) {
        Some(delay) => error.with_retry_after(delay),
        None => error,
    }
}

fn retry_after(headers: Headers<'_>) -> Option<Duration> {
    if let Some(milliseconds) = headers.get("retry-after-ms")
        && let Some(delay) = duration(milliseconds, 1e-3)
    {
        return Some(delay);
    }
    duration(headers.get("retry-after")?, 1.0)
}
