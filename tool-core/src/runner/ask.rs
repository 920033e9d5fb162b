//! The built-in tool `ask_user`.
//!
//! Its result is fixed, and the answer is an ordinary message of the user's. So the history only ever grows, and a
//! stored conversation needs nothing else to go on.

use serde_json::{Value, json};

use crate::{Conversation, DefinitionError, Registry, Tool, ToolError};

const NAME: &str = "ask_user";
const DESCRIPTION: &str = "Ask the user a question. Call this when a value that you need is missing or unclear, rather than guessing it.";

pub(super) fn tool<C>() -> Result<Tool<C>, DefinitionError> {
    let question =
        json!({ "type": "string", "description": "The question, in the user's language." });
    let schema = json!({ "type": "object", "properties": { "question": question }, "required": ["question"] });
    let handler = |arguments: Value| async move {
        let asked = question_in(&arguments)
            .map(|_| "The question was put to the user. Their answer follows.");
        asked.ok_or_else(|| ToolError::failed("The question is blank.").with_retryable(true))
    };
    Tool::dynamic(NAME, DESCRIPTION, schema, handler).map(|tool| tool.for_context().read_only())
}

/// What the model's last turn asked, one question a line, unless the user has written since.
pub(super) fn open_question<C>(
    registry: &Registry<C>,
    conversation: &Conversation,
) -> Option<String> {
    // A lenient registry may have repaired the name. No other tool's call is validated again.
    let calls = conversation
        .last_successful_calls()
        .filter(|call| call.name().to_ascii_lowercase().contains(NAME));
    let calls = calls
        .filter_map(|call| registry.validate(call).ok())
        .filter(|call| call.tool().name() == NAME);
    let questions: Vec<_> = calls
        .filter_map(|call| question_in(&call.arguments()).map(str::to_owned))
        .collect();
    (!questions.is_empty() && !conversation.ends_with_user()).then(|| questions.join("\n"))
}

fn question_in(arguments: &Value) -> Option<&str> {
    arguments["question"]
        .as_str()
        .map(str::trim)
        .filter(|question| !question.is_empty())
}
