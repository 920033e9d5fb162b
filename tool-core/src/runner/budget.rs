//! What one run may spend.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::BuildHasher;

use super::{Attempt, Ledger};
use crate::provider::small_value;
use crate::{Call, Outcome};

/// What one run may spend. Tokens and cost are checked before each request, so the last reply can take a run past them.
///
/// ```
/// let budget = tool_core::Budget { max_turns: 4, max_tokens: Some(50_000), ..Default::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// The model's turns: 16. A retry is not a turn.
    pub max_turns: usize,
    /// Input and output tokens together, over all attempts: no limit.
    pub max_tokens: Option<u64>,
    /// The cost of all attempts: no limit. It needs [prices](crate::Runner::prices).
    pub max_cost: Option<f64>,
    /// In how many turns one call may fail with the same arguments: 3. A turn without a failure clears the count.
    pub max_repeated_failures: usize,
    /// The retries of one request after errors that can pass: 2.
    pub max_error_retries: u32,
    /// The retries of one turn after replies with no text and no calls: 1.
    pub max_empty_retries: u32,
    /// How often an [extraction](crate::Runner::extract) sends problems back: 2.
    pub max_corrections: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            max_turns: 16,
            max_tokens: None,
            max_cost: None,
            max_repeated_failures: 3,
            max_error_retries: 2,
            max_empty_retries: 1,
            max_corrections: 2,
        }
    }
}

/// The part of a [`Budget`] that ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// [`Budget::max_turns`].
    Turns,
    /// [`Budget::max_tokens`].
    Tokens,
    /// [`Budget::max_cost`].
    Cost,
    /// [`Budget::max_repeated_failures`].
    RepeatedFailure,
    /// A reply came without its usage, so a limit on tokens or cost could not be kept.
    UnknownUsage,
}

impl Budget {
    /// The limit that forbids another request, after this many turns.
    pub(super) fn reached(&self, turns: usize, ledger: &Ledger) -> Option<Limit> {
        let tokens = || {
            ledger
                .input_tokens()
                .known
                .saturating_add(ledger.output_tokens().known)
        };
        // Written so that a limit or a price that is not a number stops the run.
        let affords = |max| ledger.cost().known < max;
        let is_unmetered = |Attempt { result, usage, .. }: &Attempt| {
            result.is_ok() && usage.input_tokens.and(usage.output_tokens).is_none()
        };
        if turns >= self.max_turns {
            Some(Limit::Turns)
        } else if self.max_tokens.is_some_and(|max| tokens() >= max) {
            Some(Limit::Tokens)
        } else if !self.max_cost.is_none_or(affords) {
            Some(Limit::Cost)
        } else if (self.max_tokens.is_some() || self.max_cost.is_some())
            && ledger.attempts.iter().any(is_unmetered)
        {
            Some(Limit::UnknownUsage)
        } else {
            None
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Turns => "the run reached its limit on turns",
            Self::Tokens => "the run reached its limit on tokens",
            Self::Cost => "the run reached its limit on cost",
            Self::RepeatedFailure => "the same call failed again and again",
            Self::UnknownUsage => {
                "the server reports no usage, so the limit on tokens or cost cannot be kept"
            }
        })
    }
}

/// In how many turns each call has failed, by its hash.
#[derive(Default)]
pub(super) struct Failures(HashMap<u64, usize>);

impl Failures {
    /// Counts a turn's failures. Equal ones in one turn count once, since the model had seen none of them.
    pub(super) fn count(&mut self, outcomes: &[Outcome]) {
        let failed = outcomes.iter().filter(|outcome| outcome.error().is_some());
        let failed: HashSet<_> = failed.map(|outcome| self.hash(outcome.call())).collect();
        if failed.is_empty() {
            self.0.clear();
        }
        for call in failed {
            *self.0.entry(call).or_default() += 1;
        }
    }

    pub(super) fn reached(&self, budget: &Budget) -> Option<Limit> {
        self.0
            .values()
            .any(|&turns| turns >= budget.max_repeated_failures)
            .then_some(Limit::RepeatedFailure)
    }

    /// A `Value` hashes alike whatever its spacing and the order of its keys.
    fn hash(&self, call: &Call) -> u64 {
        let arguments = small_value(call.arguments()).ok_or(call.arguments());
        self.0.hasher().hash_one((call.name(), arguments))
    }
}
