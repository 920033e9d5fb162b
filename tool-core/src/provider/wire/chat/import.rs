//! Reading a history that a host has kept in the Chat Completions format.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

use crate::conversation::turn::{Block, Body, Role, ToolResult, Turn};
use crate::conversation::{Conversation, ImportError};
use crate::dispatch::{Image, ToolError};
use crate::provider::wire::common::history::split_data_url;
use crate::provider::wire::common::ids::is_made_up;
use crate::provider::{Provider, Reply};
use crate::text::Echo;

pub(super) fn read(provider: Provider, messages: &[Value]) -> Result<Conversation, ImportError> {
    let mut importer = Importer {
        provider,
        conversation: Conversation::new(),
        waiting: HashMap::new(),
    };
    for (index, message) in messages.iter().enumerate() {
        importer
            .message(message)
            .map_err(|problem| ImportError::new(Some(index), problem))?;
    }
    Ok(importer.conversation)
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
        let blocks = reply.turn.blocks.iter().enumerate();
        let calls = blocks.filter_map(|(position, block)| match &block.body {
            Body::Call(call, _) => Some((position, call)),
            _ => None,
        });
        for (at, (position, call)) in calls.enumerate() {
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
            waiting.1.push_back((position, call.name().to_owned()));
        }
        let mut turn = reply.turn;
        for (call, result) in turn.calls_mut() {
            *result = ToolResult::interrupted(call);
        }
        self.conversation.turns.push(turn);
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
        if let Body::Call(_, result) = &mut self.conversation.turns[turn].blocks[at].body {
            *result = ToolResult {
                text,
                images,
                is_error,
                deferred: None,
            };
        }
        Ok(())
    }
}

fn image_url(part: &Value) -> Option<&str> {
    part["image_url"]
        .as_str()
        .or_else(|| part["image_url"]["url"].as_str())
}

fn user_part(part: &Value) -> Block {
    if let Some(text) = part.as_str().or_else(|| part["text"].as_str()) {
        Block {
            body: Body::Text(text.to_owned()),
            native: members(part, &|key| !matches!(key, "type" | "text")),
        }
    } else if let Some(url) = image_url(part) {
        Block {
            body: Body::Image(url.to_owned()),
            native: members(&part["image_url"], &|key| key != "url"),
        }
    } else if part["type"].is_string() {
        Block {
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
