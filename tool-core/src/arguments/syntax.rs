//! JSON text without a schema: skipping, syntax errors, and the repairs that come before parsing.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::Refusal;
use crate::schema::JsonType;

const WHITESPACE: [char; 4] = [' ', '\t', '\r', '\n'];

impl From<JiterError> for Refusal {
    #[cold]
    fn from(error: JiterError) -> Self {
        use JsonErrorType::{
            EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
        };
        match error.error_type {
            JiterErrorType::JsonError(
                EofWhileParsingList
                | EofWhileParsingObject
                | EofWhileParsingString
                | EofWhileParsingValue,
            ) => Self::Truncated,
            other => Self::InvalidJson(format!("{other} at byte {}", error.index)),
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

/// serde_json reads an object with such a key as something else, if its cargo features say so.
pub(crate) fn is_reserved_key(key: &str) -> bool {
    key.starts_with("$serde_json::private::")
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

/// The inside of a Markdown code fence, if the text is one whole fence. Any language may be named.
pub(super) fn unfence(text: &str) -> Option<&str> {
    let text = text.trim_matches(WHITESPACE);
    let opened = text.trim_start_matches('`');
    let fence = &text[..text.len() - opened.len()];
    let inside = opened.strip_suffix(fence).filter(|_| fence.len() >= 3)?;

    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let named = inside.trim_start_matches(' ');
    let rest = named.trim_start_matches(is_in_name);
    let language = &named[..named.len() - rest.len()];
    // On the fence's own line, any other word may be the start of the content.
    let ends_line = rest.trim_start_matches(' ').starts_with(['\r', '\n']);
    let is_language = ends_line || language.eq_ignore_ascii_case("json");
    let content = if is_language { rest } else { inside };
    Some(content.trim_matches(WHITESPACE))
}

/// The text of the value of an object's only key, if that key is this one.
pub(super) fn sole_value<'t>(text: &'t str, key: &str, levels: usize) -> Option<&'t str> {
    let mut json = Jiter::new(text.as_bytes());
    if json.next_object().ok()? != Some(key) {
        return None;
    }
    let peek = json.peek().ok()?;
    let start = json.current_index();
    skip(&mut json, peek, levels).ok()?;
    let value = &text[start..json.current_index()];
    json.next_key().ok()?.is_none().then_some(value)
}

/// The text with the line breaks inside its strings escaped, if it has any.
pub(super) fn escape_line_breaks(text: &str) -> Option<String> {
    let mut escaped = String::with_capacity(text.len());
    let mut in_string = false;
    let mut after_backslash = false;
    for c in text.chars() {
        match c {
            '\n' if in_string && !after_backslash => escaped.push_str("\\n"),
            '\r' if in_string && !after_backslash => escaped.push_str("\\r"),
            _ => escaped.push(c),
        }
        if c == '"' && !after_backslash {
            in_string = !in_string;
        }
        after_backslash = c == '\\' && !after_backslash;
    }
    (escaped.len() > text.len()).then_some(escaped)
}
