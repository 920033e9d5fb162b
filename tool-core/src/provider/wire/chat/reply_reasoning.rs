//! Reasoning in Chat Completions, which has no standard form.
//!
//! DeepSeek and most servers write `reasoning_content` or `reasoning`, OpenRouter adds `reasoning_details`, and
//! Mistral has thinking chunks in the `content`.

use std::mem::take;

use crate::json::JsonNode;
use crate::json::quote;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::Result;

/// The reasoning in a message's own members. They go back as they came, and one block holds their readable text.
#[derive(Debug, Default)]
pub(super) struct MessageReasoning {
    block: Option<usize>,
    /// The last entry of `reasoning_details`. A stream sends one entry in many pieces of the same type and index.
    entry: Native,
    entry_type: String,
    entry_index: Option<u64>,
}

impl MessageReasoning {
    pub(super) fn add(
        &mut self,
        message: JsonNode<'_>,
        is_whole: bool,
        draft: &mut Draft,
    ) -> Result {
        // A server that fills several members writes the same text in each.
        let mut readable = JsonNode::default();
        let content = message.get("reasoning_content");
        // DeepSeek wants this member back even when it is empty.
        if content.is_string() {
            draft.native.grow("reasoning_content", content.raw());
            readable = content;
        }
        let reasoning = message.get("reasoning");
        if !reasoning.is_blank() {
            draft.native.grow("reasoning", reasoning.raw());
            readable = reasoning;
        }
        self.show(readable, draft)?;
        for detail in message.get("reasoning_details").items() {
            self.add_detail(detail, is_whole, &mut draft.native);
            if readable.is_blank() {
                self.show(detail.get("text"), draft)?;
                self.show(detail.get("summary"), draft)?;
            }
        }
        Ok(())
    }

    /// Adds a string to the readable text.
    fn show(&mut self, text: JsonNode<'_>, draft: &mut Draft) -> Result {
        if text.is_blank() {
            return Ok(());
        }
        let position = match self.block {
            Some(position) => position,
            None => draft.push(DraftBlock::new(BlockKind::Reasoning))?,
        };
        self.block = Some(position);
        draft.append(position, text);
        Ok(())
    }

    fn add_detail(&mut self, detail: JsonNode<'_>, is_whole: bool, message: &mut Native) {
        let kind = detail.get("type").raw();
        let index = detail.get("index").raw().parse().ok();
        let is_text = matches!(kind, "\"reasoning.text\"" | "\"reasoning.summary\"");
        let is_same_entry = kind == self.entry_type && index == self.entry_index;
        // A signature covers the text before it, so none may be added.
        let is_sealed = self.entry.has("signature") && !detail.get("text").is_blank();
        let continues = !is_whole && is_text && is_same_entry && !is_sealed;
        if !continues {
            self.close_entry(message);
            kind.clone_into(&mut self.entry_type);
            self.entry_index = index;
        }
        for (key, value) in detail.members() {
            let value = value.raw();
            match key {
                "text" => self.entry.grow("text", value),
                "summary" => self.entry.grow("summary", value),
                "signature" => self.entry.set("signature", value),
                "format" => self.entry.set("format", value),
                "id" => self.entry.set("id", value),
                _ if continues => {}
                _ => self.entry.keep(key, value),
            }
        }
    }

    fn close_entry(&mut self, message: &mut Native) {
        if !self.entry.is_empty() {
            message.push("reasoning_details", &take(&mut self.entry).finish());
        }
    }

    pub(super) fn size(&self) -> usize {
        self.entry.len()
    }

    pub(super) fn finish(mut self, draft: &mut Draft) {
        self.close_entry(&mut draft.native);
        // A whole message has its reasoning first, so a streamed one gets the same order.
        if let Some(position) = self.block {
            draft.blocks[..=position].rotate_right(1);
        }
    }
}

/// Joins Mistral's thinking chunks of one thought, so that it goes back as one text and not as one for each token.
#[derive(Debug, Default)]
pub(super) struct ThinkingChunks {
    block: Option<usize>,
    /// How much of that block's text is in its native list.
    listed: usize,
}

impl ThinkingChunks {
    pub(super) fn add(&mut self, chunk: JsonNode<'_>, position: usize, draft: &mut Draft) {
        if self.block != Some(position) {
            self.flush(draft);
            self.block = Some(position);
            self.listed = 0;
        }
        let block = draft.edit(position);
        if block.native.is_empty() {
            block.native.keep("type", "\"thinking\"");
            block.native.set("thinking", "[]");
        }
        for key in ["signature", "closed"] {
            if !chunk.get(key).is_blank() {
                block.native.set(key, chunk.get(key).raw());
            }
        }
        let thinking = chunk.get("thinking");
        block.text.push_str(&thinking.str());
        for item in thinking.items() {
            let text = item.get("text");
            if text.exists() {
                draft.blocks[position].text.push_str(&text.str());
            } else {
                self.flush(draft);
                draft.blocks[position].native.push("thinking", item.raw());
            }
        }
    }

    /// Adds the text that has gathered to the block's native list.
    pub(super) fn flush(&mut self, draft: &mut Draft) {
        let Some(position) = self.block else { return };
        let block = &mut draft.blocks[position];
        let text = &block.text[self.listed..];
        if !text.is_empty() {
            let item = format!(r#"{{"type":"text","text":{}}}"#, quote(text));
            block.native.push("thinking", &item);
            self.listed = block.text.len();
        }
    }
}
