//! Input items of OpenAI Responses.

use std::borrow::Cow;

use super::{Json, Piece, Visible, legal, object};
use crate::provider::turn::Role;

pub(super) fn items<'a>(turn: Visible<'a>, out: &mut Vec<Json<'a>>) {
    if turn.role == Role::User {
        return out.push(user(turn));
    }
    let mut pieces = turn.pieces.into_iter().peekable();
    while let Some((piece, native)) = pieces.next() {
        let item = match piece {
            Piece::Call {
                id,
                name,
                arguments,
            } => {
                let arguments = legal::arguments_text(arguments);
                object! { "type": "function_call", "call_id": id, "name": name, "arguments": arguments }.and(native)
            }
            Piece::Text(text) if native.is_empty() => {
                let mut text = Cow::Borrowed(text);
                while let Some((Piece::Text(more), _)) =
                    pieces.next_if(|(next, _)| !turn.is_own && matches!(next, Piece::Text(_)))
                {
                    text += more;
                }
                object! { "role": "assistant", "content": text }
            }
            // A message's native form is the whole item.
            _ => native,
        };
        out.push(item.into());
    }
}

fn user(turn: Visible<'_>) -> Json<'_> {
    let content = if let [(Piece::Text(text), _)] = turn.pieces[..] {
        Json::from(text)
    } else {
        let parts = turn
            .pieces
            .into_iter()
            .filter_map(|(piece, _)| match piece {
                Piece::Text(text) => Some(object! { "type": "input_text", "text": text }.into()),
                Piece::Image(url) => Some(
                    object! { "type": "input_image", "image_url": url, "detail": "auto" }.into(),
                ),
                _ => None,
            });
        Json::Array(parts.collect())
    };
    object! { "role": "user", "content": content }.into()
}
