//! The rule for a tool's name, which is what every provider accepts.

use crate::text;

pub(crate) const MAX_BYTES: usize = 64;

/// The rule in words, for errors.
pub(super) const RULE: &str =
    "a name has 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a letter or `_`";

pub(crate) fn is_legal(name: &str) -> bool {
    name.len() <= MAX_BYTES && name.starts_with(is_legal_start) && name.chars().all(is_legal_char)
}

pub(crate) fn is_legal_start(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_'
}

pub(crate) fn is_legal_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The two joined. If that is too long, its end gives way to a checksum of the whole, so that names stay distinct.
pub(super) fn prefixed(prefix: &str, name: &str) -> String {
    let whole = [prefix, name].concat();
    if whole.len() <= MAX_BYTES {
        return whole;
    }
    let suffix = format!("_{:08x}", text::crc32(&whole));
    [text::prefix(&whole, MAX_BYTES - suffix.len()), &suffix].concat()
}

/// The name for a built-in tool: `wanted`, or `wanted_2` if one of the application's tools has that name, and so on.
pub(crate) fn unused(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}
