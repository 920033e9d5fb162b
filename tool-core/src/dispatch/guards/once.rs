//! Running a `once` tool at most once for equal arguments.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{Guard, Layers, deadline};
use crate::dispatch::handler::Ready;
use crate::dispatch::journal::{Journal, Keys, News, Record, SharedJournal};
use crate::dispatch::key::{self, CallKey};
use crate::dispatch::log::Advice;
use crate::dispatch::path::Job;
use crate::dispatch::stores::{Claimed, Lease, PATIENCE, Receipt, StoreKey};
use crate::dispatch::{BoxError, ErrorKind, Outcome, ToolError};
use crate::platform::{MaybeSend, MaybeSync};

/// How long to wait for a call whose run has most likely ended.
const SHORT_PATIENCE: Duration = Duration::from_secs(1);

const REPEAT_NOTICE: &str =
    "\n[This is the result of an equal call that was made earlier. It was not carried out again.]";

/// The application's function that says whose call it is.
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
        // A conversation can be cloned for another user, so its scope alone does not tell users apart.
        let conversation_is_enough = registry.journal.is_some() && !job.tool().handler.has_state();
        registry.scope.is_none() && job.settings().identity.is_none() && !conversation_is_enough
    }

    async fn run<'a, C, Inner: Layers>(job: &Job<'a, C>, _: Ready<'a, C>) -> Outcome {
        let advice = if job.tool().handler.has_state() {
            "a `once` tool with a context, a `self` or a closure's state runs only if users can be told apart: \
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
        let answer = async {
            let once = OnceCall::new(job, false).await?;
            let (keys, receipt) = once.recall().await.map_err(unchecked)?;
            if let Some(receipt) = receipt {
                return Ok(once.repeat(&keys, receipt));
            }
            let claim = once.store_key(&keys.store).claim(once.patience());
            Ok(match claim.await.map_err(unchecked)? {
                Claimed::Won(lease) => once.run::<Inner>(keys, lease, ready).await,
                Claimed::Taken(receipt) => once.repeat(&keys, receipt),
            })
        };
        answer
            .await
            .unwrap_or_else(|error| job.dispatch.fail(error))
    }
}

/// The keys that travel with a `once` call while it waits for a decision, which may come outside its conversation.
pub(super) async fn keys_to_defer<C>(job: &Job<'_, C>) -> Result<Keys, ToolError> {
    let once = OnceCall::new(job, true).await?;
    let (keys, _) = once.recall().await.map_err(unchecked)?;
    Ok(keys)
}

fn unchecked(cause: BoxError) -> ToolError {
    let message = "This call did not run: it could not be checked against earlier ones.";
    ToolError::unavailable(message).with_source(cause)
}

struct OnceCall<'j, 'a, C> {
    job: &'j Job<'a, C>,
    /// Its keys, unless the conversation has an equal call on record.
    own_keys: Keys,
    /// A digest of the caller's identity, if the application gives one.
    owner: Option<String>,
    scope: String,
}

impl<'j, 'a, C> OnceCall<'j, 'a, C> {
    async fn new(job: &'j Job<'a, C>, is_deferred: bool) -> Result<Self, ToolError> {
        let mut once = Self {
            job,
            own_keys: Keys::default(),
            owner: job.dispatch.owner()?,
            scope: job.scope().unwrap_or_default(),
        };
        once.own_keys = match job
            .resumed
            .and_then(|resumed| resumed.deferred.keys.as_deref())
        {
            Some(keys) => keys.clone(),
            None => once.new_keys(is_deferred).await.map_err(unchecked)?,
        };
        Ok(once)
    }

    async fn new_keys(&self, is_deferred: bool) -> Result<Keys, BoxError> {
        let arguments = self.job.unedited.canonical();
        let call = self.call_key(&arguments);
        // Hashing large arguments takes most of a call's time, so this is done only where it is needed.
        let mut fingerprint = String::new();
        if is_deferred || self.outlasts_the_call() {
            fingerprint = call.in_scope("");
        }
        self.search_earlier_formats(call, &fingerprint).await?;
        let count = self
            .journal()
            .map_or(0, |journal| journal.count(&fingerprint, &self.scope));
        let key = key::counted(call.in_scope(&self.scope), count);
        Ok(Keys {
            fingerprint,
            store: key.clone(),
            idempotency: key,
            scope: self.scope.clone(),
            count,
        })
    }

    fn call_key<'k>(&'k self, arguments: &'k str) -> CallKey<'k> {
        CallKey {
            tool: self.job.tool().name(),
            arguments,
            owner: self.owner.as_deref(),
        }
    }

    /// Brings the record up to date, in a conversation that an earlier release stored.
    async fn search_earlier_formats(
        &self,
        call: CallKey<'_>,
        fingerprint: &str,
    ) -> Result<(), BoxError> {
        let earlier_keys = self.journal().map(|mut journal| {
            journal.refile(self.job.dispatch.call, fingerprint);
            journal.earlier_keys(call, fingerprint)
        });
        for (key, keys) in earlier_keys.unwrap_or_default() {
            if self.store_key(&key).read(Duration::ZERO).await?.is_some() {
                self.journal().map(|mut journal| journal.begin(keys));
                break;
            }
        }
        Ok(())
    }

    /// The keys under which to try the call, and what to answer instead if the conversation has an equal one on record.
    async fn recall(&self) -> Result<(Keys, Option<Receipt>), BoxError> {
        let Some(record) = self.record() else {
            return Ok((self.own_keys.clone(), None));
        };
        let mut keys = self.keys_of(&record);
        let stored = self.store_key(&keys.store).read(self.patience()).await;
        // The record is gone if the call that this one waited for had no effect.
        let receipt = match (self.record(), stored) {
            (
                Some(Record {
                    result: Some(result),
                    ..
                }),
                Ok(Some(Receipt::Shed)),
            ) => Some(Receipt::of_text(result)),
            // Without an identity, another scope may be another user's.
            (_, Ok(Some(receipt)))
                if receipt.is_known()
                    && self.owner.is_none()
                    && self.is_of_another_scope(&record) =>
            {
                Some(Receipt::Shed)
            }
            (_, Ok(Some(receipt))) if receipt.is_known() => Some(receipt),
            // What the conversation knows holds even if the store has lost it, or is down.
            (Some(record), _) if !record.may_run_again() => {
                Some(record.result.map_or(Receipt::Unknown, Receipt::of_text))
            }
            (_, Err(cause)) => return Err(cause),
            // Copies of the conversation agree on the next key too, so the call runs again only once.
            (Some(record), _) if record.keys == keys => {
                keys.store = key::digest(&["again", &keys.store]);
                None
            }
            _ => None,
        };
        Ok((keys, receipt))
    }

    async fn run<Inner: Layers>(
        &self,
        keys: Keys,
        lease: Lease<'_>,
        ready: Ready<'a, C>,
    ) -> Outcome {
        let dispatch = self.job.dispatch;
        let job = Job {
            idempotency_key: Some(keys.idempotency.clone()),
            ..*self.job
        };
        let replaced = self
            .journal()
            .and_then(|mut journal| journal.begin(keys.clone()));
        dispatch.effects.note(&keys, Some(News::Unknown));
        lease.begun_flag().store(true, Ordering::Relaxed);
        let outcome = Inner::run(&job, ready).await;

        match outcome.error().map(ToolError::kind) {
            Some(ErrorKind::Unavailable | ErrorKind::Denied) => {
                if let Some(mut journal) = self.journal() {
                    journal.undo(&keys.fingerprint, replaced);
                }
                dispatch.effects.note(&keys, None);
                lease.release().await;
            }
            error @ (None | Some(ErrorKind::Failed)) => {
                let is_first = replaced.is_none();
                let news = Some(News::Known { error, is_first });
                dispatch.effects.note(&keys, news);
                if job.is_edited && self.outlasts_the_call() {
                    // The model reads the edited arguments, and may repeat the call with those.
                    let edited = Keys {
                        fingerprint: self.call_key(&job.validated.canonical()).in_scope(""),
                        scope: String::new(),
                        ..keys
                    };
                    dispatch.effects.note(&edited, news);
                }
                lease.finish(&Receipt::write(&outcome)).await;
            }
            Some(_) => lease.finish(Receipt::UNKNOWN).await,
        }
        outcome
    }

    fn repeat(&self, keys: &Keys, receipt: Receipt) -> Outcome {
        let dispatch = self.job.dispatch;
        let receipt = Some(receipt)
            .filter(Receipt::is_known)
            .unwrap_or(Receipt::Unknown);
        dispatch.effects.note(keys, Some(receipt.news()));
        let mut outcome = receipt.repeat(dispatch.call, &self.job.settings().limits);
        if outcome.error().is_none() && !outcome.content().ends_with(REPEAT_NOTICE) {
            outcome.content.text += REPEAT_NOTICE;
        }
        outcome
    }

    /// A record from an earlier format may lack some keys, and then has this call's own.
    fn keys_of(&self, record: &Record) -> Keys {
        let recorded = &record.keys;
        if !recorded.store.is_empty() {
            return recorded.clone();
        }
        let mut keys = self.own_keys.clone();
        if !recorded.idempotency.is_empty() {
            keys.idempotency.clone_from(&recorded.idempotency);
        }
        keys
    }

    /// How long to wait for an equal call that the store says is still running.
    fn patience(&self) -> Duration {
        let was_interrupted = self
            .journal()
            .is_some_and(|journal| journal.was_interrupted());
        match self.record() {
            Some(record) if record.result.is_some() => Duration::ZERO,
            Some(record) if record.is_carried => SHORT_PATIENCE,
            _ if was_interrupted => SHORT_PATIENCE,
            _ => deadline::of(self.job).unwrap_or(PATIENCE),
        }
    }

    fn store_key(&self, key: &str) -> StoreKey<'_> {
        let settings = self.job.settings();
        let mut keep = settings.limits.once_retention;
        if self.outlasts_the_call() {
            keep = keep.max(settings.limits.deferred_lifetime);
        }
        StoreKey {
            store: &*settings.store,
            key: key.to_owned(),
            share: self.owner.as_ref().unwrap_or(&self.scope),
            keep: Some(keep),
        }
    }

    /// Whether the call belongs to a request, which may go on for as long as a deferred call can wait.
    fn outlasts_the_call(&self) -> bool {
        self.job.dispatch.registry.journal.is_some() || self.job.resumed.is_some()
    }

    /// A scope that the application names takes the place of the request, so only an unknown call outlasts one.
    fn record(&self) -> Option<Record> {
        let record = self.journal()?.record(&self.own_keys.fingerprint)?;
        (record.result.is_none() || !self.is_of_another_scope(&record)).then_some(record)
    }

    fn is_of_another_scope(&self, record: &Record) -> bool {
        self.job.dispatch.registry.scope.is_some() && record.keys.scope != self.scope
    }

    fn journal(&self) -> Option<MutexGuard<'a, Journal>> {
        let journal = self.job.dispatch.registry.journal.as_deref();
        journal.map(SharedJournal::lock)
    }
}
