//! Taking one call from text to outcome.

use std::time::Duration;

use super::log::Trace;
use super::policy::Terms;
use super::supervise::Supervised;
use super::{Call, Content, ErrorKind, Outcome, Registry, Running, ToolError, Validated};

impl Registry {
    /// Validates a call and runs its tool. Whatever goes wrong, a panic included, is an error in the outcome.
    pub fn dispatch<'a>(&'a self, call: &'a Call) -> impl Future<Output = Outcome> + 'a {
        self.dispatch_with(&(), call)
    }
}

impl<C> Registry<C> {
    /// Like [`dispatch`](Registry::dispatch), with the context that `#[context]` parameters and policies get.
    pub fn dispatch_with<'a>(&'a self, context: &'a C, call: &'a Call) -> impl Future<Output = Outcome> + 'a {
        self.answer(context, call, Terms::Ordinary, move || self.read(call, call.name()))
    }

    /// The one path on which every call runs.
    pub(super) async fn answer<'a>(
        &'a self,
        context: &C,
        call: &Call,
        terms: Terms,
        validate: impl FnOnce() -> Result<Validated<'a, C>, ToolError>,
    ) -> Outcome {
        let trace = Trace::start(call);
        let outcome = match validate() {
            Err(error) => self.guards.limits.outcome(call.clone(), Err(error)),
            Ok(validated) => {
                let mut outcome = match validated.start(Some(context)) {
                    Ok(Some(running)) if terms == Terms::Ordinary && !validated.is_guarded() => {
                        let result = trace.around(validated.supervise(running)).await;
                        validated.outcome(result)
                    }
                    // Boxed, so that an unguarded call does not pay for this future's size.
                    Ok(Some(running)) => trace.around(Box::pin(validated.guard(running, context, terms))).await,
                    Ok(None) => validated.refuse(ToolError::internal("the handler did not start")),
                    Err(error) => validated.refuse(error),
                };
                if !validated.repairs.is_empty() {
                    if validated.tool.name() != call.name() {
                        trace.rename(validated.tool.name());
                    }
                    outcome.details_mut().repairs = validated.repairs;
                }
                outcome
            }
        };
        trace.finish(&outcome, self.guards.logs_content);
        outcome
    }
}

impl Validated<'_> {
    /// Runs the call, under the same guards as [`Registry::dispatch`].
    pub async fn run(self) -> Outcome {
        self.run_with(&()).await
    }
}

impl<C> Validated<'_, C> {
    /// Like [`run`](Validated::run), with a context.
    pub async fn run_with(self, context: &C) -> Outcome {
        let call = self.call.clone();
        self.registry.answer(context, &call, Terms::Ordinary, || Ok(self)).await
    }

    #[inline]
    pub(super) fn deadline(&self) -> Option<Duration> {
        self.tool.manner.timeout.or(self.limits().timeout.filter(|_| self.tool.is_idempotent()))
    }

    #[inline]
    pub(super) fn supervise<'a>(&self, running: Running<'a>) -> Supervised<'a, Result<Content, ToolError>> {
        Supervised::new(running, self.deadline())
    }

    #[inline]
    pub(super) fn outcome(&self, supervised: Result<Result<Content, ToolError>, ToolError>) -> Outcome {
        let result = supervised.unwrap_or_else(|error| {
            let can_repeat = error.kind() == ErrorKind::Timeout && self.tool.is_idempotent();
            Err(error.with_retryable(can_repeat))
        });
        self.limits().outcome(self.call.clone(), result)
    }

    #[cold]
    pub(super) fn refuse(&self, error: ToolError) -> Outcome {
        self.limits().outcome(self.call.clone(), Err(error))
    }
}
