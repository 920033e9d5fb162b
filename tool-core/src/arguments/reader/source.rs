//! A position in the argument text.
//!
//! This steps over punctuation, and over a key or a value that the schema predicts. Strings and short integers are read
//! with [`json`], and all else with jiter. Broken text just halts the reading. jiter then scans it from the start,
//! and says what is wrong.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, Peek};

use super::{Fail, ReadResult};
use crate::arguments::{Refusal, syntax};
use crate::json;
use crate::schema::{Label, Shortcut};

impl From<JiterError> for Fail {
    #[cold]
    fn from(_: JiterError) -> Self {
        Self::Halt
    }
}

impl From<Refusal> for Fail {
    #[cold]
    fn from(_: Refusal) -> Self {
        Self::Halt
    }
}

/// A longer string often has an escape, and would then be scanned twice up to there.
const MAX_PLAIN_BYTES: usize = 64;

/// The text that is not read yet.
#[derive(Clone, Copy)]
pub(super) struct SourceText<'j>(&'j [u8]);

impl<'j> SourceText<'j> {
    pub(super) fn new(text: &'j str) -> Self {
        Self(text.as_bytes())
    }

    /// How many bytes are left, which also names the position.
    pub(super) fn left(self) -> usize {
        self.0.len()
    }

    /// The unread part as a `str`. `text` is the whole text.
    pub(super) fn in_text(self, text: &'j str) -> &'j str {
        &text[text.len() - self.left()..]
    }

    /// What was read since `earlier`.
    pub(super) fn since(self, earlier: Self) -> &'j str {
        str::from_utf8(&earlier.0[..earlier.left() - self.left()]).unwrap_or_default()
    }

    /// The next byte that is not white space. It fails at the end of the text.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> ReadResult<Peek> {
        match self.0 {
            [next @ b'!'..=u8::MAX, ..] => Ok(Peek::new(*next)),
            // Many models put one space after each colon and comma.
            [b' ', next @ b'!'..=u8::MAX, ..] => {
                self.0 = &self.0[1..];
                Ok(Peek::new(*next))
            }
            _ => {
                *self = self.past_space();
                let next = self.0.first().ok_or(Fail::Halt)?;
                Ok(Peek::new(*next))
            }
        }
    }

    /// This takes a copy, so that its callers can keep their position in registers.
    #[inline(never)]
    fn past_space(mut self) -> Self {
        while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = self.0 {
            self.0 = rest;
        }
        self
    }

    #[inline]
    pub(super) fn finish(self) -> ReadResult {
        if self.0.is_empty() || self.past_space().0.is_empty() {
            Ok(())
        } else {
            Err(Fail::Halt)
        }
    }

    #[inline(always)]
    fn punctuation(&mut self) -> ReadResult<u8> {
        self.peek()?;
        let (next, rest) = self.0.split_first().ok_or(Fail::Halt)?;
        self.0 = rest;
        Ok(*next)
    }

    #[inline]
    pub(super) fn colon(&mut self) -> ReadResult {
        if self.punctuation()? == b':' {
            Ok(())
        } else {
            Err(Fail::Halt)
        }
    }

    /// Steps into the array or object that was peeked at, and says whether it has a member.
    #[inline(always)]
    pub(super) fn enter(&mut self, close: u8) -> ReadResult<bool> {
        self.0 = self.0.split_first().ok_or(Fail::Halt)?.1;
        if self.peek()? != Peek::new(close) {
            return Ok(true);
        }
        self.0 = &self.0[1..];
        Ok(false)
    }

    /// Steps past the end of a member, and says whether there is another.
    #[inline(always)]
    pub(super) fn more(&mut self, close: u8) -> ReadResult<bool> {
        // Compact text has no space after a comma, and testing for that first saves ten instructions.
        if let [b',', b'!'..=u8::MAX, ..] = self.0 {
            self.0 = &self.0[1..];
            return Ok(true);
        }
        match self.punctuation()? {
            b',' => self.peek().map(|_| true),
            other if other == close => Ok(false),
            _ => Err(Fail::Halt),
        }
    }

    /// Steps over a label, if it is next.
    #[inline(always)]
    pub(super) fn eat_label(&mut self, label: &Label) -> bool {
        label.strip(self.0).map(|rest| self.0 = rest).is_some()
    }

    /// Steps over the key of one of the fields whose bits are `awaited`, if it is next.
    ///
    /// They are tried in the schema's order, in which models write them.
    #[inline(always)]
    pub(super) fn eat_key<'s>(
        &mut self,
        fields: &'s [Shortcut],
        mut awaited: u64,
    ) -> Option<&'s Shortcut> {
        loop {
            let field = fields.get(awaited.trailing_zeros() as usize)?;
            if self.eat_label(&field.key) {
                return Some(field);
            }
            awaited &= !field.bit;
        }
    }

    /// Steps over `true`, `false` or `null`, if it is next.
    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let rest = self.0.strip_prefix(word.as_bytes());
        rest.map(|rest| self.0 = rest).is_some()
    }

    pub(super) fn null(&mut self) -> ReadResult {
        if self.eat_word("null") {
            Ok(())
        } else {
            Err(Fail::Halt)
        }
    }

    /// Which of these strings is next, what it holds, and the text after it.
    #[inline(always)]
    pub(super) fn choice(self, labels: &[Label]) -> Option<(usize, &'j [u8], Self)> {
        for (position, label) in labels.iter().enumerate() {
            if let Some(rest) = label.strip(self.0) {
                let text = self.0.get(1..self.left() - rest.len() - 1)?;
                return Some((position, text, Self(rest)));
            }
        }
        None
    }

    /// What the next string holds, and the text after it, if it is short and has no escapes.
    #[inline(always)]
    pub(super) fn plain_string(self) -> Option<(&'j [u8], Self)> {
        let (text, rest) = json::plain_string(self.0, MAX_PLAIN_BYTES)?;
        Some((text, Self(rest)))
    }

    /// The next number, and the text after it, if it is only a few digits.
    #[inline(always)]
    pub(super) fn plain_integer(self) -> Option<(i64, Self)> {
        let (integer, rest) = json::plain_integer(self.0)?;
        Some((integer, Self(rest)))
    }

    /// Lets jiter read from here, and moves on as far as it did.
    #[inline]
    pub(super) fn read<T>(&mut self, read: impl FnOnce(&mut Jiter<'j>) -> T) -> T {
        let mut json = Jiter::new(self.0);
        let value = read(&mut json);
        self.0 = self.0.get(json.current_index()..).unwrap_or_default();
        value
    }

    /// Reads the next string. `text` is the whole text.
    pub(super) fn string(&mut self, text: &'j str) -> ReadResult<Cow<'j, str>> {
        self.peek()?;
        let (string, rest) = json::string(self.in_text(text)).ok_or(Fail::Halt)?;
        *self = Self::new(rest);
        Ok(string)
    }

    pub(super) fn skip(&mut self, levels: usize) -> ReadResult {
        let peek = self.peek()?;
        let rest = match peek {
            Peek::String => self.plain_string().map(|(_, rest)| rest),
            _ => self.plain_integer().map(|(_, rest)| rest),
        };
        if let Some(rest) = rest {
            *self = rest;
            return Ok(());
        }
        Ok(self.read(|json| syntax::skip(json, peek, levels))?)
    }
}
