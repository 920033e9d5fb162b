//! Policies, the approver, and the calls that wait for the application.

use std::borrow::Cow;
use std::ops::ControlFlow::{self, Break, Continue};

use serde_json::Value;

use super::{once, order, resume, run_approved};
use crate::dispatch::handler::Ready;
use crate::dispatch::log::Advice;
use crate::dispatch::path::{Dispatch, Job};
use crate::dispatch::supervise::supervise;
use crate::dispatch::{Call, Content, Decision, Deferred, Outcome, ToolError, Validated};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// Each edit is shown to the other hooks, so two that undo each other's would never finish.
const MAX_EDITS: usize = 8;

/// A policy or an approver.
pub(in crate::dispatch) trait Hook<C>:
    for<'a> Fn(&'a Validated<'a, C>, &'a C) -> BoxFuture<'a, Decision> + MaybeSend + MaybeSync
{
}

impl<C, F> Hook<C> for F where
    F: for<'a> Fn(&'a Validated<'a, C>, &'a C) -> BoxFuture<'a, Decision> + MaybeSend + MaybeSync
{
}

#[inline]
pub(super) fn applies<C>(job: &Job<'_, C>) -> bool {
    job.tool().options.confirm || !job.settings().policies.is_empty()
}

/// Asks the policies, and the approver of a `confirm` tool.
pub(super) async fn run<'a, C>(job: &Job<'a, C>, ready: Ready<'a, C>) -> Outcome {
    let mut edit = match decide(job.dispatch, job, ready, None).await {
        Break(outcome) => return outcome,
        Continue(edit) => edit,
    };
    for _ in 0..MAX_EDITS {
        let Edit { validated, hook } = edit;
        let edited = Job {
            validated: &validated,
            is_edited: true,
            idempotency_key: None,
            ..*job
        };
        let ready = match validated.prepare_to_show() {
            Ok(ready) => ready,
            Err(error) => return job.dispatch.fail(error),
        };
        let decided = decide(job.dispatch, &edited, ready, Some(hook));
        edit = match decided.await {
            Break(mut outcome) => {
                outcome.note_edit(
                    validated.call(),
                    &job.added_places(),
                    &job.settings().limits,
                );
                return outcome;
            }
            Continue(newer) => newer,
        };
    }
    let advice = "the policies and the approver keep changing each other's edits";
    job.dispatch.fail(ToolError::internal(Advice(advice)))
}

/// Arguments that the other hooks have yet to see.
struct Edit<'d, C> {
    validated: Validated<'d, C>,
    /// The position of the hook that made it. The approver comes after the policies.
    hook: usize,
}

/// What the hooks say together, if none of them denies the call.
enum Agreement<'d, C> {
    Run,
    Defer,
    Answer(Content),
    Edit(Edit<'d, C>),
}

/// Asks the hooks, and does what they say unless one of them edits the call.
async fn decide<'d, 'a, C>(
    dispatch: &Dispatch<'d, C>,
    job: &Job<'a, C>,
    ready: Ready<'a, C>,
    editor: Option<usize>,
) -> ControlFlow<Outcome, Edit<'d, C>> {
    Break(match ask_hooks(dispatch, job, editor).await {
        Ok(Agreement::Edit(edit)) => return Continue(edit),
        Ok(Agreement::Run) => run_approved(job, ready).await,
        Ok(Agreement::Defer) => defer(job, false).await,
        Ok(Agreement::Answer(content)) => {
            let limits = &job.settings().limits;
            limits.outcome(dispatch.call.clone(), Ok(content))
        }
        Err(error) => dispatch.fail(error),
    })
}

/// Asks every hook but the `editor` of these arguments, so that one's `Defer` cannot hide another's `Deny`.
async fn ask_hooks<'d, C>(
    dispatch: &Dispatch<'d, C>,
    job: &Job<'_, C>,
    editor: Option<usize>,
) -> Result<Agreement<'d, C>, ToolError> {
    let policies = &job.settings().policies;
    let mut is_deferred = false;
    let mut answer = None;
    for position in 0..=policies.len() {
        let hook = match policies.get(position) {
            _ if editor == Some(position) => continue,
            Some(policy) => &**policy,
            // An answer runs nothing, so it needs no approval.
            None if answer.is_some() && !is_deferred => break,
            None => match approver(job)? {
                Some(approver) => approver,
                None => break,
            },
        };
        // There is no deadline, since a hook may be waiting for a person.
        match supervise(|| hook(job.validated, dispatch.context), None).await? {
            Decision::Allow => {}
            Decision::Deny(reason) => return Err(ToolError::denied(reason)),
            // A resumed call has had its wait.
            Decision::Defer => is_deferred = job.resumed.is_none(),
            Decision::Answer(content) => answer = Some(content),
            Decision::Edit(arguments) => {
                if let Some(validated) = apply_edit(dispatch, job, &arguments)? {
                    return Ok(Agreement::Edit(Edit {
                        validated,
                        hook: position,
                    }));
                }
            }
        }
    }
    Ok(match answer {
        _ if is_deferred => Agreement::Defer,
        Some(content) => Agreement::Answer(content),
        None => Agreement::Run,
    })
}

/// The approver, if it has to see this call.
fn approver<'a, C>(job: &Job<'a, C>) -> Result<Option<&'a dyn Hook<C>>, ToolError> {
    if !job.tool().options.confirm {
        return Ok(None);
    }
    let approver = job.settings().approver.as_deref();
    match job.resumed {
        Some(resumed) if resumed.needs_approver => Ok(approver),
        Some(_) => Ok(None),
        None if approver.is_some() => Ok(approver),
        None => {
            let advice = "a `confirm` tool needs an approver: set one with `registry.approver(..)`";
            let error =
                ToolError::denied("This call needs an approval, and nobody can give one here.");
            Err(error.with_source(Advice(advice)))
        }
    }
}

/// Validates a hook's arguments. It gives `None` if they change nothing.
fn apply_edit<'d, C>(
    dispatch: &Dispatch<'d, C>,
    job: &Job<'_, C>,
    arguments: &Value,
) -> Result<Option<Validated<'d, C>>, ToolError> {
    let call = Call::new(dispatch.call.id(), job.tool().name(), arguments.to_string());
    let edited = Validated::read(dispatch.registry, Cow::Owned(call))?;
    edited.fill_defaults();
    if edited.arguments() == job.validated.arguments() {
        return Ok(None);
    }
    if job.resumed.is_some() {
        let advice = "a hook tried to edit a call that a person had approved";
        let error = ToolError::denied("This call is not allowed as it was approved.");
        return Err(error.with_source(Advice(advice)));
    }
    Ok(Some(edited))
}

/// Makes the call of an external tool wait for its answer.
pub(super) async fn hand_over<C>(job: &Job<'_, C>) -> Outcome {
    // The application carries out external calls at once and in their order, so only an approval holds one back.
    if job.earlier().is_some_and(|earlier| earlier.awaits_approval) {
        return order::behind_waiting(job);
    }
    defer(job, true).await
}

async fn defer<C>(job: &Job<'_, C>, is_external: bool) -> Outcome {
    match issue(job, is_external).await {
        Ok(deferred) => deferred.into_outcome(&job.settings().limits),
        Err(error) => job.dispatch.fail(error),
    }
}

async fn issue<C>(job: &Job<'_, C>, is_external: bool) -> Result<Deferred, ToolError> {
    let mut deferred = Deferred::new(job)?;
    deferred.is_external = is_external;
    if job.tool().options.once {
        deferred.keys = Some(Box::new(once::keys_to_defer(job).await?));
    }
    if let Err(cause) = resume::put_on_record(job.dispatch, &deferred).await {
        let message = "This call did not run: it could not be put up for a decision.";
        return Err(ToolError::unavailable(message).with_source(cause));
    }
    Ok(deferred)
}
