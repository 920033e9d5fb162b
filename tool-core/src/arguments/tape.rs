//! Validated arguments as a flat list of tokens.

#![expect(
    clippy::cast_possible_truncation,
    reason = "the reader refuses input whose offsets would not fit in 32 bits"
)]

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use super::problem::{Repair, pointer_step};
use crate::schema::{FieldId, Model, Number};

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
        form: Form,
        len: u32,
        size: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Array,
    /// An array whose order means nothing.
    Set,
    Object,
    /// An object that was sent as a list of `{"key", "value"}`.
    Pairs,
}

impl Token {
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
        Self::Decoded {
            start: (decoded.len() - text.len()) as u32,
            end: decoded.len() as u32,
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
    wide: Vec<Number>,
    /// What lenient mode changed on the way here.
    pub(crate) repairs: Vec<Repair>,
    /// jiter's buffer for decoding escapes, kept for its capacity.
    pub(super) scratch: Vec<u8>,
}

/// A length of the tape to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark([usize; 3]);

impl Tape {
    #[inline]
    pub(super) fn push(&mut self, token: Token) {
        self.tokens.push(token);
    }

    #[inline]
    pub(super) fn push_field(&mut self, field: FieldId) {
        self.push(Token::Field(field as u32));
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
    pub(super) fn close(&mut self, start: usize, form: Form, len: usize) {
        self.tokens[start] = Token::Group {
            form,
            len: len as u32,
            size: (self.tokens.len() - start) as u32,
        };
    }

    /// Replaces the last object, which starts at `start`, with its values in the order of their fields.
    pub(super) fn keep_values_in_order(&mut self, start: usize) {
        let end = self.tokens.len();
        let mut values = Vec::new();
        let mut key = start + 1;
        while let Some(&Token::Field(field)) = self.tokens.get(key) {
            let value = key + 1;
            key = value + self.tokens[value].size();
            values.push((field, value..key));
        }
        values.sort_by_key(|&(field, _)| field);
        for (_, tokens) in values {
            self.tokens.extend_from_within(tokens);
        }
        self.tokens.drain(start..end);
    }

    pub(super) fn mark(&self) -> Mark {
        Mark([self.tokens.len(), self.text.len(), self.wide.len()])
    }

    #[inline]
    pub(super) fn rewind(&mut self, Mark([tokens, text, wide]): Mark) {
        self.tokens.truncate(tokens);
        self.text.truncate(text);
        self.wide.truncate(wide);
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.rewind(Mark([0; 3]));
        self.repairs.clear();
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
        Self(Some(
            SPARE
                .try_with(Cell::take)
                .ok()
                .flatten()
                .unwrap_or_default(),
        ))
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
            + self.text.capacity()
            + self.scratch.capacity();
        if bytes <= KEPT_BYTES {
            // This fails only while the thread is ending.
            let _ = SPARE.try_with(|spare| spare.set(self.0.take()));
        }
    }
}

/// A tape with what its tokens point into.
#[derive(Clone, Copy)]
pub(crate) struct Document<'a> {
    pub(crate) model: &'a Model,
    pub(crate) input: &'a str,
    pub(crate) tape: &'a Tape,
}

/// One value on a tape.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'d, 'a> {
    pub(super) document: &'d Document<'a>,
    pub(super) at: usize,
}

impl<'a> Document<'a> {
    #[inline]
    pub(super) fn at(&self, at: usize) -> Cursor<'_, 'a> {
        Cursor { document: self, at }
    }

    /// The JSON Pointer, into what the model sent, of the value or key at `target`.
    pub(super) fn path_of(&self, target: usize) -> String {
        let (mut path, mut parent) = (String::new(), self.at(0));
        while let Token::Group { form, .. } = parent.token()
            && parent.at != target
            && let Some((index, child)) = parent
                .children()
                .enumerate()
                .find(|(_, child)| child.next().at > target)
        {
            let step = match form {
                Form::Array | Form::Set => format!("/{index}"),
                Form::Pairs => format!("/{}/{}", index / 2, ["key", "value"][index % 2]),
                Form::Object => pointer_step(&self.at(child.at - index % 2).key()),
            };
            path.push_str(&step);
            parent = child;
        }
        path
    }
}

impl<'d, 'a> Cursor<'d, 'a> {
    /// Past the end of the tape everything is null, which is how an absent parameter is read.
    #[inline]
    pub(super) fn token(self) -> Token {
        self.document
            .tape
            .tokens
            .get(self.at)
            .copied()
            .unwrap_or(Token::Null)
    }

    #[inline]
    pub(super) fn next(self) -> Self {
        self.document.at(self.at + self.token().size())
    }

    #[inline(always)]
    #[expect(clippy::inline_always, reason = "serde reads every key through this")]
    pub(super) fn text(self) -> Option<&'a str> {
        let Document { model, input, tape } = *self.document;
        match self.token() {
            Token::Field(field) => Some(&model.fields[field as usize].name),
            Token::Input { start, end } => input.get(start as usize..end as usize),
            Token::Decoded { start, end } => tape.text.get(start as usize..end as usize),
            _ => None,
        }
    }

    pub(super) fn number(self) -> Option<Number> {
        match self.token() {
            Token::Integer(integer) => Some(integer.into()),
            Token::Float(float) => Some(Number::Float(float)),
            Token::Wide(index) => Some(self.document.tape.wide[index as usize]),
            _ => None,
        }
    }

    /// A key as text. The keys of a Rust map may be integers.
    pub(super) fn key(self) -> std::borrow::Cow<'a, str> {
        self.text().map_or_else(
            || {
                self.number()
                    .map(|number| number.to_string())
                    .unwrap_or_default()
                    .into()
            },
            Into::into,
        )
    }

    /// An array's items, or an object's keys and values in turn.
    pub(super) fn children(self) -> impl Iterator<Item = Cursor<'d, 'a>> {
        let end = self.next().at;
        std::iter::successors(Some(self.document.at(self.at + 1)), |child| {
            Some(child.next())
        })
        .take_while(move |child| child.at < end)
    }

    pub(super) fn entries(self) -> impl Iterator<Item = (Cursor<'d, 'a>, Cursor<'d, 'a>)> {
        self.children().step_by(2).map(|key| (key, key.next()))
    }
}
