//! The application's own code around every call.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Decided, order, resume};
use crate::dispatch::added::added_places;
use crate::dispatch::path::Dispatch;
use crate::dispatch::supervise::supervise;
use crate::dispatch::{Call, Outcome};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

pub(in crate::dispatch) trait Middleware<C>:
    for<'a> Fn(&'a Call, &'a C, Next<'a, C>) -> BoxFuture<'a, Outcome> + MaybeSend + MaybeSync
{
}

impl<C, F> Middleware<C> for F where
    F: for<'a> Fn(&'a Call, &'a C, Next<'a, C>) -> BoxFuture<'a, Outcome> + MaybeSend + MaybeSync
{
}

/// All that comes after one [middleware](crate::Registry::wrap): later middleware, validation, the guards and the tool.
pub struct Next<'a, C = ()> {
    dispatch: &'a Dispatch<'a, C>,
    /// The position of the middleware to call next.
    position: usize,
    /// The decision, unless outer middleware has passed on a call to another tool.
    decided: Option<&'a Decided>,
    /// Set when a decision has got past all of the middleware.
    is_applied: &'a AtomicBool,
}

impl<'a, C> Next<'a, C> {
    /// Passes a call on. It may be a changed one, and this may be done more than once or not at all.
    ///
    /// On a [resume](crate::Registry::resume), a call to the tool that was decided on runs as it was decided, whatever
    /// its arguments are here. A call to another tool is a call of its own.
    pub fn run(self, call: &Call) -> BoxFuture<'a, Outcome>
    where
        C: MaybeSync,
    {
        let call = call.clone();
        Box::pin(async move { self.pass(&call).await })
    }

    /// Whether the call waited, and is now [resumed](crate::Registry::resume) with a decision.
    pub fn is_resumed(self) -> bool {
        self.decided.is_some()
    }

    /// Takes a call through all of the middleware.
    pub(in crate::dispatch) async fn run_outermost(dispatch: &Dispatch<'_, C>) -> Outcome {
        let is_applied = AtomicBool::new(false);
        let next = Next {
            dispatch,
            position: 0,
            decided: dispatch.decided,
            is_applied: &is_applied,
        };
        let call = dispatch
            .decided
            .map_or(dispatch.call, |decided| &decided.call);
        let mut outcome = next.pass(call).await;
        if let Some(decided) = dispatch.decided
            && !is_applied.load(Ordering::Relaxed)
        {
            Box::pin(resume::record_bypassed(dispatch, decided)).await;
        }
        outcome.call = dispatch.call.clone();
        let settings = &dispatch.registry.settings;
        if !settings.middleware.is_empty() {
            settings.outer_limits.cut_after_middleware(&mut outcome);
        }
        outcome
    }

    async fn pass(self, call: &Call) -> Outcome {
        let dispatch = self.dispatch;
        let settings = &dispatch.registry.settings;
        let decided = self
            .decided
            .filter(|decided| decided.call.name() == call.name());
        // Each middleware sees what will really run, which for a resumed call is what was decided.
        let call = decided.map_or(call, |decided| &decided.call);
        let mut outcome = Outcome::blank(call.clone());
        if let Some(middleware) = settings.middleware.get(self.position) {
            let next = Self {
                position: self.position + 1,
                decided,
                ..self
            };
            let answering = supervise(|| middleware(call, dispatch.context, next), None);
            match answering.await {
                Ok(answer) => outcome = answer,
                Err(panic) => settings.limits.fail(&mut outcome, panic),
            }
        } else if let Some(decided) = decided {
            self.is_applied.store(true, Ordering::Relaxed);
            outcome = Box::pin(resume::run(dispatch, decided)).await;
        } else if let Err(error) = order::admit(dispatch, call) {
            settings.limits.fail(&mut outcome, error);
        } else {
            dispatch.validate_and_run(call, None, &mut outcome).await;
            if outcome
                .error()
                .is_some_and(|error| !error.problems().is_empty())
            {
                let added = added_places(dispatch.call.arguments(), call.arguments());
                outcome.hide_problems_at(&added, &settings.limits);
            }
        }
        outcome.call = call.clone();
        outcome
    }
}

impl<C> Clone for Next<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Next<'_, C> {}

impl<C> fmt::Debug for Next<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}
