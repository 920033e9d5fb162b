//! From the stored form to a conversation. What could break a request is refused here, with its place.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::format::{self, NotRunnable, Text};
use crate::conversation::data::ApplicationData;
use crate::conversation::result::OnceCalls;
use crate::conversation::turn::{Block, Body};
use crate::conversation::{Citation, Conversation, Role, ToolResult, Turn};
use crate::dispatch::{Call, Document, Image, Integrity, SharedJournal};
use crate::json;
use crate::offer::Provider;
use crate::text::{OneLine, shorten};

const MAX_ERROR_BYTES: usize = 256;

pub(super) fn conversation(stored: Value) -> Result<Conversation, String> {
    let stored: format::Conversation<'_, Value> = typed(stored)?;
    let journal = stored.journal.map(|json| serde_json::from_str(&json));
    let journal = journal
        .transpose()
        .map_err(|error| format!("`journal`: {}", brief(&error)))?;
    Ok(Conversation {
        system: text(stored.system),
        journal: SharedJournal::new(journal.unwrap_or_default()),
        turns: each("turns", stored.turns, turn)?,
    })
}

fn turn(stored: Value) -> Result<Turn, String> {
    let stored: format::Turn<'_, Value> = typed(stored)?;
    let role = match stored.role {
        format::Role::User => Role::User,
        format::Role::Model => Role::Model,
    };
    let provider = stored.provider.map(|name| name.parse::<Provider>());
    Ok(Turn {
        role,
        provider: provider.transpose().map_err(|error| error.to_string())?,
        blocks: each("parts", stored.parts, |part| block(part, role))?,
        native: native(stored.native)?,
        model: text(stored.model),
        response_id: text(stored.response_id),
        origin: text(stored.origin),
        binding: text(stored.binding),
        prefix_changed: stored.prefix_changed.unwrap_or_default(),
        paused: stored.paused.unwrap_or_default(),
        answers: stored.answers,
        data: ApplicationData(text(stored.data)),
    })
}

fn block(stored: Value, role: Role) -> Result<Block, String> {
    let stored: format::Part<'_> = typed(stored)?;
    let body = body(stored.body)?;
    let native = native(stored.native)?;
    match (&body, role) {
        (Body::Call(..) | Body::Reasoning(_) | Body::ThinkBlock(_), Role::User) => {
            return Err("a call or reasoning does not belong in a user's turn".to_owned());
        }
        (Body::Image(_) | Body::Document { .. }, Role::Model) => {
            return Err("an image or a document does not belong in a model's turn".to_owned());
        }
        (Body::Opaque, _) if native.is_empty() => return Err("`native` is missing".to_owned()),
        _ => {}
    }
    let citations = stored
        .citations
        .into_iter()
        .flatten()
        .map(citation)
        .collect();
    Ok(Block {
        body,
        native,
        citations,
    })
}

fn body(stored: format::Body<'_>) -> Result<Body, String> {
    Ok(match stored {
        format::Body::Text { text } => Body::Text(text.into()),
        format::Body::Image { url } => Body::Image(url.into()),
        format::Body::Document { url, name } => Body::Document {
            url: url.into(),
            name: text(name),
        },
        format::Body::Reasoning { text: readable } => Body::Reasoning(text(readable)),
        format::Body::ThinkBlock { text } => Body::ThinkBlock(text.into()),
        format::Body::Opaque => Body::Opaque,
        format::Body::Call {
            id,
            name,
            arguments,
            integrity,
            result: answer,
        } => {
            let integrity = match integrity {
                None => Integrity::Whole,
                Some(NotRunnable::Truncated) => Integrity::Truncated,
                Some(NotRunnable::Blocked) => Integrity::Blocked,
            };
            let call = Call::with_integrity(&id, &name, &arguments, integrity);
            let answer = match answer {
                Some(answer) => result(*answer)?,
                None => ToolResult::interrupted(&call),
            };
            Body::Call(call, answer)
        }
    })
}

fn result(stored: format::ToolResult<'_>) -> Result<ToolResult, String> {
    let deferred = stored.deferred.map(|json| serde_json::from_str(&json));
    Ok(ToolResult {
        text: stored.text.into(),
        images: stored.images.into_iter().flatten().map(image).collect(),
        documents: stored
            .documents
            .into_iter()
            .flatten()
            .map(document)
            .collect(),
        is_error: stored.is_error.unwrap_or_default(),
        deferred: deferred
            .transpose()
            .map_err(|error| format!("result: `deferred`: {error}"))?,
        data: ApplicationData(text(stored.data)),
        shown_bytes: stored.shown_bytes,
        shown_argument_bytes: stored.shown_argument_bytes,
        once_calls: OnceCalls(stored.once_calls.unwrap_or_default()),
    })
}

fn image(stored: format::File<'_>) -> Image {
    Image::from_base64(stored.media_type, stored.base64)
}

fn document(stored: format::File<'_>) -> Document {
    let document = Document::from_base64(stored.media_type, stored.base64);
    match stored.name {
        Some(name) => document.with_name(name),
        None => document,
    }
}

fn citation(stored: format::Citation<'_>) -> Citation {
    Citation {
        url: stored.url.map(String::from),
        title: stored.title.map(String::from),
        quote: stored.quote.map(String::from),
    }
}

/// Requests copy a native text without checking it again.
fn native(stored: Option<Text<'_>>) -> Result<String, String> {
    let native = text(stored);
    if native.is_empty() || native.starts_with('{') && json::is_value(&native) {
        Ok(native)
    } else {
        Err("`native` must hold a JSON object".to_owned())
    }
}

fn text(stored: Option<Text<'_>>) -> String {
    stored.map(String::from).unwrap_or_default()
}

pub(super) fn typed<T: DeserializeOwned>(stored: Value) -> Result<T, String> {
    serde_json::from_value(stored).map_err(|error| brief(&error))
}

/// serde's message quotes the stored value, which can be a user's whole text.
fn brief(error: &serde_json::Error) -> String {
    OneLine(&shorten(&error.to_string(), MAX_ERROR_BYTES)).to_string()
}

/// Reads each item of the list `name`, and puts the item's place in front of an error.
fn each<T>(
    name: &str,
    items: Vec<Value>,
    read: impl Fn(Value) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let items = items.into_iter().enumerate();
    items
        .map(|(position, item)| read(item).map_err(|error| format!("{name}[{position}]: {error}")))
        .collect()
}
