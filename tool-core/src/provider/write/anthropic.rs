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
    let role = if turn.role == Role::User {
        "user"
    } else {
        "assistant"
    };
    object! { "role": role, "content": Json::Array(blocks.collect()) }.into()
}

/// Makes a model's turn without calls end in a way that the API takes before the next turn, or at the very end.
pub(super) fn end_before(next: Option<&Visible<'_>>, turn: &mut Visible<'_>) {
    let is_opaque = |piece: &Piece<'_>| matches!(piece, Piece::Opaque);
    // A paused call to one of the API's own tools is refused once a turn without its result follows.
    let is_abandoned =
        next.is_some_and(|next| !next.pieces.iter().any(|(piece, _)| is_opaque(piece)));
    let is_refused = |(piece, native): &mut (Piece<'_>, Object<'_>)| {
        !piece.has_substance() || is_abandoned && is_opaque(piece) && native.has("input")
    };
    while turn.pieces.pop_if(is_refused).is_some() {}
    // Text to continue may not end in white space. It stays so, since the thinking that follows is bound to it.
    if next.is_none_or(|next| next.role == Role::Model)
        && let Some((Piece::Text(text), _)) = turn.pieces.last_mut()
    {
        *text = text.trim_end();
    }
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
