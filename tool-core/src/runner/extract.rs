//! Getting a typed value out of a model, by a run with one output tool and no others.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::event::Observers;
use super::settings::RunnerSettings;
use super::step::Asking;
use super::{Ending, Event, Ledger, Limit, Run, RunError, RunErrorKind, Runner};
use crate::platform::{BoxFuture, MaybeSend};
use crate::provider::ToolChoice;
use crate::{CallInfo, Conversation, DefinitionError, Registry, Request, Tool};

const NAME: &str = "submit";
const DESCRIPTION: &str = "Submit the data that was asked for. Call this once, with all of it.";

/// A value from [`Runner::extract`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted<T> {
    /// The validated value.
    pub value: T,
    /// The attempts that it took.
    pub ledger: Ledger,
}

/// A value that is to be [extracted](Runner::extract). Await it.
#[must_use = "an extraction does nothing until it is awaited"]
pub struct Extraction<'a, T> {
    settings: &'a RunnerSettings,
    /// The request that a run would make, with the runner's own tools.
    usual: Request<'a>,
    registry: Result<Registry, DefinitionError>,
    observers: Observers<'a>,
    records: Vec<&'a mut Ledger>,
    caller: Option<&'a CallInfo>,
    value: PhantomData<fn() -> T>,
}

impl<C> Runner<C> {
    /// Asks the model for a `T`, and validates it like the arguments of a call.
    ///
    /// The model is made to call one [output tool](Tool::output), `submit`. It is asked for structured output instead
    /// if it cannot be forced to call, or if its earlier reasoning is bound to the runner's tools. Problems go back to
    /// it up to [`max_corrections`](super::Budget::max_corrections) times. None of the runner's tools, policies or
    /// middleware runs, and the conversation is unchanged.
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
    /// It fails if `T` cannot be described, a request fails, the model gives no data, or its data stays invalid.
    pub fn extract<'a, T: DeserializeOwned + JsonSchema>(
        &'a self,
        conversation: &'a Conversation,
    ) -> Extraction<'a, T> {
        let registry = Registry::new([Tool::output::<T>(NAME, DESCRIPTION)]);
        let registry = registry.map(|registry| registry.limits(self.registry.current_limits()));
        let is_lenient = self.registry.is_lenient();
        Extraction {
            settings: &self.settings,
            usual: self.settings.request(0, conversation, &self.registry),
            registry: if is_lenient {
                registry.map(Registry::lenient)
            } else {
                registry
            },
            observers: Observers::default(),
            records: Vec::new(),
            caller: None,
            value: PhantomData,
        }
    }
}

impl<'a, T: DeserializeOwned> Extraction<'a, T> {
    /// As [`Run::on_event`].
    pub fn on_event(mut self, observer: impl FnMut(Event<'_>) + MaybeSend + 'a) -> Self {
        self.observers.add(observer);
        self
    }

    /// As [`Run::record`].
    pub fn record(mut self, ledger: &'a mut Ledger) -> Self {
        self.records.push(ledger);
        self
    }

    /// As [`Run::bill_to`].
    pub fn bill_to(mut self, call: &'a CallInfo) -> Self {
        self.caller = Some(call);
        self
    }

    async fn run(self) -> Result<Extracted<T>, RunError> {
        let mut conversation = self.usual.conversation.copy_to_send();
        if !conversation.ends_with_user() {
            conversation.user("Give the data that was asked for.");
        }
        let (registry, error) = match self.registry {
            Ok(registry) => (registry, None),
            Err(error) => (
                Registry::new([]).expect("no tools are always valid"),
                Some(error),
            ),
        };
        let mut settings = self.settings.clone();
        settings.asks_user = false;
        let runner = Runner { registry, settings };

        let mut run = runner.run(&mut conversation);
        run.exchange.observers = self.observers;
        run = self.records.into_iter().fold(run, Run::record);
        run = self.caller.into_iter().fold(run, Run::bill_to);
        if let Some(error) = error {
            return Err(run.exchange.meter.fail(RunErrorKind::setup(error)));
        }
        run.ask_for_one_call(self.usual);

        let report = loop {
            if let Some(report) = run.step().await? {
                break report;
            }
        };
        if let Some(value) = report.output() {
            return Ok(Extracted {
                value,
                ledger: report.ledger,
            });
        }
        let gave_up = matches!(
            report.ending,
            Ending::Answer(_) | Ending::Limit(Limit::Corrections | Limit::RepeatedFailure)
        );
        let kind = match run.exchange.corrections.problem.take() {
            Some(problem) if gave_up => RunErrorKind::Invalid(problem),
            _ => RunErrorKind::NoCall(report.ending),
        };
        Err(run.exchange.meter.fail(kind))
    }
}

impl<'a, C> Run<'a, C> {
    fn ask_for_one_call(&mut self, usual: Request<'a>) {
        self.asking = Asking::OneCall;
        if usual.must_keep_tools() {
            self.stop_forcing(Some(usual));
        } else if usual.tool_choice == Some(ToolChoice::Auto) {
            self.tool_choice = Some(ToolChoice::Auto);
        } else if usual.can_force_call() {
            self.tool_choice = Some(ToolChoice::Named(NAME.to_owned()));
        } else {
            self.stop_forcing(None);
        }
    }

    pub(super) fn stop_forcing(&mut self, tools_of: Option<Request<'a>>) {
        self.tool_choice = Some(ToolChoice::Auto);
        self.asking = Asking::Structured(tools_of.map(Box::new));
    }
}

impl<'a, T: DeserializeOwned + 'a> IntoFuture for Extraction<'a, T> {
    type Output = Result<Extracted<T>, RunError>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl<T> fmt::Debug for Extraction<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extraction")
            .field("model", &self.usual.model())
            .finish_non_exhaustive()
    }
}
