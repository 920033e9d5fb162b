//! The innermost layer: the handler, under its deadline.

use std::future::poll_fn;
use std::task::{Poll, ready};
use std::time::Duration;

use crate::arguments::Arguments;
use crate::dispatch::handler::{Invocation, Ready, Running};
use crate::dispatch::path::Job;
use crate::dispatch::supervise::{Supervised, catch};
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
pub(in crate::dispatch) fn run_handler<'a, 'r, C>(
    job: &'a Job<'r, C>,
    ready: Option<Ready<'r, C>>,
    outcome: &'a mut Outcome,
) -> impl Future<Output = ()> {
    let limits = &job.settings().limits;
    job.begin();
    let running = start(job, ready, outcome);
    let mut supervised =
        running.map(|running| Supervised::new(running, of(job), job.dispatch.slot));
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

/// Calls the handler, whose arguments are built here unless they are `ready`. This gives its future, or else fills in
/// the outcome.
#[inline]
fn start<'a, C>(
    job: &Job<'a, C>,
    ready: Option<Ready<'a, C>>,
    outcome: &mut Outcome,
) -> Option<Running<'a>> {
    let limits = &job.settings().limits;
    let context = job.dispatch.context;
    let mut arguments = Arguments::new(job.validated.shown());
    let mut invocation = Invocation {
        max_result_bytes: limits.max_result_bytes,
        source: job,
        result: None,
    };
    let started = catch(|| match ready {
        Some(ready) => ready(&mut invocation, context),
        None => (job.tool().handler).start(&mut arguments, &mut invocation, context),
    });
    match (started, invocation.result) {
        (Ok(Some(running)), _) => return Some(running),
        (Ok(None), Some(result)) => limits.fill(outcome, result),
        (Ok(None), None) => limits.fail(outcome, job.validated.invalid(arguments.problems)),
        (Err(panic), _) => limits.fail(outcome, panic),
    }
    None
}
