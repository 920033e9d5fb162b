//! From an outcome to MCP's content blocks.

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Deserializer, Value};

use super::numbers::was_rounded;
use super::schemas::{self, ResultSchema};
use crate::mcp::SUCCESS_NOTE;
use crate::{Document, Image, Outcome};

/// About how much more JSON takes as a `Value` than as text.
const VALUE_GROWTH: usize = 16;

/// About what the response with an outcome takes in memory. It repeats the request's id, which can be of any length.
pub(super) fn memory_for(outcome: &Outcome) -> usize {
    let growth = if outcome.content.json {
        VALUE_GROWTH
    } else {
        1
    };
    let images = outcome.images().iter().map(Image::base64);
    let documents = outcome.documents().iter().map(Document::base64);
    let files: usize = images.chain(documents).map(str::len).sum();
    outcome.content().len().saturating_mul(growth) + files + outcome.call().id().len()
}

pub(super) fn from_outcome(outcome: Outcome, schema: Option<ResultSchema>) -> CallToolResult {
    if outcome.error().is_some() {
        return CallToolResult::error(blocks(outcome));
    }
    let mut structured = None;
    if outcome.content.json {
        structured = first_value(outcome.content());
    }
    if structured.is_none()
        && let Some(schema) = schema.and_then(ResultSchema::advertised)
    {
        // A repeat has a notice after its JSON, and middleware may have changed the text.
        structured = first_value(outcome.content()).filter(|value| schemas::fits(schema, value));
        if structured.is_none() {
            return without_promised_structure(outcome);
        }
    }
    let mut result = CallToolResult::success(blocks(outcome));
    result.structured_content = structured;
    result
}

/// A success must fit the output schema, and the official clients throw away one that does not. As an error, its text
/// still reaches the model.
fn without_promised_structure(outcome: Outcome) -> CallToolResult {
    let mut blocks = blocks(outcome);
    blocks.push(ContentBlock::text(SUCCESS_NOTE));
    CallToolResult::error(blocks)
}

/// The JSON value at the start of `text`, unless a `Value` cannot hold it exactly.
fn first_value(text: &str) -> Option<Value> {
    let value = Deserializer::from_str(text).into_iter().next()?.ok()?;
    (!was_rounded(&value, text)).then_some(value)
}

fn blocks(outcome: Outcome) -> Vec<ContentBlock> {
    let mut blocks = Vec::new();
    for image in outcome.images() {
        blocks.push(ContentBlock::image(image.base64(), image.media_type()));
    }
    for (position, document) in outcome.documents().iter().enumerate() {
        // An embedded resource needs a URI, although nothing can be read from it.
        let uri = format!("attachment:{}", position + 1);
        let file = ResourceContents::blob(document.base64(), uri);
        blocks.push(ContentBlock::resource(
            file.with_mime_type(document.media_type()),
        ));
    }
    let text = outcome.into_content();
    if !text.is_empty() || blocks.is_empty() {
        blocks.insert(0, ContentBlock::text(text));
    }
    blocks
}
