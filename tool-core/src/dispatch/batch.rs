//! Running all the calls of one reply.

use std::borrow::Cow;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;

use super::policy::Terms;
use super::{Call, ErrorKind, Outcome, Registry, Tool, ToolError};

/// The calls of one reply and how far each has got. It outlives a future that is dropped midway.
///
/// ```
/// # use tool_core::{Batch, Call, Registry};
/// # async fn example(registry: Registry, calls: &[Call]) {
/// let mut batch = Batch::new(calls);
/// // This may be cancelled, as by a `select!` or a timeout.
/// registry.dispatch_batch(&mut batch).await;
/// let outcomes = batch.into_outcomes();
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Batch {
    calls: Vec<Call>,
    states: Vec<State>,
}

#[derive(Clone, Debug)]
enum State {
    Waiting,
    Started { can_repeat: bool },
    Done(Outcome),
}

impl Batch {
    /// A batch in which nothing has run.
    pub fn new(calls: &[Call]) -> Self {
        Self {
            calls: calls.to_vec(),
            states: vec![State::Waiting; calls.len()],
        }
    }

    /// One outcome a call, in order. A call that did not finish is `interrupted`, and says whether it had started.
    pub fn into_outcomes(self) -> Vec<Outcome> {
        let outcome = |(call, state): (Call, State)| match state {
            State::Done(outcome) => outcome,
            State::Started { can_repeat } => Outcome::new(
                &call,
                Err(ToolError::interrupted().with_retryable(can_repeat)),
            ),
            State::Waiting => {
                let error = ToolError::new(
                    ErrorKind::Interrupted,
                    "This call did not start, because the run was stopped.",
                );
                Outcome::new(&call, Err(error.with_retryable(true)))
            }
        };
        self.calls
            .into_iter()
            .zip(self.states)
            .map(outcome)
            .collect()
    }
}

impl State {
    /// What a call with effects, in this state, means for the ones after it.
    fn terms_for_later(&self) -> Option<Terms> {
        let Self::Done(outcome) = self else {
            return Some(Terms::BehindUnknown);
        };
        if outcome.deferred().is_some() {
            return Some(Terms::BehindDeferred);
        }
        let error = outcome.error()?;
        let is_unknown = error.kind() == ErrorKind::Timeout
            || (error.kind() == ErrorKind::Interrupted && !error.retryable());
        is_unknown.then_some(Terms::BehindUnknown)
    }
}

impl Registry {
    /// Runs the calls of one reply, and gives their outcomes in the same order.
    ///
    /// Neighbouring `read_only` calls overlap. Any other call waits for those before it and holds up those after it.
    /// If such a call times out or is deferred, later ones that are not `read_only` do not start, and their outcomes
    /// say so. To keep finished outcomes when this future may be dropped, use a [`Batch`].
    pub async fn dispatch_all(&self, calls: &[Call]) -> Vec<Outcome> {
        self.dispatch_all_with(&(), calls).await
    }

    /// Like [`dispatch_all`](Self::dispatch_all), with the outcomes kept in the batch. No call starts twice.
    pub async fn dispatch_batch(&self, batch: &mut Batch) {
        self.dispatch_batch_with(&(), batch).await;
    }
}

impl<C> Registry<C> {
    /// Like [`dispatch_all`](Registry::dispatch_all), with a context.
    pub async fn dispatch_all_with(&self, context: &C, calls: &[Call]) -> Vec<Outcome> {
        let mut batch = Batch::new(calls);
        self.dispatch_batch_with(context, &mut batch).await;
        batch.into_outcomes()
    }

    /// Like [`dispatch_batch`](Registry::dispatch_batch), with a context.
    pub async fn dispatch_batch_with(&self, context: &C, batch: &mut Batch) {
        self.run_batch(context, batch, |_, _| {}).await;
    }

    /// `observe` hears of each call as it starts, and again with its outcome.
    pub(crate) async fn run_batch(
        &self,
        context: &C,
        batch: &mut Batch,
        mut observe: impl FnMut(&Call, Option<&Outcome>),
    ) {
        let Batch { calls, states } = batch;
        let limits = &self.guards.limits;
        let mut overlapping = Vec::new();
        let mut terms = Terms::Ordinary;
        for (index, call) in calls.iter().enumerate() {
            let tool = self
                .catalog
                .find(call.name(), self.guards.lenient)
                .filter(|_| index < limits.max_calls);
            let has_effects = tool.is_some_and(|tool| !tool.is_read_only());
            if matches!(states[index], State::Waiting) {
                let room = if has_effects {
                    0
                } else {
                    limits.max_concurrency - 1
                };
                drain(&mut overlapping, room, states, &mut observe).await;
                states[index] = State::Started {
                    can_repeat: tool.is_none_or(Tool::is_idempotent),
                };
                observe(call, None);
                let validate = move || {
                    if index < limits.max_calls {
                        self.read(Cow::Borrowed(call))
                    } else {
                        Err(too_many(limits.max_calls))
                    }
                };
                let own_terms = if has_effects { terms } else { Terms::Ordinary };
                overlapping.push((
                    index,
                    Box::pin(self.answer(context, call, own_terms, validate)),
                ));
                drain(
                    &mut overlapping,
                    if has_effects { 0 } else { usize::MAX },
                    states,
                    &mut observe,
                )
                .await;
            }
            if has_effects && terms != Terms::BehindUnknown {
                terms = states[index].terms_for_later().unwrap_or(terms);
            }
        }
        drain(&mut overlapping, 0, states, &mut observe).await;
    }
}

/// Polls the running calls until at most `room` are left.
async fn drain(
    running: &mut Vec<(usize, Pin<Box<impl Future<Output = Outcome>>>)>,
    room: usize,
    states: &mut [State],
    observe: &mut impl FnMut(&Call, Option<&Outcome>),
) {
    poll_fn(|context| {
        running.retain_mut(|(index, future)| {
            let Poll::Ready(outcome) = future.as_mut().poll(context) else {
                return true;
            };
            observe(outcome.call(), Some(&outcome));
            states[*index] = State::Done(outcome);
            false
        });
        if running.len() <= room {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
}

#[cold]
fn too_many(max_calls: usize) -> ToolError {
    let message = format!(
        "This call did not run: one reply may have at most {max_calls} calls. Make it in your next reply."
    );
    ToolError::new(ErrorKind::TooLarge, message)
}
