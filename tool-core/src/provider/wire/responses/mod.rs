//! OpenAI Responses.

mod reply;
mod reply_item;
mod reply_output;
mod request;
mod tools;

use serde_json::Value;

#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables};
use super::common::errors::ErrorShapes;
use super::common::framing::Framer;
use super::common::history::TurnView;
use super::common::ids::{IdRule, is_plain};
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::{Marks, content_parts};
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use super::{Wire, chat};
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::Request;
use crate::provider::models::ModelRules;
use crate::provider::offer::{Offer, ToolRules};

pub(super) struct Responses;

impl Wire for Responses {
    fn name(&self) -> &'static str {
        "openai-responses"
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "OpenAI Responses",
            reply_key: "output",
            is_request: |body| body.get("input").is_some(),
            is_message: is_own_item,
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

    fn id_rule(&self, _: &ModelRules) -> IdRule {
        // The length is that of `call_id` in OpenAI's OpenAPI document.
        IdRule {
            is_legal: |id, is_own| (1..=64).contains(&id.len()) && (is_own || is_plain(id)),
            is_optional: false,
        }
    }

    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a> {
        request::body(request)
    }

    fn turn<'a>(&self, turn: TurnView<'a>, _: &ModelRules) -> Vec<Json<'a>> {
        request::items(turn)
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>, _: &ModelRules) -> Vec<Json<'a>> {
        results.into_iter().map(request::result).collect()
    }

    fn binds_reasoning(&self) -> bool {
        false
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
