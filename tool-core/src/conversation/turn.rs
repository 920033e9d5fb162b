//! One turn of a conversation, in no provider's format.

use crate::dispatch::{Call, Deferred, Image, Outcome, ToolError};
use crate::provider::Provider;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    User,
    Model,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    pub(crate) role: Role,
    /// Whose format the `native` fields are in. No other provider sees them.
    pub(crate) provider: Option<Provider>,
    /// The message's other members, as the text of a JSON object, or empty.
    pub(crate) native: String,
    /// The model that wrote the turn, or empty if that is unknown.
    pub(crate) model: String,
    /// The provider's id for the response, or empty if that is unknown.
    pub(crate) response_id: String,
    pub(crate) blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) body: Body,
    /// What the provider wrote besides the body, as the text of a JSON object, or empty.
    pub(crate) native: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Body {
    Text(String),
    /// A call and its result. The result is empty until the turn enters a conversation.
    Call(Call, ToolResult),
    /// The URL of a user's image, which may be a `data:` URL.
    Image(String),
    /// The readable text, which may be empty. Only the native form goes back to a provider.
    Reasoning(String),
    /// Native only, such as a search that the provider ran itself.
    Opaque,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ToolResult {
    pub(crate) text: String,
    pub(crate) images: Vec<Image>,
    pub(crate) is_error: bool,
    /// The call, if it waits for an approval.
    pub(crate) deferred: Option<Box<Deferred>>,
}

impl Turn {
    pub(crate) fn new(role: Role, provider: Option<Provider>, blocks: Vec<Block>) -> Self {
        Self {
            role,
            provider,
            native: String::new(),
            model: String::new(),
            response_id: String::new(),
            blocks,
        }
    }

    pub(crate) fn user(text: String) -> Self {
        Self::new(Role::User, None, vec![Body::Text(text).into()])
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

impl Block {
    pub(crate) fn new(body: Body, native: String) -> Self {
        Self { body, native }
    }
}

impl From<Body> for Block {
    fn from(body: Body) -> Self {
        Self::new(body, String::new())
    }
}

impl ToolResult {
    pub(crate) fn interrupted(call: &Call) -> Self {
        Self::from(&Outcome::new(call, Err(ToolError::interrupted())))
    }
}

impl From<&Outcome> for ToolResult {
    fn from(outcome: &Outcome) -> Self {
        let (is_error, deferred) = (
            outcome.error().is_some(),
            outcome.deferred().cloned().map(Box::new),
        );
        Self {
            text: outcome.content().to_owned(),
            images: outcome.images().to_vec(),
            is_error,
            deferred,
        }
    }
}
