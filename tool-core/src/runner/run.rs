//! One run of the loop, as its application sees it.

use std::fmt;
use std::sync::Arc;

use tracing::{Instrument as _, Span};

use super::exchange::Exchange;
use super::step::{Asking, RunState, Step};
use super::{Ending, Event, Ledger, Report, RunError, Runner, ask, paging};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::provider::ToolChoice;
use crate::{CallInfo, Conversation, Decision, Deferred, Registry};

/// One conversation on its way to an [`Ending`], under one budget. Await it, or call [`step`](Self::step).
///
/// A run, or the future of one step, may be dropped at any point. The conversation then has the text that observers
/// have seen, the result of every call that finished, and an `interrupted` error for the other calls of that reply.
#[must_use = "a run does nothing until it is awaited or stepped"]
pub struct Run<'a, C = ()> {
    pub(super) runner: &'a Runner<C>,
    pub(super) context: &'a C,
    pub(super) conversation: &'a mut Conversation,
    pub(super) registry: Registry<C>,
    pub(super) tool_choice: Option<ToolChoice>,
    pub(super) asking: Asking<'a>,
    pub(super) decisions: Vec<(Deferred, Decision)>,
    pub(super) exchange: Exchange<'a>,
    pub(super) state: RunState,
    outer_span: Span,
}

impl Runner {
    /// Takes the conversation on from where it stands to an [`Ending`], and adds each turn to it.
    pub fn run<'a>(&'a self, conversation: &'a mut Conversation) -> Run<'a> {
        self.run_with(&(), conversation)
    }
}

impl<C> Runner<C> {
    /// Like [`run`](Runner::run), with the context that `#[context]` parameters and policies get.
    pub fn run_with<'a>(
        &'a self,
        context: &'a C,
        conversation: &'a mut Conversation,
    ) -> Run<'a, C> {
        Run {
            runner: self,
            context,
            conversation,
            registry: self.registry.clone(),
            tool_choice: None,
            asking: Asking::Freely,
            decisions: Vec::new(),
            exchange: Exchange::new(&self.settings),
            state: RunState::default(),
            outer_span: Span::none(),
        }
    }
}

impl<'a, C> Run<'a, C> {
    /// Tells `observer` of each [`Event`] as it happens. Several observers hear of it in the order they were added.
    pub fn on_event(mut self, observer: impl FnMut(Event<'_>) + MaybeSend + 'a) -> Self {
        self.exchange.observers.add(observer);
        self
    }

    /// Says whether the model must call a tool.
    ///
    /// A required or named choice holds only for the first reply to the user's message, since a model that must
    /// always call something never finishes. A tool that ends the run stays chosen. Under [`ToolChoice::None`] no tool runs, even if the server ignores it.
    pub fn tool_choice(mut self, choice: ToolChoice) -> Self {
        self.tool_choice = Some(choice);
        self
    }

    /// Decides a call that is [waiting](Conversation::waiting). Pass the very one that was shown to whoever decided.
    ///
    /// The next step applies the decisions in the order of the calls, and asks the model once none is waiting. A
    /// decision for a call that an earlier run has settled is ignored, so a failed run can be repeated as it was.
    pub fn decide(mut self, call: &Deferred, decision: Decision) -> Self {
        self.decisions.push((call.clone(), decision));
        self
    }

    /// Also adds this run's attempts to `ledger`, even if the run fails or is dropped.
    pub fn record(mut self, ledger: &'a mut Ledger) -> Self {
        self.exchange.meter.record_in(ledger);
        self
    }

    /// For a run inside a tool: also enters each attempt in the ledger of the run that made this call.
    ///
    /// That run's limits on tokens and cost then cover both, and this run checks them before each request. That holds at
    /// any depth, for runs in parallel, and if this one fails or is dropped.
    pub fn bill_to(mut self, call: &'a CallInfo) -> Self {
        self.exchange.meter.bill_to(call);
        self
    }

    /// Runs inside `span`, as [`tracing::Instrument`] does for a future. The run's own span is its child.
    pub fn instrument(mut self, span: Span) -> Self {
        self.outer_span = span;
        self
    }

    /// Makes one request and runs the calls in its reply. Gives the report if the run has ended.
    ///
    /// ```
    /// # use tool_core::runner::RunError;
    /// # use tool_core::{Conversation, Runner};
    /// # fn save(_: &Conversation) {}
    /// # async fn example(runner: Runner, mut conversation: Conversation) -> Result<(), RunError> {
    /// let mut run = runner.run(&mut conversation);
    /// let report = loop {
    ///     let report = run.step().await?;
    ///     save(run.conversation());
    ///     if let Some(report) = report {
    ///         break report;
    ///     }
    /// };
    /// # Ok(()) }
    /// ```
    ///
    /// A run can take further steps after an ending, an error or a dropped step. Its budget and ledger go on.
    ///
    /// # Errors
    ///
    /// If the request fails after its retries, or the run's settings contradict each other.
    pub async fn step(&mut self) -> Result<Option<Report>, RunError> {
        let outer_span = self.outer_span.clone();
        let run_span = outer_span.in_scope(|| self.exchange.meter.span());
        let step = async { Step::new(self).take().await };
        let result = step.instrument(run_span).instrument(outer_span).await;

        let meter = &mut self.exchange.meter;
        let Some(ending) = result.map_err(|kind| meter.fail(kind))? else {
            return Ok(None);
        };
        let is_success = match ending {
            Ending::Answer(_) => !self.state.is_uncorrected,
            _ => matches!(ending, Ending::Tool(_)),
        };
        let ledger = meter.end(ending.name(), is_success);
        Ok(Some(Report {
            ending,
            ledger,
            diagnosis: self.state.diagnosis.take(),
            output: self.state.output.take().map(Arc::new),
        }))
    }

    /// The conversation so far. It is valid to store between any two steps.
    pub fn conversation(&self) -> &Conversation {
        self.conversation
    }

    /// The conversation, to add a user's message or to edit before the next step.
    pub fn conversation_mut(&mut self) -> &mut Conversation {
        self.conversation
    }

    /// Replaces the runner's registry from the next step on: these tools are offered, and run under its guards.
    ///
    /// The tools of [`Runner::ask_user`] and [`Runner::page_results`] stay on offer.
    pub fn offer(&mut self, registry: Registry<C>) {
        self.registry = registry;
        // This fails only if the registry has `ask_user` already.
        if self.runner.settings.asks_user
            && let Ok(registry) = ask::add_to(&self.registry)
        {
            self.registry = registry;
        }
        if self.runner.settings.page_bytes.is_some() {
            self.registry = paging::add_to(&self.registry);
        }
    }

    /// The attempts so far.
    pub fn ledger(&self) -> &Ledger {
        self.exchange.meter.ledger()
    }
}

impl<'a, C: MaybeSync> IntoFuture for Run<'a, C> {
    type Output = Result<Report, RunError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(mut self) -> Self::IntoFuture {
        Box::pin(async move {
            loop {
                if let Some(report) = self.step().await? {
                    return Ok(report);
                }
            }
        })
    }
}

impl<C> fmt::Debug for Run<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("runner", self.runner)
            .field("tool_choice", &self.tool_choice)
            .finish_non_exhaustive()
    }
}
