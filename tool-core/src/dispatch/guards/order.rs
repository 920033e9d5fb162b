//! The rule for holding calls back: a call with side effects never overtakes an earlier one of its reply.

use std::sync::atomic::Ordering;

use crate::dispatch::log::Advice;
use crate::dispatch::path::{Dispatch, Job};
use crate::dispatch::{Call, ErrorKind, Outcome, Tool, ToolError};

/// What became of the calls with side effects that came before one call in its reply.
#[derive(Clone, Debug, Default)]
pub(in crate::dispatch) struct Earlier {
    /// The ids of those that wait for a decision.
    pub(in crate::dispatch) waiting: Vec<String>,
    /// Whether one of those waits for an approval, and so has not been handed to the application.
    pub(super) awaits_approval: bool,
    /// Whether one may still take effect.
    pub(in crate::dispatch) is_unknown: bool,
}

impl Earlier {
    pub(in crate::dispatch) fn add(&mut self, outcome: &Outcome) {
        if let Some(deferred) = outcome.deferred() {
            self.waiting.push(deferred.id().to_owned());
            self.awaits_approval |= !deferred.is_external();
        }
        self.is_unknown |= outcome.is_unknown();
    }

    /// Whether a later call with side effects must not run.
    pub(in crate::dispatch) fn holds_back(&self) -> bool {
        self.is_unknown || !self.waiting.is_empty()
    }
}

/// Refuses a call behind one that may still take effect. It is not even put up for approval.
pub(super) fn behind_unknown() -> ToolError {
    held_back("may or may not have taken effect. Check that first")
}

/// Refuses a call behind one that waits. A policy or the approver may have let it wait too.
pub(super) fn behind_waiting<C>(job: &Job<'_, C>) -> Outcome {
    let why = "had to wait for an approval. Call again if it is still needed";
    job.dispatch.fail(held_back(why))
}

/// Tells the batch if middleware passes on a call with side effects, since it planned by the tool that the model named.
///
/// Such a call is refused if it was started beside others, which may have overtaken it already.
pub(super) fn admit<C>(dispatch: &Dispatch<'_, C>, call: &Call) -> Result<(), ToolError> {
    let Some(slot) = dispatch.slot else {
        return Ok(());
    };
    slot.check_position(&dispatch.registry.settings.limits)?;
    let tool = dispatch.registry.find(call.name());
    slot.is_ending
        .store(tool.is_some_and(Tool::is_ending), Ordering::Relaxed);
    if !tool.is_some_and(Tool::keeps_order) {
        return Ok(());
    }
    if slot.overlaps {
        let message = "This call did not start, because it cannot run beside others. Make it again by itself.";
        let advice = "middleware turned a `read_only` call into one with side effects: \
                      take `read_only` off that tool, or set `Limits::max_concurrency` to 1";
        let error = ToolError::new(ErrorKind::Interrupted, message);
        return Err(error.with_retryable(true).with_source(Advice(advice)));
    }
    slot.is_write.store(true, Ordering::Relaxed);
    Ok(())
}

fn held_back(why: &str) -> ToolError {
    let message = format!("This call did not start, because an earlier one {why}.");
    ToolError::interrupted(message).with_retryable(true)
}
