//! Where a conversation stands: whose turn it is, and what waits for a person.

use super::{Conversation, Role, ToolResult, Turn};
use crate::dispatch::{Call, Deferred, Outcome};

impl Conversation {
    /// The calls of the model's last reply that wait for a decision. They are stored with the conversation.
    pub fn waiting(&self) -> impl Iterator<Item = &Deferred> {
        self.waiting_calls().map(|(_, _, deferred)| deferred)
    }

    /// Notes that the last reply's call has handed the turn to the user, as an answer does.
    pub(crate) fn end_request(&mut self) {
        if let Some(turn) = self.turns.last_mut() {
            turn.set_answers(true);
            self.journal.lock().note_reply(true);
        }
    }

    /// The waiting calls, each with its position among the calls of the last reply.
    pub(crate) fn waiting_calls(&self) -> impl Iterator<Item = (usize, &Call, &Deferred)> {
        let calls = self.last_calls().enumerate();
        calls.filter_map(|(position, (call, result))| Some((position, call, result.waiting()?)))
    }

    /// The calls of the last turn that gave a result.
    pub(crate) fn last_successful_calls(&self) -> impl Iterator<Item = &Call> {
        let calls = self.turns.last().into_iter().flat_map(Turn::calls);
        calls
            .filter(|(_, result)| !result.is_error)
            .map(|(call, _)| call)
    }

    /// Replaces the result at this position among the calls of the last reply.
    pub(crate) fn set_result(&mut self, position: usize, outcome: &Outcome) {
        let Some(last) = self.last_reply() else {
            return;
        };
        if let Some((_, result)) = self.turns[last].calls_mut().nth(position) {
            let mut received = ToolResult::received(outcome, &mut self.journal.lock());
            // A call that the earlier result made known is not news a second time.
            received.once_calls.0.append(&mut result.once_calls.0);
            *result = received;
        }
        self.mark_prefix_changed(last + 1);
    }

    /// Whether the user has written since the model's last reply. The application may have written after that.
    pub(crate) fn ends_with_user(&self) -> bool {
        let since_reply = self.last_reply().map_or(0, |last| last + 1);
        self.turns[since_reply..]
            .iter()
            .any(|turn| turn.role == Role::User)
    }

    /// A copy that is only for sending, since it knows of no `once` calls.
    pub(crate) fn copy_to_send(&self) -> Self {
        Self {
            system: self.system.clone(),
            turns: self.turns.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn up_to_last_user_message(&self) -> Self {
        let last = self.turns.iter().rposition(|turn| turn.role == Role::User);
        let mut copy = self.copy_to_send();
        copy.turns.truncate(last.map_or(0, |last| last + 1));
        copy
    }

    /// The position of the last turn that a model wrote. What the application writes after it does not settle its calls.
    pub(super) fn last_reply(&self) -> Option<usize> {
        self.turns.iter().rposition(Turn::is_reply)
    }

    pub(crate) fn last_calls(&self) -> impl Iterator<Item = (&Call, &ToolResult)> {
        let last = self.last_reply().map(|last| &self.turns[last]);
        last.into_iter().flat_map(Turn::calls)
    }
}
