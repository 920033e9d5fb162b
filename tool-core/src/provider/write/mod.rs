//! Writing histories in each provider's format.

mod anthropic;
mod chat;
mod gemini;
mod ids;
mod json;
mod legal;
mod responses;
mod results;
mod target;

use std::borrow::Cow;

use serde_json::Value;

use self::ids::Ids;
pub(super) use self::ids::{is_made_up, made_up_id};
pub(crate) use self::json::{Json, Object, object};
use self::results::Answer;
pub(super) use self::target::{Target, is_mistral_model};
use super::Provider;
use super::turn::{Body, Role, Turn};
use crate::dispatch::Call;

/// Stands for a user's attachment that came in another provider's format.
const LEFT_OUT: &str = "[An attachment was left out: it cannot be sent to this model.]";

/// A turn as one provider may see it.
struct Visible<'a> {
    role: Role,
    /// Whether that provider wrote it.
    is_own: bool,
    native: Object<'a>,
    pieces: Vec<(Piece<'a>, Object<'a>)>,
}

enum Piece<'a> {
    Text(&'a str),
    Call {
        id: Cow<'a, str>,
        name: Cow<'a, str>,
        arguments: &'a str,
    },
    Image(&'a str),
    Reasoning,
    Opaque,
}

/// The messages of a request.
pub(super) fn history<'a>(
    target: Target<'_>,
    turns: &mut dyn Iterator<Item = &'a Turn>,
    out: &mut Vec<Json<'a>>,
) {
    let image_types = if target.is_old_gemini() {
        &[]
    } else {
        results::image_types(target.provider)
    };
    let mut ids = Ids::default();
    let (mut last_role, mut after_results) = (None, false);
    let mut id = |call: &'a Call, is_own| ids.assign(target, call.id(), is_own);
    let mut turns = turns
        .filter_map(|turn| Some((turn, Visible::new(target.provider, turn, &mut id)?)))
        .peekable();
    while let Some((turn, mut visible)) = turns.next() {
        if target.provider == Provider::Anthropic
            && turn.role == Role::Model
            && turn.results.is_empty()
        {
            anthropic::end_before(turns.peek().map(|(_, next)| next), &mut visible);
            if visible.pieces.is_empty() {
                continue;
            }
        }
        let answers = visible.answers(turn);
        match (target.provider, turn.role) {
            (Provider::OpenAiChat, Role::User) if target.mistral_rules && after_results => {
                out.push(chat::bridge())
            }
            (Provider::Gemini, Role::Model)
                if last_role != Some(Role::User) && !answers.is_empty() =>
            {
                out.push(gemini::bridge());
            }
            _ => {}
        }
        visible.write(target, out);
        after_results = !answers.is_empty();
        last_role = Some(if after_results { Role::User } else { turn.role });
        results::write(target.provider, image_types, answers, out);
    }
    // Mistral takes a model's turn at the end only as a prefix to continue, which is how the others read it.
    if let (Provider::Mistral, Some(Role::Model), Some(Json::Object(last))) =
        (target.provider, last_role, out.last_mut())
    {
        last.overlay("prefix", &Value::Bool(true));
    }
}

/// One turn for a history that the host keeps, with its ids unchanged.
pub(super) fn messages(provider: Provider, turn: &Turn) -> Vec<Value> {
    let mut out = Vec::new();
    if let Some(visible) = Visible::new(provider, turn, &mut |call, _| {
        ids::unchanged(provider, call.id()).into()
    }) {
        visible.write(
            Target {
                provider,
                model: "",
                mistral_rules: false,
            },
            &mut out,
        );
    }
    out.iter().map(Json::to_value).collect()
}

impl<'a> Visible<'a> {
    /// `None` if nothing of the turn is worth sending. Providers refuse an empty one.
    fn new(
        provider: Provider,
        turn: &'a Turn,
        id: &mut dyn FnMut(&'a Call, bool) -> Cow<'a, str>,
    ) -> Option<Self> {
        let is_own = turn.provider == Some(provider);
        let native = |text| {
            if is_own {
                legal::native(text)
            } else {
                Object::default()
            }
        };
        let has_text = turn
            .parts
            .iter()
            .any(|part| matches!(&part.body, Body::Text(text) if !text.trim().is_empty()));
        let mut pieces = Vec::with_capacity(turn.parts.len());
        for part in &turn.parts {
            let piece = match &part.body {
                Body::Text(text)
                    if (text.is_empty() || !has_text) && (!is_own || part.native.is_empty()) =>
                {
                    continue;
                }
                Body::Text(text) => Piece::Text(text),
                Body::Image(url) => Piece::Image(url),
                Body::Call(call) => Piece::Call {
                    id: id(call, is_own),
                    name: legal::name(provider, call.name()),
                    arguments: call.arguments(),
                },
                Body::Reasoning if is_own => Piece::Reasoning,
                Body::Opaque if is_own => Piece::Opaque,
                Body::Opaque if turn.role == Role::User => Piece::Text(LEFT_OUT),
                Body::Reasoning | Body::Opaque => continue,
            };
            pieces.push((piece, native(&part.native)));
        }
        let this = Self {
            role: turn.role,
            is_own,
            native: native(&turn.native),
            pieces,
        };
        this.pieces
            .iter()
            .any(|(piece, _)| piece.has_substance())
            .then_some(this)
    }

    fn answers(&self, turn: &'a Turn) -> Vec<Answer<'a>> {
        let calls = self.pieces.iter().filter_map(|(piece, _)| match piece {
            Piece::Call { id, name, .. } => Some((id.clone(), name.clone())),
            _ => None,
        });
        let answers = calls.zip(&turn.results).map(|((id, name), result)| Answer {
            id,
            name,
            text: &result.text,
            images: &result.images,
            is_error: result.is_error,
        });
        answers.collect()
    }

    fn write(self, target: Target<'_>, out: &mut Vec<Json<'a>>) {
        match target.provider {
            Provider::OpenAiChat | Provider::Mistral => out.push(chat::message(self, target)),
            Provider::OpenAiResponses => responses::items(self.without_trailing_reasoning(), out),
            Provider::Anthropic => out.push(anthropic::message(self.without_trailing_reasoning())),
            Provider::Gemini => out.push(gemini::content(self, target)),
        }
    }

    /// Reasoning that leads to nothing, as at the end of a cut reply, is refused.
    fn without_trailing_reasoning(mut self) -> Self {
        let last = self
            .pieces
            .iter()
            .rposition(|(piece, _)| piece.has_substance());
        self.pieces.truncate(last.map_or(0, |last| last + 1));
        self
    }
}

impl Piece<'_> {
    fn has_substance(&self) -> bool {
        match self {
            Self::Text(text) => !text.trim().is_empty(),
            Self::Reasoning => false,
            Self::Call { .. } | Self::Image(_) | Self::Opaque => true,
        }
    }
}

/// The media type and the base64 of a `data:` URL.
pub(super) fn split_data_url(url: &str) -> Option<(&str, &str)> {
    let (kind, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
    Some((kind.split(';').next().unwrap_or(kind), data))
}
