//! Anthropic Messages.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiter::Peek;

use crate::provider::wire::common::cursor::{Cursor, Result};
use crate::provider::wire::common::draft::{Block, Draft, Kind, veto};
use crate::provider::wire::common::raw::{is_blank, quote};
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct AnthropicReader {
    /// Each streamed block's position, by its index.
    by_index: BTreeMap<u64, usize>,
    /// The blocks that a stream started with an `input`, which stands unless fragments replace it.
    inputs: Vec<(usize, String)>,
}

/// A `delta`. The `&str` fields are JSON text.
#[derive(Default)]
struct Delta<'a> {
    text: Cow<'a, str>,
    partial_json: Cow<'a, str>,
    thinking: &'a str,
    signature: &'a str,
    citation: &'a str,
    content: &'a str,
}

impl FormatReader for AnthropicReader {
    /// Reads a message or an event. Their members do not clash, so the type need not come first.
    fn read(&mut self, _: &str, json: &mut Cursor<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        let (mut kind, mut index, mut started, mut delta) = ("", None, None, None);
        json.object(|json, key| match key {
            "type" => json.raw().map(|raw| kind = raw),
            "index" => json.count().map(|count| index = count),
            "content_block" => block(json).map(|block| started = Some(block)),
            "delta" => delta.insert(Delta::default()).read(json, draft),
            "message" if json.peek()? == Peek::Object => {
                json.object(|json, key| message(json, key, draft))
            }
            _ => message(json, key, draft),
        })?;
        match (kind, started, delta) {
            ("\"content_block_delta\"", _, Some(delta)) => self.extend(index, delta, draft)?,
            ("\"content_block_start\"", Some(mut block), _) => {
                let input = if block.kind == Kind::Call {
                    std::mem::take(&mut block.text)
                } else {
                    String::new()
                };
                let at = draft.push(block)?;
                self.by_index.extend(index.map(|index| (index, at)));
                self.inputs
                    .extend((!input.is_empty()).then_some((at, input)));
            }
            ("\"message_start\"", ..) if !self.by_index.is_empty() => {
                // A relay that retries must not add a second set of calls to the first.
                return Err(ReplyError::failed());
            }
            ("\"message_start\"", ..) => draft.recognized = true,
            ("\"message_stop\"", ..) => draft.ended = true,
            ("\"error\"", ..) => return Err(ReplyError::reported(json.since(start))),
            _ => {}
        }
        Ok(())
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinalEvent
    }

    fn size(&self) -> usize {
        self.inputs.iter().map(|(_, input)| input.len()).sum()
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        draft.counts.add_cache_to_input();
        let was_cut = draft.veto == Some(Stop::Length);
        for (at, input) in self.inputs {
            let is_placeholder = was_cut && at + 1 == draft.blocks.len() && input == "{}";
            if draft.blocks[at].text.trim_ascii().is_empty() && !is_placeholder {
                draft.blocks[at].text = input;
            }
        }
        for block in draft
            .blocks
            .iter_mut()
            .filter(|block| block.kind == Kind::Opaque && !block.text.is_empty())
        {
            let input = block.text.trim_ascii();
            if Cursor::new(input).raw() == Ok(input) {
                block.native.set("input", input);
            }
        }
        // The API refuses a call to one of its own tools that has no result, unless the turn is paused.
        if !matches!(draft.veto, None | Some(Stop::Paused)) {
            while draft
                .blocks
                .pop_if(|last| last.kind == Kind::Opaque && last.native.has("input"))
                .is_some()
            {}
        }
    }
}

impl AnthropicReader {
    fn extend(&mut self, index: Option<u64>, delta: Delta<'_>, draft: &mut Draft) -> Result {
        let found = index.map_or(draft.blocks.len().checked_sub(1), |index| {
            self.by_index.get(&index).copied()
        });
        let has_text = !delta.text.is_empty();
        let at = match found.filter(|&at| !has_text || draft.blocks[at].kind == Kind::Text) {
            Some(at) => at,
            None if has_text => {
                // Some relays never start a text block.
                let last = draft.blocks.last().filter(|last| last.kind == Kind::Text);
                if last.is_some() {
                    draft.blocks.len() - 1
                } else {
                    draft.push(Block::new(Kind::Text))?
                }
            }
            None if delta.partial_json.is_empty() => return Ok(()),
            None => {
                return Err(ReplyError::malformed(
                    "the stream has arguments for a call that it never started",
                ));
            }
        };
        let block = draft.edit(at);
        match block.kind {
            Kind::Text if delta.partial_json.is_empty() => {
                block.append(delta.text);
                if !is_blank(delta.citation) {
                    block.native.push("citations", delta.citation);
                }
            }
            Kind::Call | Kind::Opaque if is_blank(delta.content) => {
                block.append(delta.partial_json)
            }
            Kind::Opaque => block.native.grow("content", delta.content),
            Kind::Reasoning if delta.partial_json.is_empty() => {
                if !delta.thinking.is_empty() {
                    block.native.grow("thinking", delta.thinking);
                }
                if !delta.signature.is_empty() {
                    block.native.set("signature", delta.signature);
                }
            }
            _ => {
                return Err(ReplyError::malformed(
                    "the stream has arguments for a block that is not a call",
                ));
            }
        }
        Ok(())
    }
}

/// One member of a message.
fn message(json: &mut Cursor<'_>, key: &str, draft: &mut Draft) -> Result {
    match key {
        "content" if json.peek()? == Peek::String => {
            let text = json.string()?.into_owned();
            draft
                .push(Block {
                    text,
                    ..Block::new(Kind::Text)
                })
                .map(drop)
        }
        "content" => {
            draft.recognized |= json.peek()? == Peek::Array;
            json.array(|json| draft.push(block(json)?).map(drop))
        }
        "stop_reason" => {
            let reason = json.string()?;
            draft.recognized |= !reason.is_empty();
            let veto = veto(&reason);
            draft.finish_with(reason, veto);
            Ok(())
        }
        "stop_details" => {
            let mut explanation = Cow::default();
            let mut is_refusal = true;
            json.object(|json, key| match key {
                "type" => json.string().map(|kind| is_refusal = kind == "refusal"),
                "explanation" => json.string().map(|text| explanation = text),
                _ => json.skip(),
            })?;
            if is_refusal && !explanation.is_empty() {
                draft.refusal = explanation.into_owned();
            }
            Ok(())
        }
        "usage" => draft.counts.read(json),
        "error" => check_error(json),
        _ => json.skip(),
    }
}

/// A content block, whole or as a stream starts it.
fn block(json: &mut Cursor<'_>) -> Result<Block> {
    let mut block = Block::default();
    let (mut kind, mut id, mut name, mut input, mut text) = ("", "", "", "", None);
    json.object(|json, key| {
        match key {
            "type" => kind = json.raw()?,
            "id" => id = json.raw()?,
            "name" => name = json.raw()?,
            "input" => input = json.raw()?,
            "text" => text = Some(json.string()?),
            "thinking" => block.native.set("thinking", json.raw()?),
            "signature" => block.native.set("signature", json.raw()?),
            "content" => block.native.set("content", json.raw()?),
            _ => match (key, json.raw()?) {
                ("citations", none) if is_blank(none) => {}
                ("citations", citations) => block.native.set("citations", citations),
                (key, value) => block.native.keep(key, value),
            },
        }
        Ok(())
    })?;
    match kind {
        "\"text\"" => {
            (block.kind, block.text) = (Kind::Text, text.unwrap_or_default().into_owned())
        }
        "\"tool_use\"" => {
            let read = |raw: &str| {
                if raw.is_empty() {
                    Ok(String::new())
                } else {
                    Cursor::new(raw).id().map(Cow::into_owned)
                }
            };
            (block.kind, block.id, block.name) = (Kind::Call, read(id)?, read(name)?);
            block
                .text
                .push_str(if is_blank(input) && !input.starts_with('[') {
                    ""
                } else {
                    input
                });
        }
        _ => {
            if matches!(kind, "\"thinking\"" | "\"redacted_thinking\"") {
                block.kind = Kind::Reasoning;
            }
            let text = text.map(|text| quote(&text)).unwrap_or_default();
            for (key, value) in [("type", kind), ("id", id), ("name", name), ("text", &text)] {
                if !value.is_empty() {
                    block.native.keep(key, value);
                }
            }
            if !input.is_empty() {
                block.native.set("input", input);
            }
        }
    }
    Ok(block)
}

impl<'a> Delta<'a> {
    fn read(&mut self, json: &mut Cursor<'a>, draft: &mut Draft) -> Result {
        json.object(|json, key| {
            match key {
                "text" => self.text = json.text(&mut draft.carried)?,
                "partial_json" => self.partial_json = json.arguments()?,
                "thinking" => self.thinking = json.raw()?,
                "signature" => self.signature = json.raw()?,
                "citation" => self.citation = json.raw()?,
                "content" => self.content = json.raw()?,
                _ => message(json, key, draft)?,
            }
            Ok(())
        })
    }
}
