//! Writing and reading headers.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderName, HeaderValue};

/// No error repeats its input, which may be a key that was put in the wrong place.
pub(crate) fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let name = HeaderName::try_from(name.trim())
        .map_err(|_| "a header's name is empty, or has a character that HTTP forbids")?;
    let mut value = HeaderValue::try_from(value.trim())
        .map_err(|_| format!("the key or value for the header {name} has a control character"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

/// The delay in a `Retry-After`, which has a number of seconds or a date. Zero is no reason not to pause.
pub(crate) fn retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds @ 0.001..) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(value).ok()?;
    date.duration_since(SystemTime::now()).ok()
}
