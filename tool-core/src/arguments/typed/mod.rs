//! Building a function's parameters from validated arguments, and making sure that serde builds what was validated.
//!
//! serde reads a plain struct, list or enum straight from the tape, where nothing can be lost unseen. Flattened
//! fields and enums with `tag` or `untagged` are different: serde copies their values into a buffer, reads that with
//! a private deserializer, and drops the errors of whatever it tries in vain. For those values, [`failures`] records
//! the errors, and [`dropped`] refuses the call if one of them has cost a part of it.

mod deserialize;
mod dropped;
pub(super) mod failures;
mod replay;
mod spellings;

use std::fmt::Display;

use serde::Deserialize;
use serde_json::Value;

use self::deserialize::BuildFor;
pub(super) use self::deserialize::{BuildProgress, Until};
use self::failures::Error;
use super::cursor::{Checked, Cursor, View};
use super::problem::pointer_step;
use super::tape::{GroupForm, Token};
use super::{Outline, Problem, Writer, blanks};
use crate::schema::{FieldId, NodeId};

/// Hands out a tool's parameters in the order of their declaration. A parameter that cannot be built gives `None`,
/// and leaves a problem.
pub struct Arguments<'a> {
    view: View<'a, 'a>,
    /// How many parameters were taken.
    taken: usize,
    /// Where the next parameter's key is, if the model kept to the schema's order.
    expected_key: usize,
    pub(crate) problems: Vec<Problem>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn new(checked: Checked<'a>) -> Self {
        Self {
            view: checked.view(),
            taken: 0,
            expected_key: 1,
            problems: Vec::new(),
        }
    }

    /// All the arguments, for a handler that has no types of its own.
    pub(crate) fn to_value(&self) -> Value {
        self.view.checked.to_value()
    }

    /// Also settles which of the call's nulls its `once` key keeps.
    pub(crate) fn settle_blanks(&mut self) {
        self.view.progress.build_for = BuildFor::OnceHandler;
    }

    /// Builds only the parameter that is there, and gives out none. A failure still leaves a problem.
    pub(super) fn probe(&mut self, until: Until) {
        self.view.progress.build_for = BuildFor::Probe(until);
    }

    /// The next parameter. An absent one is built from null.
    #[inline]
    pub fn take<T: Deserialize<'a>>(&mut self, writer: Option<Writer<T>>) -> Option<T> {
        let at = self.next_value();
        if at.is_none() && self.view.progress.is_probe() {
            return None;
        }
        self.build_parameter(at.unwrap_or(self.view.tokens.len()), writer)
    }

    /// The next parameter, or its default.
    pub fn take_or<T: Deserialize<'a>>(
        &mut self,
        default: fn() -> T,
        writer: Option<Writer<T>>,
    ) -> Option<T> {
        match self.next_value() {
            Some(at) => self.build_parameter(at, writer),
            None if self.view.progress.is_probe() => None,
            None => Some(default()),
        }
    }

    /// The next parameter, whose fields stand at the top level.
    pub fn take_flattened<T: Deserialize<'a>>(&mut self, writer: Option<Writer<T>>) -> Option<T> {
        let tokens = self.next_entries();
        let mut view = self.view.checked.view_of(&tokens);
        view.progress.build_for = self.view.progress.build_for;
        // A probe is about one parameter, and has no entries for the others.
        let is_shared = self.view.checked.model.parameters.len() > 1;
        if view.progress.is_probe() && is_shared && view.at(0).len() == 0 {
            return None;
        }
        let root = self.view.checked.model.root;
        build(view.at(0), || root, writer, &mut self.problems)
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
            Err(reason) => {
                self.problems.push(Problem::new(String::new(), &reason));
                self.locate_last_problem();
                None
            }
        }
    }

    /// All the arguments as one value, of a type that may leave some of them out.
    pub(crate) fn whole<T: Deserialize<'a>>(&mut self) -> Option<T> {
        self.view.progress.build_for = BuildFor::Inspection;
        let root = self.view.checked.model.root;
        build(self.view.at(0), || root, None, &mut self.problems)
    }

    #[inline]
    fn build_parameter<T: Deserialize<'a>>(
        &mut self,
        at: usize,
        writer: Option<Writer<T>>,
    ) -> Option<T> {
        let model = self.view.checked.model;
        let node = || model.node_of(model.parameters[self.taken - 1].start);
        let built = build(self.view.at(at), node, writer, &mut self.problems);
        if built.is_none() {
            self.locate_last_problem();
        }
        built
    }

    #[inline]
    fn next_value(&mut self) -> Option<usize> {
        let wanted = self.view.checked.model.parameters[self.taken].start;
        self.taken += 1;
        let mut key = self.expected_key;
        if self.view.at(key).field() != Some(wanted) {
            key = find_key(&self.view, wanted)?;
        }
        let value = self.view.at(key + 1);
        self.expected_key = value.next().at;
        Some(value.at)
    }

    /// The tokens of an object that holds the entries of the next parameter, which is flattened.
    fn next_entries(&mut self) -> Vec<Token> {
        let model = self.view.checked.model;
        let fields = &model.parameters[self.taken];
        self.taken += 1;
        // A sole parameter also takes the entries that are no fields of the root, such as a map's or a variant's.
        if model.parameters.len() == 1 {
            return self.view.at(0).tokens().to_vec();
        }
        let mut tokens = vec![Token::Null];
        let mut len = 0;
        for (key, value) in self.view.at(0).entries() {
            if key.field().is_some_and(|field| fields.contains(&field)) {
                tokens.push(key.token());
                tokens.extend_from_slice(value.tokens());
                len += 1;
            }
        }
        tokens[0] = Token::group(GroupForm::Object, model.root, len, tokens.len());
        tokens
    }

    /// Puts the name of the parameter that was taken last in front of the last problem's path.
    #[cold]
    fn locate_last_problem(&mut self) {
        let model = self.view.checked.model;
        if let [only] = &model.fields[model.parameters[self.taken - 1].clone()]
            && let Some(problem) = self.problems.last_mut()
        {
            problem.path.insert_str(0, &pointer_step(&only.name));
        }
    }
}

/// Where the key of a parameter stands in the root, whose keys are all fields.
#[inline(never)]
fn find_key(view: &View, field: FieldId) -> Option<usize> {
    let mut key = view.at(1);
    while key.field()? != field {
        key = view.at(key.at + 1).next();
    }
    Some(key.at)
}

/// Builds a `T` from a value that was checked against `node`, or else leaves a problem whose path starts at that value.
///
/// The problem is not returned, since a `Result` around each parameter costs a small call 30 instructions.
#[inline]
fn build<'a, T: Deserialize<'a>>(
    value: Cursor<'_, 'a>,
    node: impl FnOnce() -> NodeId,
    writer: Option<Writer<T>>,
    problems: &mut Vec<Problem>,
) -> Option<T> {
    let progress = &value.view.progress;
    let built = match T::deserialize(value) {
        Ok(built) => built,
        Err(error) => {
            problems.push(explain(value, node(), &error));
            return None;
        }
    };
    let is_plain = matches!(progress.build_for, BuildFor::Handler)
        && !progress.has_buffered()
        && value.model().declared.readings.spellings.is_empty();
    if is_plain {
        return Some(built);
    }
    reviewed(built, value, node(), writer, problems)
}

/// Keeping this out of [`build`] lets a plain value stay in registers.
#[inline(never)]
fn reviewed<T>(
    built: T,
    value: Cursor,
    node: NodeId,
    writer: Option<Writer<T>>,
    problems: &mut Vec<Problem>,
) -> Option<T> {
    let write = || writer.map_or(Outline::Other, |write| write(&built));
    review(value, node, &write, problems).then_some(built)
}

/// Whether a value that was built may be given out. If it lacks a part of the call, that is added to the problems.
fn review(
    value: Cursor,
    node: NodeId,
    write: &dyn Fn() -> Outline,
    problems: &mut Vec<Problem>,
) -> bool {
    let progress = &value.view.progress;
    if let BuildFor::Probe(until) = progress.build_for {
        if until == Until::Written {
            blanks::settle(value, write);
        }
        return false;
    }
    let failures = progress.finish();
    if progress.build_for == BuildFor::Inspection {
        return true;
    }
    let checked =
        dropped::check(value, node, &failures).and_then(|()| spellings::check(value, node));
    if let Err(problem) = checked {
        problems.push(problem);
        return false;
    }
    if progress.build_for == BuildFor::OnceHandler {
        blanks::settle(value, write);
    }
    true
}

#[cold]
fn explain(value: Cursor, node: NodeId, error: &Error) -> Problem {
    let progress = &value.view.progress;
    if progress.is_probe() {
        return Problem::new(String::new(), error);
    }
    dropped::explain(value, node, error, &progress.finish())
}
