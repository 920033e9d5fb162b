//! Reasoning in Chat Completions, which has no standard form.
//!
//! DeepSeek and most servers write `reasoning_content` or `reasoning`, OpenRouter adds `reasoning_details`, and
//! Mistral has thinking chunks in the `content`.

use std::mem::take;

use jiter::Peek;

use super::reply_message::Message;
use crate::json::raw::{is_blank, quote};
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::{Result, Scanner};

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
        message: &Message<'_>,
        is_whole: bool,
        draft: &mut Draft,
    ) -> Result {
        // A server that fills several members writes the same text in each.
        let mut readable = "";
        if !is_blank(message.reasoning) {
            draft.native.grow("reasoning", message.reasoning);
            readable = message.reasoning;
        }
        // DeepSeek wants this member back even when it is empty.
        if message.reasoning_content.starts_with('"') {
            draft
                .native
                .grow("reasoning_content", message.reasoning_content);
            if readable.is_empty() {
                readable = message.reasoning_content;
            }
        }
        self.show(readable, draft)?;
        if is_blank(message.reasoning_details) {
            return Ok(());
        }
        let mut members = Vec::new();
        Scanner::new(message.reasoning_details).array(|json| {
            members.clear();
            json.object(|json, key| {
                members.push((key, json.raw()?));
                Ok(())
            })?;
            self.add_detail(&members, is_whole, &mut draft.native);
            if is_blank(readable) {
                self.show(member(&members, "text"), draft)?;
                self.show(member(&members, "summary"), draft)?;
            }
            Ok(())
        })
    }

    /// Adds a JSON string to the readable text.
    fn show(&mut self, string: &str, draft: &mut Draft) -> Result {
        if is_blank(string) {
            return Ok(());
        }
        let text = Scanner::new(string).text(&mut draft.carried)?;
        let position = match self.block {
            Some(position) => position,
            None => draft.push(DraftBlock::new(Kind::Reasoning))?,
        };
        self.block = Some(position);
        draft.edit(position).append(text);
        Ok(())
    }

    fn add_detail(&mut self, members: &[(&str, &str)], is_whole: bool, message: &mut Native) {
        let kind = member(members, "type");
        let index = member(members, "index").parse().ok();
        let is_text = matches!(kind, "\"reasoning.text\"" | "\"reasoning.summary\"");
        let is_same_entry = kind == self.entry_type && index == self.entry_index;
        // A signature covers the text before it, so none may be added.
        let is_sealed = self.entry.has("signature") && !is_blank(member(members, "text"));
        let continues = !is_whole && is_text && is_same_entry && !is_sealed;
        if !continues {
            self.close_entry(message);
            kind.clone_into(&mut self.entry_type);
            self.entry_index = index;
        }
        for &(key, value) in members {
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

fn member<'a>(members: &[(&str, &'a str)], wanted: &str) -> &'a str {
    let found = members.iter().find(|(key, _)| *key == wanted);
    found.map_or("", |(_, value)| value)
}

/// The members of one of Mistral's thinking chunks, as JSON text.
#[derive(Default)]
pub(super) struct ThinkingChunk<'a> {
    pub(super) content: &'a str,
    pub(super) signature: &'a str,
    pub(super) closed: &'a str,
}

impl ThinkingChunk<'_> {
    /// A signature covers the text before it, so text after one is a new thought.
    pub(super) fn is_new_after(&self, last: &DraftBlock) -> bool {
        last.native.has("signature") && !is_blank(self.content)
    }
}

/// Joins the pieces of a thought, so that it goes back as one text and not as one for each token.
#[derive(Debug, Default)]
pub(super) struct ThinkingChunks {
    block: Option<usize>,
    /// How much of that block's text is in its native list.
    listed: usize,
}

impl ThinkingChunks {
    pub(super) fn add(
        &mut self,
        chunk: &ThinkingChunk<'_>,
        position: usize,
        draft: &mut Draft,
    ) -> Result {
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
        for (key, value) in [("signature", chunk.signature), ("closed", chunk.closed)] {
            if !is_blank(value) {
                block.native.set(key, value);
            }
        }
        if chunk.content.is_empty() {
            return Ok(());
        }
        let mut json = Scanner::new(chunk.content);
        if json.peek()? == Peek::String {
            block.append(json.string()?);
            return Ok(());
        }
        json.array(|json| {
            let start = json.mark()?;
            if let Some(text) = json.string_member("text")? {
                draft.blocks[position].append(text);
            } else {
                self.flush(draft);
                draft.blocks[position]
                    .native
                    .push("thinking", json.since(start));
            }
            Ok(())
        })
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
