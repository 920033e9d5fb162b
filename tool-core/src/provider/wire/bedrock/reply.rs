//! Reading a reply of Converse or `ConverseStream`. The shapes are those of botocore's `service-2.json`.

use std::collections::BTreeMap;
use std::mem::take;

use crate::json::quote;
use crate::json::{self, JsonNode};
use crate::provider::ReplyError;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock};
use crate::provider::wire::common::reader::{FormatReader, Result, StreamEnd, check_error};
use crate::provider::wire::common::usage::Tokens;

/// The key of a block, in a reply and in a stream's starts and deltas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum BlockKey {
    Text,
    Reasoning,
    ToolUse,
    ToolResult,
}

#[derive(Debug, Default)]
pub(super) struct BedrockReader {
    /// The index of the block that is being read.
    index: u64,
    /// The position in the draft of each block that deltas can extend, by its index and its key.
    open: BTreeMap<(u64, BlockKey), usize>,
    /// The calls and results of Bedrock's own tools. Their members are put under their key at the end.
    served: Vec<(usize, BlockKey)>,
    has_metadata: bool,
}

impl FormatReader for BedrockReader {
    fn read(&mut self, name: &[u8], event: JsonNode<'_>, draft: &mut Draft) -> Result {
        match name {
            // A relay that retries must not add a second set of calls to the first.
            b"messageStart" if !draft.blocks.is_empty() => return Err(ReplyError::failed()),
            b"messageStart" => draft.recognized = true,
            b"messageStop" => draft.ended = true,
            b"metadata" => self.has_metadata = true,
            b"contentBlockStart" | b"contentBlockDelta" => {
                self.index = event.get("contentBlockIndex").count().unwrap_or(0);
                self.start(event.get("start"), draft)?;
                return self.extend(event.get("delta"), draft);
            }
            _ => {}
        }
        draft.counts.read(event.get("usage"), tokens_of);
        draft.stop_for(&event.get("stopReason").str());
        check_error(event)?;
        let message = event.get("output").get("message");
        draft.recognized |= message.get("content").is_list();
        for block in message.list("content") {
            // Each block gets an index of its own, as it would in a stream.
            self.index = draft.blocks.len() as u64;
            self.start(block, draft)?;
        }
        Ok(())
    }

    /// The usage follows `messageStop`, in an event of its own.
    fn stream_end(&self) -> StreamEnd {
        if self.has_metadata {
            StreamEnd::FinalEvent
        } else {
            StreamEnd::FinishReason
        }
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        for block in &mut draft.blocks {
            let is_readable = !block.text.is_empty() || block.native.has("signature");
            if block.kind == BlockKind::Reasoning && is_readable {
                block.native.set("text", &quote(&block.text));
            }
        }
        for &(position, key) in &self.served {
            wrap(&mut draft.blocks[position], key);
        }
        // A call to one of Bedrock's own tools cannot go back without its result.
        if draft.imposed_stop.is_some()
            && let Some(&(position, BlockKey::ToolUse)) = self.served.last()
        {
            draft.blocks.remove(position);
        }
    }
}

impl BedrockReader {
    /// Reads a whole block, or a block's start in a stream. Its one member says what it is.
    fn start(&mut self, block: JsonNode<'_>, draft: &mut Draft) -> Result {
        for (key, value) in block.members().filter(|(_, value)| !value.is_null()) {
            match key {
                "toolUse" => _ = self.open(BlockKey::ToolUse, tool_use(value), draft)?,
                "toolResult" => _ = self.open(BlockKey::ToolResult, tool_result(value), draft)?,
                "text" => self.text(BlockKey::Text, value, draft)?,
                "reasoningContent" => self.reasoning(value, draft)?,
                // A stream sends this as text and citations.
                "citationsContent" => {
                    for delta in value.list("content") {
                        self.extend(delta, draft)?;
                    }
                    for citation in value.list("citations").filter(|item| !item.is_null()) {
                        self.citation(citation, draft)?;
                    }
                }
                _ => {
                    let position = draft.push(DraftBlock::new(BlockKind::Opaque))?;
                    draft.edit(position).native.keep(key, value.raw());
                }
            }
        }
        Ok(())
    }

    fn extend(&mut self, delta: JsonNode<'_>, draft: &mut Draft) -> Result {
        for (key, value) in delta.members().filter(|(_, value)| !value.is_null()) {
            match key {
                "text" => self.text(BlockKey::Text, value, draft)?,
                "citation" => self.citation(value, draft)?,
                "reasoningContent" => self.reasoning(value, draft)?,
                "toolUse" => {
                    let position = self.find(BlockKey::ToolUse, draft)?;
                    let fragment = value.get("input").arguments();
                    draft.edit(position).append_arguments(&fragment);
                }
                "toolResult" => {
                    let position = self.find(BlockKey::ToolResult, draft)?;
                    draft.edit(position).native.grow("content", value.raw());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn text(&mut self, key: BlockKey, text: JsonNode<'_>, draft: &mut Draft) -> Result {
        let position = self.find(key, draft)?;
        draft.append(position, text);
        Ok(())
    }

    fn reasoning(&mut self, content: JsonNode<'_>, draft: &mut Draft) -> Result {
        // A whole reply nests the text and its signature, and a stream does not.
        for (key, value) in content
            .get("reasoningText")
            .members()
            .chain(content.members())
        {
            match key {
                "text" => self.text(BlockKey::Reasoning, value, draft)?,
                "signature" if value.is_string() => {
                    let position = self.find(BlockKey::Reasoning, draft)?;
                    draft.edit(position).native.grow("signature", value.raw());
                }
                // Each piece is base64 of its own, so two cannot be joined as text.
                "redactedContent" if value.is_string() => {
                    let position = draft.push(DraftBlock::new(BlockKind::Reasoning))?;
                    draft.edit(position).native.keep(key, value.raw());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A web page's address is under `location`, apart from its title.
    fn citation(&mut self, source: JsonNode<'_>, draft: &mut Draft) -> Result {
        let position = self.find(BlockKey::Text, draft)?;
        let cited = &mut draft.edit(position).citations;
        let known = cited.len();
        citations::read(source, cited)?;
        citations::read(source.get("location"), cited)?;
        if cited.len() == known + 2 {
            cited[known].url = cited.remove(known + 1).url;
        }
        Ok(())
    }

    /// The position of the block that a delta adds to. Text and reasoning have no start, so a delta makes them.
    fn find(&mut self, key: BlockKey, draft: &mut Draft) -> Result<usize> {
        match (self.open.get(&(self.index, key)), key) {
            (Some(&position), _) => Ok(position),
            (None, BlockKey::Text) => self.open(key, DraftBlock::new(BlockKind::Text), draft),
            (None, BlockKey::Reasoning) => {
                self.open(key, DraftBlock::new(BlockKind::Reasoning), draft)
            }
            (None, _) => Err(ReplyError::malformed(
                "the stream extends a call or a result that it never started",
            )),
        }
    }

    fn open(&mut self, key: BlockKey, block: DraftBlock, draft: &mut Draft) -> Result<usize> {
        let position = draft.push(block)?;
        self.open.insert((self.index, key), position);
        if draft.blocks[position].kind == BlockKind::Opaque {
            self.served.push((position, key));
        }
        Ok(position)
    }
}

fn tool_use(source: JsonNode<'_>) -> DraftBlock {
    let mut block = DraftBlock::new(BlockKind::Call);
    if source.get("type").str() == "server_tool_use" {
        block.kind = BlockKind::Opaque;
    }
    block.id = source.get("toolUseId").id().into();
    block.name = source.get("name").id().into();
    // Repeated arguments are joined, which makes them invalid, so that neither runs.
    block.text = source.all("input").map(JsonNode::arguments).collect();
    block
}

fn tool_result(source: JsonNode<'_>) -> DraftBlock {
    let mut block = DraftBlock::new(BlockKind::Opaque);
    for (key, value) in source.members().filter(|(_, value)| !value.is_blank()) {
        match key {
            "content" => block.native.set("content", value.raw()),
            _ => block.native.keep(key, value.raw()),
        }
    }
    block
}

/// Gives a call or result of Bedrock's own tools the form in which it goes back.
fn wrap(block: &mut DraftBlock, key: BlockKey) {
    let mut members = take(&mut block.native);
    if key == BlockKey::ToolResult {
        members.grow("content", "[]");
        block.native.keep("toolResult", &members.finish());
        return;
    }
    members.keep("toolUseId", &quote(&block.id));
    members.keep("name", &quote(&block.name));
    members.keep("type", "\"server_tool_use\"");
    let input = block.text.trim_ascii();
    members.keep("input", if json::is_value(input) { input } else { "{}" });
    block.native.keep("toolUse", &members.finish());
}

fn tokens_of(key: &str) -> Option<Tokens> {
    Some(match key {
        "inputTokens" => Tokens::Input,
        "outputTokens" => Tokens::Output,
        "totalTokens" => Tokens::Total,
        "cacheReadInputTokens" => Tokens::CacheReadApart,
        "cacheWriteInputTokens" => Tokens::CacheWriteApart,
        _ => return None,
    })
}
