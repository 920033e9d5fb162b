//! Gemini `generateContent`.

#[cfg(feature = "http")]
pub(super) mod endpoint;
pub(super) mod errors;
mod reply;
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
use crate::provider::Request;
use crate::provider::models::ModelRules;
use crate::provider::offer::{Offer, ToolRules};

pub(super) struct Gemini;

impl Wire for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Gemini generateContent",
            reply_key: "candidates",
            is_request: |body| body.get("contents").is_some(),
            is_message: |message| message.get("parts").is_some(),
        }
    }

    fn tool_rules(&self, _: &ModelRules) -> &'static ToolRules {
        &tools::RULES
    }

    fn tool_entry(&self, tool: &Offer<'_>) -> String {
        tools::entry(tool)
    }

    fn tool_list(&self, entries: &str) -> String {
        tools::list(entries)
    }

    fn name_rule(&self) -> NameRule {
        // google-genai, `FunctionDeclaration` in `types.py`.
        NameRule {
            punctuation: "_-.:",
            max_length: 128,
            starts_with_letter: true,
        }
    }

    fn id_rule(&self, _: &ModelRules) -> IdRule {
        // Gemini pairs the calls that it gave no id by their order.
        IdRule {
            is_legal: |id, is_own| (1..=64).contains(&id.len()) && (is_own || is_plain(id)),
            is_optional: true,
        }
    }

    fn request<'a>(&self, request: &'a Request<'_>) -> Object<'a> {
        request::body(request)
    }

    fn turn<'a>(&self, turn: TurnView<'a>, model: &ModelRules) -> Vec<Json<'a>> {
        vec![request::content(turn, model)]
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>, model: &ModelRules) -> Vec<Json<'a>> {
        vec![request::results(results, model)]
    }

    fn binds_reasoning(&self) -> bool {
        false
    }

    fn import(&self, _: &[Value]) -> Option<Result<Conversation, ImportError>> {
        None
    }

    fn reader(&self) -> Box<dyn FormatReader> {
        Box::<reply::GeminiReader>::default()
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
