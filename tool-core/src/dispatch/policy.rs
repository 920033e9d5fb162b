//! The guards between validation and the handler: policies, the approver and `once`.

use std::sync::Arc;

use super::log::Advice;
use super::once::Guarded;
use super::supervise::{Supervised, catch};
use super::{Deferred, ErrorKind, Outcome, Running, ToolError, Validated, key};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// What a [policy](crate::Registry::policy), an [approver](crate::Registry::approver) or a person says to a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Let it go on.
    Allow,
    /// Refuse it, for a reason that the model reads.
    Deny(String),
    /// Decide later. The outcome holds a [`Deferred`] call.
    Defer,
}

impl Decision {
    /// Refuses the call, for a reason that the model reads.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Deny(reason.into())
    }
}

pub(super) type Hook<C> = Arc<dyn Decide<C>>;

pub(super) trait Decide<C>: MaybeSend + MaybeSync {
    fn decide<'a>(&self, call: &'a Validated<'a, C>, context: &'a C) -> BoxFuture<'a, Decision>;
}

impl<C, F> Decide<C> for F
where
    F: for<'a> Fn(&'a Validated<'a, C>, &'a C) -> BoxFuture<'a, Decision> + MaybeSend + MaybeSync,
{
    fn decide<'a>(&self, call: &'a Validated<'a, C>, context: &'a C) -> BoxFuture<'a, Decision> {
        self(call, context)
    }
}

/// What is known about a call besides its text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Terms {
    Ordinary,
    /// It was deferred, and has been approved.
    Approved,
    /// An earlier call of its batch is deferred. It may be deferred too, but it must not overtake that call.
    BehindDeferred,
    /// An earlier call of its batch may still take effect.
    BehindUnknown,
}

impl<C> Validated<'_, C> {
    #[inline]
    pub(super) fn is_guarded(&self) -> bool {
        self.tool.manner.confirm
            || self.tool.manner.once
            || !self.registry.guards.policies.is_empty()
    }

    pub(super) async fn guard(&self, running: Running<'_>, context: &C, terms: Terms) -> Outcome {
        let key = match self.admit(context, terms).await {
            Ok(Admission::Run(key)) => key,
            Ok(Admission::Defer) => return Deferred::new(self).waiting(self.limits()),
            Err(error) => return self.limits().outcome(self.call().clone(), Err(error)),
        };
        let run = async {
            let mut outcome = Outcome::blank(self.call().clone());
            self.supervise(running, &mut outcome).await;
            outcome
        };
        let Some(key) = key else { return run.await };
        let (store, limits) = (&*self.registry.guards.store, self.limits());
        let guarded = Guarded {
            store,
            limits,
            call: &self.call,
            key: &key,
            is_approval: false,
            patience: self.deadline(),
        };
        guarded.run(run).await
    }

    async fn admit(&self, context: &C, terms: Terms) -> Result<Admission, ToolError> {
        let guards = &*self.registry.guards;
        if terms == Terms::BehindUnknown {
            return Err(held_back(
                "may or may not have taken effect. Check that first",
            ));
        }
        let key = match (self.tool.manner.once, &self.registry.scope) {
            (false, _) => None,
            (true, Some(scope)) => Some(key::of_call(scope, self.tool.name(), self.document())),
            (true, None) => {
                let advice =
                    "a `once` tool runs only in a scope: dispatch through `registry.scoped(..)`";
                return Err(ToolError::internal(Advice(advice)));
            }
        };
        // Every policy is asked, so that one's `Defer` cannot hide another's `Deny`.
        let mut is_deferred = false;
        for policy in &guards.policies {
            is_deferred |= self.defers(policy, context).await?;
        }
        if self.tool.manner.confirm && !is_deferred && terms != Terms::Approved {
            let approver = guards.approver.as_ref().ok_or_else(|| {
                let advice =
                    "a `confirm` tool needs an approver: set one with `registry.approver(..)`";
                ToolError::denied("This call needs an approval, and nobody can give one here.")
                    .with_source(Advice(advice))
            })?;
            is_deferred = self.defers(approver, context).await?;
        }
        match (is_deferred, terms) {
            (true, Terms::Ordinary | Terms::BehindDeferred) => Ok(Admission::Defer),
            (false, Terms::BehindDeferred) => Err(held_back(
                "had to wait for an approval. Call again if it is still needed",
            )),
            _ => Ok(Admission::Run(key)),
        }
    }

    async fn defers(&self, hook: &Hook<C>, context: &C) -> Result<bool, ToolError> {
        // No deadline: a hook may be waiting for a person.
        let deciding = Supervised::new(catch(|| hook.decide(self, context))?, None);
        match deciding.output().await? {
            Decision::Allow => Ok(false),
            Decision::Defer => Ok(true),
            Decision::Deny(reason) => Err(ToolError::denied(reason)),
        }
    }
}

enum Admission {
    /// With the key of a `once` call.
    Run(Option<String>),
    Defer,
}

fn held_back(why: &str) -> ToolError {
    ToolError::new(
        ErrorKind::Interrupted,
        format!("This call did not start, because an earlier one {why}."),
    )
    .with_retryable(true)
}
