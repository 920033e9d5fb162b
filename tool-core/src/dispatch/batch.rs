//! Running all the calls of one reply.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use super::guards::{Decided, Earlier};
use super::path::Dispatch;
use super::{Call, Decision, ErrorKind, Limits, Outcome, Registry, Tool, ToolError};
use crate::platform::Instant;

/// A poll that takes this long has blocked the thread, and its neighbours' deadlines are put off by as much.
const BLOCKING_POLL: Duration = Duration::from_millis(1);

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
    entries: Vec<BatchEntry>,
    states: Vec<CallState>,
}

#[derive(Clone, Debug)]
pub(super) struct BatchEntry {
    pub(super) call: Call,
    pub(super) decided: Option<Box<Decided>>,
}

#[derive(Clone, Debug)]
enum CallState {
    NotStarted,
    Started(Arc<Slot>),
    Done { outcome: Outcome, is_write: bool },
}

/// What a batch and one of its calls tell each other.
#[derive(Debug, Default)]
pub(super) struct Slot {
    pub(super) earlier: Earlier,
    /// The position of a new call in its reply.
    position: usize,
    /// Whether it runs beside other calls, which only a `read_only` call may.
    pub(super) overlaps: bool,
    /// Whether middleware has passed it on to a tool with side effects.
    pub(super) is_write: AtomicBool,
    /// Whether its tool ends the run. Middleware may pass it on to another tool than the model named.
    pub(super) is_ending: AtomicBool,
    /// Whether a handler has been called. Until then, a drop loses nothing.
    has_begun: AtomicBool,
    /// Whether one of those handlers may not be repeated.
    has_side_effects: AtomicBool,
    /// For how long its neighbours have kept it from being polled.
    stall: Mutex<Duration>,
}

impl Slot {
    pub(super) fn begin<C>(&self, tool: &Tool<C>) {
        self.has_begun.store(true, Ordering::Relaxed);
        self.has_side_effects
            .fetch_or(!tool.is_idempotent(), Ordering::Relaxed);
    }

    pub(super) fn check_position(&self, limits: &Limits) -> Result<(), ToolError> {
        let max_calls = limits.max_calls;
        if self.position < max_calls {
            return Ok(());
        }
        let message = format!(
            "This call did not run: one reply may have at most {max_calls} calls. Make it in your next reply."
        );
        Err(ToolError::new(ErrorKind::TooLarge, message))
    }

    /// The time that it has lost to its neighbours since this was last asked.
    pub(super) fn take_stall(&self) -> Duration {
        std::mem::take(&mut self.stall.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn add_stall(&self, stall: Duration) {
        *self.stall.lock().unwrap_or_else(PoisonError::into_inner) += stall;
    }

    fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Relaxed)
    }

    fn is_write(&self) -> bool {
        self.is_write.load(Ordering::Relaxed)
    }
}

impl Batch {
    /// A batch in which nothing has run.
    pub fn new(calls: &[Call]) -> Self {
        let entry = |call: &Call| BatchEntry {
            call: call.clone(),
            decided: None,
        };
        Self::of(calls.iter().map(entry).collect())
    }

    pub(super) fn of(entries: Vec<BatchEntry>) -> Self {
        let states = vec![CallState::NotStarted; entries.len()];
        Self { entries, states }
    }

    /// One outcome a call, in order. A call that did not finish is `interrupted`, and says whether its tool had begun.
    pub fn into_outcomes(self) -> Vec<Outcome> {
        let outcome = |(entry, state): (BatchEntry, CallState)| match state {
            CallState::Done { outcome, .. } => outcome,
            CallState::Started(slot) if slot.has_begun() => {
                let can_repeat = !slot.has_side_effects.load(Ordering::Relaxed);
                let error = ToolError::unknown_outcome().with_retryable(can_repeat);
                Outcome::new(&entry.call, Err(error))
            }
            CallState::Started(_) | CallState::NotStarted => entry.not_started(),
        };
        let entries = self.entries.into_iter();
        entries.zip(self.states).map(outcome).collect()
    }

    /// Runs the calls whose tools have not begun. `observe` hears of each as it starts, and again with its outcome.
    pub(crate) async fn run<C>(
        &mut self,
        registry: &Registry<C>,
        context: &C,
        observe: impl FnMut(&Call, Option<&Outcome>),
    ) {
        let max_concurrency = registry.settings.limits.max_concurrency;
        let mut running = RunningCalls {
            calls: Vec::new(),
            states: &mut self.states,
            observe,
        };
        let is_read = |index: usize| {
            let entry = self.entries.get(index);
            entry.is_some_and(|entry| !entry.has_effects(registry, index))
        };
        let mut earlier = Earlier::default();
        let mut follows_read = false;
        let mut has_ended = false;
        for (index, entry) in self.entries.iter().enumerate() {
            let has_effects = entry.has_effects(registry, index);
            if has_ended || entry.stays_waiting(has_effects, &earlier) {
                running.states[index] = CallState::Done {
                    outcome: if has_ended {
                        entry.after_the_end()
                    } else {
                        entry.not_started()
                    },
                    is_write: false,
                };
            } else if running.states[index].can_start() {
                let may_overlap = !has_effects && entry.decided.is_none() && max_concurrency > 1;
                let overlaps = may_overlap && (follows_read || is_read(index + 1));
                let neighbours = if overlaps { max_concurrency - 1 } else { 0 };
                running.wait_until_at_most(neighbours).await;

                let mut earlier = earlier.clone();
                let is_ending = registry
                    .find(entry.call.name())
                    .is_some_and(Tool::is_ending);
                if is_ending {
                    // A run must not end while a call waits, even one that only reads.
                    earlier.waiting.clear();
                    let outcomes = running.states[..index]
                        .iter()
                        .filter_map(CallState::outcome);
                    outcomes
                        .filter(|outcome| outcome.is_waiting())
                        .for_each(|outcome| earlier.add(outcome));
                }
                let slot = Arc::new(Slot {
                    earlier,
                    position: if entry.decided.is_some() { 0 } else { index },
                    overlaps,
                    is_ending: is_ending.into(),
                    ..Slot::default()
                });
                let future = Box::pin(entry.answer(registry, context, slot.clone()));
                running.start(index, &entry.call, slot, future);
                let may_go_on = if overlaps { max_concurrency } else { 0 };
                running.wait_until_at_most(may_go_on).await;
            }
            follows_read = !has_effects;
            if has_effects || running.states[index].is_write() {
                match running.states[index].outcome() {
                    Some(outcome) => {
                        earlier.add(outcome);
                        has_ended |= outcome.ends_run();
                    }
                    None => earlier.is_unknown = true,
                }
            }
        }
        running.wait_until_at_most(0).await;
    }
}

impl CallState {
    fn can_start(&self) -> bool {
        match self {
            Self::NotStarted => true,
            Self::Started(slot) => !slot.has_begun(),
            Self::Done { .. } => false,
        }
    }

    fn outcome(&self) -> Option<&Outcome> {
        match self {
            Self::Done { outcome, .. } => Some(outcome),
            _ => None,
        }
    }

    fn is_write(&self) -> bool {
        match self {
            Self::NotStarted => false,
            Self::Started(slot) => slot.is_write(),
            Self::Done { is_write, .. } => *is_write,
        }
    }
}

impl BatchEntry {
    fn has_effects<C>(&self, registry: &Registry<C>, index: usize) -> bool {
        let settings = &registry.settings;
        let name = match &self.decided {
            Some(decided) => decided.deferred.tool(),
            None if index >= settings.limits.max_calls => return false,
            None => self.call.name(),
        };
        match registry.find(name) {
            Some(tool) => tool.keeps_order(),
            // Middleware may pass the call on to any tool.
            None => !settings.middleware.is_empty(),
        }
    }

    /// Whether it is a deferred call that is undecided, or may not run yet.
    fn stays_waiting(&self, has_effects: bool, earlier: &Earlier) -> bool {
        let Some(decided) = &self.decided else {
            return false;
        };
        let is_held_back = has_effects && decided.is_allowed() && earlier.holds_back();
        is_held_back || decided.decision == Decision::Defer
    }

    async fn answer<C>(&self, registry: &Registry<C>, context: &C, slot: Arc<Slot>) -> Outcome {
        let dispatch = Dispatch {
            slot: Some(&slot),
            decided: self.decided.as_deref(),
            ..Dispatch::new(registry, context, &self.call)
        };
        dispatch.answer().await
    }

    fn after_the_end(&self) -> Outcome {
        let error = ToolError::interrupted(
            "This call did not start, because an earlier one ended the run.",
        );
        Outcome::new(&self.call, Err(error.with_retryable(true)))
    }

    fn not_started(&self) -> Outcome {
        if let Some(decided) = &self.decided {
            return decided.deferred.clone().into_outcome(&Limits::default());
        }
        let message = "This call did not start, because the run was stopped.";
        let error = ToolError::new(ErrorKind::Interrupted, message);
        Outcome::new(&self.call, Err(error.with_retryable(true)))
    }
}

/// The calls of a batch that are under way. They are all polled by the one task that runs the batch.
struct RunningCalls<'a, F, O> {
    calls: Vec<RunningCall<F>>,
    states: &'a mut [CallState],
    observe: O,
}

struct RunningCall<F> {
    index: usize,
    slot: Arc<Slot>,
    future: Pin<Box<F>>,
}

impl<F, O> RunningCalls<'_, F, O>
where
    F: Future<Output = Outcome>,
    O: FnMut(&Call, Option<&Outcome>),
{
    fn start(&mut self, index: usize, call: &Call, slot: Arc<Slot>, future: Pin<Box<F>>) {
        self.states[index] = CallState::Started(slot.clone());
        (self.observe)(call, None);
        self.calls.push(RunningCall {
            index,
            slot,
            future,
        });
    }

    /// Polls every call at least once, and then until no more than `count` are left.
    async fn wait_until_at_most(&mut self, count: usize) {
        poll_fn(|context| {
            self.poll_each(context);
            if self.calls.len() <= count {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }

    fn poll_each(&mut self, context: &mut Context<'_>) {
        let mut position = 0;
        while position < self.calls.len() {
            if let Poll::Ready(mut outcome) = self.poll_one(position, context) {
                let finished = self.calls.remove(position);
                let is_write = finished.slot.is_write();
                if finished.slot.is_ending.load(Ordering::Relaxed) && outcome.error().is_none() {
                    outcome.details_mut().ends_run = true;
                }
                // The outcome is stored first, so that an observer that panics does not lose it.
                self.states[finished.index] = CallState::Done { outcome, is_write };
                if let CallState::Done { outcome, .. } = &self.states[finished.index] {
                    (self.observe)(outcome.call(), Some(outcome));
                }
            } else {
                position += 1;
            }
        }
    }

    fn poll_one(&mut self, position: usize, context: &mut Context<'_>) -> Poll<Outcome> {
        if self.calls.len() == 1 {
            return self.calls[position].future.as_mut().poll(context);
        }
        let started = Instant::now();
        let poll = self.calls[position].future.as_mut().poll(context);
        let elapsed = started.elapsed();
        if elapsed >= BLOCKING_POLL {
            for (other, call) in self.calls.iter().enumerate() {
                if other != position {
                    call.slot.add_stall(elapsed);
                }
            }
        }
        poll
    }
}
