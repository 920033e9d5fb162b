//! The innermost layer: the handler, under its deadline.

use std::future::poll_fn;
use std::time::Duration;

use crate::dispatch::path::Job;
use crate::dispatch::supervise::Supervised;
use crate::dispatch::{ErrorKind, Outcome};

/// The tool's own deadline. Only a tool that may be repeated falls back on the registry's.
#[inline]
pub(super) fn of<C>(job: &Job<'_, C>) -> Option<Duration> {
    let tool = job.tool();
    match tool.options.timeout {
        None if tool.is_idempotent() => job.settings().limits.timeout,
        own => own,
    }
}

/// Calls the handler, and fills in the outcome.
pub(in crate::dispatch) async fn run_handler<C>(job: &Job<'_, C>, outcome: &mut Outcome) {
    let limits = &job.settings().limits;
    job.begin();
    let Some(running) = job.validated.start(job, job.dispatch.context, outcome) else {
        return;
    };
    let mut supervised = Supervised::new(running, of(job)).in_slot(job.dispatch.slot);
    let finishing = poll_fn(|task| supervised.poll(task, |result| limits.fill(outcome, result)));
    if let Err(error) = finishing.await {
        let can_repeat = error.kind() == ErrorKind::Timeout && job.tool().is_idempotent();
        limits.fail(outcome, error.with_retryable(can_repeat));
    }
}
