//! One step of an interaction. A step's content and a stream's deltas have the same form, so this reads those too.

use crate::json::JsonNode;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock, check_count};
use crate::provider::wire::common::reader::Result;

/// The members of Google's own tools' steps that a delta can bring.
const TOOL_MEMBERS: &[&str] = &[
    "id",
    "call_id",
    "name",
    "server_name",
    "arguments",
    "result",
    "is_error",
];

/// Adds the blocks that a whole step, or a step's start, makes.
pub(super) fn add(step: JsonNode<'_>, draft: &mut Draft) -> Result {
    let position = match &*step.get("type").str() {
        // An interaction that is fetched again lists its input too.
        "" | "user_input" | "system_input" | "function_result" => return Ok(()),
        "model_output" => return items(step).try_for_each(|item| add_content(item, draft)),
        "thought" => {
            let position = draft.push(DraftBlock::new(BlockKind::Reasoning))?;
            summarize(step, position, draft)?;
            position
        }
        "function_call" => draft.push(call(step))?,
        kind => draft.push(own_tool(kind, step))?,
    };
    update(step, draft.edit(position));
    Ok(())
}

fn items(step: JsonNode<'_>) -> impl Iterator<Item = JsonNode<'_>> {
    step.list("content").chain(step.list("summary"))
}

fn call(step: JsonNode<'_>) -> DraftBlock {
    let mut block = DraftBlock::new(BlockKind::Call);
    block.id = step.get("id").id().into();
    block.name = step.get("name").id().into();
    block.text = step.get("arguments").arguments().into();
    block
}

/// A step of one of Google's own tools, such as a search. It goes back with every member that it came with.
fn own_tool(kind: &str, step: JsonNode<'_>) -> DraftBlock {
    let mut block = DraftBlock::new(BlockKind::Opaque);
    if let Some(name) = kind.strip_suffix("_call") {
        block.id = step.get("id").id().into();
        block.name = name.into();
    }
    block.keep_other_members(step, &[TOOL_MEMBERS, &["signature"]]);
    block
}

/// Gives a block the members that a later delta may replace.
pub(super) fn update(step: JsonNode<'_>, block: &mut DraftBlock) {
    let signature = step.get("signature");
    if !signature.is_blank() && block.kind != BlockKind::Text {
        block.native.set("signature", signature.raw());
    }
    if block.kind == BlockKind::Opaque {
        block.set_members(step, TOOL_MEMBERS);
    }
}

/// Adds the items of a thought's summary to the block at this position.
pub(super) fn summarize(step: JsonNode<'_>, position: usize, draft: &mut Draft) -> Result {
    for (count, item) in items(step).enumerate() {
        check_count(count)?;
        draft.edit(position).native.push("summary", item.raw());
        draft.append(position, item.get("text"));
    }
    Ok(())
}

/// Adds citations to a block of text.
pub(super) fn annotate(item: JsonNode<'_>, block: &mut DraftBlock) -> Result {
    let annotations = item.get("annotations");
    if !annotations.is_blank() {
        block.native.grow("annotations", annotations.raw());
    }
    citations::read(annotations, &mut block.citations)
}

/// Adds one item of the model's output. What is not text is kept as a step of its own.
pub(super) fn add_content(item: JsonNode<'_>, draft: &mut Draft) -> Result {
    if item.get("type").str() == "text" {
        let position = draft.push(DraftBlock::new(BlockKind::Text))?;
        draft.append(position, item.get("text"));
        return annotate(item, draft.edit(position));
    }
    let mut block = DraftBlock::new(BlockKind::Opaque);
    block.native.keep("type", "\"model_output\"");
    block.native.push("content", item.raw());
    draft.push(block).map(drop)
}
