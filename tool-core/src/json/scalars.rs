//! The strings and small integers in JSON text, which are most of what arguments and replies hold.
//!
//! jiter reads other numbers, skips values and words syntax errors. A call to it costs 100 instructions more than
//! reading a short value here. It also checks the UTF-8 of a string again, so Chinese text takes it four times as long.

#![expect(
    clippy::inline_always,
    reason = "the loops over fields keep their position in registers"
)]

use std::borrow::Cow;

/// The length of an escape such as `\u00e9`.
pub(crate) const UNIT_BYTES: usize = 6;

/// Where [`string_into`] has left a string's text.
pub(crate) enum Text<'j> {
    /// It has no escapes, and is a part of the JSON.
    Plain(&'j str),
    /// It is at the end of the buffer.
    Decoded,
}

/// Reads the string at the start of `json`, and gives the text after it.
///
/// Gives `None` if it is broken or holds half a character.
#[inline]
pub(crate) fn string(json: &str) -> Option<(Cow<'_, str>, &str)> {
    let mut decoded = String::new();
    match string_into(json, &mut decoded)? {
        (Text::Plain(text), rest) => Some((text.into(), rest)),
        (Text::Decoded, rest) => Some((decoded.into(), rest)),
    }
}

/// Like [`string`], with a buffer for a string that has escapes.
#[inline]
pub(crate) fn string_into<'j>(json: &'j str, buffer: &mut String) -> Option<(Text<'j>, &'j str)> {
    let inside = json.strip_prefix('"')?;
    let (mut plain, mut rest) = split_plain(inside);
    if let Some(after) = rest.strip_prefix('"') {
        return Some((Text::Plain(plain), after));
    }
    // The spare room holds most small calls' arguments.
    buffer.reserve(plain.len() + 64);
    loop {
        if !plain.is_empty() {
            buffer.push_str(plain);
        }
        // Most escapes are line breaks and quotes. Sparing them a jump table saves a fifth on source code.
        let after_escape = if let Some(after) = rest.strip_prefix("\\n") {
            buffer.push('\n');
            after
        } else if let Some(after) = rest.strip_prefix("\\\"") {
            buffer.push('"');
            after
        } else if let Some(after) = rest.strip_prefix('"') {
            return Some((Text::Decoded, after));
        } else {
            rare_escape(rest, buffer)?
        };
        (plain, rest) = split_plain(after_escape);
    }
}

/// What the string at the start of `json` holds, and the text after it, if it has no escapes and at most `max_bytes`.
#[inline(always)]
pub(crate) fn plain_string(json: &[u8], max_bytes: usize) -> Option<(&[u8], &[u8])> {
    let inside = json.strip_prefix(b"\"")?;
    let len = plain_length(&inside[..inside.len().min(max_bytes)]);
    let (text, rest) = inside.split_at_checked(len)?;
    Some((text, rest.strip_prefix(b"\"")?))
}

/// The number at the start of `json`, and the text after it, if it is only a few digits.
#[inline]
pub(crate) fn plain_integer(json: &[u8]) -> Option<(i64, &[u8])> {
    let [first @ b'0'..=b'9', rest @ ..] = json else {
        return None;
    };
    let mut value = i64::from(first - b'0');
    let mut rest = rest;
    // JSON allows no digit after a leading zero.
    while let [digit @ b'0'..=b'9', after @ ..] = rest
        && (1..i64::MAX / 100).contains(&value)
    {
        value = value * 10 + i64::from(digit - b'0');
        rest = after;
    }
    matches!(rest, [b',' | b'}' | b']' | b' ' | b'\n', ..]).then_some((value, rest))
}

/// The UTF-16 unit of the escape that `text` starts with.
pub(crate) fn unit(text: &str) -> Option<u16> {
    let digits: &[u8; 4] = text.as_bytes().strip_prefix(b"\\u")?.first_chunk()?;
    let mut unit = 0;
    for &digit in digits {
        unit = unit * 16 + char::from(digit).to_digit(16)?;
    }
    u16::try_from(unit).ok()
}

/// Decodes the escape that `text` starts with, and gives the text after it.
#[inline(never)]
fn rare_escape<'j>(text: &'j str, buffer: &mut String) -> Option<&'j str> {
    let decoded = match text.strip_prefix('\\')?.as_bytes().first()? {
        b'\\' => '\\',
        b'/' => '/',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'r' => '\r',
        b't' => '\t',
        b'u' => return unicode_escapes(text, buffer),
        _ => return None,
    };
    buffer.push(decoded);
    Some(&text[2..])
}

/// Decodes the `\u` escapes that `text` starts with, and gives the text after them.
///
/// Some servers escape all but ASCII, and reading those in a run halves the time.
#[inline(never)]
fn unicode_escapes<'j>(text: &'j str, buffer: &mut String) -> Option<&'j str> {
    let mut rest = text;
    while rest.starts_with("\\u") {
        let decoded = unicode_escape(rest)?;
        buffer.push(decoded);
        rest = &rest[UNIT_BYTES * decoded.len_utf16()..];
    }
    Some(rest)
}

/// The character of an escape such as `\u00e9`, or of the pair for one outside the basic plane.
fn unicode_escape(text: &str) -> Option<char> {
    let first = unit(text)?;
    if let Some(decoded) = char::from_u32(first.into()) {
        return Some(decoded);
    }
    let second = unit(&text[UNIT_BYTES..])?;
    char::decode_utf16([first, second]).next()?.ok()
}

/// Splits before the first quote, backslash or control character.
///
/// The compiler unrolls the scan of a block, which saves a tenth on source code and a quarter on prose.
#[inline(always)]
fn split_plain(text: &str) -> (&str, &str) {
    let (blocks, tail) = text.as_bytes().as_chunks::<64>();
    let mut len = 0;
    for block in blocks {
        let plain_bytes = plain_length(block);
        len += plain_bytes;
        if plain_bytes < block.len() {
            return text.split_at(len);
        }
    }
    text.split_at(len + plain_length(tail))
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    let (words, tail) = bytes.as_chunks();
    let mut len = 0;
    for &word in words {
        let special = special_bytes(u64::from_le_bytes(word));
        if special != 0 {
            return len + special.trailing_zeros() as usize / 8;
        }
        len += 8;
    }
    let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..b' ');
    len + tail.iter().take_while(is_plain).count()
}

/// A word whose lowest set bit is in the first quote, backslash or control character of these eight bytes.
#[inline]
fn special_bytes(word: u64) -> u64 {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // Subtracting borrows from, and so sets, the top bit of the first byte that is below the limit.
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit));
    // Flipping this bit swaps the quote with the space, which puts it next to the control characters.
    let quotes_and_controls = below(word ^ each(b'"' ^ b' '), b' ' + 1);
    let backslashes = below(word ^ each(b'\\'), 1);
    (quotes_and_controls | backslashes) & !word & each(0x80)
}
