//! OpenAI Responses.

mod input;
mod reply;
mod reply_item;
mod reply_output;
mod request;
mod unanswered;

use super::common::features::{Features, FoundTools};
use super::common::media::{COMMON_IMAGE_TYPES, MediaRules, PDF, ResultFiles};
use super::{Wire, chat};
use crate::offer::ToolStyle;
use crate::provider::model_rules::{Family, ModelRules};

/// Its choices and streams are those of Chat Completions.
pub(super) static WIRE: Wire = Wire {
    features,
    body: |request| Ok(request::body(request)),
    turn: input::items,
    results: |results| results.into_iter().map(input::result).collect(),
    import: None,
    reader: || Box::<reply::ResponsesReader>::default(),
    #[cfg(feature = "http")]
    endpoint: |host, _| chat::endpoint::openai("responses", host),
    ..chat::OPENAI
};

const MEDIA: MediaRules = MediaRules {
    image_types: COMMON_IMAGE_TYPES,
    image_limits: chat::OPENAI_IMAGE_LIMITS,
    document_types: &[PDF],
    in_results: ResultFiles::ImagesAndDocuments,
    image_urls: true,
    document_urls: true,
};

fn features(model: &ModelRules) -> Features {
    let is_gpt = model.family == Family::Gpt;
    let tool_style = ToolStyle {
        strict: true,
        grammar: !is_gpt,
        ..ToolStyle::PLAIN
    };
    Features {
        found_tools: if is_gpt && model.late_tools {
            FoundTools::InHistory
        } else {
            FoundTools::Appended
        },
        tool_changes: is_gpt && model.tool_changes,
        signatures_by_host: true,
        ..Features::common(tool_style, MEDIA, model)
    }
}
