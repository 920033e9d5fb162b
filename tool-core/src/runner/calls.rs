//! Running calls so that their results reach the conversation, even if the run is dropped.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};

use super::exchange::Exchange;
use super::inbox::{Inbox, Note};
use super::output::Output;
use super::paging::Pages;
use super::{Event, Run};
use crate::{Batch, Call, ErrorKind, Outcome, Registry, Reply, ToolError};

/// Where the outcomes of a batch belong.
pub(super) enum Destination {
    /// With this reply, in a new turn.
    NewTurn(Box<Reply>),
    /// In place of the results at these positions in the turn that has waiting calls.
    Waiting(Vec<usize>),
}

/// Runs the batch. `inspect` sees its outcomes before they enter the conversation, unless the run is dropped first.
pub(super) async fn run<C, T>(
    run: &mut Run<'_, C>,
    registry: &Registry<C>,
    batch: Batch,
    pages: Option<Pages>,
    destination: Destination,
    inspect: impl FnOnce(&[Outcome]) -> T,
) -> T {
    let account = run.exchange.meter.account.clone();
    let inbox = Arc::new(Inbox::new(
        !run.exchange.observers.is_empty(),
        pages,
        account,
    ));
    let registry = registry.for_conversation(run.conversation);
    let registry = registry.reporting_to(inbox.clone());
    let mut calls = Calls {
        run,
        inbox,
        unfinished: Vec::new(),
        open: Some((batch, destination)),
    };
    calls.drive(&registry).await;
    calls.close(inspect)
}

/// Calls under way. Dropping this closes them, whether or not they finished.
struct Calls<'r, 'a, C> {
    run: &'r mut Run<'a, C>,
    inbox: Arc<Inbox>,
    /// The calls whose `Started` has had no `Finished` yet.
    unfinished: Vec<Call>,
    open: Option<(Batch, Destination)>,
}

impl<C> Calls<'_, '_, C> {
    async fn drive(&mut self, registry: &Registry<C>) {
        let Some((batch, _)) = &mut self.open else {
            return;
        };
        let inbox = &*self.inbox;
        // The batch and the inbox take turns with the relay. A `RefCell` would do, but the future must be `Send`.
        let relay = Mutex::new(Relay {
            exchange: &mut self.run.exchange,
            inbox,
            unfinished: &mut self.unfinished,
        });
        let relay = || relay.lock().unwrap_or_else(PoisonError::into_inner);
        let observe = |call: &Call, outcome: Option<&Outcome>| match outcome {
            None => relay().started(call),
            Some(outcome) => relay().finished(outcome),
        };
        let mut running = pin!(batch.run(registry, self.run.context, observe));
        poll_fn(|context| {
            let poll = running.as_mut().poll(context);
            if poll.is_pending() {
                inbox.register(context.waker());
            }
            relay().read_inbox();
            poll
        })
        .await;
    }

    fn close<T>(&mut self, inspect: impl FnOnce(&[Outcome]) -> T) -> T {
        let Some((batch, destination)) = self.open.take() else {
            return inspect(&[]);
        };
        let outcomes = batch.into_outcomes();
        let inspected = inspect(&outcomes);
        let is_unfinished = |outcome: &&Outcome| self.unfinished.contains(outcome.call());
        let interrupted: Vec<Outcome> = outcomes.iter().filter(is_unfinished).cloned().collect();

        let submitted = self.inbox.close();
        let has_ended = note_answers(self.run, &outcomes, submitted.as_ref());

        let conversation = &mut *self.run.conversation;
        match destination {
            Destination::NewTurn(reply) => conversation
                .push(*reply, outcomes)
                .expect("a batch has one outcome for each call"),
            Destination::Waiting(positions) => {
                for (position, outcome) in positions.into_iter().zip(&outcomes) {
                    conversation.set_result(position, outcome);
                }
            }
        }

        if has_ended {
            conversation.end_request();
        }

        let mut relay = Relay {
            exchange: &mut self.run.exchange,
            inbox: &self.inbox,
            unfinished: &mut self.unfinished,
        };
        relay.read_inbox();
        for outcome in &interrupted {
            relay.finished(outcome);
        }
        inspected
    }
}

/// Notes a call that has ended the run, or else one to an output tool that failed. Says whether the run has ended.
fn note_answers<C>(run: &mut Run<'_, C>, outcomes: &[Outcome], submitted: Option<&Call>) -> bool {
    let problem = match outcomes.iter().find(|outcome| outcome.ends_run()) {
        // No handler has run if the outcome is a repeat, or comes from middleware.
        Some(outcome) => match Output::of(submitted.unwrap_or(outcome.call()), &run.registry) {
            Ok(output) => {
                run.state.output = output;
                run.state.ended_by = Some(outcome.clone());
                return true;
            }
            Err(problem) => Some(problem),
        },
        None => outcomes
            .iter()
            .find_map(|outcome| problem_of_answer(outcome, &run.registry)),
    };
    if let Some(problem) = problem {
        run.exchange.correct(problem);
    }
    false
}

/// The error of a call to an output tool, unless the call only waits or was held back.
fn problem_of_answer<C>(outcome: &Outcome, registry: &Registry<C>) -> Option<ToolError> {
    let error = outcome.error()?;
    let is_answer = registry.find(outcome.call().name())?.is_output();
    (is_answer && !outcome.is_waiting() && error.kind() != ErrorKind::Interrupted)
        .then(|| error.clone())
}

impl<C> Drop for Calls<'_, '_, C> {
    fn drop(&mut self) {
        self.close(|_| ());
    }
}

/// Tells observers of calls. A call's progress comes after its `Started` and before its one `Finished`.
struct Relay<'r, 'a> {
    exchange: &'r mut Exchange<'a>,
    inbox: &'r Inbox,
    unfinished: &'r mut Vec<Call>,
}

impl Relay<'_, '_> {
    fn started(&mut self, call: &Call) {
        self.unfinished.push(call.clone());
        self.exchange.observers.emit(Event::Started(call));
    }

    fn finished(&mut self, outcome: &Outcome) {
        let is_answered = |call: &Call| call == outcome.call();
        let Some(position) = self.unfinished.iter().position(is_answered) else {
            return;
        };
        self.read_inbox();
        self.unfinished.remove(position);
        self.exchange.observers.emit(Event::Finished(outcome));
    }

    fn read_inbox(&mut self) {
        for note in self.inbox.take_notes() {
            match note {
                Note::Attempt(attempt) => self.exchange.meter.enter(attempt),
                Note::Progress { call, message } => {
                    // Middleware or an edit may have changed the call that runs, but not its id.
                    let has_id = |running: &&Call| running.id() == call.id();
                    if let Some(call) = self.unfinished.iter().find(has_id) {
                        let message = &message;
                        self.exchange
                            .observers
                            .emit(Event::Progress { call, message });
                    }
                }
            }
        }
    }
}
