//! Replies of Anthropic Messages. The events are those of `types/raw_*.py` in Anthropic's Python SDK.

use std::collections::BTreeMap;
use std::mem::take;

use crate::json::{self, JsonNode};
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock};
use crate::provider::wire::common::reader::{FormatReader, Result, check_error};
use crate::provider::wire::common::usage::Tokens;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct AnthropicReader {
    /// Each streamed block's position, by its index.
    by_index: BTreeMap<u64, usize>,
}

impl FormatReader for AnthropicReader {
    fn read(&mut self, _: &[u8], event: JsonNode<'_>, draft: &mut Draft) -> Result {
        // A whole reply is a message. A stream's first event holds one, and a later `delta` updates it.
        let message = event.get("message");
        let delta = event.get("delta");
        for message in [message, delta, event] {
            read_metadata(message, draft)?;
        }
        read_content(message, draft)?;
        read_content(event, draft)?;

        let index = event.get("index").count();
        match &*event.get("type").str() {
            "content_block_start" => self.start(index, event.get("content_block"), draft)?,
            "content_block_delta" => self.extend(index, delta, draft)?,
            // A relay that retries must not add a second set of calls to the first.
            "message_start" if !self.by_index.is_empty() => return Err(ReplyError::failed()),
            "message_start" => draft.recognized = true,
            "message_stop" => draft.ended = true,
            "error" => return Err(ReplyError::reported(event.raw())),
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        // Every call starts with `{}`, which says nothing of one that was cut before its fragments.
        if draft.imposed_stop == Some(Stop::Length)
            && let Some(last) = draft.blocks.last_mut()
            && last.initial_arguments == "{}"
        {
            last.initial_arguments.clear();
        }
        // The input of one of Anthropic's own tools is streamed like a call's.
        for block in &mut draft.blocks {
            let input = block.text.trim_ascii();
            if block.kind == BlockKind::Opaque && json::is_value(input) {
                block.native.set("input", input);
            }
        }
        // The API refuses a use of one of its own tools that has no result, unless the turn is paused.
        if !matches!(draft.imposed_stop, None | Some(Stop::Paused)) {
            let is_tool_use =
                |last: &mut DraftBlock| last.kind == BlockKind::Opaque && last.native.has("input");
            while draft.blocks.pop_if(is_tool_use).is_some() {}
        }
    }
}

impl AnthropicReader {
    fn start(&mut self, index: Option<u64>, source: JsonNode<'_>, draft: &mut Draft) -> Result {
        if !source.exists() {
            return Ok(());
        }
        let mut block = read_block(source)?;
        if block.kind == BlockKind::Call {
            block.initial_arguments = take(&mut block.text);
        }
        let position = draft.push(block)?;
        self.by_index.extend(index.map(|index| (index, position)));
        Ok(())
    }

    fn extend(&self, index: Option<u64>, delta: JsonNode<'_>, draft: &mut Draft) -> Result {
        let text = delta.get("text").piece(&mut draft.carried);
        let arguments = delta.get("partial_json").arguments();
        let last = draft.blocks.len().checked_sub(1);
        let found = index.map_or(last, |index| self.by_index.get(&index).copied());
        let is_text = |position: &usize| draft.blocks[*position].kind == BlockKind::Text;
        let position = match found {
            // Some relays never start a text block.
            _ if !text.is_empty() => match found.filter(is_text).or(last.filter(is_text)) {
                Some(position) => position,
                None => draft.push(DraftBlock::new(BlockKind::Text))?,
            },
            Some(position) => position,
            None if arguments.is_empty() => return Ok(()),
            None => {
                let message = "the stream has arguments for a call that it never started";
                return Err(ReplyError::malformed(message));
            }
        };

        let block = draft.edit(position);
        let content = delta.get("content");
        match block.kind {
            BlockKind::Text if arguments.is_empty() => {
                block.text.push_str(&text);
                let citation = delta.get("citation");
                if !citation.is_blank() {
                    block.native.push("citations", citation.raw());
                    citations::read(citation, &mut block.citations)?;
                }
            }
            BlockKind::Call | BlockKind::Opaque if content.is_blank() => {
                block.append_arguments(&arguments);
            }
            BlockKind::Opaque => block.native.grow("content", content.raw()),
            BlockKind::Reasoning if arguments.is_empty() => {
                block.set_members(delta, &["signature"]);
                let thinking = delta.get("thinking");
                if thinking.exists() {
                    block.native.grow("thinking", thinking.raw());
                    draft.append(position, thinking);
                }
            }
            _ => {
                let message = "the stream has arguments for a block that is not a call";
                return Err(ReplyError::malformed(message));
            }
        }
        Ok(())
    }
}

fn read_metadata(message: JsonNode<'_>, draft: &mut Draft) -> Result {
    draft.identify(message.get("id"), message.get("model"));
    draft.counts.read(message.get("usage"), tokens_of);
    draft.stop_for(&message.get("stop_reason").str());
    let details = message.get("stop_details");
    let is_refusal = !details.get("type").exists() || details.get("type").str() == "refusal";
    let explanation = details.get("explanation").str();
    if is_refusal && !explanation.is_empty() {
        draft.refusal = explanation.into();
    }
    check_error(message)
}

fn read_content(message: JsonNode<'_>, draft: &mut Draft) -> Result {
    for content in message.all("content") {
        draft.recognized |= content.is_list();
        if content.is_string() {
            let position = draft.push(DraftBlock::new(BlockKind::Text))?;
            draft.edit(position).text = content.str().into();
        }
        for source in content.items() {
            draft.push(read_block(source)?)?;
        }
    }
    Ok(())
}

/// Reads one content block, whole or as a stream starts it.
fn read_block(source: JsonNode<'_>) -> Result<DraftBlock> {
    const HEAD: &[&str] = &["type", "id", "name", "text"];
    const STREAMED: &[&str] = &["thinking", "signature", "content"];
    let input = source.get("input");
    let (kind, text) = match &*source.get("type").str() {
        "text" => (BlockKind::Text, source.get("text").str()),
        "tool_use" if input.is_null() || input.raw() == "\"\"" => (BlockKind::Call, "".into()),
        "tool_use" => (BlockKind::Call, input.raw().into()),
        "thinking" | "redacted_thinking" => (BlockKind::Reasoning, source.get("thinking").str()),
        _ => (BlockKind::Opaque, "".into()),
    };
    let mut block = DraftBlock::new(kind);
    block.id = source.get("id").id().into();
    block.name = source.get("name").id().into();
    block.text = text.into();
    block.keep_other_members(source, &[HEAD, STREAMED, &["input", "citations"]]);
    block.set_members(source, STREAMED);
    let cited = source.get("citations");
    if !cited.is_blank() {
        block.native.set("citations", cited.raw());
        citations::read(cited, &mut block.citations)?;
    }
    // A block that is neither text nor a call goes back with all of its members.
    if matches!(kind, BlockKind::Reasoning | BlockKind::Opaque) {
        for key in HEAD.iter().filter(|key| source.get(key).exists()) {
            block.native.keep(key, source.get(key).raw());
        }
        block.set_members(source, &["input"]);
    }
    Ok(block)
}

fn tokens_of(key: &str) -> Option<Tokens> {
    Some(match key {
        "input_tokens" => Tokens::Input,
        "output_tokens" => Tokens::Output,
        "cache_read_input_tokens" => Tokens::CacheReadApart,
        "cache_creation_input_tokens" => Tokens::CacheWriteApart,
        "thinking_tokens" => Tokens::Reasoning,
        "output_tokens_details" => Tokens::Details,
        _ => return None,
    })
}
