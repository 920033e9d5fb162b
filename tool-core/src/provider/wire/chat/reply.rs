//! Chat Completions, as OpenAI, Mistral and the compatible servers write it.

use std::borrow::Cow;

use jiter::Peek;

use super::reply_calls::{Calls, Fragment};
use super::reply_reasoning::{self, Details};
use crate::provider::wire::common::cursor::{Cursor, Result};
use crate::provider::wire::common::draft::{Block, Draft, Kind, check_count, veto};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::raw::is_blank;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct ChatReader {
    /// The index of the first choice seen. Any other choice is ignored.
    choice: Option<u64>,
    /// The last block that is not a call.
    content: Option<usize>,
    calls: Calls,
    details: Details,
    /// OpenRouter says `tool_calls` of a reply that was cut in a call, and passes on the cause in a member of its own.
    was_cut_upstream: bool,
}

/// One element of `choices`. Its index may come last, so it is read whole before any of it is used.
#[derive(Default)]
struct Choice<'a> {
    index: Option<u64>,
    finish_reason: Cow<'a, str>,
    native_finish_reason: Cow<'a, str>,
    delta: Option<Message<'a>>,
    message: Option<Message<'a>>,
}

/// A whole message or a delta. The `&str` fields are JSON text.
#[derive(Default)]
struct Message<'a> {
    text: Cow<'a, str>,
    refusal: Cow<'a, str>,
    calls: Vec<Fragment<'a>>,
    chunks: &'a str,
    reasoning: &'a str,
    reasoning_content: &'a str,
    reasoning_details: &'a str,
    extra_content: &'a str,
}

impl FormatReader for ChatReader {
    fn read(&mut self, _: &str, json: &mut Cursor<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        let mut is_error = false;
        json.object(|json, key| match key {
            "choices" => {
                draft.recognized |= json.peek()? == Peek::Array;
                let mut taken = false;
                json.array(|json| {
                    let choice = Choice::read(json, &mut draft.carried)?;
                    let index = choice.index.unwrap_or(0);
                    if taken && choice.delta.is_none() || *self.choice.get_or_insert(index) != index
                    {
                        return Ok(());
                    }
                    taken = true;
                    self.choice(choice, draft)
                })
            }
            "usage" => draft.counts.read(json),
            "x_groq" => json.object(|json, key| match key {
                "usage" => draft.counts.read(json),
                "error" => check_error(json),
                _ => json.skip(),
            }),
            "error" => check_error(json),
            "object" | "type" => json.raw().map(|kind| is_error |= kind == "\"error\""),
            _ => json.skip(),
        })?;
        if is_error {
            Err(ReplyError::reported(json.since(start)))
        } else if draft.ended && draft.finish_reason.eq_ignore_ascii_case("error") {
            Err(ReplyError::failed())
        } else {
            Ok(())
        }
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinishReasonOrDone
    }

    fn size(&self) -> usize {
        self.details.size()
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        self.details.finish(&mut draft.native);
        draft
            .blocks
            .iter_mut()
            .filter(|block| block.kind == Kind::Reasoning)
            .for_each(reply_reasoning::flush);
        // A message has its content before its calls, in whatever order they were streamed.
        if !draft
            .blocks
            .is_sorted_by_key(|block| block.kind == Kind::Call)
        {
            let calls: Vec<_> = draft
                .blocks
                .extract_if(.., |block| block.kind == Kind::Call)
                .collect();
            draft.blocks.extend(calls);
        }
        for (from_end, block) in draft.blocks.iter_mut().rev().enumerate() {
            block.cut =
                self.was_cut_upstream && (from_end == 0 || block.text.trim_ascii().is_empty());
        }
    }
}

impl ChatReader {
    fn choice(&mut self, choice: Choice<'_>, draft: &mut Draft) -> Result {
        let is_last = !matches!(&*choice.finish_reason, "" | "null");
        let is_streamed = draft.changed.is_some();
        let has_delta = choice.delta.is_some() && (is_streamed || choice.message.is_none());
        if has_delta && let Some(delta) = choice.delta {
            self.message(delta, false, draft)?;
        }
        // Some streams have the whole message beside the deltas. Only what those never brought is taken from it.
        if let Some(mut message) = choice.message.filter(|_| is_last || !has_delta) {
            if !self.calls.is_empty() {
                message.calls.clear();
            }
            if self.content.is_some() || !draft.native.is_empty() {
                let text = if self.content.is_some() {
                    Cow::default()
                } else {
                    message.text
                };
                message = Message {
                    text,
                    calls: message.calls,
                    ..Message::default()
                };
            }
            self.message(message, true, draft)?;
        }
        if is_last {
            self.was_cut_upstream |= veto(&choice.native_finish_reason) == Some(Stop::Length);
            let veto = veto(&choice.finish_reason);
            draft.finish_with(choice.finish_reason, veto);
            draft.ended = true;
        }
        Ok(())
    }

    fn message(&mut self, message: Message<'_>, is_whole: bool, draft: &mut Draft) -> Result {
        if !is_blank(message.reasoning) {
            draft.native.grow("reasoning", message.reasoning);
        }
        // DeepSeek wants this member back even when it is empty.
        if message.reasoning_content.starts_with('"') {
            draft
                .native
                .grow("reasoning_content", message.reasoning_content);
        }
        if !is_blank(message.extra_content) {
            draft.native.set("extra_content", message.extra_content);
        }
        if !is_blank(message.reasoning_details) {
            self.details
                .read(message.reasoning_details, is_whole, &mut draft.native)?;
        }
        if !message.chunks.is_empty() {
            Cursor::new(message.chunks).array(|json| self.chunk(json, draft))?;
        }
        self.text(Kind::Text, message.text, draft)?;
        self.text(Kind::Refusal, message.refusal, draft)?;
        message
            .calls
            .into_iter()
            .try_for_each(|fragment| self.calls.add(fragment, is_whole, draft))
    }

    fn text(&mut self, kind: Kind, text: Cow<'_, str>, draft: &mut Draft) -> Result {
        if !text.is_empty() {
            self.content_block(kind, draft)?.append(text);
        }
        Ok(())
    }

    /// The block that content of this kind continues.
    fn content_block<'d>(&mut self, kind: Kind, draft: &'d mut Draft) -> Result<&'d mut Block> {
        let continues = |block: &Block| block.kind == kind && kind != Kind::Opaque;
        let at = match self.content.filter(|&at| continues(&draft.blocks[at])) {
            Some(at) => at,
            None => draft.push(Block::new(kind))?,
        };
        self.content = Some(at);
        Ok(draft.edit(at))
    }

    /// One element of a `content` that is a list.
    fn chunk(&mut self, json: &mut Cursor<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        match json.peek()? {
            Peek::Object => {}
            _ => return self.text(Kind::Text, json.string()?, draft),
        }
        let (mut kind, mut text) = (Cow::default(), Cow::default());
        let mut thinking = reply_reasoning::Thinking::default();
        json.object(|json, key| match key {
            "type" => json.string().map(|value| kind = value),
            "text" | "refusal" => json.text(&mut draft.carried).map(|value| text = value),
            _ => thinking.member(json, key),
        })?;
        match &*kind {
            "text" | "" => self.text(Kind::Text, text, draft),
            "refusal" => self.text(Kind::Refusal, text, draft),
            "thinking" => {
                if self
                    .content
                    .is_some_and(|at| thinking.follows(&draft.blocks[at]))
                {
                    self.content = None;
                }
                thinking.add_to(self.content_block(Kind::Reasoning, draft)?)
            }
            _ => {
                self.content_block(Kind::Opaque, draft)?.native = Native::whole(json.since(start));
                Ok(())
            }
        }
    }
}

impl<'a> Choice<'a> {
    fn read(json: &mut Cursor<'a>, carried: &mut Option<u16>) -> Result<Self> {
        let mut this = Self::default();
        json.object(|json, key| match key {
            "index" => json.count().map(|index| this.index = index),
            "finish_reason" => json.string().map(|reason| this.finish_reason = reason),
            "native_finish_reason" => json
                .string()
                .map(|reason| this.native_finish_reason = reason),
            "delta" if json.peek()? == Peek::Object => {
                this.delta.insert(Message::default()).read(json, carried)
            }
            "message" if json.peek()? == Peek::Object => {
                this.message.insert(Message::default()).read(json, carried)
            }
            "error" => check_error(json),
            _ => json.skip(),
        })?;
        Ok(this)
    }
}

impl<'a> Message<'a> {
    fn read(&mut self, json: &mut Cursor<'a>, carried: &mut Option<u16>) -> Result {
        let mut legacy_call = None;
        json.object(|json, key| {
            match key {
                "content" if json.peek()? == Peek::String => self.text = json.text(carried)?,
                "content" => {
                    self.chunks = Some(json.raw()?)
                        .filter(|raw| *raw != "null")
                        .unwrap_or_default()
                }
                "refusal" => self.refusal = json.string()?,
                "tool_calls" => json.array(|json| {
                    check_count(self.calls.len())?;
                    Fragment::read(json).map(|fragment| self.calls.push(fragment))
                })?,
                "function_call" if json.peek()? == Peek::Object => {
                    legacy_call = Some(Fragment::read(json)?)
                }
                "reasoning" => self.reasoning = json.raw()?,
                "reasoning_content" => self.reasoning_content = json.raw()?,
                "reasoning_details" => self.reasoning_details = json.raw()?,
                "extra_content" => self.extra_content = json.raw()?,
                _ => json.skip()?,
            }
            Ok(())
        })?;
        // A server that writes both forms means one call.
        if self.calls.is_empty() {
            self.calls.extend(legacy_call);
        }
        Ok(())
    }
}
