//! One turn of a conversation, in no provider's format.

use std::ops::Deref;

use serde_json::Value;

use super::data::ApplicationData;
use super::part::{Citation, Part};
pub(crate) use super::result::ToolResult;
use crate::dispatch::{Call, Content};
use crate::offer::Provider;

/// Whose turn it is. The system prompt is not a turn, and a tool's result is part of the turn that called it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A message to the model.
    User,
    /// A reply of the model's, or one that the application [wrote in its place](super::Conversation::assistant).
    Model,
}

/// A user's message, or a model's reply with the results of its calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    pub(crate) role: Role,
    pub(crate) blocks: Vec<Block>,
    /// Whose format the `native` fields are in. No other provider sees them.
    pub(crate) provider: Option<Provider>,
    /// The message's other members, as the text of a JSON object, or empty.
    pub(crate) native: String,
    /// The model that wrote the turn, or empty if that is unknown.
    pub(crate) model: String,
    /// The provider's id for the response, or empty if that is unknown.
    pub(crate) response_id: String,
    /// The service that wrote the turn, where two that share a format refuse each other's signatures, or empty.
    pub(crate) origin: String,
    /// A checksum of the system prompt, the tools and the history that the turn was written after, or empty.
    pub(crate) binding: String,
    /// Whether something before the turn was edited, so that reasoning which is bound to it would be refused.
    pub(crate) prefix_changed: bool,
    /// Whether the provider paused the turn, and goes on with it in the next reply.
    pub(crate) paused: bool,
    /// Whether it ends a request, where its parts do not show that.
    pub(super) answers: Option<bool>,
    pub(crate) data: ApplicationData,
}

/// A part as it is kept. [`Part`] is what an application sees of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) body: Body,
    /// What the provider wrote besides the body, as the text of a JSON object, or empty.
    pub(crate) native: String,
    /// The sources of a text. They are for the application, and only the native form goes back to a provider.
    pub(crate) citations: Vec<Citation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Body {
    Text(String),
    /// A call and its result. The result is empty until the turn enters a conversation.
    Call(Call, ToolResult),
    /// The URL of a user's image, which may be a `data:` URL.
    Image(String),
    /// A user's document. The URL may be a `data:` URL, and the name may be empty.
    Document {
        url: String,
        name: String,
    },
    /// The readable text, which may be empty. Only the native form goes back to a provider.
    Reasoning(String),
    /// Reasoning that an open model wrote at the start of its text, with its `<think>` tags and the space after them.
    ThinkBlock(String),
    /// Native only, such as a search that the provider ran itself.
    Opaque,
}

impl Turn {
    /// Whether the user or the model wrote it.
    pub fn role(&self) -> Role {
        self.role
    }

    /// What it holds, in order. The citations of a text follow that text.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = Part<'_>> {
        self.blocks.iter().flat_map(|block| {
            let citations = block.citations.iter().map(Part::Citation);
            Part::of(block).into_iter().chain(citations)
        })
    }

    /// Its text parts, joined. Reasoning and results are not among them.
    pub fn text(&self) -> String {
        self.texts().collect()
    }

    /// The format in which it was received, unless the application wrote it.
    pub fn provider(&self) -> Option<Provider> {
        self.provider
    }

    /// The model that wrote it, if that is known.
    pub fn model(&self) -> Option<&str> {
        non_empty(&self.model)
    }

    /// The provider's id for the response, if it gave one.
    pub fn response_id(&self) -> Option<&str> {
        non_empty(&self.response_id)
    }

    /// What the application [put on this turn](TurnMut::set_data). It is stored, and never sent to a model.
    pub fn data(&self) -> Option<Value> {
        self.data.value()
    }

    pub(crate) fn new(role: Role, provider: Option<Provider>, blocks: Vec<Block>) -> Self {
        Self {
            role,
            blocks,
            provider,
            native: String::new(),
            model: String::new(),
            response_id: String::new(),
            origin: String::new(),
            binding: String::new(),
            prefix_changed: false,
            paused: false,
            answers: None,
            data: ApplicationData::default(),
        }
    }

    pub(crate) fn user(content: impl Into<Content>) -> Self {
        let content = content.into();
        let mut attachments = Vec::new();
        for image in content.images() {
            attachments.push(Body::Image(data_url(image.media_type(), image.base64())));
        }
        for document in content.documents() {
            attachments.push(Body::Document {
                url: data_url(document.media_type(), document.base64()),
                name: document.name().unwrap_or_default().to_owned(),
            });
        }
        let mut turn = Self::new(Role::User, None, Vec::new());
        turn.data = ApplicationData::new(content.data());
        if !content.text.is_empty() || attachments.is_empty() {
            turn.blocks.push(Body::Text(content.text).into());
        }
        turn.blocks.extend(attachments.into_iter().map(Block::from));
        turn
    }

    /// Whether a model wrote it, and not a user or the application.
    pub(super) fn is_reply(&self) -> bool {
        self.role == Role::Model && (self.provider.is_some() || self.calls().next().is_some())
    }

    /// Whether it is a reply that ends a request.
    pub(crate) fn is_answer(&self) -> bool {
        let is_text = || self.is_reply() && !self.paused && self.calls().next().is_none();
        self.answers.unwrap_or_else(is_text)
    }

    pub(super) fn set_answers(&mut self, answers: bool) {
        if answers != self.is_answer() {
            self.answers = Some(answers);
        }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| match &block.body {
            Body::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = (&Call, &ToolResult)> {
        self.blocks.iter().filter_map(|block| match &block.body {
            Body::Call(call, result) => Some((call, result)),
            _ => None,
        })
    }

    pub(crate) fn calls_mut(&mut self) -> impl Iterator<Item = (&Call, &mut ToolResult)> {
        self.blocks
            .iter_mut()
            .filter_map(|block| match &mut block.body {
                Body::Call(call, result) => Some((&*call, result)),
                _ => None,
            })
    }
}

/// A turn on which the application can put its own data. What the turn says cannot be changed.
#[derive(Debug)]
pub struct TurnMut<'a>(pub(super) &'a mut Turn);

impl TurnMut<'_> {
    /// Replaces the turn's [data](Turn::data), such as a time stamp. It is stored, and never sent to a model.
    pub fn set_data(self, data: impl Into<Value>) {
        self.0.data = ApplicationData::new(Some(&data.into()));
    }
}

impl Deref for TurnMut<'_> {
    type Target = Turn;

    fn deref(&self) -> &Turn {
        self.0
    }
}

impl Block {
    pub(crate) fn new(body: Body, native: String) -> Self {
        Self {
            body,
            native,
            citations: Vec::new(),
        }
    }
}

impl From<Body> for Block {
    fn from(body: Body) -> Self {
        Self::new(body, String::new())
    }
}

pub(super) fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn data_url(media_type: &str, base64: &str) -> String {
    format!("data:{media_type};base64,{base64}")
}
