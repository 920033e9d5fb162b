//! The escapes of JSON strings, also those that stand for half a character.

use std::borrow::Cow;
use std::fmt::Write as _;

use crate::text::plain_length;

/// Decodes a string from after its opening quote, and moves `rest` past its closing one.
///
/// Gives `None` if the string is broken or holds half a character. jiter takes bytes, so it would check the UTF-8 of
/// a reply again and give the result in a buffer of its own. That takes up to 1.7 times as long for text that is not all ASCII.
#[inline]
pub(super) fn unescape<'a>(rest: &mut &'a str) -> Option<Cow<'a, str>> {
    let start = take_plain(rest);
    if let Some(after) = rest.strip_prefix('"') {
        *rest = after;
        return Some(start.into());
    }
    // The spare room holds most small calls' arguments.
    let mut text = String::with_capacity(start.len() + 64);
    text.push_str(start);
    let mut unread = *rest;
    while unread.starts_with('\\') {
        text.push(take_escape(&mut unread)?);
        if !unread.starts_with('\\') {
            text.push_str(take_plain(&mut unread));
        }
    }
    *rest = unread.strip_prefix('"')?;
    Some(text.into())
}

#[inline]
fn take_plain<'a>(rest: &mut &'a str) -> &'a str {
    let (plain, after) = rest.split_at(plain_length(rest.as_bytes()));
    *rest = after;
    plain
}

#[inline]
fn take_escape(rest: &mut &str) -> Option<char> {
    let decoded = match rest.as_bytes().get(1)? {
        b'"' => '"',
        b'\\' => '\\',
        b'/' => '/',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => return take_unicode_escape(rest),
    };
    *rest = &rest[2..];
    Some(decoded)
}

/// Takes one escape such as `\u00e9`, or the pair for a character outside the basic plane.
fn take_unicode_escape(rest: &mut &str) -> Option<char> {
    let first = unit(rest)?;
    *rest = &rest[6..];
    if let Some(decoded) = char::from_u32(first.into()) {
        return Some(decoded);
    }
    let second = unit(rest)?;
    *rest = &rest[6..];
    char::decode_utf16([first, second]).next()?.ok()
}

/// What becomes of an escape for half a character, which no Rust string can hold.
#[derive(Clone, Copy)]
pub(super) enum LoneSurrogate {
    /// U+FFFD.
    Replace,
    /// The six characters of the escape. In arguments, the other half may follow; if not, they are invalid JSON.
    Spell,
}

/// The UTF-16 unit of the escape that `text` starts with.
fn unit(text: &str) -> Option<u16> {
    let digits: &[u8; 4] = text.as_bytes().strip_prefix(b"\\u")?.first_chunk()?;
    let mut unit = 0;
    for &digit in digits {
        unit = unit * 16 + char::from(digit).to_digit(16)?;
    }
    u16::try_from(unit).ok()
}

/// Takes the first half of a character off the end of a JSON string, and puts the one taken before at its start.
pub(super) fn carry_surrogate(string: &str, carried: &mut Option<u16>) -> String {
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
pub(super) fn mend_surrogates(json: &str, lone: LoneSurrogate) -> String {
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
