//! Replies of Anthropic Messages. The events are those of `types/raw_*.py` in Anthropic's Python SDK.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;

use jiter::Peek;

use super::reply_block;
use crate::json::raw::is_blank;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::wire::common::reader::{Result, Scanner};
use crate::provider::wire::common::usage::Count;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct AnthropicReader {
    /// Each streamed block's position, by its index.
    by_index: BTreeMap<u64, usize>,
    /// The calls that a stream started with an `input`, which stands unless fragments replace it.
    inputs: Vec<(usize, String)>,
}

/// The members of a `delta`. A `&str` field is JSON text.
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
    /// The members of a message and of an event do not clash, so the type need not come first.
    fn read(&mut self, _: &[u8], json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        let mut kind = Cow::default();
        let mut index = None;
        let mut started = None;
        let mut delta = Delta::default();
        json.object(|json, key| {
            match key {
                "type" => kind = json.string()?,
                "index" => index = json.count()?,
                "content_block" => started = Some(reply_block::read(json)?),
                "delta" => delta.read(json, draft)?,
                "message" => json.object(|json, key| message_member(json, key, draft))?,
                _ => message_member(json, key, draft)?,
            }
            Ok(())
        })?;
        match &*kind {
            "content_block_delta" => self.extend(index, delta, draft)?,
            "content_block_start" => {
                if let Some(block) = started {
                    self.start(index, block, draft)?;
                }
            }
            // A relay that retries must not add a second set of calls to the first.
            "message_start" if !self.by_index.is_empty() => return Err(ReplyError::failed()),
            "message_start" => draft.recognized = true,
            "message_stop" => draft.ended = true,
            "error" => return Err(ReplyError::reported(json.since(start))),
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
        let was_cut = draft.imposed_stop == Some(Stop::Length);
        for (position, input) in self.inputs {
            let is_last = position + 1 == draft.blocks.len();
            let is_placeholder = was_cut && is_last && input == "{}";
            let call = &mut draft.blocks[position];
            if call.text.trim_ascii().is_empty() && !is_placeholder {
                call.text = input;
            }
        }
        // The input of one of Anthropic's own tools is streamed like a call's.
        for block in &mut draft.blocks {
            let input = block.text.trim_ascii();
            if block.kind == Kind::Opaque && Scanner::new(input).raw() == Ok(input) {
                block.native.set("input", input);
            }
        }
        // The API refuses a use of one of its own tools that has no result, unless the turn is paused.
        if !matches!(draft.imposed_stop, None | Some(Stop::Paused)) {
            let is_tool_use =
                |last: &mut DraftBlock| last.kind == Kind::Opaque && last.native.has("input");
            while draft.blocks.pop_if(is_tool_use).is_some() {}
        }
    }
}

impl AnthropicReader {
    fn start(&mut self, index: Option<u64>, mut block: DraftBlock, draft: &mut Draft) -> Result {
        let position = draft.blocks.len();
        if block.kind == Kind::Call && !block.text.is_empty() {
            self.inputs.push((position, take(&mut block.text)));
        }
        if let Some(index) = index {
            self.by_index.insert(index, position);
        }
        draft.push(block)?;
        Ok(())
    }

    fn extend(&mut self, index: Option<u64>, delta: Delta<'_>, draft: &mut Draft) -> Result {
        let Some(position) = self.target(index, &delta, draft)? else {
            return Ok(());
        };
        let block = draft.edit(position);
        match block.kind {
            Kind::Text if delta.partial_json.is_empty() => {
                block.append(delta.text);
                if !is_blank(delta.citation) {
                    block.native.push("citations", delta.citation);
                    citations::read(&mut Scanner::new(delta.citation), &mut block.citations)?;
                }
            }
            Kind::Call | Kind::Opaque if is_blank(delta.content) => {
                block.append_arguments(delta.partial_json);
            }
            Kind::Opaque => block.native.grow("content", delta.content),
            Kind::Reasoning if delta.partial_json.is_empty() => {
                if !delta.signature.is_empty() {
                    block.native.set("signature", delta.signature);
                }
                if !delta.thinking.is_empty() {
                    block.native.grow("thinking", delta.thinking);
                    let text = Scanner::new(delta.thinking).text(&mut draft.carried)?;
                    draft.blocks[position].append(text);
                }
            }
            _ => {
                let message = "the stream has arguments for a block that is not a call";
                return Err(ReplyError::malformed(message));
            }
        }
        Ok(())
    }

    /// The position of the block that a delta adds to, or `None` if the delta can be ignored.
    fn target(
        &self,
        index: Option<u64>,
        delta: &Delta<'_>,
        draft: &mut Draft,
    ) -> Result<Option<usize>> {
        let last = draft.blocks.len().checked_sub(1);
        let found = match index {
            Some(index) => self.by_index.get(&index).copied(),
            None => last,
        };
        if !delta.text.is_empty() {
            let is_text = |position: &usize| draft.blocks[*position].kind == Kind::Text;
            // Some relays never start a text block.
            return match found.filter(is_text).or(last.filter(is_text)) {
                Some(position) => Ok(Some(position)),
                None => draft.push(DraftBlock::new(Kind::Text)).map(Some),
            };
        }
        if found.is_none() && !delta.partial_json.is_empty() {
            let message = "the stream has arguments for a call that it never started";
            return Err(ReplyError::malformed(message));
        }
        Ok(found)
    }
}

impl<'a> Delta<'a> {
    fn read(&mut self, json: &mut Scanner<'a>, draft: &mut Draft) -> Result {
        json.object(|json, key| {
            match key {
                "text" => self.text = json.text(&mut draft.carried)?,
                "partial_json" => self.partial_json = json.arguments()?,
                "thinking" => self.thinking = json.raw()?,
                "signature" => self.signature = json.raw()?,
                "citation" => self.citation = json.raw()?,
                "content" => self.content = json.raw()?,
                _ => message_member(json, key, draft)?,
            }
            Ok(())
        })
    }
}

fn message_member(json: &mut Scanner<'_>, key: &str, draft: &mut Draft) -> Result {
    match key {
        "id" => draft.read_response_id(json)?,
        "model" => draft.read_model(json)?,
        "content" if json.peek()? == Peek::String => {
            let position = draft.push(DraftBlock::new(Kind::Text))?;
            draft.edit(position).append(json.string()?);
        }
        "content" => {
            draft.recognized |= json.peek()? == Peek::Array;
            json.array(|json| {
                draft.push(reply_block::read(json)?)?;
                Ok(())
            })?;
        }
        "stop_reason" => {
            let reason = json.string()?;
            let stop = imposed_stop(&reason);
            draft.recognized |= !reason.is_empty();
            draft.finish_with(reason, stop);
        }
        "stop_details" => stop_details(json, draft)?,
        "usage" => draft.counts.read(json, count_of)?,
        "error" => check_error(json)?,
        _ => json.skip()?,
    }
    Ok(())
}

fn stop_details(json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
    let mut explanation = Cow::default();
    let mut is_refusal = true;
    json.object(|json, key| {
        match key {
            "type" => is_refusal = json.string()? == "refusal",
            "explanation" => explanation = json.string()?,
            _ => json.skip()?,
        }
        Ok(())
    })?;
    if is_refusal && !explanation.is_empty() {
        draft.refusal = explanation.into_owned();
    }
    Ok(())
}

fn count_of(key: &str) -> Option<Count> {
    Some(match key {
        "input_tokens" => Count::Input,
        "output_tokens" => Count::Output,
        "cache_read_input_tokens" => Count::CacheReadApart,
        "cache_creation_input_tokens" => Count::CacheWriteApart,
        "thinking_tokens" => Count::Reasoning,
        "output_tokens_details" => Count::Details,
        _ => return None,
    })
}
