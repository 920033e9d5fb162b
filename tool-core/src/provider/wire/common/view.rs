//! One turn as one model may see it.

use std::borrow::Cow;

use super::ids::Ids;
use super::json::Object;
use super::legal::{self, NameRule, ShownArguments};
use super::media::{File, MediaFilter, Place, SentDocument};
use super::results::ResultView;
use crate::conversation::turn::{Block, Body, Role, Turn};
use crate::dispatch::Call;
use crate::provider::Provider;
use crate::provider::binding::Author;
use crate::provider::model_rules::ModelRules;
use crate::provider::request::ToolChange;

/// Stands for a user's attachment that the model cannot take.
const LEFT_OUT: &str = "[An attachment was left out: it cannot be sent to this model.]";

/// A turn with legal ids, names and files, and without what another model wrote for itself.
pub(crate) struct TurnView<'a> {
    pub(crate) role: Role,
    pub(crate) author: Author,
    /// The provider paused the turn, so the next one continues it.
    pub(crate) paused: bool,
    /// The other members of the message, as the provider wrote them.
    pub(crate) native: Object<'a>,
    pub(crate) parts: Vec<PartView<'a>>,
    /// One for each call, in order.
    pub(crate) results: Vec<ResultView<'a>>,
    /// The changes to the offered tools that follow the turn and its results.
    pub(crate) tool_changes: &'a [ToolChange],
}

/// Each part comes with the members that its provider wrote beside it.
pub(crate) enum PartView<'a> {
    Text(Cow<'a, str>, Object<'a>),
    Call(CallView<'a>, Object<'a>),
    Image(File<'a>, Object<'a>),
    Document(File<'a>),
    Reasoning(Object<'a>),
    Opaque(Object<'a>),
}

pub(crate) struct CallView<'a> {
    /// Empty if the provider gave the call no id and needs none.
    pub(crate) id: Cow<'a, str>,
    pub(crate) name: Cow<'a, str>,
    pub(crate) arguments: ShownArguments<'a>,
}

/// Makes the views of a history's turns, in their order.
pub(crate) struct Viewer<'a> {
    pub(crate) media: MediaFilter,
    names: NameRule,
    ids: Ids<'a>,
    takes_unknown_thoughts: bool,
}

impl<'a> Viewer<'a> {
    /// For a request that sends these turns.
    pub(crate) fn new(provider: Provider, model: &ModelRules, turns: &[Turn]) -> Self {
        let features = (provider.wire().features)(model);
        Self {
            media: MediaFilter::new(features.media, turns),
            names: features.names,
            ids: Ids::new(features.ids, turns.len()),
            takes_unknown_thoughts: model.takes_reasoning_content,
        }
    }

    /// For a history that the application keeps. Its ids stay unchanged, because calls and results are written apart.
    pub(crate) fn for_application(provider: Provider) -> Self {
        let mut viewer = Self::new(provider, &ModelRules::UNKNOWN, &[]);
        viewer.ids.keep_all();
        viewer
    }

    /// The turn without its results, unless it is empty. Providers refuse an empty turn.
    pub(crate) fn turn(&mut self, turn: &'a Turn, author: Author) -> Option<TurnView<'a>> {
        let has_text = turn.texts().any(|text| !text.trim().is_empty());
        let mut has_content = false;
        let mut parts = Vec::with_capacity(turn.blocks.len());
        let mut follows_think_block = false;
        for block in &turn.blocks {
            let Some(part) = self.part(block, turn.role, author) else {
                continue;
            };
            // Blank text is kept only as a gap between other text, or for a signature beside it.
            if let (Body::Text(text), PartView::Text(_, native)) = (&block.body, &part)
                && (text.is_empty() || !has_text)
                && native.is_empty()
            {
                continue;
            }
            has_content |= part.has_content() && !matches!(block.body, Body::ThinkBlock(_));
            match (parts.last_mut(), part) {
                // The model wrote the two as one text.
                (Some(PartView::Text(thought, _)), PartView::Text(text, native))
                    if follows_think_block && native.is_empty() =>
                {
                    *thought += text;
                }
                (_, part) => parts.push(part),
            }
            follows_think_block = matches!(block.body, Body::ThinkBlock(_));
        }
        has_content.then(|| TurnView {
            author,
            paused: turn.paused,
            native: own_members(&turn.native, author),
            ..TurnView::new(turn.role, parts)
        })
    }

    pub(crate) fn call(&mut self, call: &'a Call, author: Author) -> CallView<'a> {
        let name = self.names.legalize(call.name());
        let id = self.ids.assign(call.id(), &name, author);
        let is_omitted = self.ids.is_omitted(call.id(), author);
        CallView {
            id: if is_omitted { Cow::default() } else { id },
            name,
            arguments: ShownArguments::Whole(call.arguments()),
        }
    }

    fn part(&mut self, block: &'a Block, role: Role, author: Author) -> Option<PartView<'a>> {
        let native = own_members(&block.native, author);
        let part = match &block.body {
            Body::Text(text) => PartView::Text(text.into(), native),
            Body::Call(call, result) => {
                let mut view = self.call(call, author);
                view.arguments = ShownArguments::new(call.arguments(), result.argument_limit(call));
                PartView::Call(view, native)
            }
            Body::Image(url) => match self.media.image(File::at(url, ""), Place::Message) {
                Some(image) => PartView::Image(image, native),
                None => PartView::text(LEFT_OUT),
            },
            Body::Document { url, name } => {
                match self.media.document(File::at(url, name), Place::Message) {
                    SentDocument::File(document) => PartView::Document(document),
                    SentDocument::Text(text) => PartView::text(text),
                    SentDocument::Nothing => PartView::text(LEFT_OUT),
                }
            }
            Body::ThinkBlock(text) => match author {
                Author::Same => PartView::text(text),
                Author::Unknown if self.takes_unknown_thoughts => PartView::text(text),
                Author::Unknown | Author::Other => return None,
            },
            Body::Opaque if native.is_empty() && role == Role::User => PartView::text(LEFT_OUT),
            Body::Reasoning(_) | Body::Opaque if native.is_empty() => return None,
            Body::Reasoning(_) => PartView::Reasoning(native),
            Body::Opaque => PartView::Opaque(native),
        };
        Some(part)
    }
}

fn own_members(native: &str, author: Author) -> Object<'_> {
    match author {
        Author::Same | Author::Unknown => legal::native(native),
        Author::Other => Object::default(),
    }
}

impl<'a> TurnView<'a> {
    fn new(role: Role, parts: Vec<PartView<'a>>) -> Self {
        Self {
            role,
            author: Author::Other,
            paused: false,
            native: Object::default(),
            parts,
            results: Vec::new(),
            tool_changes: &[],
        }
    }

    /// The user's turn that is sent where a provider needs one and the conversation has none.
    pub(crate) fn go_on() -> Self {
        Self::new(Role::User, vec![PartView::text("Continue.")])
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &CallView<'a>> {
        self.parts.iter().filter_map(|part| match part {
            PartView::Call(call, _) => Some(call),
            _ => None,
        })
    }

    /// Whether it is the model's turn to speak after this turn and its results.
    pub(crate) fn awaits_model(&self) -> bool {
        self.role == Role::User || !self.results.is_empty()
    }

    /// The text of a user's turn that has nothing else, which most formats take as a plain string.
    pub(crate) fn plain_user_text(&self) -> Option<Cow<'a, str>> {
        match &self.parts[..] {
            [PartView::Text(text, _)] if self.role == Role::User => Some(text.clone()),
            _ => None,
        }
    }

    pub(crate) fn drop_reasoning(&mut self) {
        self.parts
            .retain(|part| !matches!(part, PartView::Reasoning(_)));
    }

    /// Removes reasoning and blank text that lead to nothing, as at the end of a cut reply.
    pub(crate) fn trim_end(&mut self) {
        while self.parts.pop_if(|part| !part.has_content()).is_some() {}
    }
}

impl<'a> PartView<'a> {
    fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into(), Object::default())
    }

    /// Whether the part could make up a message by itself.
    pub(crate) fn has_content(&self) -> bool {
        match self {
            Self::Text(text, _) => !text.trim().is_empty(),
            Self::Reasoning(_) => false,
            Self::Call(..) | Self::Image(..) | Self::Document(_) | Self::Opaque(_) => true,
        }
    }
}
