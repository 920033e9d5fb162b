//! What a run has spent, together with the runs that are billed to it.

use std::iter::successors;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::{Attempt, Budget, Limit};

pub(super) struct Account {
    budget: Budget,
    spent: Mutex<Spent>,
    /// The account of the run inside which this one happens.
    pub(super) caller: OnceLock<Arc<Self>>,
}

#[derive(Default)]
struct Spent {
    tokens: u64,
    cost: f64,
    misses_tokens: bool,
    misses_cost: bool,
}

impl Account {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            spent: Mutex::default(),
            caller: OnceLock::new(),
        }
    }

    /// Charges an attempt to this run and to each of its callers, so that runs in parallel see it at once.
    pub(super) fn charge(&self, attempt: &Attempt) {
        for account in self.with_callers() {
            let mut spent = account.spent();
            for tokens in [attempt.usage.input_tokens, attempt.usage.output_tokens] {
                spent.tokens = spent.tokens.saturating_add(tokens.unwrap_or(0));
                // A failed attempt seldom has figures, and it is seldom billed.
                spent.misses_tokens |= tokens.is_none() && attempt.result.is_ok();
            }
            spent.cost += attempt.cost.unwrap_or(0.0);
            spent.misses_cost |= attempt.cost.is_none() && attempt.result.is_ok();
        }
    }

    /// The limit on tokens or cost, of this run or of a caller, that forbids another request.
    pub(super) fn limit_reached(&self) -> Option<Limit> {
        self.with_callers().find_map(Self::own_limit_reached)
    }

    fn own_limit_reached(&self) -> Option<Limit> {
        let budget = &self.budget;
        let spent = self.spent();
        if budget.max_tokens.is_some_and(|max| spent.tokens >= max) {
            return Some(Limit::Tokens);
        }
        // Written this way round, a limit or a price that is not a number stops the run.
        let is_affordable = budget.max_cost.is_none_or(|max| spent.cost < max);
        if !is_affordable {
            return Some(Limit::Cost);
        }
        let is_unknown = (budget.max_tokens.is_some() && spent.misses_tokens)
            || (budget.max_cost.is_some() && spent.misses_cost);
        is_unknown.then_some(Limit::UnknownUsage)
    }

    fn with_callers(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |account| account.caller.get().map(Arc::as_ref))
    }

    fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
