//! Building a function's parameters, one by one, from validated arguments.

use std::fmt::Display;
use std::ops::Range;

use serde::Deserialize;

use super::Problem;
use super::deserialize::{Error, Selection};
use super::problem::pointer_step;
use super::tape::{Cursor, Document, Token};
use crate::schema::FieldId;

/// Hands out a tool's parameters in the order of their declaration. A parameter that cannot be built gives `None`,
/// and leaves a problem.
pub struct Arguments<'a> {
    pub(crate) document: Document<'a>,
    /// How many parameters were taken.
    taken: usize,
    /// Where the next parameter's key is, if the model kept to the schema's order.
    expected_key: usize,
    pub(crate) problems: Vec<Problem>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn new(document: Document<'a>) -> Self {
        Self {
            document,
            taken: 0,
            expected_key: 1,
            problems: Vec::new(),
        }
    }

    /// The next parameter. An absent one is built from null.
    pub fn take<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let at = self.next_value();
        self.build(at.unwrap_or(usize::MAX))
    }

    /// The next parameter, or its default.
    pub fn take_or<T: Deserialize<'a>>(&mut self, default: fn() -> T) -> Option<T> {
        match self.next_value() {
            Some(at) => self.build(at),
            None => Some(default()),
        }
    }

    /// The next parameter, whose fields stand at the top level.
    pub fn take_flattened<T: Deserialize<'a>>(&mut self) -> Option<T> {
        self.taken += 1;
        let built = T::deserialize(self.selection());
        self.settle(built)
    }

    /// Applies a `validate` function's verdict to the parameter that was taken last.
    pub fn check<T, E: Display>(
        &mut self,
        value: Option<T>,
        validate: impl FnOnce(&T) -> Result<(), E>,
    ) -> Option<T> {
        let value = value?;
        match validate(&value) {
            Ok(()) => Some(value),
            Err(reason) => self.settle(Err(Error::new(&reason))),
        }
    }

    /// All the arguments as one value.
    pub(crate) fn whole<T: Deserialize<'a>>(&mut self) -> Option<T> {
        self.build(0)
    }

    fn build<T: Deserialize<'a>>(&mut self, at: usize) -> Option<T> {
        let built = T::deserialize(self.document.at(at));
        self.settle(built)
    }

    #[inline]
    fn settle<T>(&mut self, built: Result<T, Error>) -> Option<T> {
        match built {
            Ok(value) => Some(value),
            Err(error) => {
                self.report(error);
                None
            }
        }
    }

    fn current_fields(&self) -> Range<FieldId> {
        self.taken
            .checked_sub(1)
            .map_or(0..0, |last| self.document.model.parameters[last].clone())
    }

    fn next_value(&mut self) -> Option<usize> {
        let wanted = self.document.model.parameters[self.taken].start;
        self.taken += 1;
        let is_wanted =
            |key: &Cursor| matches!(key.token(), Token::Field(field) if field as usize == wanted);
        let in_order = Some(self.document.at(self.expected_key)).filter(is_wanted);
        let value = in_order
            .or_else(|| self.document.at(0).children().find(is_wanted))?
            .next();
        self.expected_key = value.next().at;
        Some(value.at)
    }

    fn selection(&self) -> Selection<'_, 'a> {
        let (root, fields) = (self.document.at(0), self.current_fields());
        let is_own = |key: &Cursor| matches!(key.token(), Token::Field(field) if fields.contains(&(field as usize)));
        Selection {
            keys: root
                .children()
                .filter(is_own)
                .collect::<Vec<_>>()
                .into_iter(),
            value: root,
        }
    }

    #[cold]
    fn report(&mut self, error: Error) {
        let (message, at) = *error.0;
        let path = match (at, &self.document.model.fields[self.current_fields()]) {
            (Some(at), _) if at != usize::MAX => self.document.path_of(at),
            (_, [only]) => pointer_step(&only.name),
            _ => String::new(),
        };
        self.problems.push(Problem { path, message });
    }
}
