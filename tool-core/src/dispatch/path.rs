//! The one path on which every call runs: middleware, validation, guards, handler.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};

use super::added::{KeyPath, added_places};
use super::batch::Slot;
use super::effects::Effects;
use super::guards::{self, Decided, Earlier, Next, Witness};
use super::handler::CallSource;
use super::key::{self, CallKey};
use super::log::Trace;
use super::registry::Settings;
use super::supervise::catch;
use super::validated::check_integrity;
use super::{Call, CallInfo, Deferred, Outcome, Registry, Tool, ToolError, Validated};

/// A call of the model's, with all that is known about it before it is validated.
pub(super) struct Dispatch<'a, C> {
    pub(super) registry: &'a Registry<C>,
    pub(super) context: &'a C,
    /// The call as the model wrote it, which the outcome answers.
    pub(super) call: &'a Call,
    /// Its place in a batch.
    pub(super) slot: Option<&'a Slot>,
    /// The decision, if the call was deferred.
    pub(super) decided: Option<&'a Decided>,
    /// The call again, if the application has validated it already.
    pub(super) validated: Option<&'a Validated<'a, C>>,
    pub(super) effects: Effects,
}

impl<'a, C> Dispatch<'a, C> {
    #[inline]
    pub(super) fn new(registry: &'a Registry<C>, context: &'a C, call: &'a Call) -> Self {
        Self {
            registry,
            context,
            call,
            slot: None,
            decided: None,
            validated: None,
            effects: Effects::default(),
        }
    }

    /// Takes the call from text to outcome.
    pub(super) async fn answer(mut self) -> Outcome {
        let settings = &*self.registry.settings;
        let trace = Trace::start(self.call);
        let mut outcome = Outcome::blank(self.call.clone());
        if settings.middleware.is_empty() && self.decided.is_none() {
            let running = pin!(self.validate_and_run(self.call, None, &mut outcome));
            trace.around(running).await;
        } else {
            // Boxed, so that a plain call does not pay for this future's size.
            outcome = trace.around(Box::pin(Next::run_outermost(&self))).await;
        }
        self.effects.attach(&mut outcome);
        trace.finish(&outcome, self.registry);
        outcome
    }

    /// Runs `call`, which is the model's unless middleware or a decision changed it.
    ///
    /// This fills the outcome in place, since moving one is a large part of a small call's time.
    pub(super) async fn validate_and_run(
        &self,
        call: &Call,
        resumed: Option<&Resumed<'_>>,
        outcome: &mut Outcome,
    ) {
        let limits = &self.registry.settings.limits;
        if let Err(error) = self.check_reply() {
            return limits.fail(outcome, error);
        }
        let read;
        let validated = match self.validated {
            Some(validated) if validated.call() == call => validated,
            _ => match Validated::read(self.registry, Cow::Borrowed(call)) {
                Ok(validated) => {
                    read = validated;
                    &read
                }
                Err(error) => return limits.fail(outcome, error),
            },
        };
        let job = Job {
            dispatch: self,
            unedited: validated,
            validated,
            resumed,
            is_edited: resumed.is_some_and(|resumed| resumed.is_edited),
            idempotency_key: None,
        };
        // Before the guards the typed arguments are checked, so an invalid edit does not spend its approval.
        if resumed.is_some() || guards::any_applies(&job) {
            *outcome = Box::pin(guards::run(&job)).await;
        } else {
            guards::run_handler(&job, None, outcome).await;
        }
        if !validated.repairs().is_empty() {
            outcome.details_mut().repairs = validated.repairs().to_vec();
        }
    }

    /// Applies what the reply says about the model's call, which also holds for any call that replaces it.
    #[inline]
    fn check_reply(&self) -> Result<(), ToolError> {
        if let Some(slot) = self.slot {
            slot.check_position(&self.registry.settings.limits)?;
        }
        check_integrity(self.call)
    }

    /// A digest of the caller's identity, if the application gives one.
    pub(super) fn owner(&self) -> Result<Option<String>, ToolError> {
        let Some(hook) = &self.registry.settings.identity else {
            return Ok(None);
        };
        let identity = catch(|| hook(self.context))?;
        Ok(Some(key::digest(&["identity", &identity])))
    }

    /// An outcome for the model's call, within the registry's limits.
    pub(super) fn fail(&self, error: ToolError) -> Outcome {
        let limits = &self.registry.settings.limits;
        limits.outcome(self.call.clone(), Err(error))
    }
}

/// A deferred call that has been allowed, and whose approval is being spent.
pub(super) struct Resumed<'a> {
    pub(super) deferred: &'a Deferred,
    /// Whether a decision, now or earlier, has changed the model's arguments.
    pub(super) is_edited: bool,
    /// Whether the approver has yet to see these arguments.
    pub(super) needs_approver: bool,
    /// Set when the handler begins. Until then the approval can be given back.
    pub(super) has_begun: &'a AtomicBool,
}

/// A validated call on its way through the guards.
pub(super) struct Job<'a, C> {
    pub(super) dispatch: &'a Dispatch<'a, C>,
    /// The call as it left the middleware. Its keys are made from this one, whatever a decision changes.
    pub(super) unedited: &'a Validated<'a, C>,
    pub(super) validated: &'a Validated<'a, C>,
    pub(super) resumed: Option<&'a Resumed<'a>>,
    /// Whether a decision has changed the model's arguments.
    pub(super) is_edited: bool,
    /// The key that the `once` guard chose.
    pub(super) idempotency_key: Option<String>,
}

impl<'a, C> Job<'a, C> {
    #[inline]
    pub(super) fn tool(&self) -> &'a Tool<C> {
        self.validated.tool
    }

    #[inline]
    pub(super) fn settings(&self) -> &'a Settings<C> {
        &self.dispatch.registry.settings
    }

    pub(super) fn witness(&self) -> Option<&'a dyn Witness> {
        self.dispatch.registry.witness.as_deref()
    }

    /// The earlier calls of its batch, if they can hold it back.
    #[inline]
    pub(super) fn earlier(&self) -> Option<&'a Earlier> {
        let slot = self.dispatch.slot?;
        self.tool().keeps_order().then_some(&slot.earlier)
    }

    /// The scope in which equal calls have one key.
    pub(super) fn scope(&self) -> Option<String> {
        if let Some(resumed) = self.resumed {
            Some(resumed.deferred.scope().to_owned())
        } else if let Some(scope) = &self.dispatch.registry.scope {
            Some(scope.to_string())
        } else if let Some(witness) = self.witness() {
            Some(witness.scope(self.tool().options.once))
        } else if self.tool().options.once && self.settings().identity.is_some() {
            Some(String::new())
        } else {
            None
        }
    }

    /// Where middleware has put values of its own into the arguments.
    pub(super) fn added_places(&self) -> Vec<KeyPath> {
        added_places(
            self.dispatch.call.arguments(),
            self.unedited.call().arguments(),
        )
    }

    /// Records that the handler is about to be called, so that from now on the call may have taken effect.
    #[inline]
    pub(super) fn begin(&self) {
        if let Some(slot) = self.dispatch.slot {
            slot.begin(self.tool());
        }
        if let Some(resumed) = self.resumed {
            resumed.has_begun.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn call_key<'k>(
        &'k self,
        arguments: &'k str,
        owner: Option<&'k str>,
    ) -> CallKey<'k> {
        CallKey {
            tool: self.tool().name(),
            arguments,
            owner,
        }
    }

    fn key(&self) -> Option<String> {
        if let Some(key) = &self.idempotency_key {
            return Some(key.clone());
        }
        let scope = self.scope()?;
        // A key that lacked the identity could be another user's, so there is none if the application's function fails.
        let owner = self.dispatch.owner().ok()?;
        let arguments = self.validated.canonical();
        Some(self.call_key(&arguments, owner.as_deref()).in_scope(&scope))
    }
}

impl<C> CallSource for Job<'_, C> {
    fn call(&self) -> &Call {
        self.validated.call()
    }

    fn info(&self) -> CallInfo {
        CallInfo {
            call: self.dispatch.call.clone(),
            key: self.key(),
            reporters: self.dispatch.registry.reporters.clone(),
        }
    }
}
