//! Finding the branch of a union that a value belongs to.

use std::borrow::Cow;
use std::collections::HashMap;

use jiter::Peek;

use super::scalars::not_a_choice;
use super::source::SourceText;
use super::{Fail, Mode, ReadResult, Reader};
use crate::arguments::syntax;
use crate::arguments::tape::Mark;
use crate::schema::{NodeId, Origin, Routing, Table, Union, wording};

/// Each takes stack, and a schema can put several around every level of a value.
const MAX_OPEN_UNIONS: usize = 256;

/// What one trial, and one entry in the memo, cost besides the bytes that they read.
const TRIAL_COST: usize = 16;
const MEMO_COST: usize = 64;

/// What was found for a union at an offset in the text. Without it, nested unions would take exponential time.
pub(super) type Memo = HashMap<MemoKey, BranchChoice>;

#[derive(PartialEq, Eq, Hash)]
pub(super) struct MemoKey {
    union: NodeId,
    bytes_left: usize,
    lenient: bool,
    literal: bool,
}

#[derive(Clone, Copy)]
pub(super) enum BranchChoice {
    Fits(NodeId),
    NoneFits,
    /// Two branches of a `oneOf` fit.
    Ambiguous,
}

/// A place to read from again.
struct Bookmark<'j> {
    source: SourceText<'j>,
    tape: Mark,
    levels: usize,
    changes: usize,
}

impl<'j> Reader<'_, 'j> {
    #[inline]
    pub(super) fn union(&mut self, node: NodeId, union: &Union, peek: Peek) -> ReadResult {
        if self.report.open_unions == MAX_OPEN_UNIONS {
            return Err(self.report.give_up());
        }
        self.report.open_unions += 1;
        let route = union.route(syntax::type_of(peek));
        let result = match route {
            Routing::One(branch) => self.value(*branch, peek),
            Routing::Refuse => self.mismatch(node),
            Routing::Tagged(tag, table) => self.tagged(tag, table),
            Routing::Keyed(table) => self.keyed(table),
            Routing::Try(branches) => self.untagged(node, branches, union.exclusive, peek),
        };
        self.report.open_unions -= 1;
        result
    }

    #[inline(never)]
    fn tagged(&mut self, tag: &str, table: &Table) -> ReadResult {
        let mut scout = self.source;
        let sent_as = self.seek(&mut scout, tag)?;
        let tag = sent_as.as_deref().unwrap_or(tag);
        self.report.spend(self.source.left() - scout.left())?;
        let expected = || wording::one_of_names(&table.names);
        let problem = if sent_as.is_none() {
            self.problem_at(tag, &|_| format!("missing field; expected {}", expected()))
        } else if scout.peek()? != Peek::String {
            self.problem_at(tag, &|this| {
                format!("expected {}, got {}", expected(), this.shown(scout))
            })
        } else {
            let name = scout.string(self.text)?;
            let mut position = table.names.find(&name);
            if position.is_none() && self.mode.lenient {
                self.report.spend(table.names.len())?;
                position = table.names.find_ignoring_case(&name);
            }
            if let Some(position) = position {
                return self.value(table.branches[position], Peek::Object);
            }
            self.problem_at(tag, &|_| not_a_choice(&table.names, &name))
        };
        self.skip_after(problem)
    }

    /// Moves into an object, up to the value of its tag, and gives the tag's name as it was sent.
    fn seek(&self, scout: &mut SourceText<'j>, tag: &str) -> ReadResult<Option<Cow<'j, str>>> {
        let mut more = scout.enter(b'}')?;
        while more {
            let key = scout.string(self.text)?;
            scout.colon()?;
            if key == tag || Some(&*key) == self.model.alias(tag) {
                return Ok(Some(key));
            }
            scout.skip(self.levels.saturating_sub(1))?;
            more = scout.more(b'}')?;
        }
        Ok(None)
    }

    #[inline(never)]
    fn keyed(&mut self, table: &Table) -> ReadResult {
        let mut scout = self.source;
        let keys = || wording::one_of_names(&table.names);
        let message = |_: &Self| format!("expected an object whose only key is {}", keys());
        let problem = if scout.enter(b'}')? {
            let key = scout.string(self.text)?;
            if let Some(position) = table.names.find(&key) {
                return self.value(table.branches[position], Peek::Object);
            }
            self.problem_at(&key, &message)
        } else {
            self.problem(&message)
        };
        self.skip_after(problem)
    }

    #[inline(never)]
    fn untagged(
        &mut self,
        node: NodeId,
        branches: &[NodeId],
        exclusive: bool,
        peek: Peek,
    ) -> ReadResult {
        let is_group = matches!(peek, Peek::Array | Peek::Object);
        let key = MemoKey {
            union: node,
            bytes_left: self.source.left(),
            lenient: self.mode.lenient,
            literal: self.mode.literal,
        };
        let remembered = self.memo.as_ref().and_then(|memo| memo.get(&key)).copied();
        let (finding, is_read) = match remembered {
            Some(finding) => (finding, false),
            None => self.choose(branches, exclusive, peek)?,
        };
        // Only a trial can come by here again.
        if self.mode.trial && is_group && remembered.is_none() {
            self.report.spend(MEMO_COST)?;
            self.memo.get_or_insert_default().insert(key, finding);
        }
        match finding {
            BranchChoice::Fits(_) if is_read => Ok(()),
            BranchChoice::Fits(branch) => self.value(branch, peek),
            BranchChoice::NoneFits | BranchChoice::Ambiguous if self.mode.trial => Err(Fail::Halt),
            BranchChoice::NoneFits => {
                let branch = self.closest(branches)?;
                // Without repairs, since two branches may both fit with them.
                let was_lenient = std::mem::replace(&mut self.mode.lenient, false);
                let problems = self.value(branch, peek);
                self.mode.lenient = was_lenient;
                problems
            }
            BranchChoice::Ambiguous => {
                let problem = self.problem(&|_| {
                    "this fits several of the allowed forms, and must fit exactly one".into()
                });
                self.skip_after(problem)
            }
        }
    }

    /// Tries the branches as they are, and then with repairs. The flag says that the value has been read as well.
    fn choose(
        &mut self,
        branches: &[NodeId],
        exclusive: bool,
        peek: Peek,
    ) -> ReadResult<(BranchChoice, bool)> {
        let start = self.bookmark();
        let strict = self.mode.strict();
        let mut winner = None;
        let mut untried = branches.iter();
        for &branch in &mut untried {
            if self.trial(branch, peek, strict)? {
                winner = Some(branch);
                break;
            }
            self.rewind(&start)?;
        }
        if !exclusive && let Some(winner) = winner {
            // serde takes the first variant whatever the validator prefers.
            if self.report.changes == start.changes || self.model.origin == Origin::Rust {
                return Ok((BranchChoice::Fits(winner), true));
            }
            let best = self.least_changed(winner, untried.as_slice(), peek, &start)?;
            return Ok((BranchChoice::Fits(best), false));
        }
        if winner.is_none() && self.mode.lenient {
            winner = self.only_repairable(branches, peek, &start)?;
        }
        let finding = match winner {
            Some(winner) if exclusive && self.fits_another(branches, winner, peek, &start)? => {
                BranchChoice::Ambiguous
            }
            Some(winner) => BranchChoice::Fits(winner),
            None => BranchChoice::NoneFits,
        };
        self.rewind(&start)?;
        Ok((finding, false))
    }

    /// The branch that drops the fewest nulls. `first`, which has just been read, drops some.
    fn least_changed(
        &mut self,
        first: NodeId,
        later: &[NodeId],
        peek: Peek,
        start: &Bookmark<'j>,
    ) -> ReadResult<NodeId> {
        let mut best = first;
        let mut fewest = self.report.changes;
        self.rewind(start)?;
        for &branch in later {
            if self.trial(branch, peek, self.mode.strict())? && self.report.changes < fewest {
                best = branch;
                fewest = self.report.changes;
            }
            self.rewind(start)?;
        }
        Ok(best)
    }

    /// The one branch that repairs can make the value fit. Its reading is left on the tape.
    fn only_repairable(
        &mut self,
        branches: &[NodeId],
        peek: Peek,
        start: &Bookmark<'j>,
    ) -> ReadResult<Option<NodeId>> {
        let mut fitting = Vec::new();
        for &branch in branches {
            if self.trial(branch, peek, self.mode)? {
                fitting.push(branch);
            }
            self.rewind(start)?;
        }
        let [only] = fitting[..] else { return Ok(None) };
        self.trial(only, peek, self.mode).map(|_| Some(only))
    }

    /// Whether what the handler would get, which is on the tape, also fits a branch other than the winner.
    fn fits_another(
        &mut self,
        branches: &[NodeId],
        winner: NodeId,
        peek: Peek,
        start: &Bookmark<'j>,
    ) -> ReadResult<bool> {
        let changed = (self.report.changes > start.changes)
            .then(|| self.view().at(start.tape.tokens).normalized());
        let literal = Mode {
            lenient: false,
            literal: true,
            trial: true,
        };
        let mut others = branches.to_vec();
        let position = branches.iter().position(|&branch| branch == winner);
        others.remove(position.unwrap_or(0));
        for other in others {
            self.rewind(start)?;
            let fits = match &changed {
                Some(text) => {
                    let result = self.nested(text, other, literal);
                    self.passed(result)?
                }
                None => self.trial(other, peek, literal)?,
            };
            if fits {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn trial(&mut self, branch: NodeId, peek: Peek, mode: Mode) -> ReadResult<bool> {
        let outer = self.mode;
        self.mode = mode.on_trial();
        let result = self.value(branch, peek);
        self.mode = outer;
        self.passed(result)
    }

    /// Whether a trial succeeded. Running out of fuel halts the whole reading, and not just the trial.
    pub(super) fn passed(&self, trial: ReadResult) -> ReadResult<bool> {
        if self.report.is_exhausted {
            Err(Fail::Halt)
        } else {
            Ok(trial.is_ok())
        }
    }

    fn bookmark(&self) -> Bookmark<'j> {
        Bookmark {
            source: self.source,
            tape: self.tape.mark(),
            levels: self.levels,
            changes: self.report.changes,
        }
    }

    fn rewind(&mut self, to: &Bookmark<'j>) -> ReadResult {
        self.report
            .spend(TRIAL_COST + to.source.left() - self.source.left())?;
        self.source = to.source;
        self.tape.rewind(to.tape);
        self.levels = to.levels;
        self.report.changes = to.changes;
        Ok(())
    }
}
