//! Messages of Chat Completions and Mistral.

use std::borrow::Cow;

use super::{Json, Object, Piece, Target, Visible, legal, object};
use crate::provider::Provider;
use crate::provider::turn::Role;

pub(super) fn message<'a>(turn: Visible<'a>, target: Target<'_>) -> Json<'a> {
    // Mistral refuses members that it does not know.
    let is_mistral = target.provider == Provider::Mistral;
    let mut native = if is_mistral {
        Object::default()
    } else {
        turn.native
    };
    if target.mistral_rules {
        native.remove("reasoning_content");
    }

    // OpenRouter carries Gemini's signatures in `reasoning_details`.
    let needs_signature = target.checks_signatures() && !native.has("reasoning_details");
    let (mut calls, mut content) = (Vec::new(), Vec::new());
    for (piece, mut native) in turn.pieces {
        if let Piece::Call {
            id,
            name,
            arguments,
        } = piece
        {
            if needs_signature && calls.is_empty() {
                let unsigned = object! { "google": object! { "thought_signature": "skip_thought_signature_validator" } };
                native = native.and(object! { "extra_content": unsigned });
            }
            let function = object! { "name": name, "arguments": legal::arguments_text(arguments) };
            let call = object! { "id": id, "type": "function", "function": function };
            calls.push(
                if target.mistral_rules || is_mistral {
                    call
                } else {
                    call.and(native)
                }
                .into(),
            );
        } else {
            content.push((piece, native));
        }
    }
    if !calls.is_empty() && target.needs_reasoning_content() {
        native = native.and(object! { "reasoning_content": "" });
    }

    let is_plain = content
        .iter()
        .all(|(piece, native)| matches!(piece, Piece::Text(_)) && native.is_empty());
    let content = match content.len() {
        0 if !is_mistral => Json::Null,
        // A model's texts are pieces of one answer. A user's stay apart.
        count if is_plain && (count == 1 || turn.role == Role::Model) => joined(&content).into(),
        _ => Json::Array(content.into_iter().map(chunk).collect()),
    };
    let role = if turn.role == Role::User {
        "user"
    } else {
        "assistant"
    };
    let message = object! { "role": role, "content": content };
    message
        .with_some("tool_calls", (!calls.is_empty()).then_some(calls))
        .and(native)
        .into()
}

fn joined<'a>(content: &[(Piece<'a>, Object<'a>)]) -> Cow<'a, str> {
    let texts = content.iter().filter_map(|(piece, _)| {
        if let Piece::Text(text) = piece {
            Some(*text)
        } else {
            None
        }
    });
    texts.fold(Cow::Borrowed(""), |all, text| all + text)
}

fn chunk<'a>((piece, native): (Piece<'a>, Object<'a>)) -> Json<'a> {
    match piece {
        Piece::Text(text) => object! { "type": "text", "text": text }.and(native),
        Piece::Image(url) => {
            object! { "type": "image_url", "image_url": object! { "url": url }.and(native) }
        }
        _ => native,
    }
    .into()
}

/// Many hosts of Mistral's models refuse a user's message straight after a tool's.
pub(super) fn bridge() -> Json<'static> {
    object! { "role": "assistant", "content": "OK." }.into()
}
