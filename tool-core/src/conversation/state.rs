//! Where a conversation stands: whose turn it is, and what waits for a person.

use super::Conversation;
use super::turn::{Role, ToolResult, Turn};
use crate::dispatch::{Call, Deferred, Outcome, fresh_key};

impl Conversation {
    /// The calls of the model's last turn that wait for an approval. They are stored with the conversation.
    pub fn waiting(&self) -> impl Iterator<Item = &Deferred> {
        self.waiting_calls().map(|(_, _, deferred)| deferred)
    }

    /// Each with its position among the turn's calls.
    pub(crate) fn waiting_calls(&self) -> impl Iterator<Item = (usize, &Call, &Deferred)> {
        self.last_results()
            .enumerate()
            .filter_map(|(at, (call, result))| Some((at, call, result.deferred.as_deref()?)))
    }

    pub(crate) fn last_successful_calls(&self) -> impl Iterator<Item = &Call> {
        self.last_results()
            .filter(|(_, result)| !result.is_error)
            .map(|(call, _)| call)
    }

    /// Replaces the result at this position in the model's last turn.
    pub(crate) fn set_result(&mut self, at: usize, outcome: &Outcome) {
        let turn = self.turns.iter_mut().rfind(|turn| turn.role == Role::Model);
        if let Some((_, result)) = turn.and_then(|turn| turn.calls_mut().nth(at)) {
            *result = outcome.into();
        }
    }

    pub(crate) fn ends_with_user(&self) -> bool {
        self.turns
            .last()
            .is_some_and(|turn| turn.role == Role::User)
    }

    pub(crate) fn up_to_last_user_message(&self) -> Self {
        let end = self
            .turns
            .iter()
            .rposition(|turn| turn.role == Role::User)
            .map_or(0, |last| last + 1);
        Self {
            system: self.system.clone(),
            turns: self.turns[..end].to_vec(),
            turn_id: String::new(),
        }
    }

    /// Names the user's latest message in this conversation and its copies, and nothing in any other.
    pub(crate) fn turn_id(&mut self) -> &str {
        if self.turn_id.is_empty() {
            self.renew_turn_id();
        }
        &self.turn_id
    }

    pub(super) fn renew_turn_id(&mut self) {
        self.turn_id = fresh_key();
    }

    fn last_results(&self) -> impl Iterator<Item = (&Call, &ToolResult)> {
        let turn = self.turns.iter().rfind(|turn| turn.role == Role::Model);
        turn.into_iter().flat_map(Turn::calls)
    }
}

/// Conversations are equal if they say the same, whosever they are.
impl PartialEq for Conversation {
    fn eq(&self, other: &Self) -> bool {
        self.system == other.system && self.turns == other.turns
    }
}
