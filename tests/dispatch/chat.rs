//! Conversations, and runners with a scripted model.

use serde_json::{Value, json};
use tool_core::{Conversation, Provider, Registry, Request, Runner, Script};

pub fn asked(message: &str) -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user(message);
    conversation
}

pub fn reopened(conversation: &Conversation) -> Conversation {
    serde_json::from_str(&serde_json::to_string(conversation).unwrap()).unwrap()
}

/// A runner whose model makes these calls in one reply, and then answers.
pub fn runner<C>(registry: &Registry<C>, calls: &[(&str, u64)]) -> Runner<C> {
    let arguments = calls
        .iter()
        .map(|(_, cents)| format!(r#"{{ "cents": {cents} }}"#));
    let arguments: Vec<_> = arguments.collect();
    let tools = calls.iter().map(|(tool, _)| *tool);
    let calls: Vec<_> = tools.zip(arguments.iter().map(String::as_str)).collect();
    let mut script = Script::new(Provider::OpenAiChat);
    if !calls.is_empty() {
        script = script.calls(&calls);
    }
    Runner::new(script.text("Done."), "a-model", registry.clone())
}

/// The results that the model is shown.
pub fn results(conversation: &Conversation) -> Vec<String> {
    let no_tools = Registry::new([]).unwrap();
    let request = Request::new(Provider::OpenAiChat, "a-model", conversation, &no_tools);
    let body: Value = json!(request);
    let messages = body["messages"].as_array().unwrap().iter();
    messages
        .filter(|message| message["role"] == "tool")
        .map(|message| message["content"].as_str().unwrap().to_owned())
        .collect()
}

pub fn last_result(conversation: &Conversation) -> String {
    results(conversation).pop().unwrap()
}
