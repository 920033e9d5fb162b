//! The stored form of a conversation. It is spelled out here so that no change to a type can change it by accident.
//!
//! Whatever a provider wrote as JSON is stored in a string, where no store can reorder its keys or round its numbers.
//! A reader ignores members that it does not know, so a later release may add ones that are safe to ignore.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::Conversation;
use super::turn::{Block, Body, Role, ToolResult, Turn};
use crate::dispatch::{Call, Image, Standing};
use crate::provider::wire::common::cursor::Cursor;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::{Provider, UnknownProvider};
use crate::text::Echo;

const VERSION: u32 = 1;

impl Serialize for Conversation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Conversation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The version may come last, and must be known before anything else is judged.
        read(Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

fn write(conversation: &Conversation) -> Json<'_> {
    let stored = object! { "version": VERSION }.with_some("system", some(&conversation.system));
    let stored = stored.with_some("turn_id", some(&conversation.turn_id));
    stored
        .with(
            "turns",
            Json::Array(conversation.turns.iter().map(write_turn).collect()),
        )
        .into()
}

fn some(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn write_turn(turn: &Turn) -> Json<'_> {
    let parts = turn.blocks.iter().map(|part| {
        let body = match &part.body {
            Body::Text(text) => object! { "type": "text", "text": &**text },
            Body::Image(url) => object! { "type": "image", "url": &**url },
            Body::Reasoning(_) => object! { "type": "reasoning" },
            Body::Opaque => object! { "type": "opaque" },
            Body::Call(call, result) => write_call(call).with("result", write_result(result)),
        };
        body.with_some("native", some(&part.native)).into()
    });
    object! { "role": if turn.role == Role::User { "user" } else { "model" } }
        .with_some("provider", turn.provider.map(Provider::as_str))
        .with_some("native", some(&turn.native))
        .with("parts", Json::Array(parts.collect()))
        .into()
}

fn write_call(call: &Call) -> Object<'_> {
    let standing = match call.standing() {
        Standing::Whole => None,
        Standing::Truncated => Some("truncated"),
        Standing::Blocked => Some("blocked"),
    };
    object! { "type": "call", "id": call.id(), "name": call.name(), "arguments": call.arguments() }
        .with_some("standing", standing)
}

fn write_result(result: &ToolResult) -> Object<'_> {
    let images = result
        .images
        .iter()
        .map(|image| object!("media_type": image.media_type(), "base64": image.base64()));
    let images: Vec<_> = images.map(Json::from).collect();
    let deferred = result
        .deferred
        .as_ref()
        .map(|deferred| serde_json::to_string(deferred).expect("strings serialize"));
    object! { "text": &*result.text }
        .with_some("deferred", deferred.map(Cow::from))
        .with_some("is_error", result.is_error.then_some(true))
        .with_some("images", (!images.is_empty()).then_some(images))
}

fn read(mut stored: Value) -> Result<Conversation, String> {
    match stored.get("version") {
        // Some stores hold every number as a float.
        Some(version) if version.as_f64() == Some(VERSION.into()) => {}
        Some(Value::Number(version)) => {
            return Err(format!(
                "unknown conversation format version {version}; this release reads version {VERSION}"
            ));
        }
        Some(_) => return Err("a stored conversation's `version` must be a number".to_owned()),
        None => {
            return Err("not a stored conversation: it has no `version`; \
                `Conversation::import` reads a list of chat messages"
                .to_owned());
        }
    }
    let system = optional(&mut stored, "system")?.unwrap_or_default();
    let turn_id = optional(&mut stored, "turn_id")?.unwrap_or_default();
    Ok(Conversation {
        system,
        turn_id,
        turns: each(&mut stored, "turns", &mut read_turn)?,
    })
}

fn read_turn(turn: &mut Value) -> Result<Turn, String> {
    let role = match &*required(turn, "role")? {
        "user" => Role::User,
        "model" => Role::Model,
        other => return Err(format!("unknown role {}", Echo(other))),
    };
    let provider = optional(turn, "provider")?
        .map(|name| name.parse())
        .transpose();
    let provider = provider.map_err(|error: UnknownProvider| error.to_string())?;
    let parts = each(turn, "parts", &mut |part| {
        let native = read_native(part)?;
        let body = match (&*required(part, "type")?, role) {
            ("text", _) => Body::Text(required(part, "text")?),
            ("image", Role::User) => Body::Image(required(part, "url")?),
            ("reasoning" | "opaque", _) if native.is_empty() => {
                return Err("`native` is missing".to_owned());
            }
            ("reasoning", Role::Model) => Body::Reasoning(String::new()),
            ("opaque", _) => Body::Opaque,
            ("call", Role::Model) => {
                let call = read_call(part)?;
                let result = match part.get_mut("result") {
                    None | Some(Value::Null) => ToolResult::interrupted(&call),
                    Some(result) => {
                        read_result(result).map_err(|error| format!("result: {error}"))?
                    }
                };
                Body::Call(call, result)
            }
            (other, _) => {
                return Err(format!(
                    "a part of type {} does not belong here",
                    Echo(other)
                ));
            }
        };
        Ok(Block::new(body, native))
    })?;
    Ok(Turn {
        native: read_native(turn)?,
        ..Turn::new(role, provider, parts)
    })
}

fn read_call(part: &mut Value) -> Result<Call, String> {
    let standing = match optional(part, "standing")?.as_deref() {
        None => Standing::Whole,
        Some("truncated") => Standing::Truncated,
        Some("blocked") => Standing::Blocked,
        Some(other) => return Err(format!("unknown standing {}", Echo(other))),
    };
    let (id, name, arguments) = (
        required(part, "id")?,
        required(part, "name")?,
        required(part, "arguments")?,
    );
    Ok(Call::with_standing(&id, &name, &arguments, standing))
}

fn read_result(result: &mut Value) -> Result<ToolResult, String> {
    let is_error = match result["is_error"] {
        Value::Null => false,
        Value::Bool(is_error) => is_error,
        _ => return Err("`is_error` must be true or false".to_owned()),
    };
    let mut image = |image: &mut Value| {
        Ok(Image::from_base64(
            required(image, "media_type")?,
            required(image, "base64")?,
        ))
    };
    let images = if result["images"].is_null() {
        Vec::new()
    } else {
        each(result, "images", &mut image)?
    };
    let deferred = optional(result, "deferred")?
        .map(|json| serde_json::from_str(&json))
        .transpose();
    let deferred = deferred.map_err(|error| format!("`deferred`: {error}"))?;
    Ok(ToolResult {
        text: required(result, "text")?,
        images,
        is_error,
        deferred,
    })
}

fn read_native(owner: &mut Value) -> Result<String, String> {
    let native = optional(owner, "native")?.unwrap_or_default();
    let mut json = Cursor::new(&native);
    let is_object = native.starts_with('{')
        && json.object(|json, _| json.skip()).is_ok()
        && json.rest().is_empty();
    if native.is_empty() || is_object {
        Ok(native)
    } else {
        Err("`native` must hold a JSON object".to_owned())
    }
}

fn optional(owner: &mut Value, key: &str) -> Result<Option<String>, String> {
    match owner.get_mut(key).map(Value::take) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => Err(format!("`{key}` must be a string")),
    }
}

fn required(owner: &mut Value, key: &str) -> Result<String, String> {
    optional(owner, key)?.ok_or_else(|| format!("`{key}` is missing"))
}

fn each<T>(
    owner: &mut Value,
    key: &str,
    read: &mut dyn FnMut(&mut Value) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let items = owner
        .get_mut(key)
        .and_then(Value::as_array_mut)
        .ok_or_else(|| format!("`{key}` must be a list"))?;
    items
        .iter_mut()
        .enumerate()
        .map(|(at, item)| read(item).map_err(|error| format!("{key}[{at}]: {error}")))
        .collect()
}
