//! Decoding a call's arguments while they stream, for display. Each byte is read once.
//!
//! Nothing here validates: text that is not JSON is shown as far as it makes sense, and then not at all.

use std::fmt::Write as _;

use memchr::memchr2;

use crate::json::escapes::{UNIT_BYTES, unit};

/// A listener may copy the pointer with each fragment, so a model must not be able to make it long.
const MAX_POINTER_BYTES: usize = 1024;

/// Follows growing JSON text, and reports the text of each string, number and constant with its JSON Pointer.
#[derive(Debug, Default)]
pub(crate) struct Fields {
    state: FieldState,
    /// The objects and arrays that are open, outermost first.
    containers: Vec<Container>,
    pointer: String,
    /// The start of an escape that the last fragment ended in.
    escape: String,
    /// Decoded text that has not been reported, or the key so far.
    text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum FieldState {
    #[default]
    BeforeValue,
    BeforeKey,
    InKey,
    InString,
    /// In a number, `true`, `false` or `null`.
    InLiteral,
    /// After a key or a value.
    BeforePunctuation,
    Stopped,
}

#[derive(Debug)]
struct Container {
    /// The length of the container's own pointer.
    pointer_length: usize,
    /// The position of the current item, in an array.
    index: Option<usize>,
}

impl Fields {
    /// Reads the next fragment. `report` gets a pointer and more of the text there.
    pub(crate) fn push(&mut self, fragment: &str, mut report: impl FnMut(&str, &str)) {
        let mut rest = fragment;
        while !rest.is_empty() {
            rest = match self.state {
                FieldState::Stopped => return,
                FieldState::InKey | FieldState::InString => self.string(rest, &mut report),
                FieldState::InLiteral => self.literal(rest, &mut report),
                _ => self.punctuation(rest.trim_ascii_start()),
            };
            if self.pointer.len() > MAX_POINTER_BYTES {
                self.state = FieldState::Stopped;
            }
        }
    }

    fn punctuation<'a>(&mut self, text: &'a str) -> &'a str {
        let Some(first) = text.bytes().next() else {
            return text;
        };
        self.state = match (self.state, first) {
            (FieldState::BeforeValue, b'{') => self.open(None),
            (FieldState::BeforeValue, b'[') => self.open(Some(0)),
            (FieldState::BeforeValue, b'"') => FieldState::InString,
            (FieldState::BeforeValue, b'-' | b'0'..=b'9' | b't' | b'f' | b'n') => {
                self.state = FieldState::InLiteral;
                return text;
            }
            (FieldState::BeforeKey, b'"') => FieldState::InKey,
            (FieldState::BeforePunctuation, b':') => FieldState::BeforeValue,
            (FieldState::BeforePunctuation, b',') => {
                let index = self
                    .containers
                    .last_mut()
                    .and_then(|last| last.index.as_mut());
                if let Some(index) = index {
                    *index += 1;
                }
                self.begin_item()
            }
            (_, b'}' | b']') => {
                self.containers.pop();
                FieldState::BeforePunctuation
            }
            _ => FieldState::Stopped,
        };
        text.get(1..).unwrap_or_default()
    }

    fn open(&mut self, index: Option<usize>) -> FieldState {
        self.containers.push(Container {
            pointer_length: self.pointer.len(),
            index,
        });
        self.begin_item()
    }

    fn begin_item(&mut self) -> FieldState {
        let Some(container) = self.containers.last() else {
            return FieldState::Stopped;
        };
        self.pointer.truncate(container.pointer_length);
        self.pointer.push('/');
        match container.index {
            Some(index) => {
                let _ = write!(self.pointer, "{index}");
                FieldState::BeforeValue
            }
            None => FieldState::BeforeKey,
        }
    }

    fn literal<'a>(&mut self, text: &'a str, report: &mut impl FnMut(&str, &str)) -> &'a str {
        let rest =
            text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c));
        let literal = &text[..text.len() - rest.len()];
        if !literal.is_empty() {
            report(&self.pointer, literal);
        }
        if !rest.is_empty() {
            self.state = FieldState::BeforePunctuation;
        }
        rest
    }

    /// Reads on in a key or a string, up to its end or the fragment's.
    fn string<'a>(&mut self, text: &'a str, report: &mut impl FnMut(&str, &str)) -> &'a str {
        let state = self.state;
        let mut rest = text;
        while self.state == state && !rest.is_empty() {
            rest = if self.escape.is_empty() {
                self.plain_text(rest)
            } else {
                self.escaped(rest)
            };
        }
        if state == FieldState::InKey {
            // RFC 6901 gives these two characters an escape.
            let key = self.text.replace('~', "~0").replace('/', "~1");
            self.pointer.push_str(&key);
        } else if !self.text.is_empty() {
            report(&self.pointer, &self.text);
        }
        self.text.clear();
        rest
    }

    fn plain_text<'a>(&mut self, text: &'a str) -> &'a str {
        let Some(end) = memchr2(b'"', b'\\', text.as_bytes()) else {
            self.text.push_str(text);
            return "";
        };
        self.text.push_str(&text[..end]);
        if text[end..].starts_with('"') {
            self.state = FieldState::BeforePunctuation;
        } else {
            self.escape.push('\\');
        }
        &text[end + 1..]
    }

    /// Adds one character to the escape, and decodes the escape once it is whole.
    fn escaped<'a>(&mut self, text: &'a str) -> &'a str {
        let mut chars = text.chars();
        self.escape.extend(chars.next());
        let length = match unit(&self.escape) {
            // The first half of a character outside the basic plane is followed by the second.
            Some(0xD800..=0xDBFF) => 2 * UNIT_BYTES,
            _ if self.escape.starts_with("\\u") => UNIT_BYTES,
            _ => 2,
        };
        if self.escape.len() >= length {
            self.escape.insert(0, '"');
            self.escape.push('"');
            match serde_json::from_str(&self.escape) {
                Ok(decoded) => self.text.push(decoded),
                Err(_) => self.state = FieldState::Stopped,
            }
            self.escape.clear();
        }
        chars.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::Fields;

    /// Each pointer with its whole text, when the JSON comes in fragments of this many characters.
    fn decode(json: &str, size: usize) -> Vec<(String, String)> {
        let mut fields = Fields::default();
        let mut seen: Vec<(String, String)> = Vec::new();
        let chars: Vec<char> = json.chars().collect();
        for fragment in chars.chunks(size) {
            fields.push(&String::from_iter(fragment), |pointer, text| {
                match seen.last_mut() {
                    Some(last) if last.0 == pointer => last.1.push_str(text),
                    _ => seen.push((pointer.to_owned(), text.to_owned())),
                }
            });
        }
        seen
    }

    fn assert_decodes(json: &str, expected: &[(&str, &str)]) {
        for size in 1..=json.len().min(40) {
            let seen = decode(json, size);
            let seen: Vec<_> = seen.iter().map(|(a, b)| (&**a, &**b)).collect();
            assert_eq!(seen, expected, "in fragments of {size}");
        }
    }

    #[test]
    fn values_come_with_their_pointers() {
        assert_decodes(
            r#" { "a" : [ 1, {"b": "x"}, [], {}, [-2.5e3] ], "c/d~": true, "": null }"#,
            &[
                ("/a/0", "1"),
                ("/a/1/b", "x"),
                ("/a/4/0", "-2.5e3"),
                ("/c~1d~0", "true"),
                ("/", "null"),
            ],
        );
    }

    #[test]
    fn escapes_are_decoded_wherever_they_are_cut() {
        assert_decodes(
            r#"{"\u00e9":"a\n\"b\"\\ \u00e9 \ud83d\ude00 ü}"}"#,
            &[("/é", "a\n\"b\"\\ é 😀 ü}")],
        );
    }

    #[test]
    fn nothing_is_shown_after_text_that_is_not_json() {
        assert_decodes(r#"{"a":"x\qy","b":"z"}"#, &[("/a", "x")]);
        assert_decodes(r#"{"a":"x"}{"a":"y"}"#, &[("/a", "x")]);
        assert_decodes(r#"{é:"x"}"#, &[]);
    }

    #[test]
    fn a_pointer_cannot_grow_without_bound() {
        assert_decodes(&format!(r#"{{"{}":"x"}}"#, "k".repeat(2000)), &[]);
        assert_decodes(&format!("{}1", "[".repeat(2000)), &[]);
    }
}
