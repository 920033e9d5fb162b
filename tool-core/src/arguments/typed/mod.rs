//! Building a function's parameters from validated arguments, and making sure that serde builds what was validated.
//!
//! serde reads a plain struct, list or enum straight from the tape, where nothing can be lost unseen. Flattened
//! fields and enums with `tag` or `untagged` are different: serde copies their values into a buffer, reads that with
//! a private deserializer, and discards the errors of whatever it tries in vain. For those values:
//!
//! - [`failures`] records the discarded errors, which serde still builds with our error type.
//! - [`steering`] orders an untagged value's keys, so that the wrong variants fail at once.
//! - [`forecast`] works out from the schema which variants should fail, and how long trying them takes.
//! - [`probe`] replaces one value with poison and builds again. If nothing fails, serde does not use that value.
//! - [`audit`] puts these together after a build that succeeded, and [`explain`](mod@explain) after one that failed.

mod audit;
mod deserialize;
mod explain;
mod failures;
mod forecast;
mod probe;
mod steering;

use std::fmt::Display;

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::audit::FieldUses;
pub(super) use self::deserialize::Progress;
use self::deserialize::Purpose;
use self::explain::explain;
use self::failures::{Error, Run};
use self::forecast::Forecast;
use self::probe::Builder;
use super::cursor::{Cursor, Document, View};
use super::problem::pointer_step;
use super::tape::{Form, Token};
use super::{Problem, Writer, Written, blanks};
use crate::schema::{FieldId, NodeId, Origin};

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
    pub(crate) fn new(document: Document<'a>) -> Self {
        Self {
            view: document.view(),
            taken: 0,
            expected_key: 1,
            problems: Vec::new(),
        }
    }

    /// All the arguments, for a handler that has no types of its own.
    pub(crate) fn to_value(&self) -> Value {
        self.view.document.to_value()
    }

    /// Also settles which of the call's nulls its `once` key keeps.
    pub(crate) fn settle_blanks(&mut self) {
        self.view.progress.purpose = Purpose::OnceHandler;
    }

    /// The next parameter. An absent one is built from null.
    #[inline]
    pub fn take<T: Deserialize<'a>>(&mut self, writer: Option<Writer<T>>) -> Option<T> {
        let at = self.next_value();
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
            None => Some(default()),
        }
    }

    /// The next parameter, whose fields stand at the top level.
    pub fn take_flattened<T: Deserialize<'a>>(&mut self, writer: Option<Writer<T>>) -> Option<T> {
        let tokens = self.next_entries();
        let mut view = self.view.document.view_of(&tokens);
        view.progress.purpose = self.view.progress.purpose;
        let root = self.view.document.model.root;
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
        self.view.progress.purpose = Purpose::Inspection;
        let root = self.view.document.model.root;
        build(self.view.at(0), || root, None, &mut self.problems)
    }

    #[inline]
    fn build_parameter<T: Deserialize<'a>>(
        &mut self,
        at: usize,
        writer: Option<Writer<T>>,
    ) -> Option<T> {
        let model = self.view.document.model;
        let field = || model.parameters[self.taken - 1].start;
        let node = || model.fields[field()].slot.node;
        let built = build(self.view.at(at), node, writer, &mut self.problems);
        if built.is_none() {
            self.locate_last_problem();
        }
        built
    }

    #[inline]
    fn next_value(&mut self) -> Option<usize> {
        let wanted = self.view.document.model.parameters[self.taken].start;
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
        let model = self.view.document.model;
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
        tokens[0] = Token::group(Form::Object, model.root, len, tokens.len());
        tokens
    }

    /// Puts the name of the parameter that was taken last in front of the last problem's path.
    #[cold]
    fn locate_last_problem(&mut self) {
        let model = self.view.document.model;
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
    let built = build_checked(value, node, problems)?;
    if value.view.progress.purpose == Purpose::OnceHandler {
        let write = || writer.map_or(Written::Other, |write| write(&built));
        blanks::settle(value, &write);
    }
    Some(built)
}

#[inline]
fn build_checked<'a, T: Deserialize<'a>>(
    value: Cursor<'_, 'a>,
    node: impl FnOnce() -> NodeId,
    problems: &mut Vec<Problem>,
) -> Option<T> {
    let rebuild = |cursor: Cursor<'_, 'a>| T::deserialize(cursor).map(drop);
    let builder = || Builder { build: &rebuild };
    if value.view.document.tape.has_untagged && needs_steering(value) {
        let mut built = None;
        let mut keep = |cursor: Cursor<'_, 'a>| {
            built = Some(T::deserialize(cursor)?);
            Ok(())
        };
        let steered = build_steered(value, node(), &mut keep, builder());
        let is_sound = passes(steered, problems);
        return built.filter(|_| is_sound);
    }
    match T::deserialize(value) {
        Ok(built) => {
            let is_sound = !value.view.progress.needs_audit() || review(value, builder(), problems);
            is_sound.then_some(built)
        }
        Err(error) => {
            problems.push(explain_error(value, &error, builder()));
            None
        }
    }
}

/// Whether a check passed. If not, its problem is added to the others.
fn passes(check: Result<(), Problem>, problems: &mut Vec<Problem>) -> bool {
    check.map_err(|problem| problems.push(problem)).is_ok()
}

fn needs_steering(value: Cursor) -> bool {
    value.model().origin == Origin::Rust && !value.is_null()
}

/// Whether a build that succeeded passes its audit.
fn review<'a>(
    value: Cursor<'_, 'a>,
    builder: Builder<'_, 'a>,
    problems: &mut Vec<Problem>,
) -> bool {
    let recording = value.view.progress.finish();
    if audit::is_routine(value, &recording) {
        return true;
    }
    let checked = audit::check(value, &recording, &Forecast::default(), builder);
    passes(checked, problems)
}

#[cold]
fn explain_error<'a>(value: Cursor<'_, 'a>, error: &Error, builder: Builder<'_, 'a>) -> Problem {
    let failures = value.view.progress.finish().failures;
    explain(value, error, &failures, &Forecast::default(), builder)
}

/// Builds a value that may hold untagged enums. `keep` builds it for the handler, and `builder` for a probe.
fn build_steered<'a>(
    value: Cursor<'_, 'a>,
    node: NodeId,
    keep: &mut dyn FnMut(Cursor<'_, 'a>) -> Result<(), Error>,
    builder: Builder<'_, 'a>,
) -> Result<(), Problem> {
    let mut build_from = |tokens: &[Token]| {
        let mut view = value.view.document.view_of(tokens);
        view.progress = value.view.progress.again();
        let value = view.at(0);
        let forecast = Forecast::of(value, node);
        let max_failures = forecast.max_failures().ok_or_else(audit::too_costly)?;
        let Run { result, recording } = failures::record(value, max_failures, keep);
        result.map_err(|error| explain(value, &error, &recording.failures, &forecast, builder))?;
        audit::check(value, &recording, &forecast, builder)
    };
    let sorted = steering::sorted(value, node);
    let Err(problem) = build_from(&sorted) else {
        return Ok(());
    };
    // Decoys come second, since the right variant could read one too, under an alias.
    let decoyed = steering::with_decoys(value, node);
    if decoyed.len() == sorted.len() {
        return Err(problem);
    }
    match build_from(&decoyed) {
        Err(_) if problem != audit::too_costly() => Err(problem),
        second => second,
    }
}
