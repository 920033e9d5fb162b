//! Getting a typed value out of a model.

mod submit;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tracing::Instrument as _;

use self::submit::{NAME, Submit};
use super::exchange::Exchange;
use super::{Ending, Ledger, RetryReason, RunError, RunErrorKind, Runner};
use crate::{Conversation, ErrorKind, Outcome, ToolChoice, ToolError};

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
    /// Makes the model call one tool, `submit`, whose parameters are `T`, and gives the validated arguments.
    ///
    /// Problems go back to the model, up to [`max_corrections`](crate::Budget::max_corrections) times. The runner's
    /// own tools are not offered, and the conversation is unchanged. For a model that cannot be forced, set
    /// [`ToolChoice::Auto`] through [`request`](Self::request).
    ///
    /// ```
    /// # use tool_core::{Conversation, RunError, Runner};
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
    /// If `T` cannot be described, a request fails, the model makes no call, or its data stays invalid.
    pub async fn extract<T: DeserializeOwned + JsonSchema>(
        &self,
        conversation: &Conversation,
    ) -> Result<Extracted<T>, RunError> {
        let mut exchange = Exchange::new(&self.settings);
        let span = exchange.meter.span();
        let asking = self.ask_until_valid(&mut exchange, conversation.clone());
        let result = asking.instrument(span).await;
        let value = result.map_err(|kind| exchange.meter.fail(kind))?;
        let ledger = exchange.meter.end("extracted", true);
        Ok(Extracted { value, ledger })
    }

    async fn ask_until_valid<T: DeserializeOwned + JsonSchema>(
        &self,
        exchange: &mut Exchange<'_>,
        mut conversation: Conversation,
    ) -> Result<T, RunErrorKind> {
        self.settings.check()?;
        let submit = Submit::new(&self.registry).map_err(RunErrorKind::setup)?;
        let registry = &submit.registry;
        let (mut turns, mut corrections) = (0, 0);
        loop {
            if let Some(limit) = exchange.meter.limit_reached(turns) {
                return Err(RunErrorKind::NoCall(Ending::Limit(limit)));
            }
            turns += 1;
            let mut request = self.settings.request(&conversation, registry);
            if request.tool_choice != Some(ToolChoice::Auto) {
                request.tool_choice = Some(ToolChoice::Named(NAME.to_owned()));
            }
            let received = exchange.turn(&request, registry).await?;
            if let Some(ending) = received.ending("") {
                return Err(RunErrorKind::NoCall(ending));
            }
            let reply = received.reply;
            let problem = match reply.calls() {
                [] => None,
                [call] => match submit.parse(call) {
                    Ok(value) => return Ok(value),
                    Err(error) => Some(error),
                },
                _ => Some(ToolError::new(
                    ErrorKind::TooLarge,
                    "Make one call, with all of the data.",
                )),
            };
            let mut outcomes = Vec::new();
            if let Some(problem) = problem {
                if corrections == self.settings.budget.max_corrections {
                    return Err(RunErrorKind::Invalid(problem));
                }
                corrections += 1;
                exchange.meter.next_is_retry(RetryReason::Correction);
                outcomes.extend(
                    reply
                        .calls()
                        .iter()
                        .map(|call| Outcome::new(call, Err(problem.clone()))),
                );
            }
            conversation
                .push(reply, outcomes)
                .expect("the outcomes were made from the calls");
        }
    }
}
