//! Telling a loop that is stuck from one that makes progress.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Budget, Limit};
use crate::Outcome;
use crate::provider::small_value;

/// The model is told this many turns before the limit, so that it can change course.
const TURNS_OF_NOTICE: usize = 2;

/// The latest turns, as long as each made the same calls and got the same results.
#[derive(Default)]
pub(super) struct Streak {
    /// A hash of each call with its result. Ids and the order of the calls make no difference.
    calls: BTreeSet<u64>,
    turns: usize,
    has_failure: bool,
}

impl Streak {
    pub(super) fn of_turn(outcomes: &[Outcome]) -> Self {
        // A turn that waits for a person is no sign of being stuck, and its results are not in yet.
        if outcomes.iter().any(Outcome::is_waiting) {
            return Self::default();
        }
        Self {
            calls: outcomes.iter().map(fingerprint).collect(),
            turns: 1,
            has_failure: outcomes.iter().any(|outcome| outcome.error().is_some()),
        }
    }

    /// Adds the next turn. One that differs begins a new streak.
    pub(super) fn extend(&mut self, next: Self) {
        if next.calls == self.calls {
            self.turns += next.turns;
        } else {
            *self = next;
        }
    }

    pub(super) fn limit_reached(&self, budget: &Budget) -> Option<Limit> {
        let (limit, max_turns) = self.limit(budget);
        (self.turns > 0 && self.turns >= max_turns).then_some(limit)
    }

    /// What the model is told with the next request, if it is close to the limit.
    pub(super) fn notice(&self, budget: &Budget) -> Option<String> {
        let (_, max_turns) = self.limit(budget);
        if self.turns < 2 || self.turns + TURNS_OF_NOTICE < max_turns {
            return None;
        }
        Some(format!(
            "You have repeated the same tool calls {} times in a row, with the same results. Do not make them again. \
             Do something different, or answer with what you have.",
            self.turns
        ))
    }

    fn limit(&self, budget: &Budget) -> (Limit, usize) {
        if self.has_failure {
            (Limit::RepeatedFailure, budget.max_repeated_failures)
        } else {
            (Limit::RepeatedTurn, budget.max_repeated_turns)
        }
    }
}

fn fingerprint(outcome: &Outcome) -> u64 {
    let mut hasher = DefaultHasher::new();
    let call = outcome.call();
    call.name().hash(&mut hasher);
    // A `Value` hashes alike whatever its spacing and the order of its keys.
    match small_value(call.arguments()) {
        Some(arguments) => arguments.hash(&mut hasher),
        None => call.arguments().hash(&mut hasher),
    }
    match outcome.error() {
        // Equal arguments have equal problems, but list them in the order of their keys.
        Some(error) if !error.problems().is_empty() => error.problems().len().hash(&mut hasher),
        _ => outcome.content().hash(&mut hasher),
    }
    for image in outcome.images() {
        image.base64().hash(&mut hasher);
    }
    for document in outcome.documents() {
        document.base64().hash(&mut hasher);
    }
    hasher.finish()
}
