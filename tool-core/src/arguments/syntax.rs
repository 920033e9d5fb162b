//! JSON text without a schema: skipping it, and its syntax errors.

use jiter::{Jiter, JiterError, Peek};

use super::Refusal;
use crate::json::is_cut_off;
use crate::schema::JsonType;
use crate::text::{ECHO_BYTES, OneLine, prefix};

pub(super) const WHITESPACE: [char; 4] = [' ', '\t', '\r', '\n'];

impl From<JiterError> for Refusal {
    #[cold]
    fn from(error: JiterError) -> Self {
        if is_cut_off(&error) {
            return Self::Truncated;
        }
        Self::InvalidJson {
            why: format!("{} at byte {}", error.error_type, error.index),
            at: error.index,
        }
    }
}

/// The type of the value that starts here. A byte that starts no value counts as a number, and fails as one.
#[inline]
pub(super) fn type_of(peek: Peek) -> JsonType {
    match peek {
        Peek::String => JsonType::String,
        Peek::Object => JsonType::Object,
        Peek::Array => JsonType::Array,
        Peek::True | Peek::False => JsonType::Bool,
        Peek::Null => JsonType::Null,
        _ => JsonType::Number,
    }
}

/// Steps over a value that may have `levels` levels. jiter's own skip has a fixed limit.
pub(super) fn skip(json: &mut Jiter, peek: Peek, levels: usize) -> Result<(), Refusal> {
    match peek {
        Peek::Array | Peek::Object if levels == 0 => return Err(Refusal::TooDeep),
        Peek::Array => {
            let mut item = json.known_array()?;
            while let Some(peek) = item {
                skip(json, peek, levels - 1)?;
                item = json.array_step()?;
            }
        }
        Peek::Object => {
            let mut has_key = json.next_object_bytes()?.is_some();
            while has_key {
                let peek = json.peek()?;
                skip(json, peek, levels - 1)?;
                has_key = json.next_key_bytes()?.is_some();
            }
        }
        _ => json.known_skip(peek)?,
    }
    Ok(())
}

/// The type of the one value that the text holds.
pub(crate) fn check(text: &str, levels: usize) -> Result<JsonType, Refusal> {
    let mut json = Jiter::new(text.as_bytes());
    let peek = json.peek()?;
    skip(&mut json, peek, levels)?;
    json.finish()?;
    Ok(type_of(peek))
}

/// Adds the text around a syntax error to its message, since a model cannot count bytes.
#[cold]
pub(super) fn quote_error(mut refusal: Refusal, text: &str) -> Refusal {
    if let Refusal::InvalidJson { why, at } = &mut refusal {
        let start = prefix(text, at.saturating_sub(ECHO_BYTES / 2)).len();
        let around = OneLine(prefix(&text[start..], ECHO_BYTES));
        *why = format!("{why}, in `{around}`");
    }
    refusal
}

/// Blank and `null` both mean that there are no arguments.
#[inline]
pub(super) fn or_empty_object(text: &str) -> &str {
    if !text.starts_with('{') && matches!(text.trim_matches(WHITESPACE), "" | "null") {
        "{}"
    } else {
        text
    }
}
