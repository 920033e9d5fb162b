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
use self::common::endpoint::{Found, Variables};
use self::common::errors::ErrorShapes;
use self::common::features::Features;
use self::common::framing::Framer;
use self::common::ids::IdRule;
use self::common::json::{Json, Object};
use self::common::legal::NameRule;
use self::common::marks::Marks;
use self::common::reader::FormatReader;
use self::common::results::ResultView;
use self::common::view::TurnView;
#[cfg(feature = "http")]
use super::Host;
use super::model_rules::{ModelRules, Support};
use super::offer::{Offer, ToolRules};
use super::{Provider, Request};
use crate::conversation::{Conversation, ImportError};

/// Everything that differs between wire formats.
///
/// No method has a default, so a new format that leaves something out does not compile.
pub(crate) trait Wire: Sync {
    /// The name that the provider parses from and prints as.
    fn name(&self) -> &'static str;

    /// The provider's name in OpenTelemetry's `gen_ai.provider.name`.
    fn telemetry_name(&self) -> &'static str;

    /// What the format can do for this model.
    fn features(&self, model: &ModelRules) -> Features;

    /// What tells this format's JSON from that of the others.
    fn marks(&self) -> &'static Marks;

    /// The dialects of the schemas that this model takes, and the limits of its strict mode.
    fn tool_rules(&self, model: &ModelRules) -> &'static ToolRules;

    /// The JSON text of one tool's definition.
    fn tool_entry(&self, tool: &Offer<'_>) -> String;

    /// The JSON text of the list of tools, given its entries joined by commas.
    fn tool_list(&self, entries: &str) -> String;

    /// The names that a call in the history may have.
    fn name_rule(&self) -> NameRule;

    /// The ids that a call in the history may have.
    fn id_rule(&self, model: &ModelRules) -> IdRule;

    /// The whole body of a request, apart from the host's extra fields.
    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a>;

    /// The headers that a request's body needs.
    fn headers(&self, request: &Request<'_>) -> Vec<(&'static str, String)>;

    /// Says why the provider is sure to refuse a request, if it is.
    fn check(&self, request: &Request<'_>) -> Result<(), String>;

    /// Whether this request could force a call.
    fn forced_calls(&self, request: &Request<'_>) -> Support;

    /// The messages for one turn without its results, for a history that the host keeps.
    fn turn<'a>(&self, turn: TurnView<'a>) -> Vec<Json<'a>>;

    /// The messages for the results of one turn's calls, of which there is at least one, for such a history.
    fn results<'a>(&self, results: Vec<ResultView<'a>>) -> Vec<Json<'a>>;

    /// Reads a history that a host has kept in this format, or gives `None` if the format has no importer.
    fn import(&self, messages: &[Value]) -> Option<Result<Conversation, ImportError>>;

    /// A reader for one reply, whole or streamed.
    fn reader(&self) -> Box<dyn FormatReader>;

    /// What cuts a streamed reply into events.
    fn framer(&self) -> Box<dyn Framer>;

    /// How the provider reports failures.
    fn errors(&self) -> &'static ErrorShapes;

    /// Where the provider, or a cloud that serves its format, listens, and how it takes a key.
    #[cfg(feature = "http")]
    fn endpoint(&self, host: Option<&Host>, variable: Variables) -> Found;
}

/// The format in which a [`Script`](crate::Script) writes its replies.
pub(crate) const SCRIPTED: Provider = Provider::OpenAiChat;

impl Provider {
    pub(crate) fn wire(self) -> &'static dyn Wire {
        match self {
            Self::OpenAiChat => &chat::Chat::OpenAi,
            Self::OpenAiResponses => &responses::Responses,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Mistral => &chat::Chat::Mistral,
            Self::Gemini => &gemini::Gemini,
            Self::GeminiInteractions => &gemini_interactions::GeminiInteractions,
            Self::Bedrock => &bedrock::Bedrock,
        }
    }
}
