//! The body of a request.

use std::fmt;

use serde::{Serialize, Serializer, ser};
use serde_json::Value;

use super::models::ModelRules;
use super::wire::common::json::Json;
use super::{Definitions, Host, Provider};
use crate::conversation::Conversation;
use crate::conversation::turn::Turn;
use crate::dispatch::Registry;
use crate::text::Echo;

/// Whether the model must call a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides. Every provider does this by default.
    Auto,
    /// The model must not call a tool.
    None,
    /// The model must call at least one tool.
    Required,
    /// The model must call this tool.
    Named(String),
}

/// A [`ToolChoice`] that names a tool which the request does not offer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotOffered(String);

impl fmt::Display for NotOffered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the tool choice names {}, which is not among the tools offered",
            Echo(&self.0)
        )
    }
}

impl std::error::Error for NotOffered {}

/// The body of a request to a provider. Serialize it as JSON and send it with any HTTP client.
///
/// It holds only what you set and what the provider needs. Gemini takes the model and streaming in the URL, so its
/// body has neither.
///
/// ```
/// use tool_core::serde_json::{self, json};
/// use tool_core::{Conversation, Provider, Registry, Request};
///
/// let registry = Registry::new(Vec::new())?;
/// let mut conversation = Conversation::new();
/// conversation.user("Hello");
///
/// let request = Request::new(Provider::Mistral, "mistral-small-latest", &conversation, &registry).max_tokens(200);
/// let messages = json!([{ "role": "user", "content": "Hello" }]);
/// let expected = json!({ "model": "mistral-small-latest", "messages": messages, "max_tokens": 200 });
/// assert_eq!(serde_json::to_value(&request)?, expected);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Request<'a> {
    pub(crate) provider: Provider,
    pub(crate) host: Option<Host>,
    pub(crate) model: String,
    pub(crate) conversation: &'a Conversation,
    pub(crate) tools: Definitions,
    pub(crate) tool_choice: Option<ToolChoice>,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) temperature: Option<f64>,
    pub(crate) stream: bool,
    pub(crate) parallel_calls: Option<bool>,
    pub(crate) extra: Vec<(String, Value)>,
    pub(crate) rules: ModelRules,
    pub(crate) nudge: Option<Turn>,
}

impl<'a> Request<'a> {
    /// A request that sends the conversation and offers the registry's tools.
    pub fn new<C>(
        provider: Provider,
        model: impl Into<String>,
        conversation: &'a Conversation,
        registry: &Registry<C>,
    ) -> Self {
        Self::with_tools(
            provider,
            model.into(),
            conversation,
            registry.definitions(provider),
        )
    }

    pub(crate) fn with_tools(
        provider: Provider,
        model: String,
        conversation: &'a Conversation,
        tools: Definitions,
    ) -> Self {
        Self {
            provider,
            host: None,
            rules: ModelRules::of(&model),
            model,
            conversation,
            tools,
            tool_choice: None,
            max_tokens: None,
            temperature: None,
            stream: false,
            parallel_calls: None,
            extra: Vec::new(),
            nudge: None,
        }
    }

    /// Says whether the model must call a tool. With no tools, no choice is sent.
    ///
    /// # Errors
    ///
    /// If the choice names a tool that is not offered.
    pub fn tool_choice(self, choice: ToolChoice) -> Result<Self, NotOffered> {
        match choice {
            ToolChoice::Named(name) if self.tools.names().all(|offered| offered != name) => {
                Err(NotOffered(name))
            }
            choice => Ok(Self {
                tool_choice: Some(choice),
                ..self
            }),
        }
    }

    /// Limits the tokens of the reply. Anthropic requires a limit, and gets 4096 by default.
    pub fn max_tokens(self, max_tokens: u32) -> Self {
        Self {
            max_tokens: Some(max_tokens),
            ..self
        }
    }

    /// Sets the sampling temperature. Anthropic refuses one from its API version `2026-10-21` on.
    pub fn temperature(self, temperature: f64) -> Self {
        Self {
            temperature: Some(temperature),
            ..self
        }
    }

    /// Asks for a stream, to be read with a [`ReplyStream`](super::ReplyStream).
    pub fn stream(self, stream: bool) -> Self {
        Self { stream, ..self }
    }

    /// Says whether one reply may hold several calls. Gemini has no such setting.
    pub fn parallel_calls(self, allowed: bool) -> Self {
        Self {
            parallel_calls: Some(allowed),
            ..self
        }
    }

    /// Says whether a Mistral model is behind a relay, and so needs ids of nine letters and digits.
    ///
    /// By default this is on for Chat Completions if the model's name is of one of Mistral's families. It is always on
    /// for [`Provider::Mistral`].
    pub fn mistral_ids(mut self, mistral_ids: bool) -> Self {
        self.rules.mistral_template = mistral_ids;
        self
    }

    /// Writes the body as this cloud takes it, for a client of your own. `Http` sets its own host.
    pub fn host(mut self, host: Host) -> Self {
        self.host = Some(host);
        self
    }

    /// Adds a field of the provider's own to the body.
    ///
    /// Where the body has that field already, objects are merged and lists are joined. Any other value replaces it,
    /// and `null` removes it.
    pub fn extra(mut self, field: impl Into<String>, value: impl Into<Value>) -> Self {
        self.extra.push((field.into(), value.into()));
        self
    }

    /// Ends the history with a user's message that is in this request only, not in the conversation.
    pub fn nudge(self, text: impl Into<String>) -> Self {
        Self {
            nudge: Some(Turn::user(text.into())),
            ..self
        }
    }

    /// The provider whose format the body is in.
    pub fn provider(&self) -> Provider {
        self.provider
    }

    /// The model's name, which Gemini takes in the URL.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// Whether a stream was asked for, which Gemini takes in the URL.
    pub fn is_streamed(&self) -> bool {
        self.stream
    }

    pub(crate) fn has_tools(&self) -> bool {
        self.tools.names().len() > 0
    }

    fn body(&self) -> Json<'_> {
        let mut body = self.provider.wire().request(self);
        for (field, value) in &self.extra {
            body.overlay(field, value);
        }
        body.into()
    }
}

impl Serialize for Request<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self
            .temperature
            .is_some_and(|temperature| !temperature.is_finite())
        {
            return Err(ser::Error::custom(
                "the temperature must be a finite number",
            ));
        }
        self.body().serialize(serializer)
    }
}
