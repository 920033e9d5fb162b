//! What stands between a call and its handler.
//!
//! [`middleware`] is outermost, and [`resume`] spends the approval of a deferred call. A validated call then passes
//! the layers of [`Guards`], and its handler runs under a [`deadline`].

mod approval;
mod deadline;
mod middleware;
mod once;
mod order;
mod resume;

pub(super) use self::approval::Hook;
use self::approval::{Approval, External};
pub(super) use self::deadline::run_handler;
pub(super) use self::middleware::Middleware;
pub use self::middleware::Next;
pub(super) use self::once::{Begun, Identify, OnceCall, Plan, Witness};
use self::once::{Once, RequireScope};
pub(super) use self::order::Earlier;
use self::order::{BehindUnknown, BehindWaiting};
pub(super) use self::resume::{Decided, why_it_ended};
use super::Outcome;
use super::handler::Ready;
use super::path::Job;

/// Every guard, outermost first. Both [`any_applies`] and [`run`] are derived from this one list.
///
/// What can refuse a call by itself comes before the approval, so that nobody is asked about a call that cannot run.
type Guards = (RequireScope, (BehindUnknown, (Approval, AfterApproval)));
type AfterApproval = (External, (BehindWaiting, (Once, TheHandler)));

/// One concern around a validated call.
trait Guard {
    /// Whether it has anything to do for this call. If not, it is skipped.
    fn applies<C>(job: &Job<'_, C>) -> bool;

    /// Answers the call itself, or lets `Inner` answer it.
    async fn run<'a, C, Inner: Layers>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome;
}

/// Some guards, with the handler inside them.
trait Layers {
    fn any_applies<C>(job: &Job<'_, C>) -> bool;

    async fn run<'a, C>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome;
}

impl<Outer: Guard, Inner: Layers> Layers for (Outer, Inner) {
    #[inline]
    fn any_applies<C>(job: &Job<'_, C>) -> bool {
        Outer::applies(job) || Inner::any_applies(job)
    }

    async fn run<'a, C>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome {
        if Outer::applies(job) {
            Outer::run::<C, Inner>(job, ready).await
        } else {
            Inner::run(job, ready).await
        }
    }
}

struct TheHandler;

impl Layers for TheHandler {
    #[inline]
    fn any_applies<C>(_: &Job<'_, C>) -> bool {
        false
    }

    async fn run<'a, C>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome {
        let mut outcome = Outcome::blank(job.dispatch.call.clone());
        run_handler(job, Some(ready), &mut outcome).await;
        outcome
    }
}

#[inline]
pub(super) fn any_applies<C>(job: &Job<'_, C>) -> bool {
    Guards::any_applies(job)
}

/// Takes a call through the guards to its handler.
pub(super) async fn run<C>(job: &Job<'_, C>) -> Outcome {
    // Guards see only valid calls, and validation ends with building the typed arguments.
    let ready = if Approval::applies(job) || External::applies(job) {
        job.validated.prepare_to_show()
    } else {
        job.validated.prepare()
    };
    match ready {
        Ok(ready) => Guards::run(job, ready).await,
        Err(error) => job.dispatch.fail(error),
    }
}
