//! Bounding and escaping text that a model or a server wrote.

use std::borrow::Cow;
use std::fmt;

/// How many bytes of a name, key or value are repeated in a message or a log line.
pub(crate) const ECHO_BYTES: usize = 64;

/// The longest start of `text` that fits in `max` bytes.
pub(crate) fn prefix(text: &str, max: usize) -> &str {
    let end = (0..=max.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// `text`, or its first `max` bytes and an ellipsis.
pub(crate) fn shorten(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("{}…", prefix(text, max)))
    }
}

/// The CRC-32 that keeps a shortened name distinct. Stored calls have such names, so it may never change.
pub(crate) fn crc32(name: &str) -> u32 {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    let mut crc = u32::MAX;
    for byte in name.bytes() {
        crc ^= u32::from(byte);
        for _ in 0..u8::BITS {
            crc = (crc >> 1) ^ ((crc & 1) * POLYNOMIAL);
        }
    }
    !crc
}

/// Displays untrusted text quoted, cut short and with control characters escaped.
pub(crate) struct Echo<'a>(pub(crate) &'a str);

impl fmt::Display for Echo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", shorten(self.0, ECHO_BYTES))
    }
}

/// Displays untrusted text on one line, with control characters escaped.
pub(crate) struct OneLine<'a>(pub(crate) &'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '"' | '\'' | '\\' => write!(f, "{c}"),
            _ => write!(f, "{}", c.escape_debug()),
        })
    }
}
