//! One step of a run: the decisions, one request, and the calls in its reply.

use super::calls::{self, Destination};
use super::diagnosis::Diagnosis;
use super::exchange::Corrections;
use super::output::Output;
use super::paging::Pages;
use super::received::Received;
use super::streak::{Streak, TurnHash};
use super::{Ending, Limit, RetryReason, Run, RunErrorKind, ask, decisions};
use crate::provider::{OfferedTools, Stop, ToolChoice};
use crate::transport::NOT_RECORDED;
use crate::{Batch, ErrorKind, Outcome, Registry, Reply, Request, Tool, ToolError};

/// What a run remembers from one step to the next, besides its conversation and its ledger.
#[derive(Default)]
pub(super) struct RunState {
    turns: usize,
    streak: Streak,
    offered: OfferedTools,
    /// The text of the paused replies that the next reply continues.
    paused_text: String,
    pub(super) diagnosis: Option<Diagnosis>,
    /// The success of a tool that has ended the run, until a step reports it.
    pub(super) ended_by: Option<Outcome>,
    pub(super) output: Option<Output>,
    /// Whether the last reply was text where an output tool should have been called.
    pub(super) is_uncorrected: bool,
}

/// How a run asks its model.
pub(super) enum Asking<'a> {
    Freely,
    /// For one call with all the data, as an extraction does.
    OneCall,
    /// The same, but for structured output wherever the model has it, beside the tools of this request or none.
    Structured(Option<Box<Request<'a>>>),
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
            self.run.exchange.corrections = Corrections::default();
        }
        let registry = self.run.registry.clone();

        decisions::apply(self.run, &registry).await?;
        if let Some(ending) = self.ending_by_calls() {
            return Ok(Some(ending));
        }
        if let Some(limit) = self.limit_reached() {
            return Ok(Some(Ending::Limit(limit)));
        }

        let received = self.ask_models(&registry).await?;
        let state = &mut self.run.state;
        let spent = self.run.exchange.meter.account.limit_reached();
        let ending = match spent.filter(|_| received.is_uncorrected) {
            Some(limit) => Some(Ending::Limit(limit)),
            None => received.ending(&state.paused_text),
        };
        state.turns += 1;
        state.is_uncorrected = received.is_uncorrected;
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
        Ok(ending.or_else(|| self.ending_by_calls()))
    }

    fn ending_by_calls(&mut self) -> Option<Ending> {
        let ended_by = self.run.state.ended_by.take();
        // A question that was put before the end must still reach the user.
        if let Some(ending) = self.waiting_for_a_person() {
            self.run.state.output = None;
            return Some(ending);
        }
        let outcome = ended_by?;
        self.run.exchange.corrections = Corrections::default();
        Some(Ending::Tool(outcome))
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
        if !self.run.exchange.may_correct() {
            return Some(Limit::Corrections);
        }
        let stuck = state.streak.limit_reached(budget);
        stuck.or_else(|| self.run.exchange.meter.limit_reached(state.turns))
    }

    /// Asks each model in turn, until one replies.
    async fn ask_models(&mut self, registry: &Registry<C>) -> Result<Received, RunErrorKind> {
        loop {
            let result = self.ask_model(registry).await;
            let has_failed = match &result {
                // The table of models does not know every model that cannot be forced.
                Err(RunErrorKind::ChoiceRefused(_))
                    if matches!(self.run.asking, Asking::OneCall) =>
                {
                    self.run.stop_forcing(None);
                    self.run.exchange.meter.next_is_retry(RetryReason::Error);
                    continue;
                }
                // A test must learn how its request differs from the recording.
                Err(RunErrorKind::Transport(error)) => error.code() != Some(NOT_RECORDED),
                Err(RunErrorKind::ChoiceRefused(_)) => true,
                _ => false,
            };
            if !has_failed || !self.run.exchange.fall_back() {
                return result;
            }
            self.run.state.offered = OfferedTools::default();
        }
    }

    async fn ask_model(&mut self, registry: &Registry<C>) -> Result<Received, RunErrorKind> {
        let run = &mut *self.run;
        let settings = &run.runner.settings;
        let request = settings.request(run.exchange.meter.model, run.conversation, registry);
        let mut request = with_choice(request, run.tool_choice.clone(), registry)?;
        if let Asking::Structured(tools_of) = &run.asking {
            let structured = request.clone().structured(tools_of.as_deref());
            request =
                structured.unwrap_or_else(|| request.nudge("Give the data by calling the tool."));
        }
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
        if reply.calls().len() > 1 && !matches!(self.run.asking, Asking::Freely) {
            return self.refuse_split_data(reply);
        }
        let pages = Pages::for_calls(self.run, registry, reply.calls());
        let batch = Batch::new(reply.calls());
        let destination = Destination::NewTurn(Box::new(reply));
        let turn = calls::run(self.run, registry, batch, pages, destination, TurnHash::of).await;
        self.run.state.streak.push(turn);
    }

    /// The first call would end the run, and the data in the others would be lost.
    fn refuse_split_data(&mut self, reply: Reply) {
        let problem = ToolError::new(ErrorKind::TooLarge, "Make one call, with all of the data.");
        let refuse = |call| Outcome::new(call, Err(problem.clone()));
        let outcomes = reply.calls().iter().map(refuse).collect();
        let pushed = self.run.conversation.push(reply, outcomes);
        pushed.expect("the outcomes were made from the reply's calls");
        self.run.exchange.correct(problem);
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

fn with_choice<'a, C>(
    mut request: Request<'a>,
    choice: Option<ToolChoice>,
    registry: &Registry<C>,
) -> Result<Request<'a>, RunErrorKind> {
    if let Some(choice) = choice {
        request.tool_choice = Some(choice);
    }
    let ends_run = match &request.tool_choice {
        Some(ToolChoice::Named(name)) => registry.find(name).is_some_and(Tool::is_ending),
        _ => false,
    };
    // A model that must always call something else never finishes.
    if request.forces_call() && !ends_run && !request.conversation.ends_with_user() {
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
