//! Replies of OpenAI Responses. The events are those of `types/responses/*_event.py` in OpenAI's Python SDK.

use super::reply_output::OutputItems;
use crate::json::JsonNode;
use crate::provider::wire::common::draft::{BlockKind, Draft};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::reader::{FormatReader, Result, check_error};
use crate::provider::wire::common::usage::Tokens;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct ResponsesReader {
    output: OutputItems,
    /// Whether the response says `store: false`, so that an item's id alone refers to nothing.
    is_unstored: bool,
}

impl FormatReader for ResponsesReader {
    fn read(&mut self, _: &[u8], event: JsonNode<'_>, draft: &mut Draft) -> Result {
        // A whole reply is a response, and some events hold one.
        let nested = event.get("response");
        let response = if nested.is_object() { nested } else { event };
        self.read_metadata(nested, draft)?;
        self.read_metadata(event, draft)?;
        if !draft.recognized
            && let Some(output) = event.all("output").find(|output| output.is_list())
        {
            draft.recognized = true;
            self.output.read_whole(output, draft)?;
        }

        let kind = event.get("type").str();
        let status = response.get("status").str();
        match (&*kind, kind.strip_prefix("response.")) {
            ("error" | "response.error", _) => Err(ReplyError::reported(event.raw())),
            ("" | "response", _) if draft.recognized && !status.is_empty() => {
                end(&status, response, draft)
            }
            (_, Some(name @ ("completed" | "incomplete" | "failed" | "cancelled"))) => {
                self.output.catch_up(response.get("output"), draft)?;
                let has_own_status = name == "completed" && !status.is_empty();
                end(if has_own_status { &status } else { name }, response, draft)
            }
            (_, Some(name)) => self.event(name, event, draft),
            (_, None) => Ok(()),
        }
    }

    fn size(&self) -> usize {
        self.output.size()
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        self.output.finish(self.is_unstored, draft);
    }
}

impl ResponsesReader {
    fn read_metadata(&mut self, response: JsonNode<'_>, draft: &mut Draft) -> Result {
        draft.identify(response.get("id"), response.get("model"));
        draft.counts.read(response.get("usage"), tokens_of);
        if let Some(store) = response.all("store").last() {
            self.is_unstored = store.raw() == "false";
        }
        check_error(response)
    }

    fn event(&mut self, name: &str, event: JsonNode<'_>, draft: &mut Draft) -> Result {
        draft.recognized = true;
        let output = &mut self.output;
        let has_item = || event.get("item").exists();
        match name {
            // A relay that retries must not add a second set of calls to the first.
            "created" if !output.is_empty() => return Err(ReplyError::failed()),
            "output_item.added" if has_item() => output.add_item(event, draft)?,
            "output_item.done" if has_item() => output.complete_item(event, draft)?,
            "output_text.delta" => output.add_text(BlockKind::Text, event, draft)?,
            "refusal.delta" => output.add_text(BlockKind::Refusal, event, draft)?,
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                output.add_reasoning(event, draft);
            }
            "reasoning_summary_part.added" => output.break_paragraph(event, draft),
            "function_call_arguments.delta" | "function_call_arguments.done" => {
                output.add_arguments(event, draft);
            }
            _ => {}
        }
        Ok(())
    }
}

fn end(status: &str, response: JsonNode<'_>, draft: &mut Draft) -> Result {
    let reason = response.get("incomplete_details").get("reason").str();
    let by_reason = imposed_stop(&reason);
    let stop = match status {
        "failed" => return Err(ReplyError::failed()),
        "incomplete" if by_reason == Some(Stop::Refused) => by_reason,
        "incomplete" => Some(Stop::Length),
        "cancelled" | "queued" | "in_progress" => Some(Stop::Discarded),
        _ => by_reason,
    };
    draft.finish_with(if reason.is_empty() { status } else { &reason }, stop);
    draft.recognized = true;
    draft.ended = true;
    Ok(())
}

fn tokens_of(key: &str) -> Option<Tokens> {
    Some(match key {
        "input_tokens" | "prompt_tokens" => Tokens::Input,
        "output_tokens" | "completion_tokens" => Tokens::Output,
        "total_tokens" => Tokens::Total,
        "cached_tokens" => Tokens::CacheRead,
        "cache_write_tokens" => Tokens::CacheWrite,
        "reasoning_tokens" => Tokens::Reasoning,
        "input_tokens_details" | "output_tokens_details" => Tokens::Details,
        _ => return None,
    })
}
