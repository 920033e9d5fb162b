//! The migration from version 2, which had a scope for each message in place of a journal.

use serde_json::Value;

use super::read::typed;
use crate::conversation::{Conversation, Role};
use crate::dispatch::{Journal, SharedJournal, UnknownCalls, inherited_effect};

/// What versions 1 and 2 stored of `once` calls.
pub(super) struct Scopes {
    turn_id: Option<String>,
    unknown_calls: Option<UnknownCalls>,
}

impl Scopes {
    pub(super) fn of(stored: &Value) -> Result<Self, String> {
        Ok(Self {
            turn_id: typed(stored["turn_id"].clone())?,
            unknown_calls: typed(stored["unknown_calls"].clone())?,
        })
    }
}

/// Writes the journal by going through the turns, as if they had just happened.
pub(super) fn migrate(conversation: &mut Conversation, scopes: Scopes) {
    let mut journal = Journal::default();
    for turn in &mut conversation.turns {
        if turn.role == Role::User {
            journal.hear();
        } else if turn.is_reply() {
            journal.note_reply(turn.is_answer());
        }
        for (call, result) in turn.calls_mut() {
            let effect = inherited_effect(call, &result.text, result.is_error);
            result.report(effect.as_slice(), &mut journal);
        }
    }
    journal.inherit(
        scopes.turn_id.unwrap_or_default(),
        scopes.unknown_calls.unwrap_or_default(),
    );
    conversation.journal = SharedJournal::new(journal);
}
