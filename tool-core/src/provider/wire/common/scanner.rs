//! A forgiving pull parser for envelopes: a value of an unexpected type reads as absent.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use serde::Deserialize as _;
use serde_json::value::RawValue;

use super::raw::{LoneSurrogate, carry_surrogate, mend_surrogates};
use crate::provider::{ReplyError, ReplyErrorKind};

pub(crate) type Result<T = ()> = std::result::Result<T, ReplyError>;

pub(crate) struct Scanner<'a> {
    text: &'a str,
    /// Where in `text` the parser's own input starts.
    base: usize,
    parser: Jiter<'a>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        // Servers in Python write `-Infinity` in log probabilities.
        Self {
            text,
            base: 0,
            parser: Jiter::new(text.as_bytes()).with_allow_inf_nan(),
        }
    }

    fn position(&self) -> usize {
        self.base + self.parser.current_index()
    }

    /// The text that has not been read.
    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.position()..]
    }

    #[inline]
    pub(crate) fn peek(&mut self) -> Result<Peek> {
        self.parser.peek().map_err(syntax)
    }

    /// Where the next value starts, for [`since`](Self::since).
    pub(crate) fn mark(&mut self) -> Result<usize> {
        self.peek()?;
        Ok(self.position())
    }

    pub(crate) fn since(&self, mark: usize) -> &'a str {
        &self.text[mark..self.position()]
    }

    /// Calls `member` with each key, still escaped. It must read or skip the value.
    #[inline]
    pub(crate) fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &'a str) -> Result,
    ) -> Result {
        if self.peek()? != Peek::Object {
            return self.skip();
        }
        let mut first = true;
        while let Some(key) = self.key(first)? {
            member(self, key)?;
            first = false;
        }
        Ok(())
    }

    #[inline]
    fn key(&mut self, first: bool) -> Result<Option<&'a str>> {
        let key = if first {
            self.parser.next_object_bytes()
        } else {
            self.parser.next_key_bytes()
        };
        let Some(key) = key.map_err(syntax)? else {
            return Ok(None);
        };
        // The parser lends the key only until its next step, so the same span is taken from the text.
        let start = key.as_ptr().addr() - self.text.as_ptr().addr();
        Ok(Some(&self.text[start..start + key.len()]))
    }

    /// Calls `read` at the value of one member of an object, and skips the others.
    pub(crate) fn member(
        &mut self,
        wanted: &str,
        mut read: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        self.object(|json, key| {
            if key == wanted {
                read(json)
            } else {
                json.skip()
            }
        })
    }

    /// One member of an object, as a string.
    pub(crate) fn string_member(&mut self, wanted: &str) -> Result<Option<Cow<'a, str>>> {
        let mut text = None;
        self.member(wanted, |json| {
            text = Some(json.string()?);
            Ok(())
        })?;
        Ok(text)
    }

    /// Calls `item` at each element. An object counts as a list of one.
    #[inline]
    pub(crate) fn array(&mut self, mut item: impl FnMut(&mut Self) -> Result) -> Result {
        let listed = match self.peek()? {
            Peek::Array => true,
            Peek::Object => false,
            _ => return self.skip(),
        };
        let mut more = !listed || self.parser.known_array().map_err(syntax)?.is_some();
        while more {
            item(self)?;
            more = listed && self.parser.array_step().map_err(syntax)?.is_some();
        }
        Ok(())
    }

    pub(crate) fn skip(&mut self) -> Result {
        let peek = self.peek()?;
        let start = self.position();
        self.parser
            .known_skip(peek)
            .or_else(|error| self.skip_odd_value(start, error))
    }

    /// Steps over JSON that the parser refuses for its depth or a lone surrogate, so that only its owner is lost.
    #[cold]
    fn skip_odd_value(&mut self, start: usize, error: JiterError) -> Result {
        let mut lax = serde_json::Deserializer::from_str(&self.text[start..]);
        let value = <&RawValue>::deserialize(&mut lax).map_err(|_| syntax(error))?;
        self.base = start + value.get().len();
        self.parser = Self::new(&self.text[self.base..]).parser;
        Ok(())
    }

    /// The exact text of the next value.
    pub(crate) fn raw(&mut self) -> Result<&'a str> {
        let start = self.mark()?;
        self.skip()?;
        Ok(self.since(start))
    }

    /// A string, or the empty string for anything else.
    pub(crate) fn string(&mut self) -> Result<Cow<'a, str>> {
        if self.peek()? == Peek::String {
            return self.decode(LoneSurrogate::Replace, None);
        }
        self.skip()?;
        Ok(Cow::default())
    }

    /// A piece of streamed text. A server that counts in UTF-16 may cut it in the middle of a character.
    pub(crate) fn text(&mut self, carried: &mut Option<u16>) -> Result<Cow<'a, str>> {
        if self.peek()? == Peek::String {
            self.decode(LoneSurrogate::Replace, Some(carried))
        } else {
            self.string()
        }
    }

    /// A string or a number, as text.
    pub(crate) fn id(&mut self) -> Result<Cow<'a, str>> {
        if self.peek()?.is_num() {
            self.raw().map(Cow::Borrowed)
        } else {
            self.string()
        }
    }

    /// The text of a call's arguments, whether they come in a string or as themselves.
    pub(crate) fn arguments(&mut self) -> Result<Cow<'a, str>> {
        match self.peek()? {
            Peek::String => self.decode(LoneSurrogate::Spell, None),
            Peek::Null => self.string(),
            _ => self.raw().map(Cow::Borrowed),
        }
    }

    fn decode(
        &mut self,
        lone: LoneSurrogate,
        carried: Option<&mut Option<u16>>,
    ) -> Result<Cow<'a, str>> {
        let start = self.position();
        let rest = &self.text[start + 1..];
        match self.parser.known_str() {
            Ok(plain) if plain.as_ptr() == rest.as_ptr() => Ok(rest[..plain.len()].into()),
            Ok(unescaped) => Ok(unescaped.to_owned().into()),
            Err(error) => {
                self.skip_odd_value(start, error)?;
                let string = match carried {
                    Some(carried) => carry_surrogate(self.since(start), carried).into(),
                    None => Cow::Borrowed(self.since(start)),
                };
                let mended = mend_surrogates(&string, lone);
                let mut parser = Jiter::new(mended.as_bytes());
                Ok(parser.next_str().map_err(syntax)?.to_owned().into())
            }
        }
    }

    /// A whole number, also where it is quoted or ends in `.0`.
    pub(crate) fn count(&mut self) -> Result<Option<u64>> {
        let text = self.raw()?;
        if let Ok(count) = text.parse() {
            return Ok(Some(count));
        }
        Ok(text.trim_matches('"').trim_end_matches(".0").parse().ok())
    }
}

/// Whether the JSON was right as far as it went.
pub(crate) fn is_end_of_input(error: &JiterError) -> bool {
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            JsonErrorType::EofWhileParsingList
                | JsonErrorType::EofWhileParsingObject
                | JsonErrorType::EofWhileParsingString
                | JsonErrorType::EofWhileParsingValue
        )
    )
}

#[cold]
#[expect(clippy::needless_pass_by_value, reason = "passed to `map_err`")]
fn syntax(error: JiterError) -> ReplyError {
    if is_end_of_input(&error) {
        let message = "the reply ends in the middle of its JSON";
        return ReplyError::new(ReplyErrorKind::Interrupted, message);
    }
    ReplyError::malformed(format_args!("the reply is not valid JSON: {error}"))
}
