//! Anthropic Messages.

#[cfg(feature = "http")]
mod endpoint;
mod errors;
mod reply;
mod reply_block;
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
use super::common::marks::{Marks, content_parts};
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::Request;
use crate::provider::models::ModelRules;
use crate::provider::offer::{Offer, ToolRules};

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Anthropic Messages",
            reply_key: "stop_reason",
            is_request: |body| body.get("system").is_some(),
            is_message: |message| content_parts(message).any(is_own_block),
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
        // pydantic-ai, `profiles/__init__.py`.
        IdRule {
            is_legal: |id, _| (1..=64).contains(&id.len()) && is_plain(id),
            is_optional: false,
        }
    }

    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a> {
        request::body(request)
    }

    fn turn<'a>(&self, turn: TurnView<'a>, _: &ModelRules) -> Vec<Json<'a>> {
        vec![request::message(turn)]
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>, _: &ModelRules) -> Vec<Json<'a>> {
        vec![request::results(results)]
    }

    fn binds_reasoning(&self) -> bool {
        true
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
