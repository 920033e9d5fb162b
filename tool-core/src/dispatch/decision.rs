//! What a hook or a person says to a call.

use serde_json::Value;

use super::Content;

/// What a [policy](crate::Registry::policy), an [approver](crate::Registry::approver) or a person says to a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Let it go on.
    Allow,
    /// Refuse it, for a reason that the model reads.
    Deny(String),
    /// Decide later. The outcome holds a [`Deferred`](crate::Deferred) call.
    Defer,
    /// Let it go on with other arguments. See [`Decision::edit`].
    Edit(Value),
    /// Give its result without running the tool. See [`Decision::answer`].
    Answer(Content),
}

impl Decision {
    /// Refuses the call, for a reason that the model reads.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Deny(reason.into())
    }

    /// Allows the call with these arguments in place of all of the model's.
    ///
    /// They are validated, the policies and the approver can still deny them, and the result tells the model what ran.
    pub fn edit(arguments: Value) -> Self {
        Self::Edit(arguments)
    }

    /// Gives the call this result, and runs nothing. An [external](crate::Tool::external) tool gets its results this way.
    pub fn answer(content: impl Into<Content>) -> Self {
        Self::Answer(content.into())
    }
}
