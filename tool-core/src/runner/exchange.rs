//! Getting one usable reply from the model, with the retries that this takes.

use std::borrow::Cow;
use std::time::Duration;

use futures_timer::Delay;
use tracing::Instrument as _;

use super::event::Observers;
use super::meter::Meter;
use super::received::Received;
use super::recovery::{Additions, Recovery};
use super::settings::RunnerSettings;
use super::{Event, RetryReason, RunErrorKind};
use crate::conversation::{Conversation, Turn};
use crate::provider::Progress;
use crate::provider::wire::common::finish_reason::is_out_of_context;
use crate::text::shorten;
use crate::transport::TransportError;
use crate::{Registry, Reply, Request, ToolError};

/// Providers' own Python SDKs back off like this (`_constants.py`).
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A run gives up rather than wait longer than this. The error then says how long the server asked for.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
/// How much of a server's complaint about a call is passed on to the model.
const NUDGE_BYTES: usize = 2 << 10;

/// One run's dealings with the model.
pub(crate) struct Exchange<'a> {
    settings: &'a RunnerSettings,
    pub(super) observers: Observers<'a>,
    pub(crate) meter: Meter<'a>,
    /// The text that observers have had of the attempt in flight. `None` if they have had no event of it.
    heard: Option<String>,
    /// The additions that the server has refused in this run.
    left_out: Additions,
    /// The conversation as it had to be shortened for the present turn.
    shortened: Option<Conversation>,
    pub(super) corrections: Corrections,
}

/// The replies that should have been a valid call to an output tool, since the run last had an answer.
#[derive(Default)]
pub(super) struct Corrections {
    pub(super) count: usize,
    /// Why the data of the last one was not valid, if it gave any.
    pub(super) problem: Option<ToolError>,
}

impl Corrections {
    pub(super) fn add(&mut self, problem: Option<ToolError>) {
        self.count += 1;
        self.problem = problem;
    }
}

impl<'a> Exchange<'a> {
    pub(crate) fn new(settings: &'a RunnerSettings) -> Self {
        Self {
            settings,
            observers: Observers::default(),
            meter: Meter::new(settings),
            heard: None,
            left_out: Vec::new(),
            shortened: None,
            corrections: Corrections::default(),
        }
    }

    /// One turn of the model. A reply that is of no use is asked for again, never with the same request.
    pub(super) async fn turn<C>(
        &mut self,
        request: &Request<'_>,
        registry: &Registry<C>,
    ) -> Result<Received, RunErrorKind> {
        let mut request = Cow::Borrowed(request);
        let mut reminders = 0;
        self.shortened = None;
        loop {
            let reply = self.send(&request).await?;
            let mut received =
                Received::new(reply, &request, registry).expecting_output(&request, registry);
            if let Some(fault) = received.fault.take() {
                self.corrections.add(fault.problem);
                if self.may_correct() && self.can_spend() {
                    self.retract();
                    self.emit_attempt();
                    // Neither enters the conversation, where they would stand for an answer and a new request.
                    let request = request.to_mut();
                    request.asides.extend(request.nudge.take());
                    request
                        .asides
                        .extend([received.reply.turn, Turn::user(fault.correction)]);
                    self.meter.next_is_retry(RetryReason::Correction);
                    continue;
                }
                received.is_uncorrected = true;
            }
            self.announce(&received);

            let may_retry = reminders < self.settings.budget.max_empty_retries;
            let reminder = received.reminder();
            let Some((reason, mut text)) = reminder.filter(|_| may_retry && self.can_spend())
            else {
                return Ok(received);
            };
            reminders += 1;
            if reminders > 1 {
                text = format!("{text} This is reminder {reminders}.");
            }
            request = Cow::Owned(request.into_owned().nudge(text));
            self.meter.next_is_retry(reason);
        }
    }

    /// Notes that the next request tells the model of a problem with its call to an output tool.
    pub(super) fn correct(&mut self, problem: ToolError) {
        self.corrections.add(Some(problem));
        self.meter.next_is_retry(RetryReason::Correction);
    }

    pub(super) fn may_correct(&self) -> bool {
        self.corrections.count <= self.settings.budget.max_corrections
    }

    /// Goes on with the next model, after this one has failed for good. Says whether there is one.
    pub(super) fn fall_back(&mut self) -> bool {
        let next = self.meter.model + 1;
        let Some(fallback) = self.settings.models.get(next).filter(|_| self.can_spend()) else {
            return false;
        };
        tracing::warn!(target: "tool_core", model = &*fallback.model, "a request failed for good, so the run goes on with a fallback");
        self.meter.model = next;
        self.meter.next_is_retry(RetryReason::Fallback);
        self.left_out.clear();
        true
    }

    /// Lets a conversation go on as short as its last turn had to be sent.
    pub(super) fn keep_shortening(&mut self, conversation: &mut Conversation) {
        if let Some(shortened) = self.shortened.take() {
            conversation.turns = shortened.turns;
        }
    }

    /// Sends a request until it gets a reply, in another form if the server refuses it.
    pub(crate) async fn send(&mut self, request: &Request<'_>) -> Result<Reply, RunErrorKind> {
        if request.has_tools() && request.forces_call() && request.refuses_forced_call() {
            let message = format!("{} cannot be forced to call a tool", request.model());
            return Err(RunErrorKind::ChoiceRefused(TransportError::new(message)));
        }
        let settings = self.settings;
        let lessons = &settings.models[self.meter.model].lessons;
        let shortened = self.shortened.take();
        let left_out = [&lessons.refused()[..], &self.left_out].concat();
        let mut request = request.clone();
        request.conversation = shortened.as_ref().unwrap_or(request.conversation);
        request.is_observed = !self.observers.is_empty();
        let request = request.without(&left_out);

        let mut recovery = Recovery::new(&request, lessons, settings.budget.max_overflow_retries);
        let reply = loop {
            let error = match self.send_with_retries(&recovery).await {
                Ok(reply) => break reply,
                Err(error) => error,
            };
            if request.forces_call() && error.is_choice_refused() {
                return Err(RunErrorKind::ChoiceRefused(error));
            }
            if !self.can_spend() {
                return Err(RunErrorKind::Transport(error));
            }
            let reason = recovery.after(error).map_err(RunErrorKind::Transport)?;
            self.meter.next_is_retry(reason);
        };
        let (left_out, shorter) = recovery.succeed();
        drop(request);
        self.left_out.extend(left_out);
        self.shortened = shorter.or(shortened);
        Ok(reply)
    }

    /// Sends one form of a request until it gets a reply, or an error that will not pass.
    async fn send_with_retries(
        &mut self,
        recovery: &Recovery<'_>,
    ) -> Result<Reply, TransportError> {
        let mut request = recovery.request();
        let mut retries = 0;
        loop {
            let error = match self.attempt(&request, recovery).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let was_heard = self.retract();
            self.emit_attempt();
            let Some(delay) = self.retry_delay(&error, retries, was_heard) else {
                return Err(error);
            };
            tracing::info!(target: "tool_core", %error, ?delay, "the request failed and will be retried");
            if !delay.is_zero() {
                Delay::new(delay).await;
            }
            // Runs that share the budget may have used it up meanwhile.
            if !self.can_spend() {
                return Err(error);
            }
            if let Some(complaint) = error.nudge() {
                let text = format!(
                    "The server refused your last tool call, so it did not run. Call again. It said: {}",
                    shorten(complaint, NUDGE_BYTES)
                );
                request = request.nudge(text);
            }
            self.meter.next_is_retry(RetryReason::Error);
            retries += 1;
        }
    }

    /// Enters the attempt in flight as cancelled, if there is one. Gives the text that observers had of it.
    pub(super) fn cancel(&mut self) -> String {
        if self.meter.cancel() {
            self.emit_attempt();
        }
        self.heard.take().unwrap_or_default()
    }

    async fn attempt(
        &mut self,
        request: &Request<'_>,
        recovery: &Recovery<'_>,
    ) -> Result<Reply, TransportError> {
        let span = self.meter.begin(request);
        let mut listener = |progress: Progress<'_>| {
            if self.observers.is_empty() {
                return;
            }
            let heard = self.heard.get_or_insert_default();
            if let Progress::Text(text) = progress {
                heard.push_str(text);
            }
            self.observers.emit(progress.into());
        };
        let transport = &self.settings.models[self.meter.model].transport;
        let sending = transport.send(request, &mut listener);
        let result = sending.instrument(span).await;
        let result = result.and_then(|reply| {
            let ran_out = reply.finish_reason().is_some_and(is_out_of_context);
            let message = if request.was_cut(reply.usage()) {
                "the server read only a part of the request, by its count of tokens; raise its context length"
            } else if ran_out && self.can_spend() && recovery.can_shorten() {
                "the reply ran out of context"
            } else {
                return Ok(request.adopt(reply));
            };
            Err(TransportError::new(message).with_context_overflow(true).with_usage(reply.usage()))
        });
        self.meter.finish(result.as_ref());
        result
    }

    /// How long to wait before the next attempt, or `None` if there is to be none.
    fn retry_delay(
        &self,
        error: &TransportError,
        retries: u32,
        was_heard: bool,
    ) -> Option<Duration> {
        let has_retries_left = retries < self.settings.budget.max_error_retries;
        if !error.retryable() || !has_retries_left || !self.can_spend() {
            return None;
        }
        let delay = match error.retry_after() {
            // The model made a bad call and the server is well, so there is nothing to wait for.
            None if error.nudge().is_some() => Duration::ZERO,
            None => backoff(retries),
            Some(delay) => delay,
        };
        // An observer would hear a broken reply begin again, so the application decides whether to go on.
        let would_repeat = was_heard && error.nudge().is_none();
        (!would_repeat && delay <= LONGEST_RETRY_AFTER).then_some(delay)
    }

    /// A retry is not a turn, so only tokens and cost can forbid it.
    fn can_spend(&self) -> bool {
        self.meter.account.limit_reached().is_none()
    }

    /// Gives observers what a reply holds, unless it was streamed to them, and then its attempt.
    fn announce(&mut self, received: &Received) {
        let reply = &received.reply;
        // Text before a lone `</think>` is known to be reasoning only once it has been streamed.
        let heard = self.heard.as_deref().unwrap_or_default();
        if heard.contains("</think>") && heard != reply.text() {
            self.retract();
        }
        let has_heard_text = self.heard.as_ref().is_some_and(|text| !text.is_empty());
        if !received.belongs_in_conversation() || received.was_rewritten {
            self.retract();
        } else if !self.observers.is_empty() {
            if self.heard.take().is_none() {
                let reasoning = reply.reasoning();
                if !reasoning.is_empty() {
                    self.observers.emit(Event::Reasoning(&reasoning));
                }
                for (id, name) in &reply.provider_tools {
                    let progress = Progress::ProviderTool { id, name };
                    self.observers.emit(progress.into());
                }
            }
            if !has_heard_text && !reply.text().is_empty() {
                self.observers.emit(Event::Text(reply.text()));
            }
        }
        self.emit_attempt();
    }

    /// Withdraws what observers have had of the latest attempt. Says whether they had anything.
    fn retract(&mut self) -> bool {
        let was_heard = self.heard.take().is_some();
        if was_heard {
            self.observers.emit(Event::Retracted);
        }
        was_heard
    }

    fn emit_attempt(&mut self) {
        if let Some(attempt) = self.meter.ledger().attempts().last() {
            self.observers.emit(Event::Attempt(attempt));
        }
    }
}

/// Doubles with each retry. Up to a quarter is taken off at random, so that clients that failed together spread out.
fn backoff(retries: u32) -> Duration {
    let doubled = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retries));
    let random = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
    doubled.min(LONGEST_BACKOFF).mul_f64(1.0 - 0.25 * random)
}
