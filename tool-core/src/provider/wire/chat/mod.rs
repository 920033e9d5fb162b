//! Chat Completions, as OpenAI, Mistral and the compatible servers speak it.

#[cfg(feature = "http")]
pub(super) mod endpoint;
mod import;
mod messages;
mod reply;
mod reply_calls;
mod reply_reasoning;
mod request;

use super::common::features::Features;
use super::common::ids::{IdRule, is_plain};
use super::common::media::{COMMON_IMAGE_TYPES, ImageLimits, MediaRules, PDF, ResultFiles};
use super::common::sse::SseFramer;
use super::{Wire, anthropic};
use crate::provider::Provider;
use crate::provider::model_rules::{Family, ModelRules, Support};

pub(super) static OPENAI: Wire = Wire {
    telemetry_name: "openai",
    features: |model| Chat::OpenAi.features(model),
    body: |request| request::body(Chat::OpenAi, request),
    headers: |_| Vec::new(),
    forced_calls: |request| request.rules.forced_calls_elsewhere(),
    tools_key: "tools",
    forbids_calls: |key, value| key == "tool_choice" && value == "none",
    turn: |turn| vec![messages::message(Chat::OpenAi, turn, &ModelRules::UNKNOWN).into()],
    results: |results| messages::results(Chat::OpenAi, results),
    import: Some(import::read),
    reader: || Box::<reply::ChatReader>::default(),
    framer: || Box::<SseFramer>::default(),
    #[cfg(feature = "http")]
    endpoint: |host, _| endpoint::openai(endpoint::PATH, host),
};

pub(super) static MISTRAL: Wire = Wire {
    telemetry_name: "mistral_ai",
    features: |model| Chat::Mistral.features(model),
    body: |request| request::body(Chat::Mistral, request),
    turn: |turn| vec![messages::message(Chat::Mistral, turn, &ModelRules::UNKNOWN).into()],
    results: |results| messages::results(Chat::Mistral, results),
    #[cfg(feature = "http")]
    endpoint: |host, _| endpoint::mistral(host),
    ..OPENAI
};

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
        MediaRules {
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
        }
    }

    fn features(self, model: &ModelRules) -> Features {
        // musistudio/claude-code-router#686, and "Known limitations" in Mistral's documentation. Other servers take more.
        let is_limited = self == Self::Mistral || model.family == Family::Gpt;
        // Any server that speaks this format may be llama.cpp, whatever its model is called.
        let tool_style = Provider::OpenAiChat.tool_style();
        Features {
            ids: self.ids(model),
            max_tools: if is_limited { 128 } else { usize::MAX },
            signatures_by_host: model.family == Family::Gemini,
            ..Features::common(tool_style, self.media(model), model)
        }
    }

    fn ids(self, model: &ModelRules) -> IdRule {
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
}
