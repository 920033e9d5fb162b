//! Calls that wait for a decision, perhaps across a restart.

mod stored;

use std::time::Duration;

use super::added::{KeyPath, added_places};
use super::path::Job;
use super::{Call, Keys, Limits, Outcome, ToolError, key};
use crate::platform::SystemTime;

const FORMAT_VERSION: u64 = 3;

/// A validated call that waits for a decision. Serialize it, and [resume](crate::Registry::resume) it when you have one.
///
/// Whoever can write a stored one can choose the arguments that run, so keep it where users cannot change it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deferred {
    version: u64,
    id: String,
    call_id: String,
    /// The name and the arguments as the model wrote them, which pair the outcome with its call.
    call_name: String,
    call_arguments: String,
    tool: String,
    /// Text, since not every store keeps a JSON number's digits.
    arguments: String,
    scope: Option<String>,
    /// Format version 1 has none of the fields from here on.
    expires_at_ms: Option<u64>,
    /// A digest of the [identity](crate::Registry::identity) whose call it is.
    pub(super) owner: Option<String>,
    /// The ids of the earlier calls of its reply that it must not overtake.
    pub(super) after: Vec<String>,
    /// Whether a decision has changed its arguments.
    pub(super) is_edited: bool,
    pub(super) is_external: bool,
    /// The keys of a `once` call. Format version 2 has none of the fields from here on.
    pub(super) keys: Option<Box<Keys>>,
    /// Where middleware has put values of its own into the arguments.
    added: Vec<KeyPath>,
}

fn since_epoch() -> Duration {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
    now.unwrap_or_default()
}

impl Deferred {
    /// Defers a call. An external call that has just been approved keeps its lifetime.
    pub(super) fn new<C>(job: &Job<'_, C>) -> Result<Self, ToolError> {
        let dispatch = job.dispatch;
        let arguments = job.validated.shown().normalized();
        if let Some(resumed) = job.resumed {
            return Ok(Self {
                version: FORMAT_VERSION,
                id: Self::answer_id(resumed.deferred.id()),
                arguments,
                is_edited: job.is_edited,
                added: resumed.deferred.added_places(),
                ..resumed.deferred.clone()
            });
        }
        let settings = job.settings();
        let expires_at = since_epoch() + settings.limits.deferred_lifetime;
        let after = job.earlier().map(|earlier| earlier.waiting.clone());
        Ok(Self {
            version: FORMAT_VERSION,
            id: key::digest(&[&key::random()]),
            call_id: dispatch.call.id().to_owned(),
            call_name: dispatch.call.name().to_owned(),
            call_arguments: dispatch.call.arguments().to_owned(),
            tool: job.tool().name().to_owned(),
            arguments,
            scope: job.scope(),
            expires_at_ms: Some(expires_at.as_millis().try_into().unwrap_or(u64::MAX)),
            owner: dispatch.owner()?,
            after: after.unwrap_or_default(),
            is_edited: job.is_edited,
            is_external: false,
            keys: None,
            added: job.added_places(),
        })
    }

    /// The id under which an approved external call waits. Its approval is spent, and its answer is a second decision.
    pub(super) fn answer_id(approval_id: &str) -> String {
        key::digest(&["answer", approval_id])
    }

    /// An id that no other deferred call has.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The provider's id for the call.
    pub fn call_id(&self) -> &str {
        &self.call_id
    }

    /// The call as the model wrote it. An [`Outcome`] that you make yourself must answer this one.
    pub fn call(&self) -> Call {
        Call::new(&self.call_id, &self.call_name, &self.call_arguments)
    }

    /// The name of the tool that will run.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The JSON that it will run with, after any repairs and with defaults filled in. Show this to whoever decides.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// Whether it waits for the [answer](crate::Decision::answer) of an [external](crate::Tool::external) tool.
    /// Otherwise it waits for an approval.
    pub fn is_external(&self) -> bool {
        self.is_external
    }

    /// When its [lifetime](Limits::deferred_lifetime) ends. A call that was stored in format version 1 has none.
    pub fn expires_at(&self) -> Option<std::time::SystemTime> {
        std::time::UNIX_EPOCH.checked_add(Duration::from_millis(self.expires_at_ms?))
    }

    /// What is left of its lifetime, if it has one.
    pub(super) fn time_left(&self) -> Option<Duration> {
        let expires_at = Duration::from_millis(self.expires_at_ms?);
        Some(expires_at.saturating_sub(since_epoch()))
    }

    pub(super) fn has_expired(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }

    /// The scope in which it runs. Without one of its own, its id gives the handler an idempotency key.
    pub(super) fn scope(&self) -> &str {
        self.scope.as_ref().unwrap_or(&self.id)
    }

    /// Whether it was written to the store when it was issued, as no call of format version 1 or 2 was.
    pub(super) fn was_put_on_record(&self) -> bool {
        self.version >= 3
    }

    /// Where its arguments may hold values that the model must not read.
    pub(super) fn added_places(&self) -> Vec<KeyPath> {
        if self.version >= 3 {
            return self.added.clone();
        }
        added_places(&self.call_arguments, &self.arguments)
    }

    /// Whether the approver has seen it. Release 0.1.0 skipped the approver when a policy deferred a call.
    pub(super) fn has_passed_approver(&self) -> bool {
        self.expires_at_ms.is_some()
    }

    /// The error that stands for its result while it waits.
    pub(super) fn waiting_error(&self) -> ToolError {
        let message = if self.is_external {
            "This call is waiting for its result. Do not repeat it."
        } else {
            "This call is waiting for an approval, and has not run. Do not repeat it."
        };
        ToolError::denied(message)
    }

    /// The outcome that says that it is waiting.
    pub(super) fn into_outcome(self, limits: &Limits) -> Outcome {
        let error = self.waiting_error();
        self.into_outcome_with(error, limits)
    }

    /// An outcome with this error, after which it goes on waiting.
    pub(super) fn into_outcome_with(self, error: ToolError, limits: &Limits) -> Outcome {
        let mut outcome = limits.outcome(self.call(), Err(error));
        outcome.details_mut().deferred = Some(Box::new(self));
        outcome
    }
}
