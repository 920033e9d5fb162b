//! Applying a decision to a deferred call, so that the first decision holds.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::order;
use crate::dispatch::effects::News;
use crate::dispatch::log::Advice;
use crate::dispatch::path::{Dispatch, Resumed};
use crate::dispatch::stores::{Claimed, Lease, PATIENCE, Receipt, StoreKey};
use crate::dispatch::{BoxError, Call, Decision, Deferred, ErrorKind, Outcome, ToolError, key};

/// How long a decision is remembered after its call has expired, since the clocks of replicas differ.
const CLOCK_MARGIN: Duration = Duration::from_secs(60 * 60);

const EXPIRED: &str = "This call waited too long for a decision, and has expired. Make it again if it is still needed.";
/// Whoever carries out an external tool may have done so without answering.
const UNANSWERED: &str = "This call no longer waits for its result, and whether it took effect is unknown. Check that before you make it again.";
/// Another store may have had a decision, and this one forgets them some time after a call has expired.
const UNRECORDED: &str = "This call has expired, and whether it took effect is unknown. Check that before you make it again.";

const NO_RECORD: &str = "this store has no record of the deferred call, and cannot know whether it was decided before: \
     give `registry.once_store(..)` the store that issued it, and one that lasts, such as `SqliteStore` or `RedisStore`";
const EARLIER_WAITS: &str = "an earlier call of the same reply still waits: resume that one first";
const EARLIER_IS_UNKNOWN: &str = "an earlier call of the same reply has no known result: answer it first if it is external, \
     or else deny this call, so that the model can check and make it again";

/// A deferred call, with its decision.
#[derive(Clone, Debug)]
pub(in crate::dispatch) struct Decided {
    pub(in crate::dispatch) deferred: Deferred,
    pub(in crate::dispatch) decision: Decision,
    /// The call as it was approved or edited.
    pub(in crate::dispatch) call: Call,
    /// Whether it is denied only because the user has moved on.
    pub(in crate::dispatch) is_lapsed: bool,
}

impl Decided {
    pub(in crate::dispatch) fn new(deferred: Deferred, decision: Decision) -> Self {
        let call = match &decision {
            Decision::Edit(edited) => {
                Call::new(deferred.call_id(), deferred.tool(), edited.to_string())
            }
            _ => Call::new(deferred.call_id(), deferred.tool(), deferred.arguments()),
        };
        Self {
            deferred,
            decision,
            call,
            is_lapsed: false,
        }
    }

    /// Whether the decision is to run the tool.
    pub(in crate::dispatch) fn is_allowed(&self) -> bool {
        matches!(self.decision, Decision::Allow | Decision::Edit(_))
    }

    fn is_edit(&self) -> bool {
        matches!(self.decision, Decision::Edit(_))
    }
}

/// Writes to the store that a call waits. No other store can say that it has not been decided.
pub(super) async fn put_on_record<C>(
    dispatch: &Dispatch<'_, C>,
    deferred: &Deferred,
) -> Result<(), BoxError> {
    let key = store_key(dispatch, deferred, "issued", deferred.id());
    match key.claim(PATIENCE).await? {
        Claimed::Won(lease) => lease.try_finish(Receipt::ISSUED).await,
        Claimed::Taken(_) => Ok(()),
    }
}

async fn is_on_record<C>(
    dispatch: &Dispatch<'_, C>,
    deferred: &Deferred,
) -> Result<bool, BoxError> {
    if !deferred.was_put_on_record() {
        // The process whose store in memory issued such a call has ended.
        return Ok(dispatch.registry.settings.store.as_memory().is_none());
    }
    let key = store_key(dispatch, deferred, "issued", deferred.id());
    Ok(matches!(key.read(PATIENCE).await?, Some(Receipt::Issued)))
}

pub(super) async fn run<C>(dispatch: &Dispatch<'_, C>, decided: &Decided) -> Outcome {
    let limits = &dispatch.registry.settings.limits;
    let deferred = &decided.deferred;
    if decided.decision == Decision::Defer {
        return deferred.clone().into_outcome(limits);
    }
    if let Err(advice) = check(dispatch, decided) {
        return refuse(dispatch, decided, advice);
    }
    match is_on_record(dispatch, deferred).await {
        Ok(true) => {}
        Ok(false) if deferred.has_expired() => {
            return give_up(dispatch, deferred, ToolError::denied(UNRECORDED));
        }
        Ok(false) => return refuse(dispatch, decided, NO_RECORD),
        Err(cause) => return keep_waiting(dispatch, deferred, cause),
    }
    let key = store_key(dispatch, deferred, "approval", deferred.id());
    match key.claim(PATIENCE).await {
        Ok(Claimed::Won(lease)) => spend(dispatch, decided, lease).await,
        Ok(Claimed::Taken(receipt)) => {
            if let Some(keys) = deferred.keys.as_deref().filter(|_| !receipt.is_denial()) {
                dispatch.effects.note(keys, Some(receipt.news()));
            }
            receipt.repeat(dispatch.call, limits)
        }
        Err(cause) => keep_waiting(dispatch, deferred, cause),
    }
}

/// Answers a decision that this registry can never apply.
fn refuse<C>(dispatch: &Dispatch<'_, C>, decided: &Decided, advice: &'static str) -> Outcome {
    let deferred = &decided.deferred;
    if !decided.is_lapsed {
        let mut outcome = keep_waiting(dispatch, deferred, Advice(advice).into());
        outcome.details_mut().rejection = Some(advice.to_owned());
        return outcome;
    }
    give_up(dispatch, deferred, ToolError::interrupted(UNANSWERED))
}

/// Lets the conversation go on without a call that may have been approved elsewhere.
fn give_up<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred, error: ToolError) -> Outcome {
    if let Some(keys) = &deferred.keys {
        dispatch.effects.note(keys, Some(News::CheckFirst));
    }
    dispatch.fail(error)
}

/// What the model is told of a call that stops waiting without a decision.
pub(in crate::dispatch) fn why_it_ended(
    deferred: &Deferred,
    unapproved: &'static str,
) -> &'static str {
    if deferred.is_external() {
        UNANSWERED
    } else {
        unapproved
    }
}

/// Records a decision that middleware did not pass on. A denial still holds, and later calls need not wait any longer.
pub(super) async fn record_bypassed<C>(dispatch: &Dispatch<'_, C>, decided: &Decided) {
    if decided.is_allowed() {
        mark_tried(dispatch, &decided.deferred).await;
    } else {
        run(dispatch, decided).await;
    }
}

/// Gives advice for the application if this registry can never apply the decision.
fn check<C>(dispatch: &Dispatch<'_, C>, decided: &Decided) -> Result<(), &'static str> {
    let deferred = &decided.deferred;
    if deferred.owner.is_some() && dispatch.owner().ok().flatten() != deferred.owner {
        return Err(
            "the deferred call is another user's: resume it with the same `registry.identity(..)`, \
             and with the context of the user whose call it is",
        );
    }
    if deferred.is_external() && decided.is_allowed() {
        return Err("an external tool has no handler: give its result with `Decision::answer(..)`");
    }
    Ok(())
}

/// Carries out the decision, now that it is known to be the first.
async fn spend<C>(dispatch: &Dispatch<'_, C>, decided: &Decided, lease: Lease<'_>) -> Outcome {
    let limits = &dispatch.registry.settings.limits;
    let deferred = &decided.deferred;
    // This is checked only after the claim, since the store forgets a decision once its call has expired.
    if deferred.has_expired() {
        lease.release().await;
        return dispatch.fail(ToolError::denied(why_it_ended(deferred, EXPIRED)));
    }
    let result = match &decided.decision {
        Decision::Deny(reason) => Err(ToolError::denied(reason)),
        Decision::Answer(content) => Ok(content.clone()),
        _ => return run_allowed(dispatch, decided, lease).await,
    };
    let mut outcome = limits.outcome(dispatch.call.clone(), result);
    if deferred.is_edited {
        outcome.note_edit(&decided.call, &deferred.added_places(), limits);
    }
    lease.finish(&Receipt::write(&outcome)).await;
    outcome
}

async fn run_allowed<C>(
    dispatch: &Dispatch<'_, C>,
    decided: &Decided,
    lease: Lease<'_>,
) -> Outcome {
    let limits = &dispatch.registry.settings.limits;
    let deferred = &decided.deferred;
    if let Err(cause) = check_order(dispatch, deferred).await {
        // In a run, the model goes on and checks. Nobody else could settle the earlier call.
        if dispatch.slot.is_some() && cause.is::<Advice>() {
            let outcome = dispatch.fail(order::behind_unknown());
            lease.finish(&Receipt::write(&outcome)).await;
            return outcome;
        }
        lease.release().await;
        return keep_waiting(dispatch, deferred, cause);
    }

    let resumed = Resumed {
        deferred,
        is_edited: deferred.is_edited || decided.is_edit(),
        needs_approver: decided.is_edit() || !deferred.has_passed_approver(),
        has_begun: lease.begun_flag(),
    };
    let mut outcome = Outcome::blank(dispatch.call.clone());
    dispatch
        .validate_and_run(&decided.call, Some(&resumed), &mut outcome)
        .await;

    // A handler can pass on the error of a call of its own, after it has had an effect.
    let has_begun = resumed.has_begun.load(Ordering::Relaxed);
    if let Some(error) = outcome.error().filter(|error| is_invalid(error))
        && decided.is_edit()
        && !has_begun
    {
        lease.release().await;
        let mut rejected = deferred.clone().into_outcome_with(error.clone(), limits);
        rejected.details_mut().rejection = Some(format!("the edit is not valid: {error}"));
        return rejected;
    }
    if resumed.is_edited {
        outcome.note_edit(&decided.call, &deferred.added_places(), limits);
    }
    match outcome.error() {
        // An approved external call is handed out only this once, and its answer is stored under another key.
        _ if outcome.is_waiting() => lease.finish(Receipt::UNKNOWN).await,
        _ if dispatch.effects.has_unknown() => lease.finish(Receipt::UNKNOWN).await,
        Some(error) if came_to_nothing(error, has_begun) => {
            lease.release().await;
            mark_tried(dispatch, deferred).await;
        }
        _ => lease.finish(&Receipt::write(&outcome)).await,
    }
    outcome
}

fn is_invalid(error: &ToolError) -> bool {
    matches!(
        error.kind(),
        ErrorKind::InvalidArguments | ErrorKind::InvalidJson | ErrorKind::TooLarge
    )
}

/// Whether nothing happened, so that the decision may be made again.
fn came_to_nothing(error: &ToolError, has_begun: bool) -> bool {
    let is_bad_call = is_invalid(error) || error.kind() == ErrorKind::UnknownTool;
    error.kind() == ErrorKind::Unavailable || (is_bad_call && !has_begun)
}

/// Fails if an earlier call of its reply may still take effect. A batch knows itself whether one still waits.
async fn check_order<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred) -> Result<(), BoxError> {
    let key = |fact, id: &str| store_key(dispatch, deferred, fact, id);
    for earlier in &deferred.after {
        match key("approval", earlier).read(PATIENCE).await? {
            None if dispatch.slot.is_none() => {
                let tried = key("tried", earlier).read(PATIENCE).await?;
                if tried.is_none() {
                    return Err(Advice(EARLIER_WAITS).into());
                }
            }
            // An approved external call has this receipt too, and its answer has a key of its own.
            Some(receipt) if receipt.is_unknown() => {
                let answer = key("approval", &Deferred::answer_id(earlier));
                let answer = answer.read(PATIENCE).await?;
                if answer.is_none_or(|answer| answer.is_unknown()) {
                    return Err(Advice(EARLIER_IS_UNKNOWN).into());
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Lets the later calls of a reply go on, although this one's approval was given back.
async fn mark_tried<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred) {
    let tried = store_key(dispatch, deferred, "tried", deferred.id());
    if let Ok(Claimed::Won(lease)) = tried.claim(Duration::ZERO).await {
        lease.finish(Receipt::UNKNOWN).await;
    }
}

/// The key of one fact about the deferred call with this id, which is in the same reply as `deferred`.
fn store_key<'a, C>(
    dispatch: &Dispatch<'a, C>,
    deferred: &'a Deferred,
    fact: &str,
    id: &str,
) -> StoreKey<'a> {
    StoreKey {
        store: &*dispatch.registry.settings.store,
        key: key::digest(&[fact, id]),
        share: deferred.owner.as_deref().unwrap_or(deferred.scope()),
        keep: deferred.time_left().map(|left| left + CLOCK_MARGIN),
    }
}

fn keep_waiting<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred, cause: BoxError) -> Outcome {
    let error = deferred.waiting_error().with_source(cause);
    let limits = &dispatch.registry.settings.limits;
    deferred.clone().into_outcome_with(error, limits)
}
