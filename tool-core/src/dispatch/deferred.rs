//! Calls that wait for an approval, perhaps across a restart.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::once::Guarded;
use super::policy::Terms;
use super::{Call, Decision, Limits, MemoryStore, Outcome, Registry, ToolError, Validated, key};

const FORMAT_VERSION: u64 = 1;

/// One for the process, so that an approval is spent once even if each request builds its own registry.
static SPENT_APPROVALS: LazyLock<MemoryStore> = LazyLock::new(MemoryStore::default);

/// A validated call that waits for a decision. Serialize it, and [resume](Registry::resume) it when you have one.
///
/// Whoever can write a stored one can choose the arguments that run, so keep it where users cannot change it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferred {
    #[serde(deserialize_with = "known_version")]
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
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match u64::deserialize(deserializer)? {
        FORMAT_VERSION => Ok(FORMAT_VERSION),
        other => Err(de::Error::custom(format_args!(
            "this deferred call has format version {other}, and this release of tool-core reads version {FORMAT_VERSION}"
        ))),
    }
}

impl Deferred {
    pub(super) fn new<C>(validated: &Validated<C>) -> Self {
        Self {
            version: FORMAT_VERSION,
            id: key::fresh(),
            call_id: validated.call.id().to_owned(),
            call_name: validated.call.name().to_owned(),
            call_arguments: validated.call.arguments().to_owned(),
            tool: validated.tool.name().to_owned(),
            arguments: validated.document().normalized(),
            scope: validated.registry.scope.as_deref().map(str::to_owned),
        }
    }

    /// An id that no other deferred call has.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The provider's id for the call.
    pub fn call_id(&self) -> &str {
        &self.call_id
    }

    /// The name of the tool that will run.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The JSON that it will run with, after any repairs. Show this to whoever approves.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    fn call(&self) -> Call {
        Call::new(&self.call_id, &self.call_name, &self.call_arguments)
    }

    pub(super) fn waiting(self, limits: &Limits) -> Outcome {
        let error = ToolError::denied(
            "This call is waiting for an approval, and has not run. Do not repeat it.",
        );
        let mut outcome = limits.outcome(self.call(), Err(error));
        outcome.details_mut().deferred = Some(self);
        outcome
    }
}

impl Registry {
    /// Applies a decision to a deferred call.
    ///
    /// An allowed call is validated again, and policies can still deny it. The first decision holds: resuming again
    /// gives the first outcome as a [repeat](Outcome::is_repeat), for as long as the
    /// [store](Registry::once_store) lasts. Only a decision that came to nothing, as when the tool was
    /// `unavailable`, can be made again.
    pub async fn resume(&self, deferred: &Deferred, decision: Decision) -> Outcome {
        self.resume_with(&(), deferred, decision).await
    }
}

impl<C> Registry<C> {
    /// Like [`resume`](Registry::resume), with a context.
    pub async fn resume_with(
        &self,
        context: &C,
        deferred: &Deferred,
        decision: Decision,
    ) -> Outcome {
        let store = if self.guards.has_own_store {
            &*self.guards.store
        } else {
            &*SPENT_APPROVALS
        };
        let (limits, call) = (&self.guards.limits, &deferred.call());
        // Without a scope of its own, the approval is the scope, so that the handler has an idempotency key.
        let scoped = self.scoped(deferred.scope.as_ref().unwrap_or(&deferred.id));
        let denial = match decision {
            Decision::Allow => None,
            Decision::Deny(reason) => Some(ToolError::denied(reason)),
            Decision::Defer => return deferred.clone().waiting(limits),
        };
        let approved = Call::new(&deferred.call_id, &deferred.tool, &deferred.arguments);
        let validate = || denial.map_or_else(|| scoped.read(Cow::Owned(approved)), Err);
        let key = &key::digest(&["approval", &deferred.id]);
        let guarded = Guarded {
            store,
            limits,
            call,
            key,
            is_approval: true,
            patience: None,
        };
        Outcome {
            call: call.clone(),
            ..guarded
                .run(scoped.answer(context, call, Terms::Approved, validate))
                .await
        }
    }
}
