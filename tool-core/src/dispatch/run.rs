//! Taking one call from text to outcome.

use std::borrow::Cow;
use std::future::poll_fn;
use std::time::Duration;

use super::log::Trace;
use super::policy::Terms;
use super::supervise::Supervised;
use super::{Call, ErrorKind, Outcome, Registry, Running, ToolError, Validated};

impl Registry {
    /// Validates a call and runs its tool. Whatever goes wrong, a panic included, is an error in the outcome.
    pub fn dispatch<'a>(&'a self, call: &'a Call) -> impl Future<Output = Outcome> + 'a {
        self.dispatch_with(&(), call)
    }
}

impl<C> Registry<C> {
    /// Like [`dispatch`](Registry::dispatch), with the context that `#[context]` parameters and policies get.
    pub fn dispatch_with<'a>(
        &'a self,
        context: &'a C,
        call: &'a Call,
    ) -> impl Future<Output = Outcome> + 'a {
        self.answer(context, call, Terms::Ordinary, move || {
            self.read(Cow::Borrowed(call))
        })
    }

    /// The one path on which every call runs.
    pub(super) async fn answer<'a>(
        &'a self,
        context: &C,
        call: &Call,
        terms: Terms,
        validate: impl FnOnce() -> Result<Validated<'a, C>, ToolError>,
    ) -> Outcome {
        let (limits, trace) = (&self.guards.limits, Trace::start(call));
        let mut outcome = Outcome::blank(call.clone());
        match validate() {
            Err(error) => limits.fail(&mut outcome, error),
            Ok(ref validated) => {
                match validated.start(Some(context)) {
                    Ok(Some(running)) if terms == Terms::Ordinary && !validated.is_guarded() => {
                        trace
                            .around(validated.supervise(running, &mut outcome))
                            .await;
                    }
                    // Boxed, so that an unguarded call does not pay for this future's size.
                    Ok(Some(running)) => {
                        outcome = trace
                            .around(Box::pin(validated.guard(running, context, terms)))
                            .await;
                    }
                    Ok(None) => limits.fail(
                        &mut outcome,
                        ToolError::internal("the handler did not start"),
                    ),
                    Err(error) => limits.fail(&mut outcome, error),
                }
                if !validated.repairs().is_empty() {
                    trace.rename(call.name(), validated.tool.name());
                    outcome.details_mut().repairs = validated.repairs().to_vec();
                }
            }
        }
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
        let call = self.call().clone();
        self.registry
            .answer(context, &call, Terms::Ordinary, || Ok(self))
            .await
    }

    #[inline]
    pub(super) fn deadline(&self) -> Option<Duration> {
        self.tool
            .manner
            .timeout
            .or(self.limits().timeout.filter(|_| self.tool.is_idempotent()))
    }

    /// Runs the handler under its deadline, and fills in the outcome.
    #[inline]
    pub(super) fn supervise<'a>(
        &'a self,
        running: Running<'a>,
        outcome: &'a mut Outcome,
    ) -> impl Future<Output = ()> + Unpin {
        let mut supervised = Supervised::new(running, self.deadline());
        poll_fn(move |context| {
            let polled = supervised.poll(context, |result| self.limits().fill(outcome, result));
            polled.map(|finished| {
                if let Err(error) = finished {
                    let can_repeat =
                        error.kind() == ErrorKind::Timeout && self.tool.is_idempotent();
                    self.limits()
                        .fail(outcome, error.with_retryable(can_repeat));
                }
            })
        })
    }
}
