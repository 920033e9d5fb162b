//! What a response says about trying again, read as the OpenAI and Anthropic SDKs read it.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;

use crate::TransportError;

pub(super) fn can_pass(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 409 | 429 | 500..)
}

pub(super) fn with_hints(mut error: TransportError, headers: &HeaderMap) -> TransportError {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    if let Some(should_retry) = header("x-should-retry").and_then(|value| value.parse().ok()) {
        error = error.with_retryable(should_retry);
    }
    let date = |text| {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    let delay = (header("retry-after-ms").and_then(|text| duration(text, 1e-3))).or_else(|| {
        header("retry-after").and_then(|text| duration(text, 1.0).or_else(|| date(text)))
    });
    match delay {
        Some(delay) => error.with_retry_after(delay),
        None => error,
    }
}

/// A positive number of units, each of so many seconds.
fn duration(text: &str, unit: f64) -> Option<Duration> {
    let count = text.parse().ok().filter(|count: &f64| *count > 0.0)?;
    Some(Duration::try_from_secs_f64(count * unit).unwrap_or(Duration::MAX))
}
