//! From another server's result to what the model reads.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, CustomResult, ResourceContents, ServerResult};
use serde::Deserialize as _;
use serde_json::{Value, json};

use crate::mcp::SUCCESS_NOTE;
use crate::text::Echo;
use crate::{Content, ErrorKind, Image, ToolError};

/// An error is written again for each problem that is dropped to make it fit.
const MAX_PROBLEMS: usize = 16;

/// The model is told of each block that it cannot be shown. The application gets the structured content as data.
pub(in crate::mcp) fn to_content(mut result: CallToolResult) -> Result<Content, ToolError> {
    if result.is_error == Some(true) {
        match &result.content[..] {
            [_, .., ContentBlock::Text(last)] if last.text == SUCCESS_NOTE => result.content.pop(),
            _ => return Err(to_failure(result)),
        };
    }
    Ok(read(result))
}

pub(in crate::mcp) fn to_failure(mut result: CallToolResult) -> ToolError {
    if let Some(ContentBlock::Text(first)) = result.content.first_mut()
        && let Some(stated) = ToolError::from_rendered(&first.text)
    {
        stated.message().clone_into(&mut first.text);
        result.structured_content = None;
        return as_stated(&stated, read(result).text);
    }
    let mut text = read(result).text;
    if text.is_empty() {
        text += "The tool failed and gave no reason.";
    }
    // MCP keeps `isError` for failures that a model can mend by changing its call.
    ToolError::failed(text).with_retryable(true)
}

/// An error in our own shape, without the claims that only this side can make.
fn as_stated(stated: &ToolError, message: String) -> ToolError {
    let kind = match stated.kind() {
        // These say that the call was never read, but this one was validated and has left.
        ErrorKind::UnknownTool | ErrorKind::InvalidJson | ErrorKind::Truncated => ErrorKind::Failed,
        kind => kind,
    };
    // A retryable `interrupted` is a call that was held back, after which the next side effect may run.
    let is_retryable = stated.retryable() && kind != ErrorKind::Interrupted;
    let mut error = ToolError::new(kind, message).with_retryable(is_retryable);
    if kind == ErrorKind::InvalidArguments {
        let problems = stated.problems().iter().take(MAX_PROBLEMS);
        error = error.with_problems(problems.cloned().collect());
    }
    match stated.retry_after() {
        Some(delay) => error.with_retry_after(delay),
        None => error,
    }
}

fn read(result: CallToolResult) -> Content {
    let mut parts = Collected::default();
    for block in result.content {
        parts.add(block);
    }
    parts.texts.retain(|text| !text.is_empty());
    // Beside a file, structured content usually repeats the file in base64. Some servers write null for none.
    if let Some(structured) = &result.structured_content
        && !structured.is_null()
        && !parts.has_file
        && !is_repeated(structured, &parts.texts)
    {
        parts.texts.push(structured.to_string());
    }
    let mut content = Content::text(parts.texts.join("\n"));
    for image in parts.images {
        content = content.with_image(image);
    }
    if let Some(structured) = result.structured_content {
        content = content.with_data(structured);
    }
    content
}

/// Keeps what can be read of a call's result. rmcp would lose it all over one block that is malformed or of a new type.
pub(super) fn salvage(result: &mut ServerResult) {
    let ServerResult::CustomResult(CustomResult(json)) = result else {
        return;
    };
    let Some(Value::Array(blocks)) = json.get_mut("content") else {
        return;
    };
    // Nothing here reads annotations, and rmcp refuses a date in them that has no time zone.
    for block in blocks.iter_mut().filter_map(Value::as_object_mut) {
        block.remove("annotations");
    }
    let count = blocks.len();
    blocks.retain(|block| ContentBlock::deserialize(block).is_ok());
    if blocks.len() < count {
        let notice = "[A part of the result was left out: it cannot be read.]";
        blocks.push(json!({ "type": "text", "text": notice }));
    }
    if let Ok(salvaged) = CallToolResult::deserialize(&*json) {
        *result = ServerResult::CallToolResult(salvaged);
    }
}

/// Whether the texts already hold the value, as MCP says they should. Sending both would double the tokens.
fn is_repeated(value: &Value, texts: &[String]) -> bool {
    if texts.is_empty() {
        return false;
    }
    if texts.iter().any(|text| holds(text, value)) {
        return true;
    }
    // Older revisions take only an object, so servers wrap other results, as in `{"result": ..}`.
    let Some(object) = value.as_object().filter(|object| object.len() == 1) else {
        return false;
    };
    object.values().all(|wrapped| match wrapped {
        Value::Array(items) if are_one_each(items, texts) => true,
        _ => texts.iter().any(|text| holds(text, wrapped)),
    })
}

/// Whether each item has a text of its own, which is how the Python SDK sends a list.
fn are_one_each(items: &[Value], texts: &[String]) -> bool {
    let is_same = |(item, text): (&Value, &String)| holds(text, item) || is_block_of(text, item);
    items.len() == texts.len() && items.iter().zip(texts).all(is_same)
}

/// Whether the item is just this text as a content block. An item with other members says more than its text.
fn is_block_of(text: &str, item: &Value) -> bool {
    let is_block_member = |(key, value): (&String, &Value)| match key.as_str() {
        "type" => value == "text",
        "text" | "annotations" | "_meta" => true,
        _ => value.is_null(),
    };
    let members = item.as_object();
    item["text"] == text && members.is_some_and(|members| members.iter().all(is_block_member))
}

/// Whether the text is this string, or this value as JSON in any layout, perhaps after a caption.
fn holds(text: &str, value: &Value) -> bool {
    if value == text {
        return true;
    }
    let start = match value {
        Value::Object(_) => text.find('{'),
        Value::Array(_) => text.find('['),
        _ => Some(0),
    };
    start.is_some_and(|start| {
        serde_json::from_str::<Value>(&text[start..]).is_ok_and(|read| read == *value)
    })
}

#[derive(Default)]
struct Collected {
    texts: Vec<String>,
    images: Vec<Image>,
    has_file: bool,
}

impl Collected {
    fn add(&mut self, block: ContentBlock) {
        match block {
            ContentBlock::Text(block) => self.texts.push(block.text),
            ContentBlock::Image(image) => self.add_file(&image.mime_type, image.data),
            ContentBlock::Audio(audio) => self.add_file(&audio.mime_type, audio.data),
            ContentBlock::Resource(embedded) => self.add_resource(embedded.resource),
            link => self.texts.extend(serde_json::to_string(&link)),
        }
    }

    fn add_resource(&mut self, resource: ResourceContents) {
        match resource {
            ResourceContents::TextResourceContents { text, .. } => self.texts.push(text),
            ResourceContents::BlobResourceContents {
                mime_type, blob, ..
            } => {
                self.add_file(&mime_type.unwrap_or_default(), blob);
            }
            other => self.texts.extend(serde_json::to_string(&other)),
        }
    }

    fn add_file(&mut self, declared_type: &str, data: String) {
        self.has_file = true;
        let image = Image::from_base64(declared_type, data);
        // A provider refuses a whole request over one image that is not base64.
        let is_image = image.media_type().starts_with("image/")
            && STANDARD
                .decode(image.base64())
                .is_ok_and(|file| !file.is_empty());
        if is_image {
            self.images.push(image);
        } else {
            let media_type = Echo(declared_type);
            let notice = format!("[A file of type {media_type} was left out: it cannot be shown.]");
            self.texts.push(notice);
        }
    }
}
