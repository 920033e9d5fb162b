//! A position in the argument text.
//!
//! jiter reads every string, number and literal. Only the punctuation between them is stepped over here, so that a
//! key which the schema predicts needs no decoding, and going back is a copy. Broken text just halts the reading:
//! jiter then scans it from the start, and says what is wrong.

use jiter::{Jiter, JiterError, Peek};

use super::{Fail, Step};
use crate::arguments::{Refusal, syntax};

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

/// The text that is not read yet.
#[derive(Clone, Copy)]
pub(super) struct Source<'j>(&'j [u8]);

impl<'j> Source<'j> {
    pub(super) fn new(text: &'j str) -> Self {
        Self(text.as_bytes())
    }

    /// How many bytes are left, which also names the position.
    pub(super) fn left(self) -> usize {
        self.0.len()
    }

    /// What was read since `earlier`.
    pub(super) fn since(self, earlier: Self) -> &'j str {
        str::from_utf8(&earlier.0[..earlier.left() - self.left()]).unwrap_or_default()
    }

    /// The next byte that is not white space. It fails at the end of the text.
    #[inline]
    pub(super) fn peek(&mut self) -> Step<Peek> {
        match self.0.first() {
            Some(&next) if next > b' ' => Ok(Peek::new(next)),
            _ => self.peek_past_space(),
        }
    }

    #[inline(never)]
    fn peek_past_space(&mut self) -> Step<Peek> {
        while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = self.0 {
            self.0 = rest;
        }
        self.0.first().map(|&next| Peek::new(next)).ok_or(Fail::Halt)
    }

    pub(super) fn finish(mut self) -> Step {
        if self.0.is_empty() || self.peek_past_space().is_err() { Ok(()) } else { Err(Fail::Halt) }
    }

    #[inline]
    fn punctuation(&mut self) -> Step<u8> {
        let next = self.peek()?;
        self.0 = self.0.get(1..).unwrap_or_default();
        Ok(next.into_inner())
    }

    #[inline]
    pub(super) fn colon(&mut self) -> Step {
        if self.punctuation()? == b':' { Ok(()) } else { Err(Fail::Halt) }
    }

    /// Steps into the array or object that was peeked at, and says whether it has a member.
    #[inline]
    pub(super) fn enter(&mut self, close: u8) -> Step<bool> {
        self.0 = self.0.get(1..).unwrap_or_default();
        if self.peek()? == Peek::new(close) { self.punctuation().map(|_| false) } else { Ok(true) }
    }

    /// Steps past the end of a member, and says whether there is another.
    #[inline]
    pub(super) fn more(&mut self, close: u8) -> Step<bool> {
        match self.punctuation()? {
            b',' => self.peek().map(|_| true),
            other if other == close => Ok(false),
            _ => Err(Fail::Halt),
        }
    }

    /// Steps over a key and its colon, if they are next and are spelled as in `label`.
    #[inline]
    pub(super) fn eat_label(&mut self, label: &[u8]) -> bool {
        // Keys are short, and a call to `memcmp` costs more than this loop.
        let is_label = |(head, _): &(&[u8], _)| head.iter().zip(label).all(|(sent, wanted)| sent == wanted);
        self.0.split_at_checked(label.len()).filter(is_label).map(|(_, rest)| self.0 = rest).is_some()
    }

    /// Lets jiter read from here, and moves on as far as it did.
    #[inline]
    pub(super) fn read<T>(&mut self, read: impl FnOnce(&mut Jiter<'j>) -> T) -> T {
        let mut json = Jiter::new(self.0);
        let value = read(&mut json);
        self.0 = self.0.get(json.current_index()..).unwrap_or_default();
        value
    }

    /// Hands the next string to `take`. One with escapes is decoded in `scratch`.
    #[inline(always)]
    pub(super) fn string<T>(&mut self, scratch: &mut Vec<u8>, take: impl FnOnce(&str) -> T) -> Step<T> {
        if self.peek()? != Peek::String {
            return Err(Fail::Halt);
        }
        let mut json = Jiter::with_tape(self.0, std::mem::take(scratch));
        let value = take(json.known_str()?);
        self.0 = self.0.get(json.current_index()..).unwrap_or_default();
        *scratch = json.into_tape();
        Ok(value)
    }

    pub(super) fn owned_string(&mut self) -> Step<String> {
        self.string(&mut Vec::new(), str::to_owned)
    }

    pub(super) fn skip(&mut self, levels: usize) -> Step {
        let peek = self.peek()?;
        Ok(self.read(|json| syntax::skip(json, peek, levels))?)
    }
}
