//! Removing turns.

use super::turn::Body;
use super::{Conversation, Role, ToolResult, Turn};
use crate::dispatch::{Content, KnownCall};
use crate::text::Echo;

impl Conversation {
    /// Keeps the first `len` turns, and returns the others. With `len` or fewer turns, nothing changes.
    ///
    /// Removing a call does not undo it. A `once` call that the model makes again for the same request
    /// gets its first result. A [waiting](Self::waiting) call that is removed is withdrawn, with a warning in the log.
    pub fn truncate(&mut self, len: usize) -> Vec<Turn> {
        let len = len.min(self.turns.len());
        self.report_withdrawn_calls(len..self.turns.len());
        let removed = self.turns.split_off(len);
        if !removed.is_empty() {
            self.rewind_journal(&removed);
        }
        removed
    }

    /// The `once` calls that began in a request that was removed whole are over. Any others are unknown again.
    fn rewind_journal(&mut self, removed: &[Turn]) {
        let last_request = self
            .turns
            .rsplit(Turn::is_answer)
            .next()
            .unwrap_or_default();
        let is_reopened =
            (last_request.iter()).any(|turn| turn.role == Role::User || turn.is_reply());
        let mut journal = self.journal.lock();
        journal.note_truncation(is_reopened);
        for (result, call) in once_calls(last_request) {
            journal.recall(&call.keys, &result.text, result.is_error);
        }
        for (position, request) in removed.split_inclusive(Turn::is_answer).enumerate() {
            let is_whole =
                request.last().is_some_and(Turn::is_answer) && !(position == 0 && is_reopened);
            for (_, call) in once_calls(request) {
                if !(is_whole && call.is_first) {
                    journal.forget(&call.keys);
                }
            }
        }
    }

    /// Replaces the first `count` turns, or all if there are fewer, with one message from the user, and returns them.
    ///
    /// Use it to put a summary in place of a long history. The summary is not a new request, so a `once` call still
    /// runs once. A [waiting](Self::waiting) call that is removed is withdrawn, with a warning in the log.
    ///
    /// ```
    /// let mut conversation = tool_core::Conversation::new();
    /// conversation.user("My order is A17.");
    /// conversation.assistant("Noted.");
    /// conversation.user("Where is it?");
    ///
    /// let removed = conversation.replace_start(2, "Summary: the user's order is A17.");
    /// assert_eq!(removed.len(), 2);
    /// assert_eq!(conversation.turns().len(), 2);
    /// ```
    pub fn replace_start(&mut self, count: usize, message: impl Into<Content>) -> Vec<Turn> {
        let count = count.min(self.turns.len());
        self.report_withdrawn_calls(0..count);
        let removed = self.turns.splice(..count, [Turn::user(message)]).collect();
        self.mark_prefix_changed(0);
        removed
    }

    /// Notes that the turns from `start` on no longer follow what they followed when they were written.
    pub(super) fn mark_prefix_changed(&mut self, start: usize) {
        for turn in self.turns.iter_mut().skip(start) {
            let mut bodies = turn.blocks.iter().map(|block| &block.body);
            turn.prefix_changed |= bodies.any(|body| matches!(body, Body::Reasoning(_)));
        }
    }

    fn report_withdrawn_calls(&self, removed: std::ops::Range<usize>) {
        if self
            .last_reply()
            .is_none_or(|last| !removed.contains(&last))
        {
            return;
        }
        for call in self.waiting() {
            tracing::warn!(
                target: "tool_core",
                tool = call.tool(),
                call_id = %Echo(call.call_id()),
                "an edit removed a call that was waiting for a decision"
            );
        }
    }
}

fn once_calls(turns: &[Turn]) -> impl Iterator<Item = (&ToolResult, &KnownCall)> {
    let results = turns.iter().flat_map(Turn::calls).map(|(_, result)| result);
    results.flat_map(|result| result.once_calls.0.iter().map(move |call| (result, call)))
}
