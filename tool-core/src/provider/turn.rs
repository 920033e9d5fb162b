//! One turn of a conversation, in no provider's format.

use super::Provider;
use crate::dispatch::{Call, Deferred, Image, Outcome, ToolError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    User,
    Model,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Turn {
    pub(super) role: Role,
    /// Whose format the `native` fields are in. No other provider sees them.
    pub(super) provider: Option<Provider>,
    /// The message's other members, as the text of a JSON object, or empty.
    pub(super) native: String,
    pub(super) parts: Vec<Part>,
    /// One for each call, in order. Empty until the turn enters a conversation.
    pub(super) results: Vec<ToolResult>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Part {
    pub(super) body: Body,
    /// What the provider wrote besides the body, as the text of a JSON object, or empty.
    pub(super) native: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Body {
    Text(String),
    Call(Call),
    /// The URL of a user's image, which may be a `data:` URL.
    Image(String),
    /// Native only, and of no use without the text or call that it leads to.
    Reasoning,
    /// Native only, such as a search that the provider ran itself.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ToolResult {
    pub(super) text: String,
    pub(super) images: Vec<Image>,
    pub(super) is_error: bool,
    /// The call, if it waits for an approval.
    pub(super) deferred: Option<Box<Deferred>>,
}

impl Turn {
    pub(super) fn new(role: Role, provider: Option<Provider>, parts: Vec<Part>) -> Self {
        Self {
            role,
            provider,
            native: String::new(),
            parts,
            results: Vec::new(),
        }
    }

    pub(super) fn user(text: String) -> Self {
        Self::new(Role::User, None, vec![Body::Text(text).into()])
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.parts.iter().filter_map(|part| {
            if let Body::Call(call) = &part.body {
                Some(call)
            } else {
                None
            }
        })
    }
}

impl From<Body> for Part {
    fn from(body: Body) -> Self {
        Self {
            body,
            native: String::new(),
        }
    }
}

impl ToolResult {
    pub(super) fn interrupted(call: &Call) -> Self {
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
