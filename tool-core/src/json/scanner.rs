//! A forgiving pull parser for envelopes: a value of an unexpected type reads as absent.
//!
//! It steps over punctuation itself, reads strings and short integers with [`scalars`], and lets jiter skip all else.
//! A reply takes up to a quarter longer to read if jiter is called for every token.

use std::borrow::Cow;
use std::marker::PhantomData;

use jiter::{Jiter, JiterError, JiterErrorType, JiterResult, JsonErrorType, Peek};
use serde::Deserialize as _;
use serde_json::value::RawValue;

use super::escapes::{LoneSurrogate, carry_surrogate, mend_surrogates};
use super::{SyntaxError, scalars};

/// Past this many bytes, jiter's vector scan makes up for the cost of calling it.
const SHORT_STRING: usize = 64;

pub(crate) struct Scanner<'a, E = SyntaxError> {
    text: &'a str,
    position: usize,
    error: PhantomData<E>,
}

impl<'a, E: From<SyntaxError>> Scanner<'a, E> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self {
            text,
            position: 0,
            error: PhantomData,
        }
    }

    /// The text that has not been read.
    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    #[inline]
    fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// Steps over white space, and gives the byte that follows.
    #[inline]
    pub(crate) fn peek(&mut self) -> Result<Peek, E> {
        loop {
            match self.text.as_bytes().get(self.position) {
                Some(&next) if next > b' ' => return Ok(Peek::new(next)),
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.position += 1,
                Some(&next) => return Ok(Peek::new(next)),
                None => return Err(self.fail(JsonErrorType::EofWhileParsingValue)),
            }
        }
    }

    /// Steps over a punctuation mark, if it is next.
    #[inline]
    fn eat(&mut self, mark: u8) -> Result<bool, E> {
        let is_next = self.peek()? == Peek::new(mark);
        if is_next {
            self.position += 1;
        }
        Ok(is_next)
    }

    /// Steps past the end of a member or an element, and says whether another follows.
    #[inline]
    fn has_more(&mut self, close: u8) -> Result<bool, E> {
        let next = self.peek()?.into_inner();
        if next != b',' && next != close {
            return Err(self.fail(match close {
                b'}' => JsonErrorType::ExpectedObjectCommaOrEnd,
                _ => JsonErrorType::ExpectedListCommaOrEnd,
            }));
        }
        self.position += 1;
        Ok(next == b',')
    }

    /// Where the next value starts, for [`since`](Self::since).
    pub(crate) fn mark(&mut self) -> Result<usize, E> {
        self.peek()?;
        Ok(self.position)
    }

    pub(crate) fn since(&self, mark: usize) -> &'a str {
        &self.text[mark..self.position]
    }

    /// Calls `member` with each key, still escaped. It must read or skip the value.
    #[inline]
    pub(crate) fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &'a str) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.peek()? != Peek::Object {
            return self.skip();
        }
        self.position += 1;
        let mut has_more = !self.eat(b'}')?;
        while has_more {
            let key = self.key()?;
            member(self, key)?;
            has_more = self.has_more(b'}')?;
        }
        Ok(())
    }

    /// Reads a key and its colon.
    fn key(&mut self) -> Result<&'a str, E> {
        if self.peek()? != Peek::String {
            return Err(self.fail(JsonErrorType::KeyMustBeAString));
        }
        let start = self.position + 1;
        if !self.eat_plain_string(usize::MAX) {
            self.skip_by_jiter().map_err(|error| self.error(error))?;
        }
        let key = &self.text[start..self.position - 1];
        if !self.eat(b':')? {
            return Err(self.fail(JsonErrorType::ExpectedColon));
        }
        Ok(key)
    }

    /// Steps over the string that is next, if it has no escapes and is not too long.
    #[inline]
    fn eat_plain_string(&mut self, max_bytes: usize) -> bool {
        let Some((_, rest)) = scalars::plain_string(self.bytes(), max_bytes) else {
            return false;
        };
        self.position = self.text.len() - rest.len();
        true
    }

    /// Reads the integer that is next, if it is only a few digits.
    #[inline]
    fn plain_integer(&mut self) -> Option<u64> {
        let (integer, rest) = scalars::plain_integer(self.bytes())?;
        self.position = self.text.len() - rest.len();
        Some(integer.unsigned_abs())
    }

    /// Calls `read` at the value of one member of an object, and skips the others.
    pub(crate) fn member(
        &mut self,
        wanted: &str,
        mut read: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.object(|json, key| {
            if key == wanted {
                read(json)
            } else {
                json.skip()
            }
        })
    }

    /// One member of an object, as a string.
    pub(crate) fn string_member(&mut self, wanted: &str) -> Result<Option<Cow<'a, str>>, E> {
        let mut text = None;
        self.member(wanted, |json| {
            text = Some(json.string()?);
            Ok(())
        })?;
        Ok(text)
    }

    /// Calls `item` at each element. An object counts as a list of one.
    #[inline]
    pub(crate) fn array(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_list = match self.peek()? {
            Peek::Array => true,
            Peek::Object => false,
            _ => return self.skip(),
        };
        let mut has_more = true;
        if is_list {
            self.position += 1;
            has_more = !self.eat(b']')?;
        }
        while has_more {
            item(self)?;
            has_more = is_list && self.has_more(b']')?;
        }
        Ok(())
    }

    pub(crate) fn skip(&mut self) -> Result<(), E> {
        match self.peek()? {
            Peek::String if self.eat_plain_string(SHORT_STRING) => {}
            Peek::Null if self.bytes().starts_with(b"null") => self.position += "null".len(),
            number if number.is_num() && self.plain_integer().is_some() => {}
            _ => {
                return self
                    .skip_by_jiter()
                    .or_else(|error| self.skip_odd_value(error));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn skip_by_jiter(&mut self) -> JiterResult<()> {
        // Servers in Python write `-Infinity` in log probabilities.
        let mut parser = Jiter::new(self.bytes()).with_allow_inf_nan();
        parser.next_skip()?;
        self.position += parser.current_index();
        Ok(())
    }

    /// Steps over JSON that jiter refuses for its depth or a lone surrogate, so that only its owner is lost.
    #[cold]
    fn skip_odd_value(&mut self, error: JiterError) -> Result<(), E> {
        let mut lax = serde_json::Deserializer::from_str(self.rest());
        let value = <&RawValue>::deserialize(&mut lax).map_err(|_| self.error(error))?;
        self.position += value.get().len();
        Ok(())
    }

    /// The exact text of the next value.
    pub(crate) fn raw(&mut self) -> Result<&'a str, E> {
        let start = self.mark()?;
        self.skip()?;
        Ok(self.since(start))
    }

    /// A string, or the empty string for anything else.
    pub(crate) fn string(&mut self) -> Result<Cow<'a, str>, E> {
        if self.peek()? == Peek::String {
            return self.decode(LoneSurrogate::Replace, None);
        }
        self.skip()?;
        Ok(Cow::default())
    }

    /// A piece of streamed text. A server that counts in UTF-16 may cut it in the middle of a character.
    pub(crate) fn text(&mut self, carried: &mut Option<u16>) -> Result<Cow<'a, str>, E> {
        if self.peek()? == Peek::String {
            self.decode(LoneSurrogate::Replace, Some(carried))
        } else {
            self.string()
        }
    }

    /// A string or a number, as text.
    pub(crate) fn id(&mut self) -> Result<Cow<'a, str>, E> {
        if self.peek()?.is_num() {
            self.raw().map(Cow::Borrowed)
        } else {
            self.string()
        }
    }

    /// The text of a call's arguments, whether they come in a string or as themselves.
    pub(crate) fn arguments(&mut self) -> Result<Cow<'a, str>, E> {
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
    ) -> Result<Cow<'a, str>, E> {
        let Some((text, rest)) = scalars::string(self.rest()) else {
            return self.decode_odd_string(lone, carried);
        };
        self.position = self.text.len() - rest.len();
        Ok(text)
    }

    /// A string that holds half a character, or the error of one that is broken.
    #[cold]
    fn decode_odd_string(
        &mut self,
        lone: LoneSurrogate,
        carried: Option<&mut Option<u16>>,
    ) -> Result<Cow<'a, str>, E> {
        let raw = match carried {
            Some(carried) => carry_surrogate(self.raw()?, carried).into(),
            None => Cow::Borrowed(self.raw()?),
        };
        let mended = mend_surrogates(&raw, lone);
        match scalars::string(&mended) {
            Some((text, _)) => Ok(text.into_owned().into()),
            None => Err(self.fail(JsonErrorType::InvalidEscape)),
        }
    }

    /// A whole number, also where it is quoted or ends in `.0`.
    pub(crate) fn count(&mut self) -> Result<Option<u64>, E> {
        self.peek()?;
        if let Some(count) = self.plain_integer() {
            return Ok(Some(count));
        }
        let text = self.raw()?;
        Ok(text.trim_matches('"').trim_end_matches(".0").parse().ok())
    }

    #[cold]
    fn fail(&self, kind: JsonErrorType) -> E {
        self.error(JiterError {
            error_type: JiterErrorType::JsonError(kind),
            index: 0,
        })
    }

    /// An error whose index counts from the present position.
    #[cold]
    fn error(&self, mut error: JiterError) -> E {
        error.index += self.position;
        SyntaxError(error).into()
    }
}
