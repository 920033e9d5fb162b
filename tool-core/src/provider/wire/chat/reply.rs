//! Replies of Chat Completions, as OpenAI, Mistral and the compatible servers write them.

use super::reply_calls::{self, MessageCalls};
use super::reply_reasoning::{MessageReasoning, ThinkingChunks};
use crate::json::JsonNode;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock, check_count};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::{FormatReader, Result, StreamEnd, check_error};
use crate::provider::wire::common::usage::Tokens;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct ChatReader {
    /// The index of the first choice seen. Any other choice is ignored.
    choice: Option<u64>,
    /// The position of the last block that came from `content` or `refusal`.
    content: Option<usize>,
    calls: MessageCalls,
    reasoning: MessageReasoning,
    thinking: ThinkingChunks,
    /// OpenRouter says `tool_calls` of a reply that was cut in a call, and `length` in `native_finish_reason`.
    was_cut_upstream: bool,
}

impl FormatReader for ChatReader {
    fn read(&mut self, _: &[u8], chunk: JsonNode<'_>, draft: &mut Draft) -> Result {
        draft.identify(chunk.get("id"), chunk.get("model"));
        // Groq puts a stream's usage and errors in a member of its own.
        for holder in [chunk, chunk.get("x_groq")] {
            draft.counts.read(holder.get("usage"), tokens_of);
            check_error(holder)?;
        }
        self.choices(chunk, draft)?;
        if chunk.get("object").str() == "error" || chunk.get("type").str() == "error" {
            return Err(ReplyError::reported(chunk.raw()));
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
        draft
            .blocks
            .sort_by_key(|block| block.kind == BlockKind::Call);
        if self.was_cut_upstream {
            for (from_end, block) in draft.blocks.iter_mut().rev().enumerate() {
                block.cut = from_end == 0 || block.text.trim_ascii().is_empty();
            }
        }
    }
}

impl ChatReader {
    fn choices(&mut self, chunk: JsonNode<'_>, draft: &mut Draft) -> Result {
        draft.recognized |= chunk.get("choices").is_list();
        let mut has_taken_one = false;
        for choice in chunk.list("choices") {
            check_error(choice)?;
            // Whole choices are alternatives even if they have no index, but deltas of one choice add up.
            let is_alternative = has_taken_one && !choice.get("delta").is_object();
            let index = choice.get("index").count().unwrap_or(0);
            if !is_alternative && *self.choice.get_or_insert(index) == index {
                has_taken_one = true;
                self.choice(choice, draft)?;
            }
        }
        Ok(())
    }

    fn choice(&mut self, choice: JsonNode<'_>, draft: &mut Draft) -> Result {
        let delta = choice.get("delta");
        let message = choice.get("message");
        let reason = choice.get("finish_reason").str();
        let is_last = !matches!(&*reason, "" | "null");
        let takes_delta = delta.is_object() && (draft.is_streamed || !message.is_object());
        if takes_delta {
            self.all_but_calls(delta, false, draft)?;
            for (count, fragment) in reply_calls::fragments(delta).enumerate() {
                check_count(count)?;
                self.calls.add_fragment(fragment, draft)?;
            }
        }
        if is_last || !takes_delta {
            self.whole_message(message, draft)?;
        }
        if is_last {
            let upstream_stop = imposed_stop(&choice.get("native_finish_reason").str());
            self.was_cut_upstream |= upstream_stop == Some(Stop::Length);
            draft.finish_with(&reason, imposed_stop(&reason));
            draft.ended = true;
        }
        Ok(())
    }

    /// Some streams have the whole message beside the deltas. Only what those never brought is taken from it.
    fn whole_message(&mut self, message: JsonNode<'_>, draft: &mut Draft) -> Result {
        if self.content.is_none() && draft.native.is_empty() {
            self.all_but_calls(message, true, draft)?;
        } else if self.content.is_none() {
            self.text(BlockKind::Text, message.get("content"), draft)?;
        }
        self.calls.add_whole(message, draft)
    }

    fn all_but_calls(
        &mut self,
        message: JsonNode<'_>,
        is_whole: bool,
        draft: &mut Draft,
    ) -> Result {
        self.reasoning.add(message, is_whole, draft)?;
        let extra = message.get("extra_content");
        if !extra.is_blank() {
            draft.native.set("extra_content", extra.raw());
        }
        citations::read(message.get("annotations"), &mut draft.citations)?;
        let content = message.get("content");
        for chunk in content.items() {
            self.chunk(chunk, draft)?;
        }
        self.text(BlockKind::Text, content, draft)?;
        self.text(BlockKind::Refusal, message.get("refusal"), draft)
    }

    fn text(&mut self, kind: BlockKind, text: JsonNode<'_>, draft: &mut Draft) -> Result {
        let text = match kind {
            // Even half a character makes a refusal.
            BlockKind::Refusal => text.str(),
            _ => text.piece(&mut draft.carried),
        };
        if !text.is_empty() {
            let position = self.continued_block(kind, draft)?;
            draft.edit(position).text.push_str(&text);
        }
        Ok(())
    }

    /// The position of the block that content of this kind goes into.
    fn continued_block(&mut self, kind: BlockKind, draft: &mut Draft) -> Result<usize> {
        let position = match self.content {
            Some(last) if draft.blocks[last].kind == kind && kind != BlockKind::Opaque => last,
            _ => draft.push(DraftBlock::new(kind))?,
        };
        self.content = Some(position);
        Ok(position)
    }

    /// Reads one element of a `content` that is a list, as Mistral's is while the model thinks.
    fn chunk(&mut self, chunk: JsonNode<'_>, draft: &mut Draft) -> Result {
        let text = chunk.get("refusal").or(chunk.get("text"));
        match &*chunk.get("type").str() {
            "text" | "" => self.text(BlockKind::Text, chunk.get("text").or(text).or(chunk), draft),
            "refusal" => self.text(BlockKind::Refusal, text, draft),
            "thinking" => {
                // A signature covers the text before it, so text after one is a new thought.
                let last = self.content.map(|last| &draft.blocks[last]);
                let is_signed = last.is_some_and(|last| last.native.has("signature"));
                if is_signed && !chunk.get("thinking").is_blank() {
                    self.content = None;
                }
                let position = self.continued_block(BlockKind::Reasoning, draft)?;
                self.thinking.add(chunk, position, draft);
                Ok(())
            }
            _ => {
                let position = self.continued_block(BlockKind::Opaque, draft)?;
                draft.edit(position).native = Native::whole(chunk.raw());
                Ok(())
            }
        }
    }
}

/// Relays keep the names of the provider behind them for the cached part, which they include in the input.
fn tokens_of(key: &str) -> Option<Tokens> {
    Some(match key {
        "prompt_tokens" | "input_tokens" => Tokens::Input,
        "completion_tokens" | "output_tokens" => Tokens::Output,
        "total_tokens" => Tokens::Total,
        "cached_tokens" | "num_cached_tokens" | "cache_read_input_tokens" => Tokens::CacheRead,
        "cache_write_tokens" | "cache_creation_input_tokens" => Tokens::CacheWrite,
        "reasoning_tokens" => Tokens::Reasoning,
        "prompt_tokens_details" | "completion_tokens_details" => Tokens::Details,
        _ => return None,
    })
}
