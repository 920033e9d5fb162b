//! Checking JSON text, and noting where each of its values lies.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};
use serde::Deserialize as _;
use serde_json::value::RawValue;

use super::node::{JsonNode, Span};
use super::{SyntaxError, scalars};

/// Values that lie deeper are checked but not indexed, which bounds the stack.
const MAX_DEPTH: usize = 16;

/// A span can take twenty times the memory of its text, so their number is bounded.
const MAX_SPANS: usize = 1 << 17;

/// Past this many bytes, jiter's vector scan makes up for the cost of calling it.
const SHORT_STRING_BYTES: usize = 64;

/// The JSON value at the start of a text.
pub(crate) struct JsonIndex<'a> {
    text: &'a str,
    position: usize,
    /// Each value, in the order in which they start.
    spans: Vec<Span<'a>>,
}

/// Whether the text is one JSON value, without even white space around it.
pub(crate) fn is_value(text: &str) -> bool {
    JsonIndex::new(text).is_ok_and(|json| json.root().raw() == text)
}

impl<'a> JsonIndex<'a> {
    pub(crate) fn new(text: &'a str) -> Result<Self, SyntaxError> {
        let mut index = Self {
            text,
            position: 0,
            spans: Vec::with_capacity(24),
        };
        index.value("", 0)?;
        Ok(index)
    }

    pub(crate) fn root(&self) -> JsonNode<'_> {
        JsonNode::indexed(&self.spans)
    }

    /// The text after the value.
    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn value(&mut self, key: &'a str, depth: usize) -> Result<(), SyntaxError> {
        let first = self.peek()?;
        let start = self.position;
        let slot = self.spans.len();
        if slot < MAX_SPANS {
            self.spans.push(Span::default());
        }
        match first {
            b'{' if depth < MAX_DEPTH => self.container(b'}', depth + 1)?,
            b'[' if depth < MAX_DEPTH => self.container(b']', depth + 1)?,
            _ => self.skip()?,
        }
        // A value has the spans of all that it holds or of none, and the index had no room for all.
        if self.spans.len() == MAX_SPANS {
            self.spans.truncate(slot + 1);
        }
        let count = self.spans.len() - slot;
        if let Some(span) = self.spans.get_mut(slot) {
            let text = &self.text[start..self.position];
            *span = Span { key, text, count };
        }
        Ok(())
    }

    /// Reads an object or a list, which ends with `close`.
    fn container(&mut self, close: u8, depth: usize) -> Result<(), SyntaxError> {
        let is_object = close == b'}';
        self.position += 1;
        if self.eat(close)? {
            return Ok(());
        }
        loop {
            let key = if is_object { self.key()? } else { "" };
            self.value(key, depth)?;
            if !self.eat(b',')? {
                break;
            }
        }
        match self.eat(close)? {
            true => Ok(()),
            false if is_object => Err(self.error(JsonErrorType::ExpectedObjectCommaOrEnd)),
            false => Err(self.error(JsonErrorType::ExpectedListCommaOrEnd)),
        }
    }

    /// Reads a key and its colon.
    fn key(&mut self) -> Result<&'a str, SyntaxError> {
        if self.peek()? != b'"' {
            return Err(self.error(JsonErrorType::KeyMustBeAString));
        }
        let start = self.position;
        self.skip()?;
        let key = &self.text[start + 1..self.position - 1];
        if !self.eat(b':')? {
            return Err(self.error(JsonErrorType::ExpectedColon));
        }
        Ok(key)
    }

    /// Steps over one value.
    #[inline]
    fn skip(&mut self) -> Result<(), SyntaxError> {
        let rest = &self.text.as_bytes()[self.position..];
        let Some((_, after)) = scalars::plain_string(rest, SHORT_STRING_BYTES) else {
            return self.skip_by_parser();
        };
        self.position = self.text.len() - after.len();
        Ok(())
    }

    fn skip_by_parser(&mut self) -> Result<(), SyntaxError> {
        let rest = self.rest();
        // Servers in Python write `-Infinity` in log probabilities.
        let mut parser = Jiter::new(rest.as_bytes()).with_allow_inf_nan();
        let Err(mut error) = parser.next_skip() else {
            self.position += parser.current_index();
            return Ok(());
        };
        // jiter refuses deep nesting and half a character, which must cost no more than the call that holds them.
        error.index += self.position;
        let mut parser = serde_json::Deserializer::from_str(rest);
        let value = <&RawValue>::deserialize(&mut parser).map_err(|_| SyntaxError(error))?;
        self.position += value.get().len();
        Ok(())
    }

    /// Steps over white space, and gives the byte that follows.
    fn peek(&mut self) -> Result<u8, SyntaxError> {
        loop {
            match self.text.as_bytes().get(self.position) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.position += 1,
                Some(&next) => return Ok(next),
                None => return Err(self.error(JsonErrorType::EofWhileParsingValue)),
            }
        }
    }

    /// Steps over a punctuation mark, if it is next.
    fn eat(&mut self, mark: u8) -> Result<bool, SyntaxError> {
        let is_next = self.peek()? == mark;
        self.position += usize::from(is_next);
        Ok(is_next)
    }

    fn error(&self, kind: JsonErrorType) -> SyntaxError {
        SyntaxError(JiterError {
            error_type: JiterErrorType::JsonError(kind),
            index: self.position,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_too_large_to_index_reads_the_same() {
        // The index fills up after the list, at its end, and inside it.
        for length in MAX_SPANS - 8..MAX_SPANS {
            let padding = "[],".repeat(length);
            let text = format!(r#"{{"a":[{padding}0], "b" : {{"c":"}}\"", "d":-1.50}} }}!"#);
            let json = JsonIndex::new(&text).unwrap();
            assert!(json.spans.len() <= MAX_SPANS);
            assert_eq!(json.rest(), "!");
            assert_eq!(json.root().list("a").count(), length + 1);
            assert_eq!(json.root().get("b").get("c").str(), "}\"");
            assert_eq!(json.root().get("b").get("d").raw(), "-1.50");
        }
    }

    #[test]
    fn a_repeated_key_gives_its_last_value_and_all_of_its_lists() {
        let json = JsonIndex::new(r#"{"a":[1],"a":[2,3],"a":null}"#).unwrap();
        assert_eq!(json.root().get("a").raw(), "[2,3]");
        assert_eq!(json.root().list("a").count(), 3);
    }
}
