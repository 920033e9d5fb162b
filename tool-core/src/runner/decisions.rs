//! Taking up the calls that waited for a person.

use super::calls::{self, Destination};
use super::paging::Pages;
use super::{Run, RunErrorKind};
use crate::conversation::Turn;
use crate::text::Echo;
use crate::{Batch, Conversation, Decision, Deferred, Outcome, Registry};

/// Resumes each waiting call that has a decision. If the user has written since, the others lapse.
pub(super) async fn apply<C>(
    run: &mut Run<'_, C>,
    registry: &Registry<C>,
) -> Result<(), RunErrorKind> {
    let result = resume(run, registry).await;
    // A step that is dropped does not get here, so the next one still has the decisions.
    run.decisions.clear();
    result
}

async fn resume<C>(run: &mut Run<'_, C>, registry: &Registry<C>) -> Result<(), RunErrorKind> {
    check(&run.decisions, run.conversation)?;
    let mut positions = Vec::new();
    let mut waiting = Vec::new();
    for (position, _, deferred) in run.conversation.waiting_calls() {
        let decided = run.decisions.iter().find(|(call, _)| call == deferred);
        let decision = decided.map(|(_, decision)| decision.clone());
        positions.push(position);
        waiting.push((deferred.clone(), decision));
    }
    if waiting.is_empty() {
        return Ok(());
    }

    let resumed: Vec<_> = waiting
        .iter()
        .map(|(deferred, _)| deferred.call())
        .collect();
    let pages = Pages::for_calls(run, registry, &resumed);
    let batch = Batch::resuming(waiting, run.conversation.ends_with_user());
    let destination = Destination::Waiting(positions);
    let rejection = |outcomes: &[Outcome]| outcomes.iter().find_map(Outcome::rejected_decision);
    match calls::run(run, registry, batch, pages, destination, rejection).await {
        Some(advice) => Err(RunErrorKind::Setup(advice)),
        None => Ok(()),
    }
}

fn check(
    decisions: &[(Deferred, Decision)],
    conversation: &Conversation,
) -> Result<(), RunErrorKind> {
    for (position, (call, _)) in decisions.iter().enumerate() {
        let earlier = &decisions[..position];
        let problem = if earlier.iter().any(|(other, _)| other == call) {
            "has two decisions"
        } else if !is_waiting_or_settled(call, conversation) {
            "is not waiting in this conversation; `Conversation::waiting` lists those that are"
        } else {
            continue;
        };
        let id = Echo(call.call_id());
        let tool = Echo(call.tool());
        return Err(RunErrorKind::Setup(format!(
            "the call {id} to {tool} {problem}"
        )));
    }
    Ok(())
}

/// A run that applied a decision and then failed has settled the call, and its application may well pass the decision again.
fn is_waiting_or_settled(deferred: &Deferred, conversation: &Conversation) -> bool {
    let call = deferred.call();
    let mut calls = conversation.turns.iter().rev().flat_map(Turn::calls);
    calls.any(|(other, result)| match result.waiting() {
        Some(waiting) => waiting == deferred,
        None => *other == call,
    })
}
