//! Reading a history that an application has kept in the Chat Completions format.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

use crate::conversation::turn::{Block, Body};
use crate::conversation::{Conversation, ImportError, Role, ToolResult, Turn, split_data_url};
use crate::dispatch::{Image, ToolError};
use crate::provider::wire::common::ids::is_made_up;
use crate::provider::{Provider, Reply};
use crate::text::Echo;

const OTHER_FORMAT: &str = "this is not the format of Chat Completions";

pub(super) fn read(provider: Provider, history: &Value) -> Result<Conversation, ImportError> {
    let messages = history.as_array().or(history["messages"].as_array());
    // A prompt beside the messages would be lost.
    let Some(messages) = messages.filter(|_| history.get("system").is_none()) else {
        let message =
            format!("expected a list of messages and no `system` beside it; {OTHER_FORMAT}");
        return Err(ImportError::new(None, message));
    };
    let mut importer = Importer {
        provider,
        conversation: Conversation::new(),
        unanswered: HashMap::new(),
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
    /// For each id, the calls without a result in the latest turn that has it. Calls without an id are under `""`.
    unanswered: HashMap<String, VecDeque<UnansweredCall>>,
}

struct UnansweredCall {
    turn: usize,
    block: usize,
    name: String,
}

impl Importer {
    fn message(&mut self, message: &Value) -> Result<(), String> {
        let mut parts = message["content"].as_array().into_iter().flatten();
        // A result may be any JSON that the application kept.
        let is_result = matches!(message["role"].as_str(), Some("tool" | "function"));
        if message.get("parts").is_some() || (!is_result && parts.any(is_foreign)) {
            return Err(OTHER_FORMAT.to_owned());
        }
        let role = message["role"]
            .as_str()
            .ok_or("expected an object with a `role`")?;
        match role {
            "system" | "developer" => self.system(message),
            "user" => self.user(message),
            "assistant" => self.assistant(message)?,
            "tool" | "function" => self.result(message)?,
            other => return Err(format!("unknown role {}", Echo(other))),
        }
        Ok(())
    }

    fn system(&mut self, message: &Value) {
        let system = &mut self.conversation.system;
        if !system.is_empty() {
            system.push_str("\n\n");
        }
        system.push_str(&Flattened::new(&message["content"]).text);
    }

    fn user(&mut self, message: &Value) {
        let blocks = match &message["content"] {
            Value::Array(parts) => parts.iter().map(user_block).collect(),
            content => vec![Body::Text(Flattened::new(content).text).into()],
        };
        let mut turn = Turn::new(Role::User, Some(self.provider), blocks);
        turn.native = members(message, |key| key == "name");
        self.conversation.turns.push(turn);
    }

    fn assistant(&mut self, message: &Value) -> Result<(), String> {
        let calls_fit = matches!(message["tool_calls"], Value::Null | Value::Array(_));
        let content_fits = matches!(
            message["content"],
            Value::Null | Value::Array(_) | Value::String(_)
        );
        if !calls_fit || !content_fits {
            return Err(
                "expected `tool_calls` to be a list, and `content` a string or a list".to_owned(),
            );
        }
        let body = format!(r#"{{"choices":[{{"message":{message}}}]}}"#);
        let reply = Reply::parse(self.provider, body.as_bytes());
        let mut turn = reply.map_err(|error| error.to_string())?.turn;

        let position = self.conversation.turns.len();
        let mut written_calls = message["tool_calls"].as_array().into_iter().flatten();
        for (block, content) in turn.blocks.iter_mut().enumerate() {
            let Body::Call(call, result) = &mut content.body else {
                continue;
            };
            *result = ToolResult::interrupted(call);
            // A made-up id is in the history if the application kept `Reply::messages`, and otherwise there is none.
            let was_written = written_calls
                .next()
                .is_some_and(|written| written["id"] == call.id());
            let has_id = was_written || !is_made_up(call.id());
            let id = if has_id { call.id() } else { "" };

            let calls = self.unanswered.entry(id.to_owned()).or_default();
            if calls
                .front()
                .is_some_and(|earlier| earlier.turn != position)
            {
                calls.clear();
            }
            calls.push_back(UnansweredCall {
                turn: position,
                block,
                name: call.name().to_owned(),
            });
        }
        self.conversation.turns.push(turn);
        Ok(())
    }

    fn result(&mut self, message: &Value) -> Result<(), String> {
        let id = match &message["tool_call_id"] {
            Value::Number(id) => id.to_string(),
            Value::String(id) if id != "null" => id.clone(),
            _ => String::new(),
        };
        let Some(call) = self.take_call(&id, message["name"].as_str()) else {
            if id.is_empty() {
                return Err("the result has no `tool_call_id`".to_owned());
            }
            let id = Echo(&id);
            return Err(format!(
                "the result for {id} matches no call, or one that already has a result"
            ));
        };
        let Flattened { text, images } = Flattened::new(&message["content"]);
        let block = &mut self.conversation.turns[call.turn].blocks[call.block];
        if let Body::Call(_, result) = &mut block.body {
            result.is_error = images.is_empty() && ToolError::from_rendered(&text).is_some();
            result.text = text.into();
            result.images = images;
        }
        Ok(())
    }

    /// The call that a result answers. Calls that share an id are told apart by name, and then by order.
    fn take_call(&mut self, id: &str, name: Option<&str>) -> Option<UnansweredCall> {
        // An application that replayed the provider's message without ids may still have used the made-up ones.
        let is_unknown = self.unanswered.get(id).is_none_or(VecDeque::is_empty);
        let id = if is_unknown && is_made_up(id) { "" } else { id };
        let calls = self.unanswered.get_mut(id)?;
        let by_name = name.and_then(|name| calls.iter().position(|call| call.name == name));
        calls.remove(by_name.unwrap_or(0))
    }
}

/// Whether a part is another format's call, result, reasoning or file, which would be misread here.
fn is_foreign(part: &Value) -> bool {
    match part["type"].as_str() {
        Some(
            "tool_use" | "tool_result" | "server_tool_use" | "redacted_thinking" | "input_text"
            | "input_image" | "input_file" | "output_text",
        ) => true,
        Some("image" | "document") => part.get("source").is_some(),
        Some("thinking") => part["thinking"].is_string() && part["signature"].is_string(),
        Some(_) => false,
        // Bedrock's blocks have no type.
        None => part.is_object() && part.get("text").is_none() && image_url(part).is_none(),
    }
}

fn image_url(part: &Value) -> Option<&str> {
    let image = &part["image_url"];
    image.as_str().or(image["url"].as_str())
}

fn user_block(part: &Value) -> Block {
    if part["type"] == "text" && part["text"].is_null() {
        return Body::Text(String::new()).into();
    }
    if let Some(text) = part.as_str().or(part["text"].as_str()) {
        let native = members(part, |key| !matches!(key, "type" | "text"));
        return Block::new(Body::Text(text.to_owned()), native);
    }
    if let Some(url) = image_url(part) {
        let native = members(&part["image_url"], |key| key != "url");
        return Block::new(Body::Image(url.to_owned()), native);
    }
    if let Some(document) = document(part) {
        return document.into();
    }
    if part["type"].is_string() {
        return Block::new(Body::Opaque, part.to_string());
    }
    Body::Text(part.to_string()).into()
}

/// A document that any provider can be sent. One that is known by a file's id stays with its own provider.
fn document(part: &Value) -> Option<Body> {
    let inline = part["file"]["file_data"].as_str();
    let inline = inline.filter(|url| split_data_url(url).is_some());
    let url = inline.or(part["document_url"].as_str())?;
    let name = part["file"]["filename"].as_str();
    let name = name.or(part["document_name"].as_str());
    Some(Body::Document {
        url: url.to_owned(),
        name: name.unwrap_or_default().to_owned(),
    })
}

/// Some of an object's members, as the text of an object, or nothing if there are none.
fn members(object: &Value, is_wanted: fn(&str) -> bool) -> String {
    let mut members = Map::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        if is_wanted(key) && !value.is_null() {
            members.insert(key.clone(), value.clone());
        }
    }
    if members.is_empty() {
        return String::new();
    }
    Value::Object(members).to_string()
}

/// A message's content as one text and its images.
#[derive(Default)]
struct Flattened {
    text: String,
    images: Vec<Image>,
}

impl Flattened {
    /// What is neither text nor an image, such as a result that was stored as JSON, is written out.
    fn new(content: &Value) -> Self {
        let text = match content {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(parts) if !parts.is_empty() && parts.iter().all(is_text_or_image) => {
                return Self::of_parts(parts);
            }
            other => other.to_string(),
        };
        Self {
            text,
            ..Self::default()
        }
    }

    fn of_parts(parts: &[Value]) -> Self {
        let mut texts = Vec::new();
        let mut images = Vec::new();
        for part in parts {
            if let Some((media_type, base64)) = image_url(part).and_then(split_data_url) {
                images.push(Image::from_base64(media_type, base64));
            } else if let Some(text) = part["text"].as_str().or(image_url(part)) {
                texts.push(text);
            }
        }
        Self {
            text: texts.join("\n"),
            images,
        }
    }
}

fn is_text_or_image(part: &Value) -> bool {
    let is_text = part["type"] == "text" && part["text"].is_string();
    is_text || part["type"] == "image_url"
}
