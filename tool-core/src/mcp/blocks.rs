//! Between our results and MCP's content blocks.

use base64::Engine as _;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

use super::numbers::may_be_rounded;
use crate::text::Echo;
use crate::{Content, Image, Outcome, ToolError};

/// What a client is sent.
pub(super) fn from_outcome(outcome: Outcome) -> CallToolResult {
    let is_error = outcome.error().is_some();
    let images = outcome.images().to_vec();
    let Content { text, json, .. } = outcome.content;
    let structured = json
        .then(|| serde_json::from_str(&text).ok())
        .flatten()
        .filter(|value| !may_be_rounded(value));
    let text = (!text.is_empty() || images.is_empty()).then(|| ContentBlock::text(text));
    let images = images
        .iter()
        .map(|image| ContentBlock::image(image.base64(), image.media_type()));
    let blocks = text.into_iter().chain(images).collect();
    let mut result = if is_error {
        CallToolResult::error(blocks)
    } else {
        CallToolResult::success(blocks)
    };
    result.structured_content = structured;
    result
}

/// What the model reads of another server's result. It is told of each block that it cannot be shown.
pub(super) fn to_content(result: CallToolResult) -> Result<Content, ToolError> {
    let mut parts = Parts::default();
    let has_text = result
        .content
        .iter()
        .filter_map(ContentBlock::as_text)
        .any(|block| !block.text.is_empty());
    // A server should repeat structured content as text, so taking both would double the tokens.
    parts.texts.extend(
        result
            .structured_content
            .filter(|_| !has_text)
            .as_ref()
            .map(Value::to_string),
    );
    for block in result.content {
        parts.add(block);
    }
    parts.texts.retain(|text| !text.is_empty());
    let text = parts.texts.join("\n");
    match result.is_error {
        Some(true) if text.is_empty() => {
            Err(ToolError::failed("The tool failed and gave no reason."))
        }
        Some(true) => Err(ToolError::failed(text)),
        _ => Ok(parts
            .images
            .into_iter()
            .fold(Content::text(text), Content::with_image)),
    }
}

#[derive(Default)]
struct Parts {
    texts: Vec<String>,
    images: Vec<Image>,
}

impl Parts {
    fn add(&mut self, block: ContentBlock) {
        match block {
            ContentBlock::Text(block) => self.texts.push(block.text),
            ContentBlock::Image(image) => self.add_file(image.mime_type, image.data),
            ContentBlock::Audio(audio) => self.add_file(audio.mime_type, audio.data),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => self.texts.push(text),
                ResourceContents::BlobResourceContents {
                    mime_type, blob, ..
                } => {
                    self.add_file(mime_type.unwrap_or_default(), blob);
                }
                other => self.texts.extend(serde_json::to_string(&other)),
            },
            link => self.texts.extend(serde_json::to_string(&link)),
        }
    }

    fn add_file(&mut self, media_type: String, data: String) {
        // A provider refuses a whole request over one image that is not base64.
        let is_base64 = || {
            base64::engine::general_purpose::STANDARD
                .decode(&data)
                .is_ok_and(|file| !file.is_empty())
        };
        if media_type.starts_with("image/") && is_base64() {
            self.images.push(Image::from_base64(media_type, data));
        } else {
            self.texts.push(format!(
                "[A file of type {} was left out: it cannot be shown.]",
                Echo(&media_type)
            ));
        }
    }
}
