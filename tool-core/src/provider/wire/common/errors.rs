//! Reading a provider's error, in whatever format it came.

use std::time::Duration;

use serde_json::Value;

use crate::json::raw::small_value;

/// A response's headers, with names in any case.
#[derive(Clone, Copy, Default)]
pub(crate) struct Headers<'a>(pub(crate) &'a [(&'a str, &'a [u8])]);

impl<'a> Headers<'a> {
    pub(crate) fn get(self, name: &str) -> Option<&'a str> {
        let mut headers = self.0.iter();
        let (_, value) = headers.find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(str::from_utf8(value).ok()?.trim())
    }
}

/// An error as a server sent it.
pub(crate) struct Failure<'a> {
    /// The HTTP status, if it is one of failure.
    pub(super) status: Option<u16>,
    pub(crate) headers: Headers<'a>,
    /// The error's JSON, without the wrapping around it.
    pub(crate) error: &'a Value,
    pub(crate) message: String,
    /// The names and numbers that the error goes by.
    pub(super) codes: Vec<String>,
    /// All that the error says, in lower case.
    pub(super) text: String,
}

impl<'a> Failure<'a> {
    /// Reads a body that is an error: flat, under `error`, first in a list, or a string.
    pub(crate) fn new(status: Option<u16>, headers: Headers<'a>, body: &'a Value) -> Self {
        let error = unwrapped(body);
        let mut message = message_of(error);

        let mut codes = Vec::new();
        for key in ["code", "status", "type", "status_code"] {
            if !error[key].is_null() {
                codes.push(plain(&error[key]));
            }
        }
        // Bedrock has the code in this header, up to any colon.
        let header = headers.get("x-amzn-errortype").unwrap_or_default();
        codes.extend(header.split(':').next().map(str::to_owned));
        codes.retain(|code| !matches!(code.as_str(), "" | "error"));

        // OpenRouter keeps the error of the provider behind it here (pydantic-ai, `models/openrouter.py`).
        let raw = &error["metadata"]["raw"];
        let raw_text = raw.as_str().unwrap_or_default();
        let text = if raw.is_null() || raw == "" {
            message.to_ascii_lowercase()
        } else {
            let parsed = small_value(raw_text);
            let relayed = message_of(unwrapped(parsed.as_ref().unwrap_or(raw)));
            message = format!("{message}: {relayed}");
            format!("{message} {raw_text}").to_ascii_lowercase()
        };
        Self {
            status,
            headers,
            error,
            message,
            codes,
            text,
        }
    }

    /// The code that says most: a name if there is one, and otherwise a number.
    pub(crate) fn code(&self) -> Option<&str> {
        let named = self.codes.iter().find(|code| code.parse::<u64>().is_err());
        named.or(self.codes.first()).map(String::as_str)
    }

    /// The HTTP status, which an error inside a reply may give as its code.
    pub(crate) fn status(&self) -> Option<u16> {
        let mut numbers = self.codes.iter().filter_map(|code| code.parse().ok());
        let in_body = numbers.find(|number| (400..600).contains(number));
        self.status.or(in_body)
    }
}

/// Reads a positive number of units, each of so many seconds.
pub(crate) fn duration(text: &str, unit_seconds: f64) -> Option<Duration> {
    let count = text.parse().ok().filter(|count: &f64| *count > 0.0)?;
    Some(Duration::try_from_secs_f64(count * unit_seconds).unwrap_or(Duration::MAX))
}

fn unwrapped(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    let inner = body.get("error").filter(|error| error.is_object());
    inner.unwrap_or(body)
}

fn message_of(error: &Value) -> String {
    let said = ["message", "Message", "error", "detail"].map(|key| &error[key]);
    let said = said.into_iter().find(|said| !said.is_null());
    plain(said.unwrap_or(error))
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
