//! Working out what a provider's error means.
//!
//! Relays pass on any provider's error in any format, so every error is matched against the shapes of all formats.

use std::time::Duration;

use serde_json::Value;

use super::overflow::is_overflow;
use crate::json::raw::small_value;
use crate::provider::Provider;

/// How one format's providers report failures.
pub(crate) struct ErrorShapes {
    /// Names the cause of a failure whose body leaves no doubt about it. That outranks the status.
    pub(crate) cause: fn(&Failure<'_>) -> Option<Cause>,
    /// Lower-case parts of codes that suggest a fault of the server. They count where no status of failure does.
    pub(crate) server_faults: &'static [&'static str],
    /// Reads how long to wait from the body.
    pub(crate) retry_after: fn(&Failure<'_>) -> Option<Duration>,
    /// The header that has the error's code, up to any colon, if the body does not.
    pub(crate) code_header: Option<&'static str>,
    /// What a message calls the tool choice when it refuses one, in lower-case letters alone.
    pub(crate) choice_names: &'static [&'static str],
}

/// Why a request failed. Where an error matches several causes, the last of these holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    /// The server is busy, or a rate limit was reached that will lift.
    Busy,
    /// A quota or a balance is used up.
    Exhausted,
    /// The request is too long.
    Overflow,
    /// The server refused a call that the model wrote. The message may quote the model.
    BadCall,
}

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
    status: Option<u16>,
    pub(crate) headers: Headers<'a>,
    /// The error's JSON, without the wrapping around it.
    pub(crate) error: &'a Value,
    pub(crate) message: String,
    /// The names and numbers that the error goes by.
    codes: Vec<String>,
    /// All that the error says, in lower case.
    text: String,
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
        for name in all_shapes().filter_map(|shapes| shapes.code_header) {
            let value = headers.get(name).unwrap_or_default();
            codes.push(value.split(':').next().unwrap_or_default().to_owned());
        }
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

    /// Whether one of the error's codes is among these, in any case.
    pub(crate) fn has_code(&self, known: &[&str]) -> bool {
        let is_known = |code: &String| known.iter().any(|known| known.eq_ignore_ascii_case(code));
        self.codes.iter().any(is_known)
    }

    /// Whether the message has one of these lower-case phrases.
    pub(crate) fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    /// The HTTP status, which an error inside a reply may give as its code.
    pub(crate) fn status(&self) -> Option<u16> {
        let mut numbers = self.codes.iter().filter_map(|code| code.parse().ok());
        let in_body = numbers.find(|number| (400..600).contains(number));
        self.status.or(in_body)
    }

    pub(crate) fn cause(&self) -> Option<Cause> {
        let overflow =
            is_overflow(self.status(), &self.message, &self.codes).then_some(Cause::Overflow);
        all_shapes()
            .filter_map(|shapes| (shapes.cause)(self))
            .chain(overflow)
            .max()
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        all_shapes().find_map(|shapes| (shapes.retry_after)(self))
    }

    /// Whether the same request can succeed later, for a failure without a known [`Cause`].
    pub(crate) fn seems_transient(&self) -> bool {
        if matches!(self.status(), Some(408 | 409 | 429 | 500..)) {
            return true;
        }
        if self.status.is_some() {
            return false;
        }
        // With no code, the message is all there is to go by.
        let words = if self.codes.is_empty() {
            self.text.replace(' ', "_")
        } else {
            self.codes.join(" ").to_ascii_lowercase()
        };
        let mut faults = all_shapes().flat_map(|shapes| shapes.server_faults);
        faults.any(|fault| words.contains(fault))
    }
}

/// Whether an error's message is about the tool choice. No provider has a code for that.
pub(crate) fn names_tool_choice(message: &str) -> bool {
    let letters = message.to_ascii_lowercase().replace(['_', ' '], "");
    let mut names = all_shapes().flat_map(|shapes| shapes.choice_names);
    names.any(|name| letters.contains(name))
}

/// Reads a positive number of units, each of so many seconds.
pub(crate) fn duration(text: &str, unit_seconds: f64) -> Option<Duration> {
    let count = text.parse().ok().filter(|count: &f64| *count > 0.0)?;
    Some(Duration::try_from_secs_f64(count * unit_seconds).unwrap_or(Duration::MAX))
}

fn all_shapes() -> impl Iterator<Item = &'static ErrorShapes> {
    let providers = Provider::ALL.iter();
    providers.map(|provider| provider.wire().errors)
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
