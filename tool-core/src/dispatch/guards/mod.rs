//! What stands between a call and its handler.
//!
//! [`middleware`] is outermost, and [`resume`] spends the approval of a deferred call. A validated call then passes
//! the guards in [`run`], and its handler runs under a [`deadline`].

mod approval;
mod deadline;
mod middleware;
mod once;
mod order;
mod resume;

pub(super) use self::approval::Hook;
pub(super) use self::deadline::run_handler;
pub(super) use self::middleware::Middleware;
pub use self::middleware::Next;
pub(super) use self::once::{Begun, Identify, OnceCall, Plan, Witness};
pub(super) use self::order::Earlier;
pub(super) use self::resume::{Decided, why_it_ended};
use super::handler::Ready;
use super::path::Job;
use super::{Outcome, ToolError};

/// Whether any guard in [`run`] has something to do for this call.
#[inline]
pub(super) fn any_applies<C>(job: &Job<'_, C>) -> bool {
    job.tool().options.once || is_shown(job) || is_held_back(job)
}

/// Takes a call through the guards to its handler.
pub(super) async fn run<C>(job: &Job<'_, C>) -> Outcome {
    match prepare(job) {
        Ok(ready) if approval::applies(job) => approval::run(job, ready).await,
        Ok(ready) => run_approved(job, ready).await,
        Err(error) => job.dispatch.fail(error),
    }
}

/// Does all that can refuse a call by itself, so that nobody is asked about a call that cannot run.
fn prepare<'a, C>(job: &Job<'a, C>) -> Result<Ready<'a, C>, ToolError> {
    let ready = if is_shown(job) {
        job.validated.prepare_to_show()?
    } else {
        job.validated.prepare()?
    };
    once::require_scope(job)?;
    if job.earlier().is_some_and(|earlier| earlier.is_unknown) {
        return Err(order::behind_unknown());
    }
    Ok(ready)
}

async fn run_approved<'a, C>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome {
    if job.tool().is_external() {
        approval::hand_over(job).await
    } else if is_held_back(job) {
        order::behind_waiting(job)
    } else if job.tool().options.once {
        let outcome = once::run(job, ready).await;
        outcome.unwrap_or_else(|error| job.dispatch.fail(error))
    } else {
        run_prepared(job, ready).await
    }
}

async fn run_prepared<'a, C>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome {
    let mut outcome = Outcome::blank(job.dispatch.call.clone());
    run_handler(job, Some(ready), &mut outcome).await;
    outcome
}

/// Whether the application will see the call's arguments.
#[inline]
fn is_shown<C>(job: &Job<'_, C>) -> bool {
    approval::applies(job) || job.tool().is_external()
}

#[inline]
fn is_held_back<C>(job: &Job<'_, C>) -> bool {
    job.earlier().is_some_and(Earlier::holds_back)
}
