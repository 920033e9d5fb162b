//! Keeping one run's ledger and spans, and holding them against its budget.

use std::sync::Arc;

use tracing::Span;

use super::account::Account;
use super::inbox::Inbox;
use super::settings::RunnerSettings;
use super::{Attempt, Ledger, Limit, RetryReason, RunError, RunErrorKind, spans};
use crate::platform::Instant;
use crate::text::{ECHO_BYTES, shorten};
use crate::transport::TransportError;
use crate::{CallInfo, Reply, Request};

/// Enters each attempt of one run.
pub(crate) struct Meter<'a> {
    settings: &'a RunnerSettings,
    ledger: Ledger,
    pub(super) account: Arc<Account>,
    /// The position of the model that is asked, among the runner's.
    pub(super) model: usize,
    /// The application's ledgers, which get this run's however the run ends.
    records: Vec<&'a mut Ledger>,
    /// The call of another run inside which this one happens.
    caller: Option<&'a CallInfo>,
    run_span: Option<Span>,
    /// The name of the latest ending, and the type of the error if that is what it was. A run can go on after either.
    ending: &'static str,
    error_type: Option<String>,
    in_flight: Option<InFlight>,
    /// Why the next attempt, or the one in flight, is a retry.
    retry: Option<RetryReason>,
}

struct InFlight {
    started: Instant,
    span: Span,
    left_out: Vec<String>,
}

impl<'a> Meter<'a> {
    pub(super) fn new(settings: &'a RunnerSettings) -> Self {
        Self {
            settings,
            ledger: Ledger {
                runs: 1,
                ..Ledger::new()
            },
            account: Arc::new(Account::new(settings.budget)),
            model: 0,
            records: Vec::new(),
            caller: None,
            run_span: None,
            ending: "cancelled",
            error_type: None,
            in_flight: None,
            retry: None,
        }
    }

    pub(super) fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub(super) fn record_in(&mut self, ledger: &'a mut Ledger) {
        self.records.push(ledger);
    }

    /// The run's span. It opens on first use, as a child of the span that is current then.
    pub(crate) fn span(&mut self) -> Span {
        let span = self
            .run_span
            .get_or_insert_with(|| spans::run(self.settings));
        span.clone()
    }

    /// The limit that forbids another turn, after this many.
    pub(super) fn limit_reached(&self, turns: usize) -> Option<Limit> {
        if turns >= self.settings.budget.max_turns {
            return Some(Limit::Turns);
        }
        self.account.limit_reached()
    }

    pub(super) fn bill_to(&mut self, call: &'a CallInfo) {
        if let Some(inbox) = Inbox::of(call)
            && self.account.caller.set(inbox.account.clone()).is_ok()
        {
            self.caller = Some(call);
        }
    }

    pub(super) fn next_is_retry(&mut self, reason: RetryReason) {
        self.retry = Some(reason);
    }

    /// Notes that a request goes out, and gives its span.
    pub(super) fn begin(&mut self, request: &Request<'_>) -> Span {
        let span = spans::request(request);
        self.in_flight = Some(InFlight {
            started: Instant::now(),
            span: span.clone(),
            left_out: request
                .left_out
                .iter()
                .map(|addition| addition.name.to_owned())
                .collect(),
        });
        span
    }

    /// Enters the attempt in flight.
    pub(super) fn finish(&mut self, result: Result<&Reply, &TransportError>) {
        let Some(InFlight {
            started,
            span,
            left_out,
        }) = self.in_flight.take()
        else {
            return;
        };
        let usage = result.map_or_else(TransportError::usage, Reply::usage);
        let finish_reason = result.ok().and_then(Reply::finish_reason);
        let attempt = Attempt {
            result: result.map(Reply::stop).map_err(TransportError::clone),
            finish_reason: finish_reason.map(|reason| shorten(reason, ECHO_BYTES).into_owned()),
            usage,
            latency: started.elapsed(),
            cost: self
                .settings
                .prices(self.model)
                .and_then(|prices| prices.cost(usage)),
            retry: self.retry.take(),
            left_out,
            model: self.settings.models[self.model].model.to_string(),
            is_nested: false,
        };
        spans::record_attempt(&span, &attempt);
        self.account.charge(&attempt);
        self.enter(attempt);
    }

    /// Enters the attempt in flight as cancelled. Says whether there was one.
    pub(super) fn cancel(&mut self) -> bool {
        let was_in_flight = self.in_flight.is_some();
        if was_in_flight {
            let error = TransportError::new("the run was cancelled").with_code("cancelled");
            self.finish(Err(&error));
        }
        was_in_flight
    }

    /// Enters an attempt that has been charged, here and in the caller's ledger.
    pub(super) fn enter(&mut self, attempt: Attempt) {
        if let Some(inbox) = self.caller.and_then(Inbox::of) {
            inbox.add_attempt(&attempt);
        }
        self.ledger.attempts.push(attempt);
    }

    /// Notes how the run has ended, and gives its ledger.
    pub(crate) fn end(&mut self, ending: &'static str, is_success: bool) -> Ledger {
        self.ledger.successes = usize::from(is_success);
        self.ending = ending;
        self.error_type = None;
        self.ledger.clone()
    }

    pub(crate) fn fail(&mut self, kind: RunErrorKind) -> RunError {
        let ledger = self.end("error", false);
        self.error_type = Some(spans::failure_type(&kind));
        RunError::new(kind, ledger)
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.cancel();
        if let Some(span) = &self.run_span {
            spans::record_run(span, &self.ledger, self.ending, self.error_type.as_deref());
        }
        for record in &mut self.records {
            **record += &self.ledger;
        }
    }
}
