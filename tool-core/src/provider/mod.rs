//! Writing requests and reading replies in each provider's format, with no I/O.
//!
//! A [`Request`] serializes to the body that a [`Provider`] takes. Send it with any HTTP client, and read the response
//! as a [`Reply`]. A [`Runner`](crate::Runner) does this in a loop for you.
//!
//! ```
//! use tool_core::{BoxError, Conversation, Provider, Registry, Reply, Request};
//!
//! # async fn post(_: Vec<u8>) -> Vec<u8> { Vec::new() }
//! async fn one_turn(provider: Provider, registry: &Registry, conversation: &mut Conversation) -> Result<(), BoxError> {
//!     let body = Request::new(provider, "a-model", conversation, registry).to_json()?;
//!     let reply = Reply::parse(provider, &post(body).await)?;
//!     let outcomes = registry.for_conversation(conversation).dispatch_all(reply.calls()).await;
//!     conversation.push(reply, outcomes)?;
//!     Ok(())
//! }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Require or forbid a call, or set how hard the model reasons | [`ToolChoice`], [`Effort`] |
//! | Read a reply while it arrives | [`ReplyStream`], [`Progress`] |
//! | Learn how a reply ended, and what it used | [`Stop`], [`Usage`] |
//! | Put the tools into a request that you write yourself | [`Definitions`] |
//! | Reach a model through Azure, Vertex or AWS | [`Host`] |
//!
//! The manual's page on [providers](crate::manual::providers) has the rules for each format and model.

pub(crate) mod binding;
mod effort;
mod error;
mod host;
mod model_rules;
mod models;
mod offer;
mod progress;
mod reply;
mod request;
mod results;
mod stream;
pub(crate) mod wire;

use std::fmt;
use std::str::FromStr;

pub use self::effort::Effort;
pub use self::error::{ReplyError, ReplyErrorKind};
pub use self::host::Host;
pub(crate) use self::offer::OfferedTools;
pub use self::offer::{Definitions, Lint, LintKind, LintReport};
pub use self::progress::Progress;
pub use self::reply::{Reply, Stop, Usage};
pub use self::request::{NotOffered, Request, ToolChoice};
pub use self::stream::ReplyStream;
use crate::text::Echo;

/// A wire format for talking to a model.
///
/// ```
/// use tool_core::Provider;
///
/// assert_eq!("openai-chat".parse(), Ok(Provider::OpenAiChat));
/// assert_eq!(Provider::Gemini.to_string(), "gemini");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI Chat Completions, and the servers compatible with it.
    OpenAiChat,
    /// OpenAI Responses.
    OpenAiResponses,
    /// Anthropic Messages.
    ///
    /// It requires a limit on a reply's tokens. The default is all that the model allows from Claude 4.5 on, and
    /// otherwise 4096. Claude Opus and Sonnet from 5.5 cannot be forced to call a tool.
    Anthropic,
    /// Mistral chat completions.
    Mistral,
    /// Gemini `generateContent`. It takes the model and streaming in the URL, and has no setting for parallel calls.
    Gemini,
    /// Gemini Interactions, in its stateless form. It has no setting for parallel calls.
    GeminiInteractions,
    /// Amazon Bedrock Converse. It takes the model and streaming in the URL, and has no setting for parallel calls.
    Bedrock,
}

impl Provider {
    /// Every provider.
    pub const ALL: &[Self] = &[
        Self::OpenAiChat,
        Self::OpenAiResponses,
        Self::Anthropic,
        Self::Mistral,
        Self::Gemini,
        Self::GeminiInteractions,
        Self::Bedrock,
    ];

    /// The name that the provider parses from and prints as.
    pub fn as_str(self) -> &'static str {
        self.wire().name()
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Provider {
    type Err = UnknownProvider;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().find(|provider| provider.as_str() == name);
        known
            .copied()
            .ok_or_else(|| UnknownProvider(name.to_owned()))
    }
}

/// A name that is not a [`Provider`]'s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownProvider(String);

impl fmt::Display for UnknownProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Provider::ALL
            .iter()
            .map(|provider| provider.as_str())
            .collect();
        write!(
            f,
            "unknown provider {}; expected one of {}",
            Echo(&self.0),
            names.join(", ")
        )
    }
}

impl std::error::Error for UnknownProvider {}
