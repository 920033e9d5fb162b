//! Anthropic Messages.

#[cfg(feature = "http")]
mod endpoint;
mod errors;
mod messages;
mod reply;
pub(super) mod request;
pub(super) mod tools;

use serde_json::Value;

use super::Wire;
#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables};
use super::common::errors::ErrorShapes;
use super::common::features::{Features, FoundTools};
use super::common::framing::Framer;
use super::common::ids::{IdRule, is_plain};
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::{Marks, content_parts};
use super::common::media::{COMMON_IMAGE_TYPES, ImageLimits, MediaRules, PDF, ResultFiles};
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use super::common::view::TurnView;
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::Request;
use crate::provider::model_rules::{Family, ModelRules, Support};
use crate::provider::offer::{Offer, ToolRules};

/// earendil-works/pi#120, anthropics/claude-code#19822 and anthropics/claude-code#51540.
pub(super) const IMAGE_LIMITS: ImageLimits = ImageLimits {
    base64_bytes: 5 << 20,
    side: 8000,
    count: 100,
    count_with_large: 20,
    large_side: 2000,
};

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn telemetry_name(&self) -> &'static str {
        "anthropic"
    }

    fn features(&self, model: &ModelRules) -> Features {
        let is_claude_with = |feature: bool| model.family == Family::Claude && feature;
        Features {
            buffers_arguments: model.family == Family::Claude,
            loose_output_schema: false,
            max_tools: usize::MAX,
            found_tools: if is_claude_with(model.late_tools) {
                FoundTools::Deferred
            } else {
                FoundTools::Appended
            },
            tool_changes: is_claude_with(model.tool_changes),
            binds_reasoning: model.binds_reasoning,
            signatures_by_host: false,
            media: MediaRules {
                // anthropic-sdk-python, `types/base64_image_source_param.py` and `types/document_block_param.py`.
                image_types: COMMON_IMAGE_TYPES,
                image_limits: IMAGE_LIMITS,
                document_types: &[PDF],
                in_results: ResultFiles::ImagesAndDocuments,
                image_urls: true,
                document_urls: true,
            }
            .for_model(model),
        }
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Anthropic Messages",
            reply_key: "stop_reason",
            is_request: |body| body.get("system").is_some(),
            is_message: |message| content_parts(message).any(is_own_block),
            tools_key: "tools",
            forbids_calls: |key, value| key == "tool_choice" && value["type"] == "none",
        }
    }

    fn tool_rules(&self, model: &ModelRules) -> &'static ToolRules {
        match model.family {
            _ if !model.structured_output => &tools::RULES_WITHOUT_STRICT,
            Family::Claude => &tools::RULES,
            _ => &tools::RULES_FOR_GRAMMAR,
        }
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

    fn id_rule(&self, _: &ModelRules) -> IdRule {
        // pydantic-ai, `profiles/__init__.py`.
        IdRule {
            is_legal: |id, _| (1..=64).contains(&id.len()) && is_plain(id),
            ..IdRule::COMMON
        }
    }

    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a> {
        request::body(request)
    }

    fn headers(&self, request: &Request<'_>) -> Vec<(&'static str, String)> {
        request::headers(request)
    }

    fn check(&self, _: &Request<'_>) -> Result<(), String> {
        Ok(())
    }

    fn forced_calls(&self, request: &Request<'_>) -> Support {
        request::forced_calls(request)
    }

    fn turn<'a>(&self, turn: TurnView<'a>) -> Vec<Json<'a>> {
        vec![messages::message(turn, &ModelRules::UNKNOWN)]
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>) -> Vec<Json<'a>> {
        vec![messages::results(results)]
    }

    fn import(&self, _: &[Value]) -> Option<Result<Conversation, ImportError>> {
        None
    }

    fn reader(&self) -> Box<dyn FormatReader> {
        Box::<reply::AnthropicReader>::default()
    }

    fn framer(&self) -> Box<dyn Framer> {
        Box::<SseFramer>::default()
    }

    fn errors(&self) -> &'static ErrorShapes {
        &errors::ERRORS
    }

    #[cfg(feature = "http")]
    fn endpoint(&self, host: Option<&Host>, _: Variables) -> Found {
        endpoint::find(host)
    }
}

fn is_own_block(block: &Value) -> bool {
    match block["type"].as_str() {
        Some("tool_use" | "tool_result" | "server_tool_use" | "redacted_thinking") => true,
        Some("image" | "document") => block.get("source").is_some(),
        Some("thinking") => block["thinking"].is_string() && block["signature"].is_string(),
        _ => false,
    }
}
