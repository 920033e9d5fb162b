//! One step of a run: the decisions, one request, and the calls in its reply.

use super::calls::{self, Destination};
use super::diagnosis::Diagnosis;
use super::paging::Pages;
use super::received::Received;
use super::settings::RunnerSettings;
use super::streak::{Streak, TurnHash};
use super::{Ending, Limit, Run, RunErrorKind, ask, decisions};
use crate::provider::{OfferedTools, Stop, ToolChoice};
use crate::{Batch, Conversation, Registry, Reply, Request};

/// What a run remembers from one step to the next, besides its conversation and its ledger.
#[derive(Default)]
pub(super) struct RunState {
    turns: usize,
    streak: Streak,
    offered: OfferedTools,
    /// The text of the paused replies that the next reply continues.
    paused_text: String,
    pub(super) diagnosis: Option<Diagnosis>,
}

/// A step under way. If it is dropped midway, the conversation keeps the text that observers have seen.
pub(super) struct Step<'r, 'a, C> {
    run: &'r mut Run<'a, C>,
}

impl<'r, 'a, C> Step<'r, 'a, C> {
    pub(super) fn new(run: &'r mut Run<'a, C>) -> Self {
        Self { run }
    }

    /// Gives the ending, unless the run goes on.
    pub(super) async fn take(&mut self) -> Result<Option<Ending>, RunErrorKind> {
        self.run.runner.settings.check()?;
        if self.run.conversation.ends_with_user() {
            self.run.state.streak = Streak::default();
            self.run.state.paused_text.clear();
        }
        let registry = self.run.registry.clone();

        decisions::apply(self.run, &registry).await?;
        if let Some(ending) = self.waiting_for_a_person() {
            return Ok(Some(ending));
        }
        if let Some(limit) = self.limit_reached() {
            return Ok(Some(Ending::Limit(limit)));
        }

        let received = self.ask_model(&registry).await?;
        let state = &mut self.run.state;
        let ending = received.ending(&state.paused_text);
        state.turns += 1;
        if received.reply.stop() == Stop::Paused {
            state.paused_text += received.reply.text();
        } else {
            state.paused_text.clear();
        }

        if received.belongs_in_conversation() {
            if received.may_call {
                self.run_calls(&registry, received.reply).await;
            } else {
                // Some servers ignore a tool choice of none.
                let no_tools = registry.filter(|_| false);
                self.run_calls(&no_tools, received.reply).await;
            }
        }
        Ok(ending.or_else(|| self.waiting_for_a_person()))
    }

    /// This is read from the conversation alone, so that it holds after a cancelled run or a restart.
    fn waiting_for_a_person(&mut self) -> Option<Ending> {
        let waiting: Vec<_> = self.run.conversation.waiting().cloned().collect();
        if !waiting.is_empty() {
            return Some(Ending::Approval(waiting));
        }
        if !self.run.runner.settings.asks_user {
            return None;
        }
        let question = ask::open_question(&self.run.registry, self.run.conversation)?;
        self.run.conversation.end_request();
        Some(Ending::Question(question))
    }

    fn limit_reached(&self) -> Option<Limit> {
        let budget = &self.run.runner.settings.budget;
        let state = &self.run.state;
        let stuck = state.streak.limit_reached(budget);
        stuck.or_else(|| self.run.exchange.meter.limit_reached(state.turns))
    }

    async fn ask_model(&mut self, registry: &Registry<C>) -> Result<Received, RunErrorKind> {
        let run = &mut *self.run;
        let settings = &run.runner.settings;
        let choice = run.tool_choice.clone();
        let mut request = build_request(settings, run.conversation, registry, choice)?;
        request = run.state.offered.continue_with(request);
        if let Some(notice) = run.state.streak.notice(&settings.budget) {
            request = request.nudge(notice);
        }

        let received = run.exchange.turn(&request, registry).await?;
        let is_first_reply = run.conversation.ends_with_user();
        if received.is_call_as_text() || (is_first_reply && ends_without_calls(&received.reply)) {
            run.state.diagnosis = Some(registry.diagnose(&request, &received.reply));
        }
        drop(request);
        run.exchange.keep_shortening(run.conversation);
        Ok(received)
    }

    /// Runs the reply's calls, if it has any, and adds the turn to the conversation.
    async fn run_calls(&mut self, registry: &Registry<C>, reply: Reply) {
        if reply.calls().is_empty() {
            let pushed = self.run.conversation.push(reply, Vec::new());
            pushed.expect("no outcome can be a stray one");
            self.run.state.streak = Streak::default();
            return;
        }
        let pages = Pages::for_calls(self.run, registry, reply.calls());
        let batch = Batch::new(reply.calls());
        let destination = Destination::NewTurn(Box::new(reply));
        let turn = calls::run(self.run, registry, batch, pages, destination, TurnHash::of).await;
        self.run.state.streak.push(turn);
    }
}

impl<C> Drop for Step<'_, '_, C> {
    fn drop(&mut self) {
        let seen_text = self.run.exchange.cancel();
        if !seen_text.trim().is_empty() {
            self.run.conversation.assistant(seen_text);
            self.run.state.paused_text.clear();
        }
    }
}

fn build_request<'a, C>(
    settings: &RunnerSettings,
    conversation: &'a Conversation,
    registry: &Registry<C>,
    choice: Option<ToolChoice>,
) -> Result<Request<'a>, RunErrorKind> {
    let mut request = settings.request(conversation, registry);
    if let Some(choice) = choice {
        request.tool_choice = Some(choice);
    }
    // A model that must always call something never finishes.
    if request.forces_call() && !conversation.ends_with_user() {
        request.tool_choice = None;
    }
    match request.tool_choice.take() {
        Some(choice) => request.tool_choice(choice).map_err(RunErrorKind::setup),
        None => Ok(request),
    }
}

fn ends_without_calls(reply: &Reply) -> bool {
    reply.calls().is_empty() && reply.stop() != Stop::Paused
}
