//! Reading a history that a host has kept in a provider's format.

use std::fmt;

use serde_json::Value;

use super::{Conversation, Turn};
use crate::provider::Provider;

/// A history that [`Conversation::import`] cannot read without guessing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportError {
    index: Option<usize>,
    message: String,
}

impl ImportError {
    pub(crate) fn new(index: Option<usize>, message: String) -> Self {
        Self { index, message }
    }

    /// The position of the message at fault, if it is one message.
    pub fn index(&self) -> Option<usize> {
        self.index
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "messages[{index}]: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for ImportError {}

impl Conversation {
    /// Reads a list of Chat Completions or Mistral messages, or a request body that has one.
    ///
    /// Results are moved to their calls, and a call that has none is answered with an `interrupted` error. All
    /// `system` and `developer` messages are joined into the system prompt.
    ///
    /// ```
    /// use tool_core::{Conversation, Provider, serde_json::json};
    ///
    /// let messages = json!([{ "role": "system", "content": "Be brief." }, { "role": "user", "content": "Hello" }]);
    /// let conversation = Conversation::import(Provider::OpenAiChat, &messages)?;
    /// assert_eq!(conversation.system_prompt(), Some("Be brief."));
    /// # Ok::<(), tool_core::ImportError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the messages are of another protocol, or a result answers no call.
    pub fn import(provider: Provider, messages: &Value) -> Result<Self, ImportError> {
        let other_format = |index, other: Provider| ImportError::new(index, not_importable(other));
        let others = || {
            Provider::ALL
                .iter()
                .copied()
                .filter(|other| *other != provider)
        };
        if !has_importer(provider) {
            return Err(other_format(None, provider));
        }
        if let Some(other) = others().find(|other| (other.wire().marks().is_request)(messages)) {
            return Err(other_format(None, other));
        }
        let Some(list) = messages.as_array().or(messages["messages"].as_array()) else {
            return Err(ImportError::new(
                None,
                "expected a list of messages".to_owned(),
            ));
        };
        // A message that gives the format away explains the others, so it is looked for first.
        for (index, message) in list.iter().enumerate() {
            if let Some(other) = others().find(|other| (other.wire().marks().is_message)(message)) {
                return Err(other_format(Some(index), other));
            }
        }
        let imported = provider.wire().import(list);
        let conversation = imported.ok_or_else(|| other_format(None, provider))??;
        let is_answered = conversation.turns.last().is_none_or(Turn::is_answer);
        conversation.journal.lock().note_reply(is_answered);
        Ok(conversation)
    }
}

fn has_importer(provider: Provider) -> bool {
    provider.wire().import(&[]).is_some()
}

fn not_importable(provider: Provider) -> String {
    let title = provider.wire().marks().title;
    let importable = Provider::ALL.iter().filter(|other| has_importer(**other));
    let names: Vec<_> = importable.map(|other| other.as_str()).collect();
    let names = names.join(" and ");
    format!("this is the format of {provider} ({title}); only {names} histories can be imported")
}
