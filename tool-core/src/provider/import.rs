//! Reading a history that an application has kept in a provider's format.

use serde_json::Value;

use super::Provider;
use crate::conversation::{Conversation, ImportError, Turn};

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
    /// # Ok::<(), tool_core::conversation::ImportError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the messages are of another protocol, or a result answers no call.
    pub fn import(provider: Provider, messages: &Value) -> Result<Self, ImportError> {
        let Some(import) = provider.wire().import else {
            let message = format!(
                "only openai-chat and mistral histories can be imported, not those of {provider}"
            );
            return Err(ImportError::new(None, message));
        };
        let conversation = import(provider, messages)?;
        let is_answered = conversation.turns.last().is_none_or(Turn::is_answer);
        conversation.journal.lock().note_reply(is_answered);
        Ok(conversation)
    }
}
