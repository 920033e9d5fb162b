//! What a run needs of a registry, and an application does not.

use std::sync::Arc;

use super::batch::BatchEntry;
use super::guards::{Decided, why_it_ended};
use super::{Batch, CallInfo, Decision, Deferred, Limits, Outcome, Registry, Reporter};

const LAPSED: &str = "This call did not run: the user wrote again before it was approved. Make it again if it is still needed.";

impl<C> Registry<C> {
    /// The limits under which calls run.
    pub(crate) fn current_limits(&self) -> Limits {
        self.settings.outer_limits
    }

    pub(crate) fn is_lenient(&self) -> bool {
        self.settings.lenient
    }
}

impl Batch {
    /// A batch of all the calls of one reply that wait, in their order, each with its decision if it has one.
    ///
    /// The undecided go on waiting, unless `lapse_undecided` says that the user has moved on.
    pub(crate) fn resuming(
        decisions: Vec<(Deferred, Option<Decision>)>,
        lapse_undecided: bool,
    ) -> Self {
        let entry = |(deferred, decision): (Deferred, Option<Decision>)| {
            let call = deferred.call();
            let decided = match decision {
                None if lapse_undecided => Decided::lapsed(deferred),
                decision => Decided::new(deferred, decision.unwrap_or(Decision::Defer)),
            };
            BatchEntry {
                call,
                decided: Some(Box::new(decided)),
            }
        };
        Self::of(decisions.into_iter().map(entry).collect())
    }
}

impl Decided {
    fn lapsed(deferred: Deferred) -> Self {
        let denial = Decision::deny(why_it_ended(&deferred, LAPSED));
        Self {
            is_lapsed: true,
            ..Self::new(deferred, denial)
        }
    }
}

impl Outcome {
    /// What the application has to mend, if a decision for a waiting call can never be applied as it was given.
    pub(crate) fn rejected_decision(&self) -> Option<String> {
        self.details.as_ref()?.rejection.clone()
    }
}

impl CallInfo {
    /// The reporter that was added last.
    pub(crate) fn reporter(&self) -> Option<&dyn Reporter> {
        self.reporters.last().map(Arc::as_ref)
    }
}
