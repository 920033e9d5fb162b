//! Getting a typed value out of a model.

mod submit;

use std::fmt::Write as _;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tracing::Instrument as _;

use self::submit::{NAME, Submit};
use super::exchange::Exchange;
use super::received::Received;
use super::{Ending, Ledger, RetryReason, RunError, RunErrorKind, Runner};
use crate::provider::ToolChoice;
use crate::{Call, Conversation, ErrorKind, Outcome, Registry, Reply, Request, ToolError};

/// A value from [`Runner::extract`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted<T> {
    /// The validated value.
    pub value: T,
    /// The attempts that it took.
    pub ledger: Ledger,
}

impl<C> Runner<C> {
    /// Asks the model for a `T`, and validates it like the arguments of a call.
    ///
    /// The model is made to call one tool, `submit`, whose parameters are `T`. It is asked for structured output
    /// instead if it cannot be forced to call, or if its earlier reasoning is bound to the runner's tools. Either way,
    /// problems go back to it up to [`max_corrections`](crate::runner::Budget::max_corrections) times. No tool runs, and the
    /// conversation is unchanged.
    ///
    /// ```
    /// # use tool_core::runner::RunError;
    /// # use tool_core::{Conversation, Runner};
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Contact {
    ///     name: String,
    ///     #[schemars(range(max = 130))]
    ///     age: Option<u8>,
    /// }
    ///
    /// # async fn example(runner: Runner) -> Result<(), RunError> {
    /// let mut conversation = Conversation::new();
    /// conversation.user("Submit the contact in this note: Ada turned 36 last week.");
    /// let contact: Contact = runner.extract(&conversation).await?.value;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// If `T` cannot be described, a request fails, the model gives no data, or its data stays invalid.
    pub async fn extract<T: DeserializeOwned + JsonSchema>(
        &self,
        conversation: &Conversation,
    ) -> Result<Extracted<T>, RunError> {
        let mut exchange = Exchange::new(&self.settings);
        let span = exchange.meter.span();
        let asking = async {
            let extraction = Extraction::new(self, conversation)?;
            extraction.ask_until_valid(&mut exchange).await
        };
        let result = asking.instrument(span).await;
        let value = result.map_err(|kind| exchange.meter.fail(kind))?;
        let ledger = exchange.meter.end("extracted", true);
        Ok(Extracted { value, ledger })
    }
}

/// How the model is asked for the data.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    ForcedCall,
    StructuredOutput,
    /// The tool is only offered, since the application says so or nothing else is possible.
    UnforcedCall,
}

struct Extraction<'a, T, C> {
    runner: &'a Runner<C>,
    submit: Submit<T, C>,
    method: Strategy,
    /// The tools that go with structured output. They cannot be called.
    kept_tools: Registry<C>,
    /// A copy, which also takes the corrections.
    conversation: Conversation,
}

impl<'a, T: DeserializeOwned + JsonSchema, C> Extraction<'a, T, C> {
    fn new(runner: &'a Runner<C>, conversation: &Conversation) -> Result<Self, RunErrorKind> {
        runner.settings.check()?;
        let submit = Submit::new(&runner.registry).map_err(RunErrorKind::setup)?;
        let usual = runner.settings.request(conversation, &runner.registry);
        let must_keep_tools = usual.must_keep_tools();
        let mut extraction = Self {
            runner,
            submit,
            method: Strategy::ForcedCall,
            kept_tools: runner.registry.filter(|_| must_keep_tools),
            conversation: conversation.clone(),
        };
        if !conversation.ends_with_user() {
            extraction
                .conversation
                .user("Give the data that was asked for.");
        }
        if usual.tool_choice == Some(ToolChoice::Auto) && !must_keep_tools {
            extraction.method = Strategy::UnforcedCall;
        } else if must_keep_tools || !usual.can_force_call() {
            extraction.stop_forcing();
        }
        Ok(extraction)
    }

    fn stop_forcing(&mut self) {
        if self.output_request().is_some() {
            self.method = Strategy::StructuredOutput;
        } else {
            self.method = Strategy::UnforcedCall;
            self.conversation
                .user(format!("Give the data by calling {NAME}."));
        }
    }

    async fn ask_until_valid(mut self, exchange: &mut Exchange<'_>) -> Result<T, RunErrorKind> {
        let mut turns = 0;
        let mut corrections = 0;
        let mut paused_text = String::new();
        loop {
            if let Some(limit) = exchange.meter.limit_reached(turns) {
                return Err(RunErrorKind::NoCall(Ending::Limit(limit)));
            }
            let received = self.ask(exchange).await?;
            turns += 1;

            let result = match (received.ending(&paused_text), received.reply.calls()) {
                (Some(Ending::Answer(json)), _) if self.method == Strategy::StructuredOutput => {
                    self.submit.parse(&Call::new("", NAME, json))
                }
                (Some(ending), _) => return Err(RunErrorKind::NoCall(ending)),
                (None, []) => {
                    paused_text += received.reply.text();
                    self.push(received.reply, Vec::new());
                    continue;
                }
                (None, [call]) => self.submit.parse(call),
                (None, _) => {
                    let message = "Make one call, with all of the data.";
                    Err(ToolError::new(ErrorKind::TooLarge, message))
                }
            };
            let problem = match result {
                Ok(value) => return Ok(value),
                Err(problem) => problem,
            };
            if corrections == self.runner.settings.budget.max_corrections {
                return Err(RunErrorKind::Invalid(problem));
            }
            corrections += 1;
            paused_text.clear();
            self.correct(received.reply, &problem);
            exchange.meter.next_is_retry(RetryReason::Correction);
        }
    }

    async fn ask(&mut self, exchange: &mut Exchange<'_>) -> Result<Received, RunErrorKind> {
        loop {
            let result = exchange.turn(&self.request(), &self.submit.registry).await;
            match result {
                // The table of models does not know every model that cannot be forced.
                Err(RunErrorKind::ChoiceRefused(_)) if self.method == Strategy::ForcedCall => {
                    self.stop_forcing();
                    exchange.meter.next_is_retry(RetryReason::Error);
                }
                other => {
                    exchange.keep_shortening(&mut self.conversation);
                    return other;
                }
            }
        }
    }

    fn request(&self) -> Request<'_> {
        if self.method == Strategy::StructuredOutput
            && let Some(request) = self.output_request()
        {
            return request;
        }
        let settings = &self.runner.settings;
        let mut request = settings.request(&self.conversation, &self.submit.registry);
        request.tool_choice = Some(match self.method {
            Strategy::ForcedCall => ToolChoice::Named(NAME.to_owned()),
            Strategy::StructuredOutput | Strategy::UnforcedCall => ToolChoice::Auto,
        });
        request
    }

    /// `None` if the provider has no structured output for this model or this schema.
    fn output_request(&self) -> Option<Request<'_>> {
        let settings = &self.runner.settings;
        let mut request = settings.request(&self.conversation, &self.kept_tools);
        request.tool_choice = Some(ToolChoice::None);
        request.output(self.submit.registry.tools().first()?)
    }

    /// Adds the reply to the copy of the conversation, and tells the model what is wrong with it.
    fn correct(&mut self, reply: Reply, problem: &ToolError) {
        let refuse = |call| Outcome::new(call, Err(problem.clone()));
        let outcomes = reply.calls().iter().map(refuse).collect();
        self.push(reply, outcomes);
        if self.method == Strategy::StructuredOutput {
            // The error's own message asks for another call, which the model cannot make here.
            let mut text = "That does not fit the schema. Answer again with one JSON object, and nothing else.".to_owned();
            for problem in problem.problems() {
                let _ = write!(text, "\n{}", serde_json::json!(problem));
            }
            self.conversation.user(text);
        }
    }

    fn push(&mut self, reply: Reply, outcomes: Vec<Outcome>) {
        self.conversation
            .push(reply, outcomes)
            .expect("the outcomes were made from the reply's calls");
    }
}
