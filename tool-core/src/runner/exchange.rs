//! Getting one reply: the retries, and the account of them.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use futures_timer::Delay;

use super::ending::is_unreadable;
use super::settings::{Settings, forces_call};
use super::{Attempt, Ledger, Limit, RetryReason, RunError, RunErrorKind};
use crate::platform::{Instant, MaybeSend};
use crate::text::{ECHO_BYTES, shorten};
use crate::transport::TransportError;
use crate::{Call, Outcome, Progress, Reply, Request};

/// The backoff of the OpenAI and Anthropic SDKs.
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// Like OpenAI's SDK, a run gives up rather than wait longer than this.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

const NUDGE: &str = "Your last reply had no text and no readable tool call. Reply again, with an answer or a tool call.";

/// What a run tells its [observer](crate::Run::on_event).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// More of the model's text. A reply that is not streamed gives all of its text at once.
    Text(&'a str),
    /// The name or a piece of the arguments of a call that is still being streamed.
    Drafting(Progress<'a>),
    /// A request has got its reply, or has failed.
    Attempt(&'a Attempt),
    /// A call is about to be checked and run.
    Started(&'a Call),
    /// A call has its outcome.
    Finished(&'a Outcome),
}

pub(super) trait Observer: FnMut(Event<'_>) + MaybeSend {}

impl<F: FnMut(Event<'_>) + MaybeSend> Observer for F {}

/// One run's dealings with the model.
pub(super) struct Exchange<'a> {
    settings: &'a Settings,
    pub(super) observer: Box<dyn Observer + 'a>,
    ledger: Ledger,
    /// The host's ledger, which gets this run's however the run ends.
    pub(super) record: Option<&'a mut Ledger>,
    /// When the attempt that awaits its reply began.
    in_flight: Option<Instant>,
    /// Why the next attempt, or the one in flight, is a retry.
    pub(super) retry: Option<RetryReason>,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(settings: &'a Settings) -> Self {
        let ledger = Ledger {
            runs: 1,
            ..Ledger::new()
        };
        Self {
            settings,
            observer: Box::new(|_: Event<'_>| {}),
            ledger,
            record: None,
            in_flight: None,
            retry: None,
        }
    }

    pub(super) fn limit(&self, turns: usize) -> Option<Limit> {
        self.settings.budget.reached(turns, &self.ledger)
    }

    /// One turn of the model. An unreadable reply is asked for again, and never with the same request.
    pub(super) async fn turn(&mut self, request: &Request<'_>) -> Result<Reply, RunErrorKind> {
        let mut reply = self.send(request).await?;
        for retries in 0..self.settings.budget.max_empty_retries {
            if !is_unreadable(&reply) || self.limit(0).is_some() {
                break;
            }
            let nudge = if retries == 0 {
                NUDGE.to_owned()
            } else {
                format!("{NUDGE} This is reminder {}.", retries + 1)
            };
            self.retry = Some(RetryReason::Empty);
            reply = self.send(&request.clone().nudge(nudge)).await?;
            reply.forget_bound_reasoning();
        }
        Ok(reply)
    }

    /// Sends a request until it gets a reply or an error that is not worth a retry.
    pub(super) async fn send(&mut self, request: &Request<'_>) -> Result<Reply, RunErrorKind> {
        let mut retries = 0;
        loop {
            let (result, was_heard) = self.attempt(request).await;
            let error = match result {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            // Once the observer has heard part of a reply, a second one would be run together with it.
            let may_retry =
                error.retryable() && !was_heard && retries < self.settings.budget.max_error_retries;
            let delay = error.retry_after().unwrap_or_else(|| backoff(retries));
            if !may_retry || delay > LONGEST_RETRY_AFTER {
                return Err(failure(request, error));
            }
            tracing::info!(target: "tool_core", %error, ?delay, "the request failed and will be retried");
            Delay::new(delay).await;
            self.retry = Some(RetryReason::Error);
            retries += 1;
        }
    }

    /// Also says whether any of the reply was streamed.
    async fn attempt(&mut self, request: &Request<'_>) -> (Result<Reply, TransportError>, bool) {
        let mut was_heard = false;
        let mut listener = |progress: Progress<'_>| {
            was_heard = true;
            (self.observer)(if let Progress::Text(text) = progress {
                Event::Text(text)
            } else {
                Event::Drafting(progress)
            });
        };
        self.in_flight = Some(Instant::now());
        let result = self.settings.transport.send(request, &mut listener).await;
        self.enter(result.as_ref());
        if let Some(reply) = result
            .as_ref()
            .ok()
            .filter(|reply| !was_heard && !reply.text().is_empty())
        {
            (self.observer)(Event::Text(reply.text()));
        }
        if let Some(attempt) = self.ledger.attempts.last() {
            (self.observer)(Event::Attempt(attempt));
        }
        (result, was_heard)
    }

    /// Enters the attempt in flight, if there is one, in the ledger.
    fn enter(&mut self, result: Result<&Reply, &TransportError>) {
        let Some(started) = self.in_flight.take() else {
            return;
        };
        let usage = result.map(Reply::usage).unwrap_or_default();
        let finish_reason = result.ok().and_then(Reply::finish_reason);
        self.ledger.attempts.push(Attempt {
            result: result.map(Reply::stop).map_err(TransportError::clone),
            finish_reason: finish_reason.map(|reason| shorten(reason, ECHO_BYTES).into_owned()),
            usage,
            latency: started.elapsed(),
            cost: self.settings.prices.and_then(|prices| prices.cost(usage)),
            retry: self.retry.take(),
        });
    }

    /// Closes the account, and puts it with the run's result.
    pub(super) fn close<T>(
        mut self,
        result: Result<T, RunErrorKind>,
        succeeded: bool,
    ) -> Result<(T, Ledger), RunError> {
        self.ledger.successes = succeeded.into();
        self.hand_over();
        let ledger = std::mem::take(&mut self.ledger);
        match result {
            Ok(value) => Ok((value, ledger)),
            Err(kind) => Err(RunError::new(kind, ledger)),
        }
    }

    fn hand_over(&mut self) {
        if let Some(record) = self.record.take() {
            self.enter(Err(&TransportError::new("the run was cancelled")));
            *record += &self.ledger;
        }
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        self.hand_over();
    }
}

/// Doubles with each retry. Up to a quarter is taken off at random, so that clients that failed together spread out.
fn backoff(retries: u32) -> Duration {
    let [random, ..] = RandomState::new().hash_one(Instant::now()).to_le_bytes();
    let full = FIRST_BACKOFF
        .saturating_mul(2_u32.saturating_pow(retries))
        .min(LONGEST_BACKOFF);
    full.mul_f64(1.0 - 0.25 * f64::from(random) / 255.0)
}

/// No provider has a code for a refused choice, so its message has to tell.
fn failure(request: &Request<'_>, error: TransportError) -> RunErrorKind {
    let words = error.message().to_ascii_lowercase().replace(['_', ' '], "");
    let names_choice = ["toolchoice", "forcedtool", "functioncallingconfig"]
        .iter()
        .any(|name| words.contains(name));
    if forces_call(request) && names_choice && !error.retryable() {
        RunErrorKind::ChoiceRefused(error)
    } else {
        RunErrorKind::Transport(error)
    }
}
