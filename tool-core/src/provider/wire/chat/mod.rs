//! Chat Completions, as OpenAI, Mistral and the compatible servers speak it.

#[cfg(feature = "http")]
pub(super) mod endpoint;
pub(super) mod errors;
mod import;
mod messages;
mod reply;
mod reply_calls;
mod reply_reasoning;
mod request;
mod tools;

use serde_json::Value;

#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables};
use super::common::errors::ErrorShapes;
use super::common::features::{Features, FoundTools};
use super::common::framing::Framer;
use super::common::ids::{IdRule, is_plain};
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::Marks;
use super::common::media::{COMMON_IMAGE_TYPES, ImageLimits, MediaRules, PDF, ResultFiles};
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use super::common::view::TurnView;
use super::{Wire, anthropic};
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::model_rules::{Family, ModelRules, Support};
use crate::provider::offer::{Offer, ToolRules};
use crate::provider::{Provider, Request};

/// earendil-works/pi#120.
pub(super) const OPENAI_IMAGE_LIMITS: ImageLimits = ImageLimits::new(25 << 20, 20_000, 500);
const MISTRAL_IMAGE_LIMITS: ImageLimits = ImageLimits::new(15 << 20, 8000, 8);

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
        self == Self::Mistral || model.strict_template
    }

    fn media(self, model: &ModelRules) -> MediaRules {
        let image_limits = match model.family {
            _ if self == Self::Mistral => MISTRAL_IMAGE_LIMITS,
            Family::Claude => anthropic::IMAGE_LIMITS,
            _ => OPENAI_IMAGE_LIMITS,
        };
        let rules = MediaRules {
            image_types: COMMON_IMAGE_TYPES,
            image_limits,
            document_types: &[PDF],
            // A tool's image is not the user's choice, so it goes only to a model that is known to take it.
            in_results: if model.images == Support::Yes {
                ResultFiles::Images
            } else {
                ResultFiles::None
            },
            image_urls: true,
            document_urls: self == Self::Mistral,
        };
        rules.for_model(model)
    }
}

impl Wire for Chat {
    fn name(&self) -> &'static str {
        match self {
            Self::OpenAi => "openai-chat",
            Self::Mistral => "mistral",
        }
    }

    fn telemetry_name(&self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Mistral => "mistral_ai",
        }
    }

    fn features(&self, model: &ModelRules) -> Features {
        // musistudio/claude-code-router#686, and "Known limitations" in Mistral's documentation. Other servers take more.
        let is_limited = *self == Self::Mistral || model.family == Family::Gpt;
        Features {
            buffers_arguments: false,
            loose_output_schema: true,
            max_tools: if is_limited { 128 } else { usize::MAX },
            found_tools: FoundTools::Appended,
            tool_changes: false,
            binds_reasoning: false,
            signatures_by_host: model.family == Family::Gemini,
            media: self.media(model),
        }
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Chat Completions",
            reply_key: "choices",
            // Other formats take its plain messages too.
            is_request: |_| false,
            is_message: |_| false,
            tools_key: "tools",
            forbids_calls: |key, value| key == "tool_choice" && value == "none",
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
            numbered: model.numbered_ids && !self.has_mistral_rules(model),
        }
    }

    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a> {
        request::body(*self, request)
    }

    fn headers(&self, _: &Request<'_>) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn check(&self, request: &Request<'_>) -> Result<(), String> {
        request::check(request)
    }

    fn forced_calls(&self, request: &Request<'_>) -> Support {
        request.rules.forced_calls_elsewhere()
    }

    fn turn<'a>(&self, turn: TurnView<'a>) -> Vec<Json<'a>> {
        vec![messages::message(*self, turn, &ModelRules::UNKNOWN)]
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>) -> Vec<Json<'a>> {
        results
            .into_iter()
            .map(|result| messages::result(*self, result))
            .collect()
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
