//! Gemini `generateContent`.

#[cfg(feature = "http")]
pub(super) mod endpoint;
mod reply;
pub(super) mod request;

use super::Wire;
use super::common::features::Features;
use super::common::ids::IdRule;
use super::common::legal::NameRule;
use super::common::media::{ImageLimits, MediaRules, PDF, ResultFiles};
use super::common::sse::SseFramer;
use crate::offer::ToolStyle;
use crate::provider::model_rules::ModelRules;

pub(super) static WIRE: Wire = Wire {
    telemetry_name: "gcp.gemini",
    features,
    body: |request| Ok(request::body(request)),
    headers: |_| Vec::new(),
    forced_calls: |request| request.rules.forced_calls_elsewhere(),
    tools_key: "tools",
    forbids_calls: |key, value| {
        key == "toolConfig" && value["functionCallingConfig"]["mode"] == "NONE"
    },
    turn: |turn| vec![request::content(turn, &ModelRules::UNKNOWN)],
    results: |results| vec![request::results(results)],
    import: None,
    reader: || Box::<reply::GeminiReader>::default(),
    framer: || Box::<SseFramer>::default(),
    #[cfg(feature = "http")]
    endpoint: |host, _| endpoint::find(host),
};

pub(super) fn features(model: &ModelRules) -> Features {
    Features {
        // google-genai, `FunctionDeclaration` in `types.py`.
        names: NameRule {
            punctuation: &['_', '-', '.', ':'],
            max_length: 128,
            starts_with_letter: true,
        },
        // Gemini pairs the calls that it gave no id by their order.
        ids: IdRule {
            is_optional: true,
            ..IdRule::COMMON
        },
        // google-genai, `Tool` in `types.py`.
        max_tools: 512,
        // pydantic-ai, `models/google.py`.
        signatures_by_host: true,
        ..Features::common(ToolStyle::PLAIN, media(model), model)
    }
}

/// The types are those of pydantic-ai's `profiles/google.py`, and the limits those of earendil-works/pi#120.
fn media(model: &ModelRules) -> MediaRules {
    MediaRules {
        image_types: &["image/png", "image/jpeg", "image/webp"],
        image_limits: ImageLimits::new(20 << 20, 8000, 2000),
        document_types: &[PDF, "text/plain"],
        in_results: if model.images_in_results {
            ResultFiles::ImagesAndDocuments
        } else {
            ResultFiles::None
        },
        // A file by URL needs its media type, which a URL does not give.
        image_urls: false,
        document_urls: false,
    }
}
