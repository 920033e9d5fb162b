//! Applying a decision to a deferred call, so that the first decision holds.

use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::dispatch::log::Advice;
use crate::dispatch::path::{Dispatch, Resumed};
use crate::dispatch::stores::{Claimed, Lease, PATIENCE, StoreKey};
use crate::dispatch::{BoxError, Call, Decision, Deferred, ErrorKind, Outcome, ToolError, key};

/// How long a decision is remembered after its call has expired, since the clocks of replicas differ.
const CLOCK_MARGIN: Duration = Duration::from_secs(60 * 60);

const LAPSED: &str = "This call did not run: the user wrote again before it was approved. Make it again if it is still needed.";
const EXPIRED: &str = "This call waited too long for a decision, and has expired. Make it again if it is still needed.";
/// Whoever carries out an external tool may have done so without answering.
const UNANSWERED: &str = "This call no longer waits for its result, and whether it took effect is unknown. Check that before you make it again.";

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
    is_lapsed: bool,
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

    pub(in crate::dispatch) fn lapsed(deferred: Deferred) -> Self {
        let denial = Decision::deny(why_it_ended(&deferred, LAPSED));
        Self {
            is_lapsed: true,
            ..Self::new(deferred, denial)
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

pub(super) async fn run<C>(dispatch: &Dispatch<'_, C>, decided: &Decided) -> Outcome {
    let settings = &dispatch.registry.settings;
    let deferred = &decided.deferred;
    if decided.decision == Decision::Defer {
        return deferred.clone().into_outcome(&settings.limits);
    }
    match check(dispatch, decided) {
        Ok(()) => {}
        // This registry could never run the call, so the conversation must be able to go on without it.
        Err(_) if decided.is_lapsed => {
            return dispatch.fail(ToolError::denied(why_it_ended(deferred, LAPSED)));
        }
        Err(advice) => {
            let mut outcome = keep_waiting(dispatch, deferred, Advice(advice).into());
            outcome.details_mut().rejection = Some(advice.to_owned());
            return outcome;
        }
    }
    let key = store_key(dispatch, deferred, "approval", deferred.id());
    match key.claim(PATIENCE).await {
        Ok(Claimed::Won(lease)) => spend(dispatch, decided, lease).await,
        Ok(Claimed::Taken(receipt)) => receipt.repeat(dispatch.call, &settings.limits),
        Err(cause) => keep_waiting(dispatch, deferred, cause),
    }
}

/// What the model is told of a call that stops waiting without a decision.
fn why_it_ended(deferred: &Deferred, unapproved: &'static str) -> &'static str {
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

/// Gives advice for the host if this registry can never apply the decision.
fn check<C>(dispatch: &Dispatch<'_, C>, decided: &Decided) -> Result<(), &'static str> {
    let deferred = &decided.deferred;
    let instance = dispatch.registry.settings.store.instance_id();
    if instance.is_some() && instance != deferred.issuer.as_deref() {
        return Err(
            "this in-memory store did not issue the deferred call, and cannot know whether it was decided before: \
             give `registry.once_store(..)` a store that lasts, such as `SqliteStore` or `RedisStore`",
        );
    }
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
async fn spend<C>(dispatch: &Dispatch<'_, C>, decided: &Decided, lease: Lease) -> Outcome {
    let limits = &dispatch.registry.settings.limits;
    let deferred = &decided.deferred;
    // This is checked only after the claim, since the store forgets a decision once its call has expired.
    if deferred.time_left() == Some(Duration::ZERO) {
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
        outcome.note_edit(&decided.call, limits);
    }
    lease.finish(&outcome).await;
    outcome
}

async fn run_allowed<C>(dispatch: &Dispatch<'_, C>, decided: &Decided, lease: Lease) -> Outcome {
    let limits = &dispatch.registry.settings.limits;
    let deferred = &decided.deferred;
    if let Err(cause) = check_order(dispatch, deferred).await {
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
        outcome.note_edit(&decided.call, limits);
    }
    match outcome.error() {
        // An approved external call is handed out only this once, and its answer is stored under another key.
        _ if outcome.is_waiting() => lease.finish_unknown().await,
        Some(error) if came_to_nothing(error, has_begun) => {
            lease.release().await;
            mark_tried(dispatch, deferred).await;
        }
        _ => lease.finish(&outcome).await,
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

/// Fails if an earlier call of its reply may still take effect. A batch knows that itself, and a call alone asks the store.
async fn check_order<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred) -> Result<(), BoxError> {
    if dispatch.slot.is_some() {
        return Ok(());
    }
    for earlier in &deferred.after {
        let approval = store_key(dispatch, deferred, "approval", earlier);
        match approval.look_up(PATIENCE).await? {
            None => {
                let tried = store_key(dispatch, deferred, "tried", earlier);
                if tried.look_up(PATIENCE).await?.is_none() {
                    return Err(Advice(EARLIER_WAITS).into());
                }
            }
            // An approved external call has this receipt too, and its answer has a key of its own.
            Some(receipt) if receipt.is_unknown() => {
                let answer = store_key(
                    dispatch,
                    deferred,
                    "approval",
                    &Deferred::answer_id(earlier),
                );
                let answer = answer.look_up(PATIENCE).await?;
                if answer.is_none_or(|answer| answer.is_unknown()) {
                    return Err(Advice(EARLIER_IS_UNKNOWN).into());
                }
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// Lets the later calls of a reply go on, although this one's approval was given back.
async fn mark_tried<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred) {
    let tried = store_key(dispatch, deferred, "tried", deferred.id());
    if let Ok(Claimed::Won(lease)) = tried.claim(Duration::ZERO).await {
        lease.finish_unknown().await;
    }
}

/// The key of one fact about the deferred call with this id, which is in the same reply as `deferred`.
fn store_key<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred, fact: &str, id: &str) -> StoreKey {
    StoreKey::new(
        &dispatch.registry.settings.store,
        deferred.owner.as_deref().unwrap_or(deferred.scope()),
        key::digest(&[fact, id]),
        deferred.time_left().map(|left| left + CLOCK_MARGIN),
    )
}

fn keep_waiting<C>(dispatch: &Dispatch<'_, C>, deferred: &Deferred, cause: BoxError) -> Outcome {
    let error = deferred.waiting_error().with_source(cause);
    let limits = &dispatch.registry.settings.limits;
    deferred.clone().into_outcome_with(error, limits)
}
