//! Gemini `generateContent`.

#[cfg(feature = "http")]
pub(super) mod endpoint;
mod errors;

mod reply;
pub(super) mod request;
mod tools;

use serde_json::Value;

use super::Wire;
#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables};
use super::common::errors::ErrorShapes;
use super::common::features::{Features, FoundTools};
use super::common::framing::Framer;
use super::common::ids::IdRule;
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::Marks;
use super::common::media::{ImageLimits, MediaRules, PDF, ResultFiles};
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::sse::SseFramer;
use super::common::view::TurnView;
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::Request;
use crate::provider::model_rules::{ModelRules, Support};
use crate::provider::offer::{Offer, ToolRules};

pub(super) struct Gemini;

impl Wire for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn telemetry_name(&self) -> &'static str {
        "gcp.gemini"
    }

    fn features(&self, model: &ModelRules) -> Features {
        Features {
            buffers_arguments: false,
            loose_output_schema: true,
            // google-genai, `Tool` in `types.py`.
            max_tools: 512,
            found_tools: FoundTools::Appended,
            tool_changes: false,
            binds_reasoning: false,
            // pydantic-ai, `models/google.py`.
            signatures_by_host: true,
            media: media(model),
        }
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Gemini generateContent",
            reply_key: "candidates",
            is_request: |body| body.get("contents").is_some(),
            is_message: |message| message.get("parts").is_some(),
            tools_key: "tools",
            forbids_calls: |key, value| {
                key == "toolConfig" && value["functionCallingConfig"]["mode"] == "NONE"
            },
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
            punctuation: &['_', '-', '.', ':'],
            max_length: 128,
            starts_with_letter: true,
        }
    }

    fn id_rule(&self, _: &ModelRules) -> IdRule {
        // Gemini pairs the calls that it gave no id by their order.
        IdRule {
            is_optional: true,
            ..IdRule::COMMON
        }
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
        vec![request::content(turn, &ModelRules::UNKNOWN)]
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>) -> Vec<Json<'a>> {
        vec![request::results(results)]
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
