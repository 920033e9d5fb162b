//! Gemini Interactions. It shares its models, schemas and keys with `generateContent`.

mod reply;
mod request;
mod step;

use super::common::features::Features;
use super::common::ids::IdRule;
use super::common::media::PDF;
use super::{Wire, gemini};
use crate::provider::model_rules::ModelRules;

pub(super) static WIRE: Wire = Wire {
    features,
    body: |request| Ok(request::body(request)),
    forbids_calls: |key, value| key == "generation_config" && value["tool_choice"] == "none",
    turn: request::steps,
    results: |results| results.into_iter().map(request::result).collect(),
    reader: || Box::<reply::InteractionReader>::default(),
    #[cfg(feature = "http")]
    endpoint: |host, _| match host {
        None => Ok(gemini::endpoint::gemini_api("interactions")),
        Some(host) => super::common::endpoint::not_served(host),
    },
    ..gemini::WIRE
};

fn features(model: &ModelRules) -> Features {
    let mut features = gemini::features(model);
    features.ids = IdRule::COMMON;
    // Plain text is no type of document here (google-genai, `_gaos/types/interactions/documentcontent.py`).
    features.media.document_types = &[PDF];
    features
}
