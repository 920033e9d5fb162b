//! Reading a history that a host has kept in the Chat Completions format.

use std::collections::{HashMap, VecDeque};
use std::fmt;

use serde_json::{Map, Value};

use super::Conversation;
use crate::dispatch::{Image, ToolError};
use crate::provider::turn::{Body, Part, Role, ToolResult, Turn};
use crate::provider::write::{is_made_up, split_data_url};
use crate::provider::{Provider, Reply};
use crate::text::Echo;

/// A history that [`Conversation::import`] cannot read without guessing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportError {
    index: Option<usize>,
    message: String,
}

impl ImportError {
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
        let whole = |message| ImportError {
            index: None,
            message,
        };
        if !matches!(provider, Provider::OpenAiChat | Provider::Mistral) {
            return Err(whole(other_protocol(provider)));
        }
        let Some(list) = messages
            .as_array()
            .or_else(|| messages["messages"].as_array())
        else {
            let other = [
                ("contents", Provider::Gemini),
                ("input", Provider::OpenAiResponses),
            ];
            let other = other.iter().find(|(key, _)| messages.get(key).is_some());
            return Err(whole(
                other.map_or("expected a list of messages".to_owned(), |o| {
                    other_protocol(o.1)
                }),
            ));
        };
        if messages.get("system").is_some() {
            return Err(whole(other_protocol(Provider::Anthropic)));
        }
        // A message that gives the protocol away explains the others, so it is looked for first.
        if let Some((index, other)) = list
            .iter()
            .enumerate()
            .find_map(|(at, item)| Some((at, protocol_of(item)?)))
        {
            return Err(ImportError {
                index: Some(index),
                message: other_protocol(other),
            });
        }
        let mut importer = Importer {
            provider,
            conversation: Self::new(),
            waiting: HashMap::new(),
        };
        for (index, message) in list.iter().enumerate() {
            importer.message(message).map_err(|message| ImportError {
                index: Some(index),
                message,
            })?;
        }
        importer.conversation.renew_turn_id();
        Ok(importer.conversation)
    }
}

fn other_protocol(provider: Provider) -> String {
    let title = match provider {
        Provider::OpenAiResponses => "OpenAI Responses",
        Provider::Anthropic => "Anthropic Messages",
        _ => "Gemini generateContent",
    };
    format!(
        "this is the format of {provider} ({title}); only openai-chat and mistral histories can be imported"
    )
}

fn protocol_of(message: &Value) -> Option<Provider> {
    let by_part = |part: &Value| match part["type"].as_str()? {
        "tool_use" | "tool_result" | "server_tool_use" | "redacted_thinking" => {
            Some(Provider::Anthropic)
        }
        "image" | "document" if part.get("source").is_some() => Some(Provider::Anthropic),
        "thinking" if part["thinking"].is_string() && part["signature"].is_string() => {
            Some(Provider::Anthropic)
        }
        "input_text" | "input_image" | "input_file" | "output_text" => {
            Some(Provider::OpenAiResponses)
        }
        _ => None,
    };
    if message.get("parts").is_some() {
        Some(Provider::Gemini)
    } else if message.get("role").is_none() && message["type"].is_string() {
        Some(Provider::OpenAiResponses)
    } else {
        message["content"].as_array()?.iter().find_map(by_part)
    }
}

struct Importer {
    provider: Provider,
    conversation: Conversation,
    /// For each id, the latest turn that has it, and that turn's unanswered calls with it.
    waiting: HashMap<String, (usize, VecDeque<(usize, String)>)>,
}

impl Importer {
    fn message(&mut self, message: &Value) -> Result<(), String> {
        match message["role"]
            .as_str()
            .ok_or("expected an object with a `role`")?
        {
            "system" | "developer" => {
                let system = &mut self.conversation.system;
                let gap = if system.is_empty() { "" } else { "\n\n" };
                system.extend([gap, &text_and_images(&message["content"]).0]);
            }
            "user" => {
                let parts = match &message["content"] {
                    Value::Array(parts) => parts.iter().map(user_part).collect(),
                    content => vec![Body::Text(text_and_images(content).0).into()],
                };
                let native = members(message, &|key| key == "name");
                self.conversation.turns.push(Turn {
                    native,
                    ..Turn::new(Role::User, Some(self.provider), parts)
                });
            }
            "assistant" => self.assistant(message)?,
            "tool" | "function" => self.result(message)?,
            other => return Err(format!("unknown role {}", Echo(other))),
        }
        Ok(())
    }

    fn assistant(&mut self, message: &Value) -> Result<(), String> {
        let is_listed = |key| matches!(message[key], Value::Null | Value::Array(_));
        if !is_listed("tool_calls") || !(is_listed("content") || message["content"].is_string()) {
            return Err(
                "expected `tool_calls` to be a list, and `content` a string or a list".to_owned(),
            );
        }
        let body = format!(r#"{{"choices":[{{"message":{message}}}]}}"#);
        let reply =
            Reply::parse(self.provider, body.as_bytes()).map_err(|error| error.to_string())?;
        let turn = self.conversation.turns.len();
        for (at, call) in reply.calls().iter().enumerate() {
            // A made-up id is in the history if the host kept `Reply::messages`, and otherwise there is none.
            let was_written = message["tool_calls"][at]["id"] == call.id();
            let id = if is_made_up(call.id()) && !was_written {
                ""
            } else {
                call.id()
            };
            let waiting = self.waiting.entry(id.to_owned()).or_default();
            if waiting.0 != turn {
                *waiting = (turn, VecDeque::new());
            }
            waiting.1.push_back((at, call.name().to_owned()));
        }
        let results = reply.calls().iter().map(ToolResult::interrupted).collect();
        self.conversation.turns.push(Turn {
            results,
            ..reply.turn
        });
        Ok(())
    }

    fn result(&mut self, message: &Value) -> Result<(), String> {
        let id = match &message["tool_call_id"] {
            Value::Number(id) => id.to_string(),
            id => id
                .as_str()
                .filter(|id| *id != "null")
                .unwrap_or_default()
                .to_owned(),
        };
        // A host that replayed the provider's message without ids may still have used the made-up ones.
        let key = if is_made_up(&id) && self.waiting.get(&id).is_none_or(|w| w.1.is_empty()) {
            ""
        } else {
            &id
        };
        let found = self.waiting.get_mut(key).and_then(|(turn, calls)| {
            // Calls that share an id are told apart by name, and then by order.
            let by_name = message["name"]
                .as_str()
                .and_then(|wanted| calls.iter().position(|(_, name)| name == wanted));
            Some((*turn, calls.remove(by_name.unwrap_or(0))?.0))
        });
        let (turn, at) = found.ok_or_else(|| match &*id {
            "" => "the result has no `tool_call_id`".to_owned(),
            id => format!(
                "the result for {} matches no call, or one that already has a result",
                Echo(id)
            ),
        })?;
        let (text, images) = text_and_images(&message["content"]);
        let is_error = images.is_empty() && ToolError::from_rendered(&text).is_some();
        self.conversation.turns[turn].results[at] = ToolResult {
            text,
            images,
            is_error,
            deferred: None,
        };
        Ok(())
    }
}

fn image_url(part: &Value) -> Option<&str> {
    part["image_url"]
        .as_str()
        .or_else(|| part["image_url"]["url"].as_str())
}

fn user_part(part: &Value) -> Part {
    if let Some(text) = part.as_str().or_else(|| part["text"].as_str()) {
        Part {
            body: Body::Text(text.to_owned()),
            native: members(part, &|key| !matches!(key, "type" | "text")),
        }
    } else if let Some(url) = image_url(part) {
        Part {
            body: Body::Image(url.to_owned()),
            native: members(&part["image_url"], &|key| key != "url"),
        }
    } else if part["type"].is_string() {
        Part {
            body: Body::Opaque,
            native: part.to_string(),
        }
    } else {
        Body::Text(part.to_string()).into()
    }
}

/// Some of an object's members, as the text of an object, or nothing if there are none.
fn members(object: &Value, wanted: &dyn Fn(&str) -> bool) -> String {
    let members = object
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| wanted(key) && !value.is_null());
    let members: Map<_, _> = members
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    if members.is_empty() {
        String::new()
    } else {
        Value::Object(members).to_string()
    }
}

/// Content as text. What is neither text nor an image, such as a result that was stored as JSON, is written out.
fn text_and_images(content: &Value) -> (String, Vec<Image>) {
    let is_part = |part: &Value| {
        part["type"] == "text" && part["text"].is_string() || part["type"] == "image_url"
    };
    let mut images = Vec::new();
    let text = match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) if !parts.is_empty() && parts.iter().all(is_part) => {
            let texts =
                parts
                    .iter()
                    .filter_map(|part| match image_url(part).and_then(split_data_url) {
                        Some((kind, data)) => {
                            images.push(Image::from_base64(kind, data));
                            None
                        }
                        None => part["text"].as_str().or_else(|| image_url(part)),
                    });
            texts.collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    };
    (text, images)
}
