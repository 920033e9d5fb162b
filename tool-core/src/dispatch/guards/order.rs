//! The rule for holding calls back: a call with side effects never overtakes an earlier one of its reply.

use super::{Guard, Layers};
use crate::dispatch::path::Job;
use crate::dispatch::{ErrorKind, Outcome, ToolError};

/// What became of the calls with side effects that came before one call in its reply.
#[derive(Clone, Debug, Default)]
pub(in crate::dispatch) struct Earlier {
    /// The ids of those that wait for a decision.
    pub(in crate::dispatch) waiting: Vec<String>,
    /// Whether one may still take effect.
    pub(in crate::dispatch) is_unknown: bool,
}

impl Earlier {
    pub(in crate::dispatch) fn add(&mut self, outcome: &Outcome) {
        if let Some(deferred) = outcome.deferred() {
            self.waiting.push(deferred.id().to_owned());
        }
        self.is_unknown |= outcome.is_unknown();
    }

    /// Whether a later call with side effects must not run.
    pub(in crate::dispatch) fn holds_back(&self) -> bool {
        self.is_unknown || !self.waiting.is_empty()
    }
}

/// Refuses a call behind one that may still take effect. It is not even put up for approval.
pub(super) struct BehindUnknown;

impl Guard for BehindUnknown {
    #[inline]
    fn applies<C>(job: &Job<'_, C>) -> bool {
        job.earlier().is_some_and(|earlier| earlier.is_unknown)
    }

    async fn run<C, Inner: Layers>(job: &Job<'_, C>) -> Outcome {
        held_back(job, "may or may not have taken effect. Check that first")
    }
}

/// Refuses a call behind one that waits. The layers outside this one may have let it wait too.
pub(super) struct BehindWaiting;

impl Guard for BehindWaiting {
    #[inline]
    fn applies<C>(job: &Job<'_, C>) -> bool {
        job.earlier().is_some_and(Earlier::holds_back)
    }

    async fn run<C, Inner: Layers>(job: &Job<'_, C>) -> Outcome {
        held_back(
            job,
            "had to wait for an approval. Call again if it is still needed",
        )
    }
}

fn held_back<C>(job: &Job<'_, C>, why: &str) -> Outcome {
    let message = format!("This call did not start, because an earlier one {why}.");
    let error = ToolError::new(ErrorKind::Interrupted, message);
    job.dispatch.fail(error.with_retryable(true))
}
