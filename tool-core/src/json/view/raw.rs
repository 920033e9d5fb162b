//! Work on JSON text that leaves its digits and its order alone.

use std::mem::take;

use memchr::memchr2;
use serde_json::Value;

/// A `Value` can take over thirty times the memory of its text.
const MAX_VALUE_BYTES: usize = 1 << 20;

/// The value of JSON that a model or a server wrote, unless it is broken or large.
pub(crate) fn small_value(json: &str) -> Option<Value> {
    if json.len() > MAX_VALUE_BYTES {
        return None;
    }
    serde_json::from_str(json).ok()
}

/// Appends one JSON value without the white space between its tokens.
pub(crate) fn push_compact(out: &mut String, json: &str) {
    if !json.starts_with(['{', '[']) {
        return out.push_str(json);
    }
    let bytes = json.as_bytes();
    let mut copied = 0;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        if byte == b'"' {
            at = string_end(bytes, at);
        } else if byte.is_ascii_whitespace() {
            out.push_str(&json[copied..at - 1]);
            copied = at;
        }
    }
    out.push_str(&json[copied..]);
}

pub(crate) fn compact(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    push_compact(&mut out, json);
    out
}

/// Takes the next key or value off the inside of an object or a list, unless none is there whole.
///
/// It only counts brackets, so the text must have been checked.
pub(super) fn take_value<'a>(inside: &mut &'a str) -> Option<&'a str> {
    let text = take(inside).trim_start_matches([',', ':', ' ', '\n', '\r', '\t']);
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    let mut at = 0;
    let end = loop {
        let byte = *bytes.get(at)?;
        at += 1;
        match byte {
            b'"' => at = string_end(bytes, at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => break at,
            b'}' | b']' if depth > 1 => depth -= 1,
            b'}' | b']' | b',' | b':' | ..=b' ' if depth == 0 => break at - 1,
            _ => {}
        }
    };
    *inside = &text[end..];
    (end > 0).then_some(&text[..end])
}

/// The position after the quote that closes the string which `at` is in.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if bytes[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    bytes.len()
}

/// Whether a JSON value is missing, null, or an empty string or list.
pub(crate) fn is_blank(json: &str) -> bool {
    let empty_list = || {
        json.strip_prefix('[')
            .is_some_and(|rest| rest.trim_ascii_start() == "]")
    };
    matches!(json, "" | "null" | "\"\"") || empty_list()
}
