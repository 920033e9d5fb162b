//! Contents of Gemini.

use super::{Json, LEFT_OUT, Piece, Target, Visible, legal, object, split_data_url};
use crate::provider::turn::Role;

/// `skip_thought_signature_validator` in base64: the signature for a call that Gemini did not sign.
const UNSIGNED: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

pub(super) fn content<'a>(turn: Visible<'a>, target: Target<'_>) -> Json<'a> {
    let mut needs_signature = !turn.is_own || target.checks_signatures();
    let parts = turn.pieces.into_iter().map(|(piece, native)| {
        let part = match piece {
            Piece::Text(text) => object! { "text": text }.and(native),
            Piece::Call { id, name, arguments } => {
                let call = object! { "name": name, "args": legal::arguments_object(arguments) };
                let part = object! { "functionCall": call.with_some("id", Some(id).filter(|id| !id.is_empty())) };
                let unsigned = std::mem::take(&mut needs_signature) && !native.has("thoughtSignature");
                part.and(native).with_some("thoughtSignature", unsigned.then_some(UNSIGNED))
            }
            Piece::Image(url) => match split_data_url(url) {
                Some((kind, data)) => object! { "inlineData": object! { "mimeType": kind, "data": data } },
                None => object! { "text": LEFT_OUT },
            },
            Piece::Reasoning | Piece::Opaque => native,
        };
        part.into()
    });
    let parts = Json::Array(parts.collect());
    object! { "role": if turn.role == Role::User { "user" } else { "model" }, "parts": parts }
        .into()
}

/// Gemini takes a turn with calls only after a user's turn or after results.
pub(super) fn bridge() -> Json<'static> {
    object! { "role": "user", "parts": vec![Json::from(object! { "text": "Continue." })] }.into()
}
