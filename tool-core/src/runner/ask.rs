//! The built-in tool `ask_user`.
//!
//! Its result is fixed, and the answer is an ordinary message of the user's. So the history only ever grows, and a
//! stored conversation needs nothing else to go on.

use serde_json::{Value, json};

use crate::{Conversation, DefinitionError, Registry, Tool, ToolError};

const NAME: &str = "ask_user";
const DESCRIPTION: &str = "Ask the user a question. Call this when a value that you need is missing or unclear, rather than guessing it.";

pub(super) fn add_to<C>(registry: &Registry<C>) -> Result<Registry<C>, DefinitionError> {
    let schema = json!({
        "type": "object",
        "properties": {
            "question": { "type": "string", "description": "The question, in the user's language." },
        },
        "required": ["question"],
    });
    let handler = |arguments: Value| async move {
        match question_in(&arguments) {
            Some(_) => Ok("The question was put to the user. Their answer follows."),
            None => Err(ToolError::failed("The question is blank.").with_retryable(true)),
        }
    };
    let tool = Tool::dynamic(NAME, DESCRIPTION, schema, handler)?;
    registry.merge(&Registry::with_context([tool.for_context().read_only()])?)
}

/// What the model's last turn asked, one question a line, unless the user has written since.
pub(super) fn open_question<C>(
    registry: &Registry<C>,
    conversation: &Conversation,
) -> Option<String> {
    if conversation.ends_with_user() {
        return None;
    }
    let mut questions = Vec::new();
    for call in conversation.last_successful_calls() {
        // A lenient registry may have repaired the name. The first test spares other tools' calls a second validation.
        if call.name().to_ascii_lowercase().contains(NAME)
            && let Ok(call) = registry.validate(call)
            && call.tool().name() == NAME
            && let Some(question) = question_in(&call.arguments())
        {
            questions.push(question.to_owned());
        }
    }
    (!questions.is_empty()).then(|| questions.join("\n"))
}

fn question_in(arguments: &Value) -> Option<&str> {
    let question = arguments["question"].as_str()?.trim();
    (!question.is_empty()).then_some(question)
}
