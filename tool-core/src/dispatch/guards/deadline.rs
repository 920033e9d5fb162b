//! The innermost layer: the handler, under its deadline.

use std::future::poll_fn;
use std::task::{Poll, ready};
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

/// Calls the handler at once. The future fills in the outcome, unless the handler has done so without one.
///
/// As an `async fn`, this would take about 30 instructions more. Inlining it saves as many again.
#[inline(always)]
#[expect(clippy::inline_always, reason = "the future is then built in place")]
pub(in crate::dispatch) fn run_handler<'a, C>(
    job: &'a Job<'_, C>,
    outcome: &'a mut Outcome,
) -> impl Future<Output = ()> {
    let limits = &job.settings().limits;
    job.begin();
    let running = job.validated.start(job, job.dispatch.context, outcome);
    let mut supervised =
        running.map(|running| Supervised::new(running, of(job)).in_slot(job.dispatch.slot));
    poll_fn(move |task| {
        let Some(supervised) = &mut supervised else {
            return Poll::Ready(());
        };
        let finished = ready!(supervised.poll(task, |result| limits.fill(outcome, result)));
        if let Err(error) = finished {
            let can_repeat = error.kind() == ErrorKind::Timeout && job.tool().is_idempotent();
            limits.fail(outcome, error.with_retryable(can_repeat));
        }
        Poll::Ready(())
    })
}
