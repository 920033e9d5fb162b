//! Gemini Interactions. It shares its models, schemas, errors and keys with `generateContent`.

mod reply;
mod request;
mod step;

use serde_json::Value;

use super::Wire;
#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables, not_served};
use super::common::errors::ErrorShapes;
use super::common::features::Features;
use super::common::framing::Framer;
use super::common::ids::IdRule;
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::Marks;
use super::common::media::PDF;
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use super::common::view::TurnView;
use super::gemini::Gemini;
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::Request;
use crate::provider::model_rules::{ModelRules, Support};
use crate::provider::offer::{Offer, ToolRules};

pub(super) struct GeminiInteractions;

impl Wire for GeminiInteractions {
    fn name(&self) -> &'static str {
        "gemini-interactions"
    }

    fn telemetry_name(&self) -> &'static str {
        Gemini.telemetry_name()
    }

    fn features(&self, model: &ModelRules) -> Features {
        let mut features = Gemini.features(model);
        // Plain text is no type of document here (google-genai, `_gaos/types/interactions/documentcontent.py`).
        features.media.document_types = &[PDF];
        features
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Gemini Interactions",
            reply_key: "steps",
            is_request: |body| body.get("generation_config").is_some(),
            is_message: |step| {
                matches!(
                    step["type"].as_str(),
                    Some("user_input" | "model_output" | "thought" | "function_result")
                )
            },
            tools_key: "tools",
            forbids_calls: |key, value| {
                key == "generation_config" && value["tool_choice"] == "none"
            },
        }
    }

    fn tool_rules(&self, model: &ModelRules) -> &'static ToolRules {
        Gemini.tool_rules(model)
    }

    fn tool_entry(&self, tool: &Offer<'_>) -> String {
        let head = tool.name_and_description();
        let schema = tool.schema;
        format!(r#"{{"type":"function",{head},"parameters":{schema}}}"#)
    }

    fn tool_list(&self, entries: &str) -> String {
        format!("[{entries}]")
    }

    fn name_rule(&self) -> NameRule {
        Gemini.name_rule()
    }

    fn id_rule(&self, _: &ModelRules) -> IdRule {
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
        Gemini.forced_calls(request)
    }

    fn turn<'a>(&self, turn: TurnView<'a>) -> Vec<Json<'a>> {
        request::steps(turn)
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>) -> Vec<Json<'a>> {
        results.into_iter().map(request::result).collect()
    }

    fn import(&self, _: &[Value]) -> Option<Result<Conversation, ImportError>> {
        None
    }

    fn reader(&self) -> Box<dyn FormatReader> {
        Box::<reply::InteractionReader>::default()
    }

    fn framer(&self) -> Box<dyn Framer> {
        Box::<SseFramer>::default()
    }

    fn errors(&self) -> &'static ErrorShapes {
        Gemini.errors()
    }

    #[cfg(feature = "http")]
    fn endpoint(&self, host: Option<&Host>, _: Variables) -> Found {
        match host {
            None => Ok(super::gemini::endpoint::gemini_api("interactions")),
            Some(host) => not_served(host),
        }
    }
}
