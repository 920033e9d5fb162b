//! Running a `once` tool at most once for equal arguments.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{deadline, run_prepared};
use crate::dispatch::effects::{Keys, News};
use crate::dispatch::handler::Ready;
use crate::dispatch::key::CallKey;
use crate::dispatch::log::Advice;
use crate::dispatch::path::Job;
use crate::dispatch::stores::{Claimed, Lease, PATIENCE, Receipt, StoreKey};
use crate::dispatch::{BoxError, Call, ErrorKind, OnceStore, Outcome, ToolError};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

const REPEAT_NOTICE: &str =
    "\n[This is the result of an equal call that was made earlier. It was not carried out again.]";

/// The application's function that says whose call it is.
pub(in crate::dispatch) trait Identify<C>:
    Fn(&C) -> String + MaybeSend + MaybeSync
{
}

impl<C, F: Fn(&C) -> String + MaybeSend + MaybeSync> Identify<C> for F {}

/// Knows the `once` calls of a request beside the store, as a conversation's journal does.
pub(in crate::dispatch) trait Witness: MaybeSend + MaybeSync {
    /// The scope of a call for which the application names none.
    fn scope(&self, is_once: bool) -> String;

    /// What to do with a call that has these keys as the first of its scope. `key` is what they were made from,
    /// unless they came with a deferred call.
    fn plan<'a>(
        &'a self,
        once: &'a OnceCall<'_>,
        keys: Keys,
        key: Option<CallKey<'a>>,
    ) -> BoxFuture<'a, Result<Plan, BoxError>>;

    /// Records that a handler is about to run.
    fn begin<'a>(&'a self, keys: &'a Keys) -> Begun<'a>;
}

/// How to try a `once` call.
pub(in crate::dispatch) struct Plan {
    pub(in crate::dispatch) keys: Keys,
    /// What to answer in place of running it.
    pub(in crate::dispatch) receipt: Option<Receipt>,
    /// How long to wait for an equal call that the store says is still running.
    pub(in crate::dispatch) patience: Duration,
}

/// A call that a [`Witness`] has put on record.
pub(in crate::dispatch) struct Begun<'a> {
    /// Whether no equal call was on record before.
    pub(in crate::dispatch) is_first: bool,
    /// Takes it off the record, if the handler had no effect.
    pub(in crate::dispatch) undo: Box<dyn FnOnce() + Send + 'a>,
}

/// Refuses a `once` call that could get another user's receipt.
pub(super) fn require_scope<C>(job: &Job<'_, C>) -> Result<(), ToolError> {
    if !job.tool().options.once || job.resumed.is_some() {
        return Ok(());
    }
    let registry = job.dispatch.registry;
    if registry.scope.is_some() || job.settings().identity.is_some() {
        return Ok(());
    }
    // A conversation can be cloned for another user, so its scope alone does not tell users apart.
    let advice = if job.tool().handler.has_state() {
        "a `once` tool with a context, a `self` or a closure's state runs only if users can be told apart: \
         set `registry.identity(..)`, or dispatch through `registry.scoped(..)`"
    } else if registry.witness.is_none() {
        "a `once` tool runs only in a scope: dispatch through `registry.scoped(..)`"
    } else {
        return Ok(());
    };
    Err(ToolError::internal(Advice(advice)))
}

/// Claims the call's key in the store, or answers with what came of the call that has it.
pub(super) async fn run<'a, C>(
    job: &Job<'a, C>,
    ready: Ready<'a, C>,
) -> Result<Outcome, ToolError> {
    let once = OnceCall::new(job)?;
    let plan = once.plan(job, false).await.map_err(unchecked)?;
    if let Some(receipt) = plan.receipt {
        return Ok(repeat(job, &plan.keys, receipt));
    }
    let claim = once.store_key(&plan.keys.store).claim(plan.patience);
    Ok(match claim.await.map_err(unchecked)? {
        Claimed::Won(lease) => once.run(job, &plan.keys, lease, ready).await,
        Claimed::Taken(receipt) => repeat(job, &plan.keys, receipt),
    })
}

/// The keys that travel with a `once` call while it waits for a decision, which may come outside its conversation.
pub(super) async fn keys_to_defer<C>(job: &Job<'_, C>) -> Result<Keys, ToolError> {
    let once = OnceCall::new(job)?;
    let plan = once.plan(job, true).await.map_err(unchecked)?;
    Ok(plan.keys)
}

fn unchecked(cause: BoxError) -> ToolError {
    let message = "This call did not run: it could not be checked against earlier ones.";
    ToolError::unavailable(message).with_source(cause)
}

/// Whose `once` call it is, and where its keys are kept.
pub(in crate::dispatch) struct OnceCall<'a> {
    /// The call as the model wrote it.
    pub(in crate::dispatch) call: &'a Call,
    /// A digest of the caller's identity, if the application gives one.
    pub(in crate::dispatch) owner: Option<String>,
    pub(in crate::dispatch) scope: String,
    pub(in crate::dispatch) is_scope_named: bool,
    /// How long an equal call may take.
    pub(in crate::dispatch) patience: Duration,
    store: &'a dyn OnceStore,
    keep: Duration,
}

impl<'a> OnceCall<'a> {
    fn new<C>(job: &Job<'a, C>) -> Result<Self, ToolError> {
        let settings = job.settings();
        let mut keep = settings.limits.once_retention;
        if belongs_to_request(job) {
            keep = keep.max(settings.limits.deferred_lifetime);
        }
        Ok(Self {
            call: job.dispatch.call,
            owner: job.dispatch.owner()?,
            scope: job.scope().unwrap_or_default(),
            is_scope_named: job.dispatch.registry.scope.is_some(),
            patience: deadline::of(job).unwrap_or(PATIENCE),
            store: &*settings.store,
            keep,
        })
    }

    async fn plan<C>(&self, job: &Job<'_, C>, is_deferred: bool) -> Result<Plan, BoxError> {
        let deferred = job.resumed.map(|resumed| resumed.deferred);
        let kept = deferred.and_then(|deferred| deferred.keys.as_deref());
        let arguments;
        let (keys, key) = if let Some(keys) = kept {
            (keys.clone(), None)
        } else {
            arguments = job.unedited.canonical();
            let key = job.call_key(&arguments, self.owner.as_deref());
            let is_remembered = is_deferred || belongs_to_request(job);
            (self.first_keys(key, is_remembered), Some(key))
        };
        match job.witness() {
            Some(witness) => witness.plan(self, keys, key).await,
            None => Ok(Plan {
                keys,
                receipt: None,
                patience: self.patience,
            }),
        }
    }

    fn first_keys(&self, key: CallKey<'_>, is_remembered: bool) -> Keys {
        // Hashing large arguments takes most of a call's time, so this is done only where it is needed.
        let fingerprint = is_remembered.then(|| key.in_scope(""));
        let first = key.in_scope(&self.scope);
        Keys {
            fingerprint: fingerprint.unwrap_or_default(),
            store: first.clone(),
            idempotency: first,
            scope: self.scope.clone(),
            count: 0,
        }
    }

    async fn run<'j, C>(
        &self,
        job: &Job<'j, C>,
        keys: &Keys,
        lease: Lease<'_>,
        ready: Ready<'j, C>,
    ) -> Outcome {
        let effects = &job.dispatch.effects;
        let job = Job {
            idempotency_key: Some(keys.idempotency.clone()),
            ..*job
        };
        let begun = job.witness().map(|witness| witness.begin(keys));
        effects.note(keys, Some(News::Unknown));
        lease.begun_flag().store(true, Ordering::Relaxed);
        let outcome = run_prepared(&job, ready).await;

        match outcome.error().map(ToolError::kind) {
            Some(ErrorKind::Unavailable | ErrorKind::Denied) => {
                if let Some(begun) = begun {
                    (begun.undo)();
                }
                effects.note(keys, None);
                lease.release().await;
            }
            error @ (None | Some(ErrorKind::Failed)) => {
                let is_first = begun.is_none_or(|begun| begun.is_first);
                let news = Some(News::Known { error, is_first });
                effects.note(keys, news);
                if job.is_edited && belongs_to_request(&job) {
                    // The model reads the edited arguments, and may repeat the call with those.
                    let arguments = job.validated.canonical();
                    let edited = Keys {
                        fingerprint: job.call_key(&arguments, self.owner.as_deref()).in_scope(""),
                        scope: String::new(),
                        ..keys.clone()
                    };
                    effects.note(&edited, news);
                }
                lease.finish(&Receipt::write(&outcome)).await;
            }
            Some(_) => lease.finish(Receipt::UNKNOWN).await,
        }
        outcome
    }

    pub(in crate::dispatch) fn store_key(&self, key: &str) -> StoreKey<'_> {
        StoreKey {
            store: self.store,
            key: key.to_owned(),
            share: self.owner.as_ref().unwrap_or(&self.scope),
            keep: Some(self.keep),
        }
    }
}

/// A request outlasts the call, and may go on for as long as a deferred call can wait.
fn belongs_to_request<C>(job: &Job<'_, C>) -> bool {
    job.witness().is_some() || job.resumed.is_some()
}

fn repeat<C>(job: &Job<'_, C>, keys: &Keys, receipt: Receipt) -> Outcome {
    let receipt = Some(receipt)
        .filter(Receipt::is_known)
        .unwrap_or(Receipt::Unknown);
    job.dispatch.effects.note(keys, Some(receipt.news()));
    let mut outcome = receipt.repeat(job.dispatch.call, &job.settings().limits);
    if outcome.error().is_none() && !outcome.content().ends_with(REPEAT_NOTICE) {
        outcome.content.text += REPEAT_NOTICE;
    }
    outcome
}
