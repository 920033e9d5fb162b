//! Getting a typed value out of a model.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tracing::Instrument as _;

use super::exchange::Exchange;
use super::{Ending, Ledger, RetryReason, RunError, RunErrorKind, Runner};
use crate::__private::{Declaration, Manner, Parameters};
use crate::{
    Conversation, DefinitionError, ErrorKind, Outcome, Registry, ToolChoice, ToolError, Validated,
};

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

/// Arguments are an object, so a type that is not a struct travels in one.
#[derive(Deserialize)]
struct Wrapped<T> {
    value: T,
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
        let (registry, is_wrapped) =
            describe::<T, C>(&self.registry).map_err(RunErrorKind::setup)?;
        let parse = |call: Validated<'_, C>| {
            if is_wrapped {
                call.parse().map(|Wrapped { value }| value)
            } else {
                call.parse()
            }
        };
        let (mut turns, mut corrections) = (0, 0);
        loop {
            if let Some(limit) = exchange.meter.limit_reached(turns) {
                return Err(RunErrorKind::NoCall(Ending::Limit(limit)));
            }
            turns += 1;
            let mut request = self.settings.request(&conversation, &registry);
            if request.tool_choice != Some(ToolChoice::Auto) {
                request.tool_choice = Some(ToolChoice::Named(NAME.to_owned()));
            }
            let received = exchange.turn(&request, &registry).await?;
            if let Some(ending) = received.ending("") {
                return Err(RunErrorKind::NoCall(ending));
            }
            let reply = received.reply;
            let problem = match reply.calls() {
                [] => None,
                [call] => match registry.validate(call).and_then(parse) {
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

/// A registry whose one tool takes a `T`, in strict mode if it can, and whether that `T` is [`Wrapped`].
fn describe<T: JsonSchema, C>(
    settings: &Registry<C>,
) -> Result<(Registry<C>, bool), DefinitionError> {
    let form = |strict, is_wrapped| {
        let parameters: fn(&mut Parameters) = if is_wrapped {
            |all| _ = all.add::<T>("value")
        } else {
            |all| _ = all.add::<T>("value").flatten()
        };
        let manner = Manner {
            strict,
            ..Manner::DEFAULT
        };
        let declaration = Declaration {
            name: NAME,
            description: DESCRIPTION,
            manner,
            parameters,
        };
        // The tool is only ever validated, so it has no handler to start.
        settings
            .with_only(declaration.plain(Arc::new(()), |(), _, _| None))
            .map(|registry| (registry, is_wrapped))
    };
    form(true, false)
        .or_else(|_| form(true, true))
        .or_else(|_| form(false, false))
        .or_else(|_| form(false, true))
}
