//! Anthropic Messages.

#[cfg(feature = "http")]
mod endpoint;
mod messages;
mod reply;
pub(super) mod request;

use super::Wire;
use super::common::features::{Features, FoundTools};
use super::common::ids::{IdRule, is_plain};
use super::common::media::{COMMON_IMAGE_TYPES, ImageLimits, MediaRules, PDF, ResultFiles};
use super::common::sse::SseFramer;
use crate::offer::ToolStyle;
use crate::provider::model_rules::{Family, ModelRules};

pub(super) static WIRE: Wire = Wire {
    telemetry_name: "anthropic",
    features,
    body: |request| Ok(request::body(request)),
    headers: request::headers,
    forced_calls: request::forced_calls,
    tools_key: "tools",
    forbids_calls: |key, value| key == "tool_choice" && value["type"] == "none",
    turn: |turn| vec![messages::message(turn, &ModelRules::UNKNOWN)],
    results: |results| vec![messages::results(results)],
    import: None,
    reader: || Box::<reply::AnthropicReader>::default(),
    framer: || Box::<SseFramer>::default(),
    #[cfg(feature = "http")]
    endpoint: |host, _| endpoint::find(host),
};

/// earendil-works/pi#120, anthropics/claude-code#19822 and anthropics/claude-code#51540.
pub(super) const IMAGE_LIMITS: ImageLimits = ImageLimits {
    base64_bytes: 5 << 20,
    side: 8000,
    count: 100,
    count_with_large: 20,
    large_side: 2000,
};

/// anthropic-sdk-python, `types/base64_image_source_param.py` and `types/document_block_param.py`.
const MEDIA: MediaRules = MediaRules {
    image_types: COMMON_IMAGE_TYPES,
    image_limits: IMAGE_LIMITS,
    document_types: &[PDF],
    in_results: ResultFiles::ImagesAndDocuments,
    image_urls: true,
    document_urls: true,
};

fn features(model: &ModelRules) -> Features {
    let is_claude = model.family == Family::Claude;
    let tool_style = ToolStyle {
        strict: model.structured_output,
        grammar: model.structured_output && !is_claude,
        streams_arguments: is_claude,
        ..ToolStyle::PLAIN
    };
    Features {
        // pydantic-ai, `profiles/__init__.py`.
        ids: IdRule {
            is_legal: |id, _| (1..=64).contains(&id.len()) && is_plain(id),
            ..IdRule::COMMON
        },
        loose_output_schema: false,
        found_tools: if is_claude && model.late_tools {
            FoundTools::Deferred
        } else {
            FoundTools::Appended
        },
        tool_changes: is_claude && model.tool_changes,
        binds_reasoning: model.binds_reasoning,
        ..Features::common(tool_style, MEDIA, model)
    }
}
