//! A position in the argument text.
//!
//! jiter reads strings, numbers and literals. This steps over the punctuation between them, and over the tokens that
//! need no decoding: a key that the schema predicts, a short string without escapes, a short run of digits. Broken text
//! just halts the reading. jiter then scans it from the start, and says what is wrong.

use jiter::{Jiter, JiterError, Peek};

use super::{Fail, Step};
use crate::arguments::{Refusal, syntax};
use crate::schema::Label;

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

/// Past this many bytes, jiter's vector scan makes up for the cost of calling it.
const SHORT_STRING: usize = 40;

/// The next eight bytes, the first one lowest. Past the end of the text they are zero.
#[inline(always)]
fn word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => bytes
            .iter()
            .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// A word whose lowest set bit is in the first quote, backslash or control character of this one.
#[inline(always)]
fn special_bytes(word: u64) -> u64 {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // Subtracting borrows from, and so sets, the top bit of the first byte that is below the limit.
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit));
    // Flipping this bit swaps the quote with the space, which puts it next to the control characters.
    let quotes_and_controls = below(word ^ each(b'"' ^ b' '), b' ' + 1);
    let backslashes = below(word ^ each(b'\\'), 1);
    (quotes_and_controls | backslashes) & !word & each(0x80)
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
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Step<Peek> {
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
    pub(super) fn finish(self) -> Step {
        if self.0.is_empty() || self.past_space().0.is_empty() {
            Ok(())
        } else {
            Err(Fail::Halt)
        }
    }

    #[inline(always)]
    fn punctuation(&mut self) -> Step<u8> {
        self.peek()?;
        let (next, rest) = self.0.split_first().ok_or(Fail::Halt)?;
        self.0 = rest;
        Ok(*next)
    }

    #[inline]
    pub(super) fn colon(&mut self) -> Step {
        if self.punctuation()? == b':' {
            Ok(())
        } else {
            Err(Fail::Halt)
        }
    }

    /// Steps into the array or object that was peeked at, and says whether it has a member.
    #[inline(always)]
    pub(super) fn enter(&mut self, close: u8) -> Step<bool> {
        self.0 = self.0.split_first().ok_or(Fail::Halt)?.1;
        if self.peek()? != Peek::new(close) {
            return Ok(true);
        }
        self.0 = &self.0[1..];
        Ok(false)
    }

    /// Steps past the end of a member, and says whether there is another.
    #[inline(always)]
    pub(super) fn more(&mut self, close: u8) -> Step<bool> {
        if let [b',', b'"', ..] = self.0 {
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

    /// Steps over `true`, `false` or `null`, if it is next.
    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let rest = self.0.strip_prefix(word.as_bytes());
        rest.map(|rest| self.0 = rest).is_some()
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
        let inside = self.0.strip_prefix(b"\"")?;
        let mut end = 0;
        loop {
            let special = special_bytes(word(inside.get(end..)?));
            if special != 0 {
                end += special.trailing_zeros() as usize / 8;
                break;
            }
            end += 8;
            if end == SHORT_STRING {
                return None;
            }
        }
        let (text, [b'"', rest @ ..]) = inside.split_at_checked(end)? else {
            return None;
        };
        Some((text, Self(rest)))
    }

    /// The next number, and the text after it, if it is only a few digits.
    #[inline(always)]
    pub(super) fn plain_integer(self) -> Option<(i64, Self)> {
        let [first @ b'0'..=b'9', rest @ ..] = self.0 else {
            return None;
        };
        let mut value = i64::from(first - b'0');
        let mut rest = rest;
        // JSON allows no digit after a leading zero.
        while let [digit @ b'0'..=b'9', after @ ..] = rest
            && (1..i64::MAX / 100).contains(&value)
        {
            value = value * 10 + i64::from(digit - b'0');
            rest = after;
        }
        matches!(rest, [b',' | b'}' | b']' | b' ' | b'\n', ..]).then_some((value, Self(rest)))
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
    pub(super) fn string<T>(
        &mut self,
        scratch: &mut Vec<u8>,
        take: impl FnOnce(&str) -> T,
    ) -> Step<T> {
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
