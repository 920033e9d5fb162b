//! Replies of Chat Completions, as OpenAI, Mistral and the compatible servers write them.

use std::borrow::Cow;
use std::mem::take;

use jiter::Peek;

use super::reply_calls::Calls;
use super::reply_message::{Choice, Message};
use super::reply_reasoning::{MessageReasoning, ThinkingChunk, ThinkingChunks};
use crate::json::raw::is_blank;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::wire::common::reader::{Result, Scanner};
use crate::provider::wire::common::usage::Count;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct ChatReader {
    /// The index of the first choice seen. Any other choice is ignored.
    choice: Option<u64>,
    /// The position of the last block that came from `content` or `refusal`.
    content: Option<usize>,
    calls: Calls,
    reasoning: MessageReasoning,
    thinking: ThinkingChunks,
    /// OpenRouter says `tool_calls` of a reply that was cut in a call, and `length` in `native_finish_reason`.
    was_cut_upstream: bool,
}

impl FormatReader for ChatReader {
    fn read(&mut self, _: &[u8], json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        let mut is_error = false;
        json.object(|json, key| match key {
            "choices" => self.choices(json, draft),
            "id" => draft.read_response_id(json),
            "model" => draft.read_model(json),
            "usage" => draft.counts.read(json, count_of),
            // Groq puts a stream's usage and errors in a member of its own.
            "x_groq" => json.object(|json, key| match key {
                "usage" => draft.counts.read(json, count_of),
                "error" => check_error(json),
                _ => json.skip(),
            }),
            "error" => check_error(json),
            "object" | "type" => {
                is_error |= json.raw()? == "\"error\"";
                Ok(())
            }
            _ => json.skip(),
        })?;
        if is_error {
            return Err(ReplyError::reported(json.since(start)));
        }
        if draft.ended && draft.finish_reason.eq_ignore_ascii_case("error") {
            return Err(ReplyError::failed());
        }
        Ok(())
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinishReasonOrDone
    }

    fn size(&self) -> usize {
        self.reasoning.size()
    }

    fn finish(mut self: Box<Self>, draft: &mut Draft) {
        self.thinking.flush(draft);
        self.reasoning.finish(draft);
        // A message has its content before its calls, in whatever order they were streamed.
        let is_call = |block: &DraftBlock| block.kind == Kind::Call;
        if !draft.blocks.is_sorted_by_key(is_call) {
            let (mut calls, content) = take(&mut draft.blocks).into_iter().partition(is_call);
            draft.blocks = content;
            draft.blocks.append(&mut calls);
        }
        if self.was_cut_upstream {
            for (from_end, block) in draft.blocks.iter_mut().rev().enumerate() {
                block.cut = from_end == 0 || block.text.trim_ascii().is_empty();
            }
        }
    }
}

impl ChatReader {
    fn choices(&mut self, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        draft.recognized |= json.peek()? == Peek::Array;
        let mut has_taken_one = false;
        json.array(|json| {
            let mut choice = Choice::default();
            choice.read(json, &mut draft.carried)?;
            // Whole choices are alternatives even if they have no index, but deltas of one choice add up.
            if has_taken_one && choice.delta.is_none() {
                return Ok(());
            }
            let index = choice.index.unwrap_or(0);
            if *self.choice.get_or_insert(index) != index {
                return Ok(());
            }
            has_taken_one = true;
            self.choice(choice, draft)
        })
    }

    fn choice(&mut self, choice: Choice<'_>, draft: &mut Draft) -> Result {
        let is_last = !matches!(&*choice.finish_reason, "" | "null");
        let takes_delta = choice.delta.is_some() && (draft.is_streamed || choice.message.is_none());
        if takes_delta && let Some(delta) = choice.delta {
            self.message(delta, false, draft)?;
        }
        if let Some(message) = choice.message
            && (is_last || !takes_delta)
        {
            let missing = self.not_yet_streamed(message, draft);
            self.message(missing, true, draft)?;
        }
        if is_last {
            let upstream_stop = imposed_stop(&choice.native_finish_reason);
            self.was_cut_upstream |= upstream_stop == Some(Stop::Length);
            let stop = imposed_stop(&choice.finish_reason);
            draft.finish_with(choice.finish_reason, stop);
            draft.ended = true;
        }
        Ok(())
    }

    /// Some streams have the whole message beside the deltas. Only what those never brought is taken from it.
    fn not_yet_streamed<'a>(&self, mut message: Message<'a>, draft: &Draft) -> Message<'a> {
        if !self.calls.is_empty() {
            message.calls.clear();
        }
        if self.content.is_none() && draft.native.is_empty() {
            return message;
        }
        if self.content.is_some() {
            message.text = Cow::default();
        }
        Message {
            text: message.text,
            calls: message.calls,
            ..Message::default()
        }
    }

    fn message(&mut self, message: Message<'_>, is_whole: bool, draft: &mut Draft) -> Result {
        self.reasoning.add(&message, is_whole, draft)?;
        if !is_blank(message.extra_content) {
            draft.native.set("extra_content", message.extra_content);
        }
        if !is_blank(message.annotations) {
            citations::read(&mut Scanner::new(message.annotations), &mut draft.citations)?;
        }
        if !is_blank(message.chunks) {
            Scanner::new(message.chunks).array(|json| self.chunk(json, draft))?;
        }
        self.text(Kind::Text, message.text, draft)?;
        self.text(Kind::Refusal, message.refusal, draft)?;
        for fragment in message.calls {
            self.calls.add(fragment, is_whole, draft)?;
        }
        Ok(())
    }

    fn text(&mut self, kind: Kind, text: Cow<'_, str>, draft: &mut Draft) -> Result {
        if !text.is_empty() {
            let position = self.continued_block(kind, draft)?;
            draft.edit(position).append(text);
        }
        Ok(())
    }

    /// The position of the block that content of this kind goes into.
    fn continued_block(&mut self, kind: Kind, draft: &mut Draft) -> Result<usize> {
        let position = match self.content {
            Some(last) if draft.blocks[last].kind == kind && kind != Kind::Opaque => last,
            _ => draft.push(DraftBlock::new(kind))?,
        };
        self.content = Some(position);
        Ok(position)
    }

    /// Reads one element of a `content` that is a list, as Mistral's is while the model thinks.
    fn chunk(&mut self, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        if json.peek()? != Peek::Object {
            return self.text(Kind::Text, json.string()?, draft);
        }
        let mut kind = Cow::default();
        let mut text = Cow::default();
        let mut thinking = ThinkingChunk::default();
        json.object(|json, key| {
            match key {
                "type" => kind = json.string()?,
                "text" | "refusal" => text = json.text(&mut draft.carried)?,
                "thinking" => thinking.content = json.raw()?,
                "signature" => thinking.signature = json.raw()?,
                "closed" => thinking.closed = json.raw()?,
                _ => json.skip()?,
            }
            Ok(())
        })?;
        match &*kind {
            "text" | "" => self.text(Kind::Text, text, draft),
            "refusal" => self.text(Kind::Refusal, text, draft),
            "thinking" => {
                let last = self.content.map(|last| &draft.blocks[last]);
                if last.is_some_and(|last| thinking.is_new_after(last)) {
                    self.content = None;
                }
                let position = self.continued_block(Kind::Reasoning, draft)?;
                self.thinking.add(&thinking, position, draft)
            }
            _ => {
                let position = self.continued_block(Kind::Opaque, draft)?;
                draft.edit(position).native = Native::whole(json.since(start));
                Ok(())
            }
        }
    }
}

/// Relays keep the names of the provider behind them for the cached part, which they include in the input.
fn count_of(key: &str) -> Option<Count> {
    Some(match key {
        "prompt_tokens" | "input_tokens" => Count::Input,
        "completion_tokens" | "output_tokens" => Count::Output,
        "total_tokens" => Count::Total,
        "cached_tokens" | "num_cached_tokens" | "cache_read_input_tokens" => Count::CacheRead,
        "cache_write_tokens" | "cache_creation_input_tokens" => Count::CacheWrite,
        "reasoning_tokens" => Count::Reasoning,
        "prompt_tokens_details" | "completion_tokens_details" => Count::Details,
        _ => return None,
    })
}
