//! Chat Completions, as OpenAI, Mistral and the compatible servers speak it.

#[cfg(feature = "http")]
pub(super) mod endpoint;
pub(super) mod errors;
mod import;
mod reply;
mod reply_calls;
mod reply_message;
mod reply_reasoning;
mod request;
mod tools;

use serde_json::Value;

use super::Wire;
#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables};
use super::common::errors::ErrorShapes;
use super::common::framing::Framer;
use super::common::history::TurnView;
use super::common::ids::{IdRule, is_plain};
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::Marks;
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::models::ModelRules;
use crate::provider::offer::{Offer, ToolRules};
use crate::provider::{Provider, Request};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Chat {
    /// OpenAI's own API, and the servers compatible with it.
    OpenAi,
    /// Mistral's own API.
    Mistral,
}

impl Chat {
    /// Whether a Mistral model reads the request, perhaps behind a relay.
    fn has_mistral_rules(self, model: &ModelRules) -> bool {
        self == Self::Mistral || model.mistral_template
    }
}

impl Wire for Chat {
    fn name(&self) -> &'static str {
        match self {
            Self::OpenAi => "openai-chat",
            Self::Mistral => "mistral",
        }
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Chat Completions",
            reply_key: "choices",
            // Other formats take its plain messages too.
            is_request: |_| false,
            is_message: |_| false,
        }
    }

    fn tool_rules(&self, _: &ModelRules) -> &'static ToolRules {
        &tools::RULES
    }

    fn tool_entry(&self, tool: &Offer<'_>) -> String {
        tools::entry(tool)
    }

    fn tool_list(&self, entries: &str) -> String {
        format!("[{entries}]")
    }

    fn name_rule(&self) -> NameRule {
        NameRule::COMMON
    }

    fn id_rule(&self, model: &ModelRules) -> IdRule {
        let is_legal: fn(&str, bool) -> bool = if self.has_mistral_rules(model) {
            // mistral-common, `protocol/instruct/validator.py`.
            |id, _| id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        } else {
            // The length is from microsoft/autogen#6377. Some models read their own ids back, such as `functions.search:0`.
            |id, is_own| (1..=40).contains(&id.len()) && (is_own || is_plain(id))
        };
        IdRule {
            is_legal,
            is_optional: false,
        }
    }

    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a> {
        request::body(*self, request)
    }

    fn turn<'a>(&self, turn: TurnView<'a>, model: &ModelRules) -> Vec<Json<'a>> {
        vec![request::message(*self, turn, model)]
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>, _: &ModelRules) -> Vec<Json<'a>> {
        results
            .into_iter()
            .map(|result| request::result(*self, result))
            .collect()
    }

    fn binds_reasoning(&self) -> bool {
        false
    }

    fn import(&self, messages: &[Value]) -> Option<Result<Conversation, ImportError>> {
        let provider = match self {
            Self::OpenAi => Provider::OpenAiChat,
            Self::Mistral => Provider::Mistral,
        };
        Some(import::read(provider, messages))
    }

    fn reader(&self) -> Box<dyn FormatReader> {
        Box::<reply::ChatReader>::default()
    }

    fn framer(&self) -> Box<dyn Framer> {
        Box::<SseFramer>::default()
    }

    fn errors(&self) -> &'static ErrorShapes {
        &errors::ERRORS
    }

    #[cfg(feature = "http")]
    fn endpoint(&self, host: Option<&Host>, _: Variables) -> Found {
        match self {
            Self::OpenAi => endpoint::openai(endpoint::PATH, host),
            Self::Mistral => endpoint::mistral(host),
        }
    }
}
