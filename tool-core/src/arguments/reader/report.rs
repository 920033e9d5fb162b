//! Collecting problems and repairs.
//!
//! No path is kept while reading. A note starts with an empty one, and each enclosing array or object puts its own
//! step in front on the way out, so valid input pays one comparison a value.

use super::source::SourceText;
use super::{Fail, ReadResult, Reader};
use crate::arguments::problem::pointer_step;
use crate::arguments::{Problem, Refusal, Repair, RepairKind, syntax};
use crate::schema::{Count, JsonType, NodeId, wording};
use crate::text::{ECHO_BYTES, Echo, shorten};

/// How many repairs are listed. More are still made.
const MAX_REPAIRS: usize = 256;

enum ReadNote {
    Problem(Problem),
    Repair(Repair),
}

pub(super) struct ReadReport {
    notes: Vec<ReadNote>,
    problems: usize,
    max_problems: usize,
    /// How often the tape came to differ from the text: repairs, and nulls read as absent.
    pub(super) changes: usize,
    fuel: usize,
    pub(super) open_unions: usize,
    /// Checking would take too long, which ends the whole reading, trials included.
    pub(super) is_exhausted: bool,
}

impl ReadReport {
    #[inline]
    pub(super) fn new(max_problems: usize, fuel: usize) -> Self {
        Self {
            notes: Vec::new(),
            problems: 0,
            max_problems,
            changes: 0,
            fuel,
            open_unions: 0,
            is_exhausted: false,
        }
    }

    #[cold]
    pub(super) fn give_up(&mut self) -> Fail {
        self.is_exhausted = true;
        Fail::Halt
    }

    /// Accounts for work beyond reading the text once.
    pub(super) fn spend(&mut self, bytes: usize) -> ReadResult {
        self.fuel = self.fuel.checked_sub(bytes).ok_or_else(|| self.give_up())?;
        Ok(())
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.notes.len()
    }

    /// Puts a step in front of the paths of the notes that were made since there were `first`.
    #[cold]
    pub(super) fn locate(&mut self, first: usize, key: &str) {
        let step = pointer_step(key);
        for note in &mut self.notes[first..] {
            let (ReadNote::Problem(Problem { path, .. }) | ReadNote::Repair(Repair { path, .. })) =
                note;
            path.insert_str(0, &step);
        }
    }

    #[inline]
    pub(super) fn finish(
        &mut self,
        result: ReadResult,
        repairs: &mut Vec<Repair>,
    ) -> Result<(), Refusal> {
        if result.is_ok() && self.notes.is_empty() {
            Ok(())
        } else {
            self.split_notes(result, repairs)
        }
    }

    fn split_notes(
        &mut self,
        result: ReadResult,
        repairs: &mut Vec<Repair>,
    ) -> Result<(), Refusal> {
        let mut problems = Vec::new();
        for note in self.notes.drain(..) {
            match note {
                ReadNote::Problem(problem) => problems.push(problem),
                ReadNote::Repair(repair) => repairs.push(repair),
            }
        }
        result.map_err(|_| {
            if self.is_exhausted {
                Refusal::TooCostly
            } else {
                Refusal::Problems(problems)
            }
        })
    }
}

impl<'j> Reader<'_, 'j> {
    /// A problem with the value that was just read.
    #[cold]
    pub(super) fn problem(&mut self, message: &dyn Fn(&Self) -> String) -> ReadResult {
        if self.mode.trial {
            return Err(Fail::Halt);
        }
        let problem = Problem {
            path: String::new(),
            message: message(self),
        };
        self.report.notes.push(ReadNote::Problem(problem));
        self.report.problems += 1;
        Err(if self.report.problems > self.report.max_problems {
            Fail::Halt
        } else {
            Fail::Invalid
        })
    }

    /// A problem with one key or item of the array or object that is being read.
    #[cold]
    pub(super) fn problem_at(
        &mut self,
        key: &str,
        message: &dyn Fn(&Self) -> String,
    ) -> ReadResult {
        let first = self.report.len();
        let result = self.problem(message);
        if self.report.len() > first {
            self.report.locate(first, key);
        }
        result
    }

    /// Steps over the value that a problem was about.
    pub(super) fn skip_after(&mut self, problem: ReadResult) -> ReadResult {
        if problem != Err(Fail::Halt) {
            self.skip()?;
        }
        problem
    }

    pub(super) fn repaired(&mut self, kind: RepairKind) {
        self.report.changes += 1;
        if !self.mode.trial && self.report.len() - self.report.problems < MAX_REPAIRS {
            self.report.notes.push(ReadNote::Repair(Repair::new(kind)));
        }
    }

    /// The string that was just read is not what its rule asks for.
    #[cold]
    pub(super) fn wrong_string(&mut self, expected: &dyn Fn() -> String) -> ReadResult {
        self.problem(&|this| format!("expected {}, got {}", expected(), Echo(this.last_text())))
    }

    /// The next value is not what the node allows.
    #[cold]
    pub(super) fn mismatch(&mut self, node: NodeId) -> ReadResult {
        let problem = self.problem(&|this| {
            let expected = wording::expected(this.model, node);
            format!("expected {expected}, got {}", this.shown(this.source))
        });
        self.skip_after(problem)
    }

    #[inline]
    pub(super) fn check_count(&mut self, allowed: Count, count: usize, unit: &str) -> ReadResult {
        if allowed.allows(count) {
            return Ok(());
        }
        self.problem(&|_| format!("expected {}, got {count}", wording::count(allowed, unit)))
    }

    /// The value that is next in `source`, short enough for a message.
    pub(super) fn shown(&self, mut source: SourceText<'j>) -> String {
        let peek = source.peek();
        let start = source;
        match peek.map_or(JsonType::Null, syntax::type_of) {
            JsonType::String => Echo(&source.string(self.text).unwrap_or_default()).to_string(),
            JsonType::Number | JsonType::Bool if source.skip(0).is_ok() => {
                shorten(source.since(start), ECHO_BYTES).into_owned()
            }
            other => wording::noun(other).to_owned(),
        }
    }
}
