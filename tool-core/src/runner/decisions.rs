//! Taking up the calls that waited for a person.

use super::{Event, Run, RunErrorKind};
use crate::text::Echo;
use crate::{Decision, ErrorKind, Outcome, Registry, ToolError};

const LAPSED: &str = "This call did not run: the user wrote again before it was approved. Make it again if it is still needed.";

/// Resumes each waiting call that has a decision. If the user has written since, the others lapse.
pub(super) async fn apply<C>(
    run: &mut Run<'_, C>,
    registry: &Registry<C>,
) -> Result<(), RunErrorKind> {
    check(run)?;
    let decisions = std::mem::take(&mut run.decisions);
    let waiting = run
        .conversation
        .waiting_calls()
        .map(|(at, call, deferred)| (at, call.clone(), deferred.clone()));
    let mut is_behind_unknown = false;
    for (at, call, deferred) in waiting.collect::<Vec<_>>() {
        let decision = match decisions.iter().find(|(decided, _)| *decided == deferred) {
            // As in a batch, nothing starts after a call that may still take effect. It goes on waiting.
            Some((_, Decision::Allow)) if is_behind_unknown => continue,
            Some((_, decision)) => decision.clone(),
            None if run.conversation.ends_with_user() => Decision::deny(LAPSED),
            None => continue,
        };
        run.exchange.observers.emit(Event::Started(&call));
        if decision == Decision::Allow {
            // This stands if the run is dropped before the call ends.
            run.conversation
                .set_result(at, &Outcome::new(&call, Err(ToolError::interrupted())));
        }
        let outcome = registry.resume_with(run.context, &deferred, decision).await;
        run.conversation.set_result(at, &outcome);
        run.exchange.observers.emit(Event::Finished(&outcome));
        let kind = outcome.error().map(ToolError::kind);
        is_behind_unknown |= matches!(kind, Some(ErrorKind::Timeout | ErrorKind::Interrupted));
    }
    Ok(())
}

fn check<C>(run: &Run<'_, C>) -> Result<(), RunErrorKind> {
    for (at, (call, _)) in run.decisions.iter().enumerate() {
        let problem = if run.conversation.waiting().all(|waiting| waiting != call) {
            "is not waiting in this conversation; `Conversation::waiting` lists those that are"
        } else if run.decisions[..at]
            .iter()
            .any(|(earlier, _)| earlier == call)
        {
            "has two decisions"
        } else {
            continue;
        };
        return Err(RunErrorKind::Setup(format!(
            "the call {} to {} {problem}",
            Echo(call.call_id()),
            Echo(call.tool())
        )));
    }
    Ok(())
}
