//! Replies of OpenAI Responses. The events are those of `types/responses/*_event.py` in OpenAI's Python SDK.

use std::borrow::Cow;

use jiter::Peek;

use super::reply_item::Item;
use super::reply_output::{Address, Output};
use crate::provider::wire::common::draft::{Draft, Kind};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::wire::common::reader::{Result, Scanner};
use crate::provider::wire::common::usage::Count;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct ResponsesReader {
    output: Output,
    /// Whether the response says `store: false`, so that an item's id alone refers to nothing.
    is_unstored: bool,
}

/// The members of a response.
#[derive(Default)]
struct Response<'a> {
    status: Cow<'a, str>,
    incomplete_reason: Cow<'a, str>,
    /// The `output` that an event repeats, as JSON text.
    output: &'a str,
    output_length: usize,
}

/// The members of an event. A `&str` field is JSON text.
#[derive(Default)]
struct Event<'a> {
    kind: Cow<'a, str>,
    address: Address<'a>,
    item: Option<Item<'a>>,
    delta: &'a str,
    arguments: &'a str,
}

impl FormatReader for ResponsesReader {
    /// The members of a response and of an event do not clash, so the type need not come first.
    fn read(&mut self, _: &[u8], json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        let mut event = Event::default();
        let mut response = Response::default();
        json.object(|json, key| {
            match key {
                "type" => event.kind = json.string()?,
                "output_index" => event.address.index = json.count()?,
                "item_id" => event.address.id = json.raw()?,
                "item" => event.item = Some(Item::read(json)?),
                "delta" => event.delta = json.raw()?,
                "arguments" => event.arguments = json.raw()?,
                "response" => {
                    json.object(|json, key| self.response_member(json, key, &mut response, draft))?;
                }
                "output" if json.peek()? == Peek::Array && !draft.recognized => {
                    draft.recognized = true;
                    self.output.read_whole(json, draft)?;
                }
                _ => self.response_member(json, key, &mut response, draft)?,
            }
            Ok(())
        })?;
        match &*event.kind {
            "error" | "response.error" => Err(ReplyError::reported(json.since(start))),
            "" | "response" if draft.recognized && !response.status.is_empty() => {
                response.end(draft)
            }
            "response.completed"
            | "response.incomplete"
            | "response.failed"
            | "response.cancelled" => {
                if event.kind != "response.completed" || response.status.is_empty() {
                    response.status = event.kind.replace("response.", "").into();
                }
                self.output
                    .catch_up(response.output, response.output_length, draft)?;
                response.end(draft)
            }
            _ => self.event(event, draft),
        }
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinalEvent
    }

    fn size(&self) -> usize {
        self.output.size()
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        self.output.finish(self.is_unstored, draft);
    }
}

impl ResponsesReader {
    fn response_member<'a>(
        &mut self,
        json: &mut Scanner<'a>,
        key: &str,
        response: &mut Response<'a>,
        draft: &mut Draft,
    ) -> Result {
        match key {
            "id" => draft.read_response_id(json)?,
            "model" => draft.read_model(json)?,
            "status" => response.status = json.string()?,
            "incomplete_details" => {
                response.incomplete_reason = json.string_member("reason")?.unwrap_or_default();
            }
            "output" => {
                let start = json.mark()?;
                json.array(|json| {
                    response.output_length += 1;
                    json.skip()
                })?;
                response.output = json.since(start);
            }
            "store" => self.is_unstored = json.raw()? == "false",
            "usage" => draft.counts.read(json, count_of)?,
            "error" => check_error(json)?,
            _ => json.skip()?,
        }
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, draft: &mut Draft) -> Result {
        let Some(name) = event.kind.strip_prefix("response.") else {
            return Ok(());
        };
        draft.recognized = true;
        let output = &mut self.output;
        let address = event.address;
        match (name, event.item) {
            // A relay that retries must not add a second set of calls to the first.
            ("created", _) if !output.is_empty() => Err(ReplyError::failed()),
            ("output_item.added", Some(item)) => output.add_item(item, address.index, draft),
            ("output_item.done", Some(item)) => output.complete_item(item, address.index, draft),
            ("output_text.delta", _) => output.add_text(Kind::Text, address, event.delta, draft),
            ("refusal.delta", _) => output.add_text(Kind::Refusal, address, event.delta, draft),
            ("reasoning_text.delta" | "reasoning_summary_text.delta", _) => {
                output.add_reasoning(address, event.delta, draft)
            }
            ("reasoning_summary_part.added", _) => {
                output.break_paragraph(address, draft);
                Ok(())
            }
            ("function_call_arguments.delta" | "function_call_arguments.done", _) => {
                output.add_arguments(address, event.delta, event.arguments, draft)
            }
            _ => Ok(()),
        }
    }
}

impl Response<'_> {
    fn end(self, draft: &mut Draft) -> Result {
        let by_reason = imposed_stop(&self.incomplete_reason);
        let stop = match &*self.status {
            "failed" => return Err(ReplyError::failed()),
            "incomplete" if by_reason == Some(Stop::Refused) => by_reason,
            "incomplete" => Some(Stop::Length),
            "cancelled" | "queued" | "in_progress" => Some(Stop::Discarded),
            _ => by_reason,
        };
        let reason = if self.incomplete_reason.is_empty() {
            self.status
        } else {
            self.incomplete_reason
        };
        draft.finish_with(reason, stop);
        draft.recognized = true;
        draft.ended = true;
        Ok(())
    }
}

fn count_of(key: &str) -> Option<Count> {
    Some(match key {
        "input_tokens" | "prompt_tokens" => Count::Input,
        "output_tokens" | "completion_tokens" => Count::Output,
        "total_tokens" => Count::Total,
        "cached_tokens" => Count::CacheRead,
        "cache_write_tokens" => Count::CacheWrite,
        "reasoning_tokens" => Count::Reasoning,
        "input_tokens_details" | "output_tokens_details" => Count::Details,
        _ => return None,
    })
}
