//! Messages of Anthropic.

use super::{Json, LEFT_OUT, Object, Piece, Visible, legal, object, results, split_data_url};
use crate::provider::Provider;
use crate::provider::turn::Role;

pub(super) fn message(turn: Visible<'_>) -> Json<'_> {
    if let (Role::User, [(Piece::Text(text), _)]) = (turn.role, &turn.pieces[..]) {
        return object! { "role": "user", "content": *text }.into();
    }
    let blocks = turn.pieces.into_iter().filter_map(|(piece, native)| {
        let block = match piece {
            // The API writes blank text blocks, yet refuses them.
            Piece::Text(_) if !piece.has_substance() => return None,
            Piece::Text(text) => object! { "type": "text", "text": text },
            Piece::Call { id, name, arguments } => {
                object! { "type": "tool_use", "id": id, "name": name, "input": legal::arguments_object(arguments) }
            }
            Piece::Image(url) => image(url),
            Piece::Reasoning | Piece::Opaque => return Some(native.into()),
        };
        Some(block.and(native).into())
    });
    let role = if turn.role == Role::User { "user" } else { "assistant" };
    object! { "role": role, "content": Json::Array(blocks.collect()) }.into()
}

fn image(url: &str) -> Object<'_> {
    let source = match split_data_url(url) {
        Some((kind, data)) if results::image_types(Provider::Anthropic).contains(&kind) => {
            object! { "type": "base64", "media_type": kind, "data": data }
        }
        None if url.starts_with("http") => object! { "type": "url", "url": url },
        _ => return object! { "type": "text", "text": LEFT_OUT },
    };
    object! { "type": "image", "source": source }
}
