//! The escapes in JSON strings that stand for half a character.

use std::fmt::Write as _;

pub(crate) use super::scalars::{UNIT_BYTES, unit};

/// What becomes of an escape for half a character, which no Rust string can hold.
#[derive(Clone, Copy)]
pub(crate) enum LoneSurrogate {
    /// U+FFFD.
    Replace,
    /// The six characters of the escape. In arguments, the other half may follow; if not, they are invalid JSON.
    Spell,
}

/// Takes the first half of a character off the end of a JSON string, and puts the one taken before at its start.
pub(super) fn carry_surrogate(string: &str, carried: &mut Option<u16>) -> String {
    let mut inside = string.get(1..string.len() - 1).unwrap_or_default();
    let start = carried
        .take()
        .map(|half| format!("\\u{half:x}"))
        .unwrap_or_default();
    if let Some((before, end)) = inside.split_at_checked(inside.len().saturating_sub(UNIT_BYTES))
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
            Some(0xD800..=0xDBFF) if matches!(unit(&rest[UNIT_BYTES..]), Some(0xDC00..=0xDFFF)) => {
                2 * UNIT_BYTES
            }
            Some(half @ 0xD800..=0xDFFF) => {
                let _ = match lone {
                    LoneSurrogate::Replace => write!(mended, "\\ufffd"),
                    LoneSurrogate::Spell => write!(mended, "\\\\u{half:x}"),
                };
                rest = &rest[UNIT_BYTES..];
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
