//! The wire formats. Each has a folder, and the rest of the crate reaches it only through [`Wire`].

mod anthropic;
mod bedrock;
mod chat;
pub(crate) mod common;
mod gemini;
mod gemini_interactions;
mod responses;

use serde_json::Value;

#[cfg(feature = "http")]
use self::common::endpoint::FindEndpoint;
use self::common::features::Features;
use self::common::framing::Framer;
use self::common::json::{Json, Object};
use self::common::reader::FormatReader;
use self::common::results::ResultView;
use self::common::view::TurnView;
use super::model_rules::{ModelRules, Support};
use super::{Provider, Request};
use crate::conversation::{Conversation, ImportError};

/// How one format writes requests and reads replies. Its tools are in `offer`.
pub(crate) struct Wire {
    /// The provider's name in OpenTelemetry's `gen_ai.provider.name`.
    pub(crate) telemetry_name: &'static str,
    /// What the format can do for a model.
    pub(crate) features: fn(&ModelRules) -> Features,

    /// The body apart from the extra fields, or why the provider is sure to refuse it.
    pub(crate) body: for<'a> fn(&'a Request<'_>) -> Result<Object<'a>, String>,
    /// The headers that the body needs.
    pub(crate) headers: fn(&Request<'_>) -> Vec<(&'static str, String)>,
    /// Whether a request could force a call.
    pub(crate) forced_calls: fn(&Request<'_>) -> Support,
    /// The top-level key of a body that holds its tools.
    pub(crate) tools_key: &'static str,
    /// Whether this top-level key and value of a body forbid every call.
    pub(crate) forbids_calls: fn(&str, &Value) -> bool,

    /// The messages for one turn without its results, for a history that the application keeps.
    pub(crate) turn: fn(TurnView<'_>) -> Vec<Json<'_>>,
    /// The messages for the results of one turn's calls, of which there is at least one, for such a history.
    pub(crate) results: fn(Vec<ResultView<'_>>) -> Vec<Json<'_>>,
    /// Reads such a history.
    pub(crate) import: Option<ReadHistory>,

    /// A reader for one reply, whole or streamed.
    pub(crate) reader: fn() -> Box<dyn FormatReader>,
    /// What cuts a streamed reply into events.
    pub(crate) framer: fn() -> Box<dyn Framer>,
    #[cfg(feature = "http")]
    pub(crate) endpoint: FindEndpoint,
}

type ReadHistory = fn(Provider, &Value) -> Result<Conversation, ImportError>;

/// The format in which a script writes its replies.
pub(crate) const SCRIPTED: Provider = Provider::OpenAiChat;

impl Provider {
    pub(crate) fn wire(self) -> &'static Wire {
        match self {
            Self::OpenAiChat => &chat::OPENAI,
            Self::OpenAiResponses => &responses::WIRE,
            Self::Anthropic => &anthropic::WIRE,
            Self::Mistral => &chat::MISTRAL,
            Self::Gemini => &gemini::WIRE,
            Self::GeminiInteractions => &gemini_interactions::WIRE,
            Self::Bedrock => &bedrock::WIRE,
        }
    }
}
