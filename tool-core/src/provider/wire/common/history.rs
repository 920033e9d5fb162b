//! A conversation's turns as one provider may see them.

use std::borrow::Cow;

use super::ids::Ids;
use super::json::Object;
use super::legal;
use super::results::ResultView;
pub(crate) use crate::conversation::split_data_url;
use crate::conversation::turn::{Body, Role, Turn};
use crate::provider::{Provider, Request};

/// Stands for a user's attachment that the model cannot take.
pub(crate) const LEFT_OUT: &str = "[An attachment was left out: it cannot be sent to this model.]";

/// A turn with legal ids and names, and without what another provider wrote for itself.
pub(crate) struct TurnView<'a> {
    pub(crate) role: Role,
    /// Whether the provider that reads the turn also wrote it.
    pub(crate) is_own: bool,
    /// The other members of the message, as the provider wrote them.
    pub(crate) native: Object<'a>,
    pub(crate) parts: Vec<PartView<'a>>,
    /// One for each call, in order.
    pub(crate) results: Vec<ResultView<'a>>,
}

/// Each part comes with the members that its provider wrote beside it.
pub(crate) enum PartView<'a> {
    Text(&'a str, Object<'a>),
    Call(CallView<'a>, Object<'a>),
    /// The URL of a user's image, which may be a `data:` URL.
    Image(&'a str, Object<'a>),
    Reasoning(Object<'a>),
    Opaque(Object<'a>),
}

pub(crate) struct CallView<'a> {
    /// Empty if the provider gave the call no id and needs none.
    pub(crate) id: Cow<'a, str>,
    pub(crate) name: Cow<'a, str>,
    /// The text that the model wrote, which may be broken.
    pub(crate) arguments: &'a str,
}

/// The turns that a request sends. An empty turn is left out, because providers refuse it.
pub(crate) fn turns<'a>(request: &'a Request<'_>) -> Vec<TurnView<'a>> {
    let provider = request.provider;
    let mut ids = Ids::new(provider.wire().id_rule(&request.rules));
    let turns = request.conversation.turns.iter().chain(&request.nudge);
    turns
        .filter_map(|turn| view(provider, turn, &mut |id, is_own| ids.assign(id, is_own)))
        .collect()
}

/// One turn, unless nothing in it is worth sending. `assign_id` is told whether the provider wrote the id.
pub(crate) fn view<'a>(
    provider: Provider,
    turn: &'a Turn,
    assign_id: &mut dyn FnMut(&'a str, bool) -> Cow<'a, str>,
) -> Option<TurnView<'a>> {
    let is_own = turn.provider == Some(provider);
    let own_members = |native: &'a str| legal::native(if is_own { native } else { "" });
    let has_text = turn.texts().any(|text| !text.trim().is_empty());

    let mut parts = Vec::with_capacity(turn.blocks.len());
    let mut results = Vec::new();
    for block in &turn.blocks {
        let native = own_members(&block.native);
        let part = match &block.body {
            // Blank text is kept only as a gap between other text, or for a signature beside it.
            Body::Text(text) if (text.is_empty() || !has_text) && native.is_empty() => continue,
            Body::Text(text) => PartView::Text(text, native),
            Body::Image(url) => PartView::Image(url, native),
            Body::Call(call, result) => {
                let call = CallView {
                    id: assign_id(call.id(), is_own),
                    name: provider.wire().name_rule().legalize(call.name()),
                    arguments: call.arguments(),
                };
                let shown = result.shown(&call.id, None);
                results.push(ResultView {
                    id: call.id.clone(),
                    name: call.name.clone(),
                    text: shown.text,
                    images: shown.images,
                    is_error: result.is_error,
                });
                PartView::Call(call, native)
            }
            Body::Document { .. } => PartView::Text(LEFT_OUT, native),
            Body::ThinkBlock(text) if is_own => PartView::Text(text, native),
            Body::Reasoning(_) if !native.is_empty() => PartView::Reasoning(native),
            Body::Opaque if is_own => PartView::Opaque(native),
            Body::Opaque if turn.role == Role::User => PartView::Text(LEFT_OUT, native),
            Body::Reasoning(_) | Body::ThinkBlock(_) | Body::Opaque => continue,
        };
        parts.push(part);
    }
    if !parts.iter().any(PartView::has_content) {
        return None;
    }
    Some(TurnView {
        role: turn.role,
        is_own,
        native: own_members(&turn.native),
        parts,
        results,
    })
}

impl TurnView<'_> {
    /// Removes reasoning and blank text that lead to nothing, as at the end of a cut reply.
    pub(crate) fn trim_end(&mut self) {
        while self.parts.pop_if(|part| !part.has_content()).is_some() {}
    }
}

impl PartView<'_> {
    /// Whether the part could make up a message by itself.
    pub(crate) fn has_content(&self) -> bool {
        match self {
            Self::Text(text, _) => !text.trim().is_empty(),
            Self::Reasoning(_) => false,
            Self::Call(..) | Self::Image(..) | Self::Opaque(_) => true,
        }
    }
}
