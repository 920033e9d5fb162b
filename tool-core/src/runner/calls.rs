//! Running calls so that their results reach the conversation, even if the run is dropped.

use super::{Event, Run};
use crate::{Batch, Call, Outcome, Registry, Reply};

/// Calls under way. Their outcomes enter the conversation when this is dropped, whether or not they finished.
pub(super) struct Calls<'r, 'a, C> {
    run: &'r mut Run<'a, C>,
    open: Option<(Batch, Reply)>,
    /// The calls whose `Started` has had no `Finished` yet.
    unfinished: Vec<Call>,
}

impl<'r, 'a, C> Calls<'r, 'a, C> {
    pub(super) fn of_reply(run: &'r mut Run<'a, C>, reply: Reply) -> Self {
        Self {
            run,
            open: Some((Batch::new(reply.calls()), reply)),
            unfinished: Vec::new(),
        }
    }

    pub(super) async fn run(mut self, registry: &Registry<C>, context: &C) {
        let Some((batch, _)) = &mut self.open else {
            return;
        };
        let observers = &mut self.run.exchange.observers;
        let unfinished = &mut self.unfinished;
        let observe = |call: &Call, outcome: Option<&Outcome>| {
            if let Some(outcome) = outcome {
                remove(unfinished, call);
                observers.emit(Event::Finished(outcome));
            } else {
                unfinished.push(call.clone());
                observers.emit(Event::Started(call));
            }
        };
        registry.run_batch(context, batch, observe).await;
    }
}

impl<C> Drop for Calls<'_, '_, C> {
    fn drop(&mut self) {
        let Some((batch, reply)) = self.open.take() else {
            return;
        };
        let outcomes = batch.into_outcomes();
        for outcome in &outcomes {
            if remove(&mut self.unfinished, outcome.call()) {
                self.run.exchange.observers.emit(Event::Finished(outcome));
            }
        }
        self.run.state.streak.count(&outcomes);
        self.run
            .conversation
            .push(reply, outcomes)
            .expect("a batch has one outcome for each call");
    }
}

/// Says whether the call was there.
fn remove(calls: &mut Vec<Call>, call: &Call) -> bool {
    let position = calls.iter().position(|other| other == call);
    position.map(|position| calls.remove(position)).is_some()
}
