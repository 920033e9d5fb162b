//! A lenient view of one JSON value. What is missing, or has an unexpected type, reads as empty.

use std::borrow::Cow;

use super::escapes::{LoneSurrogate, carry_surrogate, mend_surrogates};
use super::{raw, scalars};

/// One value in an index. The spans of all that it holds come after it.
#[derive(Clone, Copy, Default)]
pub(super) struct Span<'a> {
    /// Its key, still escaped, if it is a member of an object.
    pub(super) key: &'a str,
    pub(super) text: &'a str,
    /// How many spans it takes, with its own.
    pub(super) count: usize,
}

/// A value in JSON text. The default is a missing one.
#[derive(Clone, Copy, Default)]
pub(crate) struct JsonNode<'a> {
    text: &'a str,
    /// The spans of what it holds. Without them, each look-up scans the text.
    spans: &'a [Span<'a>],
}

impl<'a> JsonNode<'a> {
    /// A view of text that is known to be JSON, or the start of it.
    pub(crate) fn unindexed(text: &'a str) -> Self {
        let text = text.trim_ascii_start();
        Self { text, spans: &[] }
    }

    /// The value that the first span stands for.
    pub(super) fn indexed(spans: &'a [Span<'a>]) -> Self {
        Self {
            text: spans[0].text,
            spans: &spans[1..],
        }
    }

    /// A member of an object. Of a repeated key, it is the last value that is not null.
    ///
    /// Inlined, it compares with a constant key, which takes a third off the time to read an event.
    #[inline]
    pub(crate) fn get(self, key: &str) -> Self {
        let mut found = Self::default();
        for (name, value) in self.members() {
            if name == key && (!value.is_null() || !found.exists()) {
                found = value;
            }
        }
        found
    }

    /// Each value that an object has for this key.
    pub(crate) fn all(self, key: &str) -> impl Iterator<Item = Self> {
        let members = self.members();
        members.filter_map(move |(name, value)| (name == key).then_some(value))
    }

    /// The items of each list that an object has for this key.
    pub(crate) fn list(self, key: &str) -> impl Iterator<Item = Self> {
        self.all(key).flat_map(Self::items)
    }

    /// The members of an object. Their keys are still escaped.
    pub(crate) fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.children(b'{')
    }

    /// The items of a list. An object counts as a list of one.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let items = self.children(b'[').map(|(_, item)| item);
        items.chain(self.is_object().then_some(self))
    }

    /// The values directly inside this one, if it starts with `open`.
    fn children(self, open: u8) -> Children<'a> {
        if self.text.as_bytes().first() != Some(&open) {
            Children::Indexed(&[])
        } else if self.spans.is_empty() {
            Children::Scanned {
                inside: &self.text[1..],
                has_keys: open == b'{',
            }
        } else {
            Children::Indexed(self.spans)
        }
    }

    /// This value, or the other if this is null or missing.
    pub(crate) fn or(self, other: Self) -> Self {
        if self.is_null() { other } else { self }
    }

    pub(crate) fn exists(self) -> bool {
        !self.text.is_empty()
    }

    /// Whether it is null or missing.
    pub(crate) fn is_null(self) -> bool {
        matches!(self.text, "" | "null")
    }

    /// Whether it is null, missing, or an empty string or list.
    pub(crate) fn is_blank(self) -> bool {
        raw::is_blank(self.text)
    }

    pub(crate) fn is_string(self) -> bool {
        self.text.starts_with('"')
    }

    pub(crate) fn is_list(self) -> bool {
        self.text.starts_with('[')
    }

    pub(crate) fn is_object(self) -> bool {
        self.text.starts_with('{')
    }

    /// Its exact JSON text.
    pub(crate) fn raw(self) -> &'a str {
        self.text
    }

    /// Cuts the text that this value was found in: what comes before it, the value, and what comes after.
    #[cfg(feature = "mcp")]
    pub(crate) fn split(self, whole: &str) -> Option<[&str; 3]> {
        let address = self.exists().then(|| self.text.as_ptr().addr())?;
        let start = address.checked_sub(whole.as_ptr().addr())?;
        let (before, rest) = whole.split_at_checked(start)?;
        let (value, after) = rest.split_at_checked(self.text.len())?;
        Some([before, value, after])
    }

    /// The text of a string.
    pub(crate) fn str(self) -> Cow<'a, str> {
        self.decode(|string| mend_surrogates(string, LoneSurrogate::Replace))
    }

    /// A piece of streamed text. A server that counts in UTF-16 may cut it in the middle of a character.
    pub(crate) fn piece(self, carried: &mut Option<u16>) -> Cow<'a, str> {
        self.decode(|string| {
            mend_surrogates(&carry_surrogate(string, carried), LoneSurrogate::Replace)
        })
    }

    /// A string or a number, as text.
    pub(crate) fn id(self) -> Cow<'a, str> {
        match self.text.as_bytes() {
            [b'-' | b'0'..=b'9', ..] => self.text.into(),
            _ => self.str(),
        }
    }

    /// The text of a call's arguments, whether they come in a string or as themselves.
    pub(crate) fn arguments(self) -> Cow<'a, str> {
        if self.is_string() || self.is_null() {
            self.decode(|string| mend_surrogates(string, LoneSurrogate::Spell))
        } else {
            self.text.into()
        }
    }

    /// A whole number, also where it is quoted or ends in `.0`.
    pub(crate) fn count(self) -> Option<u64> {
        let digits = self.text.trim_matches('"');
        digits.strip_suffix(".0").unwrap_or(digits).parse().ok()
    }

    /// Decodes a string. `mend` rewrites one that holds half a character.
    fn decode(self, mend: impl FnOnce(&str) -> String) -> Cow<'a, str> {
        if !self.is_string() {
            return Cow::default();
        }
        if let Some((text, _)) = scalars::string(self.text) {
            return text;
        }
        let mended = mend(self.text);
        let (text, _) = scalars::string(&mended).unwrap_or_default();
        text.into_owned().into()
    }
}

/// The values in an object or a list that are still to come, each with its key.
enum Children<'a> {
    Indexed(&'a [Span<'a>]),
    Scanned { inside: &'a str, has_keys: bool },
}

impl<'a> Iterator for Children<'a> {
    type Item = (&'a str, JsonNode<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::Indexed(spans) => {
                let first = spans.first()?;
                Some((
                    first.key,
                    JsonNode::indexed(spans.split_off(..first.count)?),
                ))
            }
            Self::Scanned { inside, has_keys } => scan(inside, *has_keys),
        }
    }
}

#[cold]
fn scan<'a>(inside: &mut &'a str, has_keys: bool) -> Option<(&'a str, JsonNode<'a>)> {
    let first = raw::take_value(inside)?;
    if !has_keys {
        return Some(("", JsonNode::unindexed(first)));
    }
    let key = first.strip_prefix('"')?.strip_suffix('"')?;
    let value = raw::take_value(inside).unwrap_or_default();
    Some((key, JsonNode::unindexed(value)))
}
