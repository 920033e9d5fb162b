//! Telling a loop that is stuck from one that makes progress.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Budget, Limit};
use crate::Outcome;
use crate::json;

/// The model is told this many rounds before the limit, so that it can change course.
const ROUNDS_OF_NOTICE: usize = 2;
/// The most turns that one round of a cycle can have.
const MAX_PERIOD: usize = 8;

/// The latest turns, and for how long they have gone round in a cycle such as A, A, A or A, B, A, B.
#[derive(Default)]
pub(super) struct Streak {
    /// The latest first.
    turns: VecDeque<TurnHash>,
    /// For each period from 1 on, how many turns in a row have equalled the turn that came so many before them.
    repeats: [usize; MAX_PERIOD],
}

/// A hash of a turn's calls and results. Ids and the order of the calls make no difference.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TurnHash {
    hash: u64,
    has_failure: bool,
}

struct Cycle {
    rounds: usize,
    max_rounds: usize,
    limit: Limit,
}

impl Streak {
    /// Adds the next turn. One that has no hash begins a new streak.
    pub(super) fn push(&mut self, turn: Option<TurnHash>) {
        let Some(turn) = turn else {
            *self = Self::default();
            return;
        };
        for (repeats, earlier) in self.repeats.iter_mut().zip(&self.turns) {
            *repeats = if *earlier == turn { *repeats + 1 } else { 0 };
        }
        self.turns.truncate(MAX_PERIOD - 1);
        self.turns.push_front(turn);
    }

    pub(super) fn limit_reached(&self, budget: &Budget) -> Option<Limit> {
        let cycle = self.cycle(budget)?;
        (cycle.rounds >= cycle.max_rounds).then_some(cycle.limit)
    }

    /// What the model is told with the next request, if it is close to the limit.
    pub(super) fn notice(&self, budget: &Budget) -> Option<String> {
        let cycle = self.cycle(budget)?;
        if cycle.rounds < 2 || cycle.rounds + ROUNDS_OF_NOTICE < cycle.max_rounds {
            return None;
        }
        Some(format!(
            "You have repeated the same tool calls {} times in a row, with the same results. Do not make them again. \
             Do something different, or answer with what you have.",
            cycle.rounds
        ))
    }

    /// The cycle that has gone round most often, and of several the shortest. A single turn has gone round once.
    fn cycle(&self, budget: &Budget) -> Option<Cycle> {
        let rounds_of = |period: usize| 1 + self.repeats[period - 1] / period;
        let periods = 1..=self.turns.len();
        let period = periods.min_by_key(|&period| Reverse(rounds_of(period)))?;
        let rounds = rounds_of(period);
        if self.turns.range(..period).any(|turn| turn.has_failure) {
            return Some(Cycle {
                rounds,
                max_rounds: budget.max_repeated_failures,
                limit: Limit::RepeatedFailure,
            });
        }
        Some(Cycle {
            rounds,
            max_rounds: budget.max_repeated_turns,
            limit: Limit::RepeatedTurn,
        })
    }
}

impl TurnHash {
    /// A turn that waits for a person has none. It is no sign of being stuck, and its results are not in yet.
    pub(super) fn of(outcomes: &[Outcome]) -> Option<Self> {
        if outcomes.iter().any(Outcome::is_waiting) {
            return None;
        }
        let mut calls: Vec<u64> = outcomes.iter().map(fingerprint).collect();
        calls.sort_unstable();
        calls.dedup();
        Some(Self {
            hash: calls.into_iter().fold(0, u64::wrapping_add),
            has_failure: outcomes.iter().any(|outcome| outcome.error().is_some()),
        })
    }
}

fn fingerprint(outcome: &Outcome) -> u64 {
    let mut hasher = DefaultHasher::new();
    let call = outcome.call();
    call.name().hash(&mut hasher);
    match json::fingerprint(call.arguments()) {
        Some(value) => value.hash(&mut hasher),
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
