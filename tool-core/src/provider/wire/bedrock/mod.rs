//! Bedrock Converse, which serves many makers' models in one format.

#[cfg(feature = "http")]
mod endpoint;
mod files;
mod frames;
mod messages;
mod reply;
mod request;

use self::messages::Messages;
use super::Wire;
use super::common::features::Features;
use super::common::ids::IdRule;
use crate::offer::ToolStyle;
use crate::provider::model_rules::ModelRules;

pub(super) static WIRE: Wire = Wire {
    telemetry_name: "aws.bedrock",
    features,
    body: |request| Ok(request::body(request)),
    headers: |_| Vec::new(),
    forced_calls: request::forced_calls,
    tools_key: "toolConfig",
    forbids_calls: |key, value| {
        key == request::MODEL_FIELDS && value["tool_choice"]["type"] == "none"
    },
    turn: |turn| {
        let mut messages = Messages::new(&ModelRules::UNKNOWN);
        messages.add_turn(turn);
        messages.into_json()
    },
    results: |results| {
        let mut messages = Messages::new(&ModelRules::UNKNOWN);
        messages.add_results(&results);
        messages.into_json()
    },
    import: None,
    reader: || Box::<reply::BedrockReader>::default(),
    framer: || Box::<frames::EventStreamFramer>::default(),
    #[cfg(feature = "http")]
    endpoint: endpoint::find,
};

fn features(model: &ModelRules) -> Features {
    let tool_style = ToolStyle {
        strict: model.structured_output,
        ..ToolStyle::PLAIN
    };
    Features {
        ids: IdRule {
            is_legal: is_legal_id,
            ..IdRule::COMMON
        },
        loose_output_schema: false,
        binds_reasoning: model.binds_reasoning,
        ..Features::common(tool_style, files::rules(model), model)
    }
}

/// botocore, `ToolUseId` in `service-2.json`.
fn is_legal_id(id: &str, is_own: bool) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
    (IdRule::COMMON.is_legal)(id, is_own) && id.bytes().all(is_allowed)
}
