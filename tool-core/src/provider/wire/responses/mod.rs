//! OpenAI Responses.

mod input;
mod reply;
mod reply_item;
mod reply_output;
mod request;
mod tools;
mod unanswered;

use serde_json::Value;

#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables};
use super::common::errors::ErrorShapes;
use super::common::features::{Features, FoundTools};
use super::common::framing::Framer;
use super::common::ids::IdRule;
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::{Marks, content_parts};
use super::common::media::{COMMON_IMAGE_TYPES, MediaRules, PDF, ResultFiles};
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use super::common::view::TurnView;
use super::{Wire, chat};
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::Request;
use crate::provider::model_rules::{Family, ModelRules, Support};
use crate::provider::offer::{Offer, ToolRules};

pub(super) struct Responses;

impl Wire for Responses {
    fn name(&self) -> &'static str {
        "openai-responses"
    }

    fn telemetry_name(&self) -> &'static str {
        "openai"
    }

    fn features(&self, model: &ModelRules) -> Features {
        let is_gpt_with = |feature: bool| model.family == Family::Gpt && feature;
        Features {
            buffers_arguments: false,
            loose_output_schema: true,
            max_tools: usize::MAX,
            found_tools: if is_gpt_with(model.late_tools) {
                FoundTools::InHistory
            } else {
                FoundTools::Appended
            },
            tool_changes: is_gpt_with(model.tool_changes),
            binds_reasoning: false,
            signatures_by_host: false,
            media: MediaRules {
                image_types: COMMON_IMAGE_TYPES,
                image_limits: chat::OPENAI_IMAGE_LIMITS,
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
            title: "OpenAI Responses",
            reply_key: "output",
            is_request: |body| body.get("input").is_some(),
            is_message: is_own_item,
            tools_key: "tools",
            forbids_calls: |key, value| key == "tool_choice" && value == "none",
        }
    }

    fn tool_rules(&self, model: &ModelRules) -> &'static ToolRules {
        if model.family == Family::Gpt {
            &tools::RULES
        } else {
            &tools::RULES_FOR_GRAMMAR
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
        // The length is that of `call_id` in OpenAI's OpenAPI document.
        IdRule::COMMON
    }

    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a> {
        request::body(request)
    }

    fn headers(&self, _: &Request<'_>) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn check(&self, _: &Request<'_>) -> Result<(), String> {
        Ok(())
    }

    fn forced_calls(&self, request: &Request<'_>) -> Support {
        request.rules.forced_calls_elsewhere()
    }

    fn turn<'a>(&self, turn: TurnView<'a>) -> Vec<Json<'a>> {
        input::items(turn)
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>) -> Vec<Json<'a>> {
        results.into_iter().map(input::result).collect()
    }

    fn import(&self, _: &[Value]) -> Option<Result<Conversation, ImportError>> {
        None
    }

    fn reader(&self) -> Box<dyn FormatReader> {
        Box::<reply::ResponsesReader>::default()
    }

    fn framer(&self) -> Box<dyn Framer> {
        Box::<SseFramer>::default()
    }

    fn errors(&self) -> &'static ErrorShapes {
        &chat::errors::ERRORS
    }

    #[cfg(feature = "http")]
    fn endpoint(&self, host: Option<&Host>, _: Variables) -> Found {
        chat::endpoint::openai("responses", host)
    }
}

fn is_own_item(item: &Value) -> bool {
    let is_own_part = |part: &Value| {
        matches!(
            part["type"].as_str(),
            Some("input_text" | "input_image" | "input_file" | "output_text")
        )
    };
    let has_type_for_role = item.get("role").is_none() && item["type"].is_string();
    has_type_for_role || content_parts(item).any(is_own_part)
}
