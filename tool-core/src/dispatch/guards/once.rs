//! Running a `once` tool at most once for equal arguments.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{Guard, Layers, deadline};
use crate::dispatch::handler::Ready;
use crate::dispatch::key::CallKey;
use crate::dispatch::log::Advice;
use crate::dispatch::path::Job;
use crate::dispatch::stores::{Claimed, Lease, PATIENCE, Receipt, StoreKey};
use crate::dispatch::turn_scope::{Attempt, TurnRecord, is_from_first_release};
use crate::dispatch::{BoxError, ErrorKind, Outcome, ToolError};
use crate::platform::{MaybeSend, MaybeSync};

/// How long to wait for a call of an earlier message, whose run has most likely ended.
const SHORT_PATIENCE: Duration = Duration::from_secs(1);

const REPEAT_NOTICE: &str =
    "\n[This is the result of an equal call that was made earlier. It was not carried out again.]";

/// The host's function that says whose call it is.
pub(in crate::dispatch) trait Identify<C>: MaybeSend + MaybeSync {
    fn identify(&self, context: &C) -> String;
}

impl<C, F: Fn(&C) -> String + MaybeSend + MaybeSync> Identify<C> for F {
    fn identify(&self, context: &C) -> String {
        self(context)
    }
}

/// Refuses a `once` call that could get another user's receipt.
pub(super) struct RequireScope;

impl Guard for RequireScope {
    #[inline]
    fn applies<C>(job: &Job<'_, C>) -> bool {
        if !job.tool().options.once || job.resumed.is_some() {
            return false;
        }
        let registry = job.dispatch.registry;
        // A conversation can be cloned for another user, so its scope alone does not tell contexts apart.
        let turn_is_enough = registry.turn.is_some() && !job.tool().handler.has_state();
        registry.scope.is_none() && job.settings().identity.is_none() && !turn_is_enough
    }

    async fn run<'a, C, Inner: Layers>(job: &Job<'a, C>, _: Ready<'a, C>) -> Outcome {
        let advice = if job.tool().handler.has_state() {
            "a `once` tool that takes a context runs only if users can be told apart: \
             set `registry.identity(..)`, or dispatch through `registry.scoped(..)`"
        } else {
            "a `once` tool runs only in a scope: dispatch through `registry.scoped(..)`"
        };
        job.dispatch.fail(ToolError::internal(Advice(advice)))
    }
}

/// Claims the call's key in the store, or answers with what came of the call that has it.
pub(super) struct Once;

impl Guard for Once {
    #[inline]
    fn applies<C>(job: &Job<'_, C>) -> bool {
        job.tool().options.once
    }

    async fn run<'a, C, Inner: Layers>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome {
        let owner = match job.dispatch.owner() {
            Ok(owner) => owner,
            Err(panic) => return job.dispatch.fail(panic),
        };
        let arguments = job.validated.canonical();
        let key = CallKey {
            tool: job.tool().name(),
            arguments: &arguments,
            owner: owner.as_deref(),
        };
        let once = OnceCall {
            job,
            key,
            scope: job.scope().unwrap_or_default(),
            record: TurnRecord::new(job.dispatch.registry.turn.as_deref(), key),
        };
        once.run::<Inner>(ready).await.unwrap_or_else(|cause| {
            let message = "This call did not run: it could not be checked against earlier ones.";
            job.dispatch
                .fail(ToolError::unavailable(message).with_source(cause))
        })
    }
}

struct OnceCall<'a, 'j, C> {
    job: &'a Job<'j, C>,
    key: CallKey<'a>,
    scope: &'a str,
    /// What the conversation, if there is one, remembers of equal calls.
    record: TurnRecord<'a>,
}

impl<'j, C> OnceCall<'_, 'j, C> {
    async fn run<Inner: Layers>(&self, ready: Ready<'j, C>) -> Result<Outcome, BoxError> {
        self.search_earlier_turns().await?;
        self.search_late_result().await?;
        let attempt = self.record.attempt(self.key.in_scope(self.scope));
        let patience = if attempt.is_carried {
            SHORT_PATIENCE
        } else {
            deadline::of(self.job).unwrap_or(PATIENCE)
        };
        let store_key = self.store_key(attempt.store_key.clone());
        let receipt = match store_key.claim(patience).await? {
            Claimed::Taken(receipt) => receipt,
            // The conversation remembers a call that the store has lost, as one in memory does in a restart.
            Claimed::Won(lease) if self.record.forbids_running() => {
                lease.release().await;
                Receipt::Unknown
            }
            Claimed::Won(lease) => return Ok(self.run_first::<Inner>(attempt, lease, ready).await),
        };

        let call = self.job.dispatch.call;
        if receipt.is_unknown() {
            self.record.reported(attempt);
        } else {
            self.record.finished(&attempt, call);
        }
        let mut outcome = receipt.repeat(call, &self.job.settings().limits);
        if outcome.error().is_none() {
            outcome.content.text += REPEAT_NOTICE;
        }
        Ok(outcome)
    }

    async fn run_first<Inner: Layers>(
        &self,
        attempt: Attempt,
        lease: Lease,
        ready: Ready<'j, C>,
    ) -> Outcome {
        let job = Job {
            idempotency_key: Some(attempt.idempotency_key.clone()),
            ..*self.job
        };
        let replaced = self.record.begin(&attempt);
        lease.begun_flag().store(true, Ordering::Relaxed);
        let outcome = Inner::run(&job, ready).await;

        let kind = outcome.error().map(ToolError::kind);
        if matches!(kind, Some(ErrorKind::Unavailable | ErrorKind::Denied)) {
            self.record.restore(replaced);
            lease.release().await;
        } else {
            if !Receipt::leaves_unknown(&outcome) {
                self.record.finished(&attempt, job.dispatch.call);
            }
            lease.finish(&outcome).await;
        }
        outcome
    }

    /// Asks the store about equal calls that the conversation has no record of, as when a process died in or after one.
    async fn search_earlier_turns(&self) -> Result<(), BoxError> {
        let without_owner = CallKey {
            owner: None,
            ..self.key
        };
        for turn in self.record.unsearched_turns() {
            let is_first_release = is_from_first_release(&turn);
            let key = if is_first_release {
                without_owner.in_scope(&turn)
            } else {
                self.key.in_scope(&turn)
            };
            let receipt = self.store_key(key.clone()).look_up(SHORT_PATIENCE).await?;
            // Marking the other messages too would store every call once for each of them.
            if receipt.is_some() || turn == self.scope {
                self.record.mark_searched(&turn);
            }
            // Release 0.1.0 did not record which results were delivered, or whose they were.
            if receipt.is_some_and(|receipt| receipt.is_unknown() || !is_first_release) {
                self.record.carry(key.clone(), key);
            }
        }

        // Release 0.1.0 had no identities. Its receipt may be another user's, so the call is only known to have run.
        if self.key.owner.is_some() && self.record.is_first_release_turn(self.scope) {
            let key = without_owner.in_scope(self.scope);
            let receipt = self.store_key(key.clone()).look_up(SHORT_PATIENCE).await?;
            if receipt.is_some() {
                self.record.carry(key, self.key.in_scope(self.scope));
            }
        }
        Ok(())
    }

    /// A call that was still under way when its repeat was told to check first may have finished since.
    async fn search_late_result(&self) -> Result<(), BoxError> {
        let Some(key) = self.record.key_before_repeat() else {
            return Ok(());
        };
        let receipt = self.store_key(key.clone()).look_up(Duration::ZERO).await?;
        if receipt.is_some_and(|receipt| !receipt.is_unknown()) {
            self.record.carry(key.clone(), key);
        }
        Ok(())
    }

    fn store_key(&self, key: String) -> StoreKey {
        let settings = self.job.settings();
        let scope = self.key.owner.unwrap_or(self.scope);
        let keep = Some(settings.limits.once_retention);
        StoreKey::new(&settings.store, scope, key, keep)
    }
}
