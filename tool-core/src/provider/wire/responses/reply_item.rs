//! One output item of OpenAI Responses.

use crate::json::JsonNode;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{BlockKind, DraftBlock};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::Result;

/// Stands between the parts of a reasoning summary, which are paragraphs.
pub(super) const PARAGRAPH_BREAK: &str = "\n\n";

/// The members of a function's call that its block holds, and those that are for other items.
const CALL_MEMBERS: &[&str] = &["type", "id", "status", "call_id", "name", "arguments"];
const TEXT_MEMBERS: &[&str] = &["content", "summary", "encrypted_content"];

/// What the end of the reply must know about an item besides its block.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum ItemRole {
    #[default]
    Ordinary,
    /// Reasoning that holds only a reference to what the server has stored.
    Reference,
    /// A call of another kind than a function's, which the client must answer unless the reply does.
    Request { kind: String, call_id: String },
    /// The output of such a call.
    Answer { call_id: String },
}

pub(super) fn role(item: JsonNode<'_>) -> ItemRole {
    let call_id = item.get("call_id").id().into_owned();
    let is_empty = || item.get("encrypted_content").is_blank() && text(item).is_empty();
    match &*item.get("type").str() {
        "reasoning" if is_empty() => ItemRole::Reference,
        "" | "function_call" | "message" | "reasoning" => ItemRole::Ordinary,
        kind if kind.ends_with("_output") => ItemRole::Answer { call_id },
        // Only an item that awaits an output has a `call_id` (openai, `types/responses/response_output_item.py`).
        kind if !call_id.is_empty() || kind == "mcp_approval_request" => {
            let kind = kind.to_owned();
            ItemRole::Request { kind, call_id }
        }
        _ => ItemRole::Ordinary,
    }
}

/// The id by which events refer to the item, as JSON text.
pub(super) fn id(item: JsonNode<'_>) -> &str {
    // llama.cpp gives a call no item id, and its events refer to the call's id instead.
    let has_id = !item.get("id").is_blank();
    item.get(if has_id { "id" } else { "call_id" }).raw()
}

pub(super) fn block(item: JsonNode<'_>) -> Result<DraftBlock> {
    let mut block = DraftBlock::new(BlockKind::Opaque);
    block.id = item.get("call_id").id().into();
    block.name = item.get("name").str().into();
    for part in item.list("content") {
        citations::read(part.get("annotations"), &mut block.citations)?;
    }
    match &*item.get("type").str() {
        "" => return Ok(block),
        "function_call" => return Ok(call(item, block)),
        "message" => {
            let refusal = joined(item, "refusal");
            block.kind = if refusal.is_empty() {
                BlockKind::Text
            } else {
                BlockKind::Refusal
            };
            block.text = text(item) + &refusal;
        }
        "reasoning" => {
            block.kind = BlockKind::Reasoning;
            block.text = text(item);
            if block.text.is_empty() {
                block.text = summary(item);
            }
        }
        kind => match kind.strip_suffix("_call") {
            Some(tool) if block.id.is_empty() && !item.get("id").is_blank() => {
                block.id = item.get("id").id().into();
                if block.name.is_empty() {
                    block.name = tool.into();
                }
            }
            _ => block.name.clear(),
        },
    }
    // Any item but a function's call goes back exactly as it came.
    block.native = Native::whole(item.raw());
    Ok(block)
}

fn call(item: JsonNode<'_>, mut block: DraftBlock) -> DraftBlock {
    block.kind = BlockKind::Call;
    block.cut = item.get("status").str() == "incomplete";
    block.text = item.get("arguments").arguments().into();
    block.keep_other_members(item, &[CALL_MEMBERS, TEXT_MEMBERS]);
    for key in ["id", "status"] {
        if !item.get(key).is_blank() {
            block.native.keep(key, item.get(key).raw());
        }
    }
    block
}

/// An item's `content` is a string or a list of parts.
fn text(item: JsonNode<'_>) -> String {
    item.get("content").str().into_owned() + &joined(item, "text")
}

/// One member of each part of an item's `content`.
fn joined(item: JsonNode<'_>, key: &str) -> String {
    let parts = item.list("content");
    parts.map(|part| part.get(key).str()).collect()
}

fn summary(item: JsonNode<'_>) -> String {
    let mut summary = String::new();
    for part in item.list("summary") {
        if !summary.is_empty() {
            summary.push_str(PARAGRAPH_BREAK);
        }
        summary.push_str(&part.get("text").str());
    }
    summary
}
