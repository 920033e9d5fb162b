//! The body of a request.

use std::fmt;

use serde::{Serialize, Serializer, ser};
use serde_json::Value;

use super::turn::Turn;
use super::write::{self, Json, Object, Target, object};
use super::{Conversation, Definitions, Provider};
use crate::dispatch::Registry;
use crate::text::Echo;

/// Anthropic requires a limit. Every one of its models allows this much.
const ANTHROPIC_MAX_TOKENS: u32 = 4096;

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
    pub(crate) model: String,
    pub(crate) conversation: &'a Conversation,
    pub(crate) tools: Definitions,
    pub(crate) tool_choice: Option<ToolChoice>,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) temperature: Option<f64>,
    pub(crate) stream: bool,
    pub(crate) parallel_calls: Option<bool>,
    pub(crate) extra: Vec<(String, Value)>,
    mistral_ids: bool,
    nudge: Option<Turn>,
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
            mistral_ids: provider == Provider::OpenAiChat && write::is_mistral_model(&model),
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
    pub fn mistral_ids(self, mistral_ids: bool) -> Self {
        Self {
            mistral_ids,
            ..self
        }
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

    fn body(&self) -> Json<'_> {
        let mistral_rules = self.mistral_ids || self.provider == Provider::Mistral;
        let target = Target {
            provider: self.provider,
            model: &self.model,
            mistral_rules,
        };
        let system = self.conversation.system_prompt();
        let mut history = Vec::new();
        if matches!(self.provider, Provider::OpenAiChat | Provider::Mistral) {
            history.extend(
                system.map(|prompt| object! { "role": "system", "content": prompt }.into()),
            );
        }
        write::history(
            target,
            &mut self.conversation.turns.iter().chain(&self.nudge),
            &mut history,
        );

        let model = object! { "model": &*self.model };
        let mut body = match self.provider {
            Provider::OpenAiChat | Provider::Mistral => {
                // Only with this does Chat Completions report a stream's usage. Mistral refuses it.
                let usage =
                    (self.stream && !mistral_rules).then(|| object! { "include_usage": true });
                let body = model
                    .with("messages", history)
                    .with_some(target.token_limit_key(), self.max_tokens);
                body.with_some("stream_options", usage)
            }
            Provider::OpenAiResponses => {
                let body = model
                    .with_some("instructions", system)
                    .with("input", history);
                body.with_some("max_output_tokens", self.max_tokens)
            }
            Provider::Anthropic => {
                let body = model.with_some("system", system).with("messages", history);
                body.with(
                    "max_tokens",
                    self.max_tokens.unwrap_or(ANTHROPIC_MAX_TOKENS),
                )
            }
            Provider::Gemini => {
                let system = system.map(
                    |prompt| object! { "parts": vec![Json::from(object! { "text": prompt })] },
                );
                let config = Object::default().with_some("maxOutputTokens", self.max_tokens);
                let config = Some(config.with_some("temperature", self.temperature))
                    .filter(|set| !set.is_empty());
                let body = Object::default()
                    .with_some("systemInstruction", system)
                    .with("contents", history);
                body.with_some("generationConfig", config)
            }
        };
        if self.provider != Provider::Gemini {
            body = body
                .with_some("temperature", self.temperature)
                .with_some("stream", self.stream.then_some(true));
        }
        if self.tools.names().len() > 0 {
            body = body
                .with("tools", Json::Tools(&self.tools))
                .and(self.choice());
        }
        self.extra
            .iter()
            .for_each(|(field, value)| body.overlay(field, value));
        body.into()
    }

    /// The fields for the tool choice and the parallel flag.
    fn choice(&self) -> Object<'_> {
        let spell =
            |choice: &ToolChoice, [auto, none, required, named]: [&'static str; 4]| match choice {
                ToolChoice::Auto => auto,
                ToolChoice::None => none,
                ToolChoice::Required => required,
                ToolChoice::Named(_) => named,
            };
        let name = if let Some(ToolChoice::Named(name)) = &self.tool_choice {
            Some(&**name)
        } else {
            None
        };
        let (choice, fields) = (self.tool_choice.as_ref(), Object::default());
        match self.provider {
            Provider::Anthropic => {
                let serial =
                    self.parallel_calls == Some(false) && choice != Some(&ToolChoice::None);
                let choice = choice
                    .or(serial.then_some(&ToolChoice::Auto))
                    .map(|choice| {
                        object! { "type": spell(choice, ["auto", "none", "any", "tool"]) }
                            .with_some("name", name)
                            .with_some("disable_parallel_tool_use", serial.then_some(true))
                    });
                fields.with_some("tool_choice", choice)
            }
            Provider::Gemini => {
                let config = choice.map(|choice| {
                    let config = object! { "mode": spell(choice, ["AUTO", "NONE", "ANY", "ANY"]) };
                    let names = name.map(|name| vec![Json::from(name)]);
                    object! { "functionCallingConfig": config.with_some("allowedFunctionNames", names) }
                });
                fields.with_some("toolConfig", config)
            }
            provider => {
                let required = if provider == Provider::Mistral {
                    "any"
                } else {
                    "required"
                };
                let choice = choice.map(|choice| match name {
                    Some(name) if provider == Provider::OpenAiResponses => {
                        object!("type": "function", "name": name).into()
                    }
                    Some(name) => {
                        object! { "type": "function", "function": object! { "name": name } }.into()
                    }
                    None => Json::from(spell(choice, ["auto", "none", required, required])),
                });
                fields
                    .with_some("tool_choice", choice)
                    .with_some("parallel_tool_calls", self.parallel_calls)
            }
        }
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
