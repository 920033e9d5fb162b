//! Bedrock Converse, which serves many makers' models in one format.

#[cfg(feature = "http")]
mod endpoint;
mod errors;
mod files;
mod frames;
mod messages;
mod reply;
mod request;

use serde_json::Value;

use self::messages::Messages;
#[cfg(feature = "http")]
use super::common::endpoint::{Found, Variables};
use super::common::errors::ErrorShapes;
use super::common::features::{Features, FoundTools};
use super::common::framing::Framer;
use super::common::ids::IdRule;
use super::common::json::{Json, Object};
use super::common::legal::NameRule;
use super::common::marks::{Marks, content_parts};
use super::common::reader::FormatReader;
use super::common::results::ResultView;
use super::common::view::TurnView;
use super::{Wire, anthropic};
use crate::conversation::{Conversation, ImportError};
#[cfg(feature = "http")]
use crate::provider::Host;
use crate::provider::Request;
use crate::provider::model_rules::{ModelRules, Support};
use crate::provider::offer::{Offer, ToolRules};

pub(super) struct Bedrock;

impl Wire for Bedrock {
    fn name(&self) -> &'static str {
        "bedrock"
    }

    fn telemetry_name(&self) -> &'static str {
        "aws.bedrock"
    }

    fn features(&self, model: &ModelRules) -> Features {
        Features {
            buffers_arguments: false,
            loose_output_schema: false,
            max_tools: usize::MAX,
            found_tools: FoundTools::Appended,
            tool_changes: false,
            binds_reasoning: model.binds_reasoning,
            signatures_by_host: false,
            media: files::rules(model),
        }
    }

    fn marks(&self) -> &'static Marks {
        &Marks {
            title: "Bedrock Converse",
            reply_key: "stopReason",
            is_request: |body| body.get("inferenceConfig").is_some(),
            is_message: |message| content_parts(message).any(is_own_block),
            tools_key: "toolConfig",
            forbids_calls: |key, value| {
                key == request::MODEL_FIELDS && value["tool_choice"]["type"] == "none"
            },
        }
    }

    fn tool_rules(&self, model: &ModelRules) -> &'static ToolRules {
        // Strict mode has Anthropic's limits here too (pydantic-ai, `providers/bedrock.py`).
        if model.converse_structured_output {
            &anthropic::tools::RULES
        } else {
            &anthropic::tools::RULES_WITHOUT_STRICT
        }
    }

    fn tool_entry(&self, tool: &Offer<'_>) -> String {
        let head = tool.name_and_description();
        let schema = tool.schema;
        let strict = if tool.is_strict {
            r#","strict":true"#
        } else {
            ""
        };
        format!(r#"{{"toolSpec":{{{head},"inputSchema":{{"json":{schema}}}{strict}}}}}"#)
    }

    fn tool_list(&self, entries: &str) -> String {
        format!("[{entries}]")
    }

    fn name_rule(&self) -> NameRule {
        NameRule::COMMON
    }

    fn id_rule(&self, _: &ModelRules) -> IdRule {
        IdRule {
            is_legal: is_legal_id,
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
        request::forced_calls(request)
    }

    fn turn<'a>(&self, turn: TurnView<'a>) -> Vec<Json<'a>> {
        let mut messages = Messages::new(&ModelRules::UNKNOWN);
        messages.add_turn(turn);
        messages.into_json()
    }

    fn results<'a>(&self, results: Vec<ResultView<'a>>) -> Vec<Json<'a>> {
        let mut messages = Messages::new(&ModelRules::UNKNOWN);
        messages.add_results(&results);
        messages.into_json()
    }

    fn import(&self, _: &[Value]) -> Option<Result<Conversation, ImportError>> {
        None
    }

    fn reader(&self) -> Box<dyn FormatReader> {
        Box::<reply::BedrockReader>::default()
    }

    fn framer(&self) -> Box<dyn Framer> {
        Box::<frames::EventStreamFramer>::default()
    }

    fn errors(&self) -> &'static ErrorShapes {
        &errors::ERRORS
    }

    #[cfg(feature = "http")]
    fn endpoint(&self, host: Option<&Host>, variable: Variables) -> Found {
        endpoint::find(host, variable)
    }
}

/// botocore, `ToolUseId` in `service-2.json`.
fn is_legal_id(id: &str, is_own: bool) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
    (IdRule::COMMON.is_legal)(id, is_own) && id.bytes().all(is_allowed)
}

/// A block has one key, and unlike those of other formats it has no `type`.
fn is_own_block(block: &Value) -> bool {
    ["toolUse", "toolResult", "reasoningContent"]
        .iter()
        .any(|key| block.get(key).is_some())
}
