//! One run of the loop.

use std::fmt;

use super::budget::Failures;
use super::ending::is_blank;
use super::exchange::Exchange;
use super::settings::{forbids_calls, forces_call};
use super::{Diagnosis, Ending, Event, Ledger, Report, RunError, RunErrorKind, Runner, ask};
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::{
    Batch, Conversation, Decision, Deferred, Outcome, Registry, Reply, Request, Stop, ToolChoice,
};

/// A run that has not begun. Set what holds for this run alone, and await it.
///
/// It may be dropped at any point. The conversation then has the real result of every call that finished, and an
/// `interrupted` error for the others of that reply.
#[must_use = "a run does nothing until it is awaited"]
pub struct Run<'a, C = ()> {
    pub(super) runner: &'a Runner<C>,
    pub(super) context: &'a C,
    pub(super) conversation: &'a mut Conversation,
    pub(super) exchange: Exchange<'a>,
    pub(super) decisions: Vec<(Deferred, Decision)>,
    tool_choice: Option<ToolChoice>,
    diagnosis: Option<Diagnosis>,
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
        let exchange = Exchange::new(&self.settings);
        Run {
            runner: self,
            context,
            conversation,
            exchange,
            decisions: Vec::new(),
            tool_choice: None,
            diagnosis: None,
        }
    }
}

impl<'a, C> Run<'a, C> {
    /// Tells `observer` of text, attempts and calls as they happen.
    pub fn on_event(mut self, observer: impl FnMut(Event<'_>) + MaybeSend + 'a) -> Self {
        self.exchange.observer = Box::new(observer);
        self
    }

    /// Says whether the model must call a tool.
    ///
    /// A required or named choice holds only for the first reply to the user's message, since a model that must
    /// always call something never finishes. Under [`ToolChoice::None`] no tool runs, even if the server ignores it.
    pub fn tool_choice(mut self, choice: ToolChoice) -> Self {
        self.tool_choice = Some(choice);
        self
    }

    /// Decides a call that is [waiting](Conversation::waiting). Pass the very one that was shown to whoever decided.
    ///
    /// Decisions are applied in the order of the calls. The model is asked again once none is waiting.
    pub fn decide(mut self, call: &Deferred, decision: Decision) -> Self {
        self.decisions.push((call.clone(), decision));
        self
    }

    /// Also adds this run's attempts to `ledger`, even if the run fails or is dropped.
    pub fn record(mut self, ledger: &'a mut Ledger) -> Self {
        self.exchange.record = Some(ledger);
        self
    }

    async fn take_turns(&mut self) -> Result<Ending, RunErrorKind> {
        let Runner { registry, settings } = self.runner;
        settings.check()?;
        self.apply_decisions().await?;
        let scoped = (!registry.is_scoped()).then(|| registry.scoped(self.conversation.turn_id()));
        let registry = scoped.as_ref().unwrap_or(registry);
        let tools = registry.definitions(settings.transport.provider());

        let (mut turns, mut failures, mut paused_text) = (0, Failures::default(), String::new());
        loop {
            let limit = failures
                .reached(&settings.budget)
                .or_else(|| self.exchange.limit(turns));
            if let Some(ending) = self.need_for_a_person().or(limit.map(Ending::Limit)) {
                return Ok(ending);
            }
            turns += 1;
            let is_first = self.conversation.ends_with_user();
            let request = with_choice(
                settings.request(self.conversation, tools.clone()),
                self.tool_choice.clone(),
            )?;
            let reply = settings.repair(&request, self.exchange.turn(&request).await?);
            let ending = Ending::of(&reply, &paused_text);
            if is_first && ending.is_some() && reply.calls().is_empty() {
                self.diagnosis = Some(registry.diagnose(&request, &reply));
            }
            let is_paused = reply.stop() == Stop::Paused;
            if is_paused {
                paused_text += reply.text();
            } else {
                paused_text.clear();
            }
            if is_paused || !is_blank(&reply) {
                let nothing = forbids_calls(&request).then(|| registry.filter(|_| false));
                self.answer(nothing.as_ref().unwrap_or(registry), reply, &mut failures)
                    .await;
            }
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    /// Read from the conversation alone, so that a run that is cancelled or restarted loses neither.
    fn need_for_a_person(&self) -> Option<Ending> {
        let waiting: Vec<_> = self.conversation.waiting().cloned().collect();
        if !waiting.is_empty() {
            return Some(Ending::Approval(waiting));
        }
        let Runner { registry, settings } = self.runner;
        settings
            .asks_user
            .then(|| ask::open_question(registry, self.conversation))?
            .map(Ending::Question)
    }

    /// Runs the reply's calls, and adds the turn to the conversation.
    async fn answer(&mut self, registry: &Registry<C>, reply: Reply, failures: &mut Failures) {
        let mut turn = OpenTurn {
            conversation: self.conversation,
            failures,
            parts: None,
        };
        let (batch, _) = turn.parts.insert((Batch::new(reply.calls()), reply));
        let observer = &mut self.exchange.observer;
        let observe = |call: &_, outcome: Option<&Outcome>| {
            observer(outcome.map_or(Event::Started(call), Event::Finished))
        };
        registry.run_batch(self.context, batch, observe).await;
    }
}

fn with_choice(
    mut request: Request<'_>,
    choice: Option<ToolChoice>,
) -> Result<Request<'_>, RunErrorKind> {
    if let Some(choice) = choice {
        request = request.tool_choice(choice).map_err(RunErrorKind::setup)?;
    }
    if forces_call(&request) && !request.conversation.ends_with_user() {
        request.tool_choice = None;
    }
    Ok(request)
}

/// A reply whose calls are running. It enters the conversation when it is dropped, whether or not they finished.
struct OpenTurn<'a> {
    conversation: &'a mut Conversation,
    failures: &'a mut Failures,
    parts: Option<(Batch, Reply)>,
}

impl Drop for OpenTurn<'_> {
    fn drop(&mut self) {
        if let Some((batch, reply)) = self.parts.take() {
            let outcomes = batch.into_outcomes();
            self.failures.count(&outcomes);
            self.conversation
                .push(reply, outcomes)
                .expect("a batch has one outcome for each call");
        }
    }
}

impl<'a, C: MaybeSync> IntoFuture for Run<'a, C> {
    type Output = Result<Report, RunError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(mut self) -> Self::IntoFuture {
        Box::pin(async move {
            let result = self.take_turns().await;
            let succeeded = matches!(result, Ok(Ending::Answer(_)));
            let (ending, ledger) = self.exchange.close(result, succeeded)?;
            Ok(Report {
                ending,
                ledger,
                diagnosis: self.diagnosis,
            })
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
