//! The ways to run calls through a registry. Each of them leads to the one [path](crate::dispatch::path).

use std::borrow::Cow;

use super::Registry;
use crate::dispatch::guards::Decided;
use crate::dispatch::path::Dispatch;
use crate::dispatch::{Batch, Call, Decision, Deferred, Limits, Outcome, ToolError, Validated};

/// A registry whose tools take no context.
impl Registry {
    /// Validates a call and runs its tool. Whatever goes wrong, a panic included, is an error in the outcome.
    pub fn dispatch<'a>(&'a self, call: &'a Call) -> impl Future<Output = Outcome> + 'a {
        self.dispatch_with(&(), call)
    }

    /// Runs the calls of one reply, and gives their outcomes in the same order.
    ///
    /// Neighbouring `read_only` calls overlap. Any other call waits for those before it and holds up those after it.
    /// If such a call times out or is deferred, later ones that are not `read_only` do not start, and their outcomes
    /// say so. To keep finished outcomes when this future may be dropped, use a [`Batch`].
    pub async fn dispatch_all(&self, calls: &[Call]) -> Vec<Outcome> {
        self.dispatch_all_with(&(), calls).await
    }

    /// Like [`dispatch_all`](Self::dispatch_all), with the outcomes kept in the batch. No tool starts twice.
    pub async fn dispatch_batch(&self, batch: &mut Batch) {
        self.dispatch_batch_with(&(), batch).await;
    }

    /// Applies a decision to a deferred call.
    ///
    /// An allowed call is validated again, and policies can still deny it. The first decision holds: resuming again
    /// gives the first outcome as a [repeat](Outcome::is_repeat). Only a decision that came to nothing, as when the
    /// tool was `unavailable`, can be made again.
    ///
    /// If the decision cannot be applied, the outcome [is still waiting](Outcome::is_waiting), and its error says why.
    /// That is so if the [store](Registry::once_store) is down or cannot know of the call, if an edit is not valid,
    /// or if an earlier call of the same reply has yet to be decided or answered, or may still take effect.
    pub async fn resume(&self, deferred: &Deferred, decision: Decision) -> Outcome {
        self.resume_with(&(), deferred, decision).await
    }
}

/// Running calls with a context.
impl<C> Registry<C> {
    /// Like [`dispatch`](Registry::dispatch), with the context that `#[context]` parameters and policies get.
    pub fn dispatch_with<'a>(
        &'a self,
        context: &'a C,
        call: &'a Call,
    ) -> impl Future<Output = Outcome> + 'a {
        Dispatch::new(self, context, call).answer()
    }

    /// Like [`dispatch_all`](Registry::dispatch_all), with a context.
    pub async fn dispatch_all_with(&self, context: &C, calls: &[Call]) -> Vec<Outcome> {
        let mut batch = Batch::new(calls);
        self.dispatch_batch_with(context, &mut batch).await;
        batch.into_outcomes()
    }

    /// Like [`dispatch_batch`](Registry::dispatch_batch), with a context.
    pub async fn dispatch_batch_with(&self, context: &C, batch: &mut Batch) {
        self.run_batch(context, batch, |_, _| {}).await;
    }

    /// Like [`resume`](Registry::resume), with the context of the user whose call it is.
    pub async fn resume_with(
        &self,
        context: &C,
        deferred: &Deferred,
        decision: Decision,
    ) -> Outcome {
        let call = deferred.call();
        let decided = Decided::new(deferred.clone(), decision);
        let dispatch = Dispatch {
            decided: Some(&decided),
            ..Dispatch::new(self, context, &call)
        };
        dispatch.answer().await
    }

    /// Checks a call without running it: the schema, each type's `Deserialize`, and the `validate` functions.
    ///
    /// # Errors
    ///
    /// The error that [`dispatch`](Registry::dispatch) would give the model.
    pub fn validate(&self, call: &Call) -> Result<Validated<'_, C>, ToolError> {
        let within_limits = |mut error: ToolError| {
            error.render(self.settings.limits.max_error_bytes);
            error
        };
        let validated = Validated::read(self, Cow::Owned(call.clone())).map_err(within_limits)?;
        validated.check_types().map_err(within_limits)?;
        Ok(validated)
    }

    /// Runs a batch. `observe` hears of each call as it starts, and again with its outcome.
    pub(crate) async fn run_batch(
        &self,
        context: &C,
        batch: &mut Batch,
        observe: impl FnMut(&Call, Option<&Outcome>),
    ) {
        batch.run(self, context, observe).await;
    }

    /// The limits under which calls run.
    pub(crate) fn current_limits(&self) -> Limits {
        self.settings.limits
    }
}
