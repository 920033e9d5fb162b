//! Reading a reply of Converse or `ConverseStream`. The shapes are those of botocore's `service-2.json`.

use std::collections::BTreeMap;
use std::mem::take;

use jiter::Peek;

use crate::json::raw::{is_blank, quote};
use crate::provider::ReplyError;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::wire::common::reader::{Result, Scanner};
use crate::provider::wire::common::usage::Count;

/// The key of a block, in a reply and in a stream's starts and deltas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Key {
    Text,
    Reasoning,
    ToolUse,
    ToolResult,
}

#[derive(Debug, Default)]
pub(super) struct BedrockReader {
    /// The position in the draft of each block that deltas can extend, by its [`Key`] and then its index in the stream.
    open: [BTreeMap<u64, usize>; Key::ToolResult as usize + 1],
    /// The calls and results of Bedrock's own tools. Their members are put under their key at the end.
    served: Vec<(usize, Key)>,
    has_metadata: bool,
}

impl FormatReader for BedrockReader {
    fn read(&mut self, event: &[u8], json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        match event {
            // A relay that retries must not add a second set of calls to the first.
            b"messageStart" if !draft.blocks.is_empty() => return Err(ReplyError::failed()),
            b"messageStart" => draft.recognized = true,
            b"messageStop" => draft.ended = true,
            b"metadata" => self.has_metadata = true,
            b"contentBlockStart" | b"contentBlockDelta" => return self.block_event(json, draft),
            _ => {}
        }
        json.object(|json, key| match key {
            "output" => json.member("message", |json| self.message(json, draft)),
            "stopReason" => {
                let reason = json.string()?;
                let stop = imposed_stop(&reason);
                draft.recognized |= !reason.is_empty();
                draft.finish_with(reason, stop);
                Ok(())
            }
            "usage" => draft.counts.read(json, count_of),
            "error" => check_error(json),
            _ => json.skip(),
        })
    }

    /// The usage follows `messageStop`, in an event of its own.
    fn stream_end(&self) -> StreamEnd {
        if self.has_metadata {
            StreamEnd::FinalEvent
        } else {
            StreamEnd::FinishReason
        }
    }

    fn size(&self) -> usize {
        let open: usize = self.open.iter().map(BTreeMap::len).sum();
        (open + self.served.len()) * size_of::<(u64, usize)>()
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        for block in &mut draft.blocks {
            let is_readable = !block.text.is_empty() || block.native.has("signature");
            if block.kind == Kind::Reasoning && is_readable {
                block.native.set("text", &quote(&block.text));
            }
        }
        for &(at, key) in &self.served {
            wrap(&mut draft.blocks[at], key);
        }
        // A call to one of Bedrock's own tools cannot go back without its result.
        if draft.imposed_stop.is_some()
            && let Some(&(at, Key::ToolUse)) = self.served.last()
        {
            draft.blocks.remove(at);
        }
    }
}

impl BedrockReader {
    /// Reads the message of a whole reply.
    fn message(&mut self, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        json.member("content", |json| {
            draft.recognized |= json.peek()? == Peek::Array;
            json.array(|json| {
                // Each block gets an index of its own, as it would in a stream.
                let index = draft.blocks.len() as u64;
                json.object(|json, key| self.start(index, key, json, draft))
            })
        })
    }

    fn block_event(&mut self, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        let mut index = None;
        // The index may follow what it is for. Only a delta is frequent enough to be read at once where it can be.
        let mut start = None;
        let mut delta = None;
        json.object(|json, key| {
            match (key, index) {
                ("contentBlockIndex", _) => index = json.count()?,
                ("start", _) => start = Some(json.raw()?),
                ("delta", Some(index)) if start.is_none() => self.delta(index, json, draft)?,
                ("delta", _) => delta = Some(json.raw()?),
                _ => json.skip()?,
            }
            Ok(())
        })?;
        let index = index.unwrap_or(0);
        if let Some(start) = start {
            Scanner::new(start).object(|json, key| self.start(index, key, json, draft))?;
        }
        if let Some(delta) = delta {
            self.delta(index, &mut Scanner::new(delta), draft)?;
        }
        Ok(())
    }

    fn delta(&mut self, index: u64, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        json.object(|json, key| self.extend(index, key, json, draft))
    }

    /// Reads the one member of a whole block, or of a block's start in a stream.
    fn start(
        &mut self,
        index: u64,
        key: &str,
        json: &mut Scanner<'_>,
        draft: &mut Draft,
    ) -> Result {
        let (key, block) = match key {
            _ if json.peek()? == Peek::Null => return json.skip(),
            "toolUse" => (Key::ToolUse, tool_use(json)?),
            "toolResult" => (Key::ToolResult, tool_result(json)?),
            "text" | "reasoningContent" => return self.extend(index, key, json, draft),
            "citationsContent" => return self.cited_text(index, json, draft),
            _ => {
                let mut block = DraftBlock::new(Kind::Opaque);
                block.native.keep(key, json.raw()?);
                return draft.push(block).map(drop);
            }
        };
        let is_served = block.kind == Kind::Opaque;
        let at = draft.push(block)?;
        self.open[key as usize].insert(index, at);
        if is_served {
            self.served.push((at, key));
        }
        Ok(())
    }

    /// Reads the one member of a delta.
    fn extend(
        &mut self,
        index: u64,
        key: &str,
        json: &mut Scanner<'_>,
        draft: &mut Draft,
    ) -> Result {
        match key {
            _ if json.peek()? == Peek::Null => json.skip()?,
            "text" => {
                let text = json.text(&mut draft.carried)?;
                self.unstarted(index, Key::Text, draft)?.append(text);
            }
            "citation" => {
                let block = self.unstarted(index, Key::Text, draft)?;
                read_citation(json.raw()?, block)?;
            }
            "reasoningContent" => {
                json.object(|json, key| self.reasoning(index, key, json, draft))?;
            }
            "toolUse" => {
                let block = self.started(index, Key::ToolUse, draft)?;
                json.member("input", |json| {
                    block.append_arguments(json.arguments()?);
                    Ok(())
                })?;
            }
            "toolResult" => {
                let block = self.started(index, Key::ToolResult, draft)?;
                block.native.grow("content", json.raw()?);
            }
            _ => json.skip()?,
        }
        Ok(())
    }

    /// Reads a member of `reasoningContent`. A whole reply nests the text and its signature, and a stream does not.
    fn reasoning(
        &mut self,
        index: u64,
        key: &str,
        json: &mut Scanner<'_>,
        draft: &mut Draft,
    ) -> Result {
        match key {
            "reasoningText" => json.object(|json, key| match key {
                "text" | "signature" => self.reasoning(index, key, json, draft),
                _ => json.skip(),
            })?,
            "text" => {
                let text = json.text(&mut draft.carried)?;
                self.unstarted(index, Key::Reasoning, draft)?.append(text);
            }
            "signature" if json.peek()? == Peek::String => {
                let block = self.unstarted(index, Key::Reasoning, draft)?;
                block.native.grow("signature", json.raw()?);
            }
            // Each piece is base64 of its own, so two cannot be joined as text.
            "redactedContent" if json.peek()? == Peek::String => {
                let mut block = DraftBlock::new(Kind::Reasoning);
                block.native.keep(key, json.raw()?);
                draft.push(block)?;
            }
            _ => json.skip()?,
        }
        Ok(())
    }

    /// Reads `citationsContent`, which a stream sends as text and citations.
    fn cited_text(&mut self, index: u64, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        json.object(|json, key| match key {
            "content" => {
                json.array(|json| json.object(|json, key| self.extend(index, key, json, draft)))
            }
            "citations" => json.array(|json| self.extend(index, "citation", json, draft)),
            _ => json.skip(),
        })
    }

    /// The block of text or reasoning at this index. Those have no start, so their first delta makes them.
    fn unstarted<'d>(
        &mut self,
        index: u64,
        key: Key,
        draft: &'d mut Draft,
    ) -> Result<&'d mut DraftBlock> {
        if let Some(&at) = self.open[key as usize].get(&index) {
            return Ok(draft.edit(at));
        }
        let kind = if key == Key::Text {
            Kind::Text
        } else {
            Kind::Reasoning
        };
        let at = draft.push(DraftBlock::new(kind))?;
        self.open[key as usize].insert(index, at);
        Ok(draft.edit(at))
    }

    fn started<'d>(
        &self,
        index: u64,
        key: Key,
        draft: &'d mut Draft,
    ) -> Result<&'d mut DraftBlock> {
        match self.open[key as usize].get(&index) {
            Some(&at) => Ok(draft.edit(at)),
            None => Err(ReplyError::malformed(
                "the stream extends a call or a result that it never started",
            )),
        }
    }
}

fn tool_use(json: &mut Scanner<'_>) -> Result<DraftBlock> {
    let mut block = DraftBlock::new(Kind::Call);
    json.object(|json, key| {
        match key {
            "toolUseId" => block.id = json.id()?.into_owned(),
            "name" => block.name = json.id()?.into_owned(),
            "input" => block.append(json.arguments()?),
            "type" => {
                if json.string()? == "server_tool_use" {
                    block.kind = Kind::Opaque;
                }
            }
            _ => json.skip()?,
        }
        Ok(())
    })?;
    Ok(block)
}

fn tool_result(json: &mut Scanner<'_>) -> Result<DraftBlock> {
    let mut block = DraftBlock::new(Kind::Opaque);
    json.object(|json, key| {
        match (key, json.raw()?) {
            (_, value) if is_blank(value) => {}
            ("content", content) => block.native.set("content", content),
            (_, value) => block.native.keep(key, value),
        }
        Ok(())
    })?;
    Ok(block)
}

/// A web page's address is under `location`, apart from its title.
fn read_citation(source: &str, block: &mut DraftBlock) -> Result {
    let known = block.citations.len();
    citations::read(&mut Scanner::new(source), &mut block.citations)?;
    Scanner::new(source).member("location", |json| {
        citations::read(json, &mut block.citations)
    })?;
    if block.citations.len() == known + 2 {
        block.citations[known].url = block.citations.remove(known + 1).url;
    }
    Ok(())
}

fn count_of(key: &str) -> Option<Count> {
    Some(match key {
        "inputTokens" => Count::Input,
        "outputTokens" => Count::Output,
        "totalTokens" => Count::Total,
        "cacheReadInputTokens" => Count::CacheReadApart,
        "cacheWriteInputTokens" => Count::CacheWriteApart,
        _ => return None,
    })
}

/// Gives a call or result of Bedrock's own tools the form in which it goes back.
fn wrap(block: &mut DraftBlock, key: Key) {
    let mut members = take(&mut block.native);
    if key == Key::ToolResult {
        members.grow("content", "[]");
        block.native.keep("toolResult", &members.finish());
        return;
    }
    members.keep("toolUseId", &quote(&block.id));
    members.keep("name", &quote(&block.name));
    members.keep("type", "\"server_tool_use\"");
    let input = block.text.trim_ascii();
    let is_json = Scanner::new(input).raw() == Ok(input);
    members.keep("input", if is_json { input } else { "{}" });
    block.native.keep("toolUse", &members.finish());
}
