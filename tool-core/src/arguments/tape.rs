//! Validated arguments as a flat list of tokens.

#![expect(
    clippy::cast_possible_truncation,
    reason = "the reader refuses input whose offsets would not fit in 32 bits"
)]

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::Repair;
use crate::schema::{FieldId, NodeId, Number};

/// A thread keeps its last tape for the next call, unless it has grown past this.
const KEPT_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) enum Token {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// An integer past `i64`, in [`Tape::wide`].
    Wide(u32),
    /// A string that stands in the input as it is.
    Input {
        start: u32,
        end: u32,
    },
    /// A string in [`Tape::text`].
    Decoded {
        start: u32,
        end: u32,
    },
    /// The key of a known field.
    Field(u32),
    /// An array's items, or an object's keys and values in turn, fill the `size - 1` tokens after this one.
    Group {
        form: GroupForm,
        len: u32,
        size: u32,
        /// The node that the value was checked against, as [`NodeId::to_u32`] gives it.
        node: u32,
    },
    /// A value that no type can be built from. Only a probe has one, to see what serde reads.
    Poison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GroupForm {
    Array,
    /// An array whose order means nothing.
    Set,
    Object,
    /// An object that was sent as a list of `{"key", "value"}`.
    Pairs,
}

impl Token {
    #[inline]
    pub(super) fn field(field: FieldId) -> Self {
        Self::Field(field as u32)
    }

    /// `size` counts the group's own token and those of its members.
    #[inline]
    pub(super) fn group(form: GroupForm, node: NodeId, len: usize, size: usize) -> Self {
        Self::Group {
            form,
            len: len as u32,
            size: size as u32,
            node: node.to_u32(),
        }
    }

    /// The position of a string that is a part of `input`.
    #[inline]
    pub(super) fn within(text: &[u8], input: &str) -> Option<Self> {
        let start = text.as_ptr().addr().wrapping_sub(input.as_ptr().addr());
        (start < input.len()).then(|| Self::Input {
            start: start as u32,
            end: (start + text.len()) as u32,
        })
    }

    /// Copies the string into `decoded`, unless it is a part of `input`.
    #[inline]
    pub(super) fn text(text: &str, input: &str, decoded: &mut String) -> Self {
        if let Some(position) = Self::within(text.as_bytes(), input) {
            return position;
        }
        decoded.push_str(text);
        Self::decoded(decoded.len() - text.len(), decoded)
    }

    /// The string that fills `decoded` from `start` on.
    #[inline]
    pub(super) fn decoded(start: usize, decoded: &str) -> Self {
        Self::Decoded {
            start: start as u32,
            end: decoded.len() as u32,
        }
    }

    /// The field that this is the key of.
    #[inline]
    pub(super) fn as_field(self) -> Option<FieldId> {
        match self {
            Self::Field(field) => Some(field as usize),
            _ => None,
        }
    }

    pub(super) fn as_byte(self) -> Option<u8> {
        match self {
            Self::Integer(integer) => integer.try_into().ok(),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn size(self) -> usize {
        if let Self::Group { size, .. } = self {
            size as usize
        } else {
            1
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tape {
    pub(super) tokens: Vec<Token>,
    pub(super) text: String,
    pub(super) wide: Vec<Number>,
    /// What lenient mode changed on the way here.
    pub(crate) repairs: Vec<Repair>,
    /// Few calls have any, and the others clear the tape with one test.
    findings: OnceLock<Box<Annex>>,
}

/// What building the typed arguments adds to a tape.
#[derive(Debug, Default)]
struct Annex {
    /// The fields whose null or emptiness a `once` key keeps.
    distinct_blanks: Mutex<Vec<FieldId>>,
    bytes: OnceLock<Vec<u8>>,
}

/// A length of the tape to go back to.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub(super) tokens: usize,
    text: usize,
    wide: usize,
}

impl Tape {
    #[inline]
    pub(super) fn push(&mut self, token: Token) {
        self.tokens.push(token);
    }

    #[inline]
    pub(super) fn push_entry(&mut self, field: FieldId, value: Token) {
        self.tokens.extend_from_slice(&[Token::field(field), value]);
    }

    pub(super) fn push_number(&mut self, number: Number) {
        if let Number::Float(float) = number {
            self.push(Token::Float(float));
        } else if let Some(integer) = number.to_i128().and_then(|integer| integer.try_into().ok()) {
            self.push(Token::Integer(integer));
        } else {
            self.push(Token::Wide(self.wide.len() as u32));
            self.wide.push(number);
        }
    }

    /// Leaves room for a group's token, which [`close`](Self::close) writes.
    #[inline]
    pub(super) fn open(&mut self) -> usize {
        self.push(Token::Null);
        self.tokens.len() - 1
    }

    #[inline]
    pub(super) fn close(&mut self, start: usize, form: GroupForm, node: NodeId, len: usize) {
        self.tokens[start] = Token::group(form, node, len, self.tokens.len() - start);
    }

    /// Replaces the last object, which starts at `start`, with its values in the order of their fields.
    pub(super) fn keep_values_in_order(&mut self, start: usize) {
        let end = self.tokens.len();
        let mut values = Vec::new();
        let mut key = start + 1;
        while let Some(&Token::Field(field)) = self.tokens.get(key) {
            let value = key + 1;
            key = value + self.tokens[value].size();
            values.push((field as usize, value));
        }
        values.sort_unstable();
        for (_, value) in values {
            let size = self.tokens[value].size();
            self.tokens.extend_from_within(value..value + size);
        }
        self.tokens.drain(start..end);
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            tokens: self.tokens.len(),
            text: self.text.len(),
            wide: self.wide.len(),
        }
    }

    #[inline]
    pub(super) fn rewind(&mut self, mark: Mark) {
        self.tokens.truncate(mark.tokens);
        self.text.truncate(mark.text);
        self.wide.truncate(mark.wide);
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.rewind(Mark::default());
        self.repairs.clear();
        self.forget_findings();
    }

    #[inline]
    pub(super) fn forget_findings(&mut self) {
        self.findings.take();
    }

    /// One byte for each token, which a `&[u8]` can borrow.
    pub(super) fn bytes(&self) -> &[u8] {
        let bytes = self.tokens.iter().map(|token| token.as_byte().unwrap_or(0));
        self.findings().bytes.get_or_init(|| bytes.collect())
    }

    fn findings(&self) -> &Annex {
        self.findings.get_or_init(Box::default)
    }

    pub(super) fn distinct_blanks(&self) -> MutexGuard<'_, Vec<FieldId>> {
        let distinct = self.findings().distinct_blanks.lock();
        distinct.unwrap_or_else(PoisonError::into_inner)
    }
}

thread_local! {
    static SPARE: Cell<Option<Box<Tape>>> = const { Cell::new(None) };
}

/// A tape that goes back to its thread when it is dropped, so that most calls allocate nothing for it.
#[derive(Debug)]
pub(crate) struct PooledTape(Option<Box<Tape>>);

impl PooledTape {
    #[inline]
    pub(crate) fn take() -> Self {
        let spare = SPARE.try_with(Cell::take).unwrap_or_default();
        Self(Some(spare.unwrap_or_default()))
    }
}

impl Deref for PooledTape {
    type Target = Tape;

    #[inline]
    fn deref(&self) -> &Tape {
        self.0.as_ref().expect("taken only on drop")
    }
}

impl DerefMut for PooledTape {
    #[inline]
    fn deref_mut(&mut self) -> &mut Tape {
        self.0.as_mut().expect("taken only on drop")
    }
}

impl Drop for PooledTape {
    fn drop(&mut self) {
        let bytes = self.tokens.capacity() * size_of::<Token>()
            + self.wide.capacity() * size_of::<Number>()
            + self.text.capacity();
        if bytes <= KEPT_BYTES {
            // This fails only while the thread is ending.
            let _ = SPARE.try_with(|spare| spare.set(self.0.take()));
        }
    }
}
