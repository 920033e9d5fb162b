//! Edits to JSON text that leave its digits and its order alone.

use std::fmt::Write as _;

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

/// What becomes of an escape for half a character, which no Rust string can hold.
#[derive(Clone, Copy)]
pub(crate) enum LoneSurrogate {
    /// U+FFFD.
    Replace,
    /// The six characters of the escape. In arguments, the other half may follow; if not, they are invalid JSON.
    Spell,
}

/// The UTF-16 unit of the escape that `text` starts with.
fn unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

/// Takes the first half of a character off the end of a JSON string, and puts the one taken before at its start.
pub(crate) fn carry_surrogate(string: &str, carried: &mut Option<u16>) -> String {
    let mut inside = &string[1..string.len() - 1];
    let start = carried
        .take()
        .map(|half| format!("\\u{half:x}"))
        .unwrap_or_default();
    if let Some((before, end)) = inside.split_at_checked(inside.len().saturating_sub(6))
        && let Some(half @ 0xD800..=0xDBFF) = unit(end)
        && !ends_in_escape(before)
    {
        inside = before;
        *carried = Some(half);
    }
    ["\"", &start, inside, "\""].concat()
}

fn ends_in_escape(text: &str) -> bool {
    let backslashes = text.len() - text.trim_end_matches('\\').len();
    backslashes % 2 == 1
}

/// Rewrites each escape for half a character whose other half is missing.
pub(crate) fn mend_surrogates(json: &str, lone: LoneSurrogate) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let length = match unit(rest) {
            Some(0xD800..=0xDBFF) if matches!(unit(&rest[6..]), Some(0xDC00..=0xDFFF)) => 12,
            Some(half @ 0xD800..=0xDFFF) => {
                let _ = match lone {
                    LoneSurrogate::Replace => write!(mended, "\\ufffd"),
                    LoneSurrogate::Spell => write!(mended, "\\\\u{half:x}"),
                };
                rest = &rest[6..];
                0
            }
            _ if rest.starts_with("\\\\") => 2,
            _ => 1,
        };
        mended.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    mended + rest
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
            at += bytes[at..]
                .iter()
                .take_while(|byte| byte.is_ascii_whitespace())
                .count();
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

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string serializes")
}

/// Whether a JSON value is missing, null, or an empty string or list.
pub(crate) fn is_blank(json: &str) -> bool {
    let empty_list = || {
        json.strip_prefix('[')
            .is_some_and(|rest| rest.trim_ascii_start() == "]")
    };
    matches!(json, "" | "null" | "\"\"") || empty_list()
}
