//! Reading an interaction, whole or streamed. The shapes are those of google-genai's `_gaos/types/interactions`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiter::Peek;

use super::step::{Step, content};
use crate::json::raw::is_blank;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind};
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::wire::common::reader::{Result, Scanner};
use crate::provider::wire::common::usage::Count;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct InteractionReader {
    /// The position in the draft of the block that each streamed step's deltas extend, by the step's index.
    open: BTreeMap<u64, usize>,
    /// The calls that a stream started with arguments, which stand unless deltas replace them.
    placeholders: Vec<(usize, String)>,
    status: String,
    /// JSON text.
    continuation_token: String,
}

/// The members of an event that mean something only together.
#[derive(Default)]
struct Event<'a> {
    kind: Cow<'a, str>,
    index: u64,
    step: Option<Step<'a>>,
    delta: Option<Step<'a>>,
    /// The JSON text of the list of the interaction's errors.
    errors: Option<&'a str>,
}

impl FormatReader for InteractionReader {
    /// Reads an interaction or an event. Their members do not clash, so the type need not come first.
    fn read(&mut self, _: &[u8], json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        let mut event = Event::default();
        json.object(|json, key| {
            match key {
                "event_type" => event.kind = json.string()?,
                "index" => event.index = json.count()?.unwrap_or(0),
                "step" => event.step = Some(Step::read(json, &mut draft.carried)?),
                "delta" => event.delta = Some(Step::read(json, &mut draft.carried)?),
                "interaction" => {
                    json.object(|json, key| self.member(key, json, &mut event, draft))?;
                }
                "metadata" => {
                    json.member("total_usage", |json| draft.counts.read(json, count_of))?;
                }
                _ => self.member(key, json, &mut event, draft)?,
            }
            Ok(())
        })?;

        match (&*event.kind, event.step, event.delta) {
            ("step.start", Some(step), _) => self.start(event.index, step, draft)?,
            ("step.delta", _, Some(delta)) => self.extend(event.index, delta, draft)?,
            // A relay that retries must not add a second set of calls to the first.
            ("interaction.created", ..) if !self.open.is_empty() => {
                return Err(ReplyError::failed());
            }
            ("interaction.created", ..) => draft.recognized = true,
            ("" | "interaction.completed", ..) if self.status == "failed" => {
                return Err(event
                    .errors
                    .map_or_else(ReplyError::failed, ReplyError::reported));
            }
            ("interaction.completed", ..) => draft.ended = true,
            ("error", ..) => return Err(ReplyError::reported(json.since(start))),
            _ => {}
        }
        Ok(())
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinalEvent
    }

    fn size(&self) -> usize {
        let placeholders = self
            .placeholders
            .iter()
            .map(|(_, arguments)| arguments.len());
        self.open.len() * size_of::<(u64, usize)>() + placeholders.sum::<usize>()
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        let stop = match self.status.as_str() {
            "requires_continuation" if !is_blank(&self.continuation_token) => {
                draft
                    .native
                    .set("continuation_token", &self.continuation_token);
                Some(Stop::Paused)
            }
            "incomplete" | "budget_exceeded" | "requires_continuation" => Some(Stop::Length),
            "cancelled" | "in_progress" | "queued" => Some(Stop::Discarded),
            _ => None,
        };
        draft.finish_with(self.status.into(), stop);
        for (at, arguments) in self.placeholders {
            if draft.blocks[at].text.trim_ascii().is_empty() {
                draft.blocks[at].text = arguments;
            }
        }
    }
}

impl InteractionReader {
    /// Reads one member of an interaction.
    fn member<'a>(
        &mut self,
        key: &str,
        json: &mut Scanner<'a>,
        event: &mut Event<'a>,
        draft: &mut Draft,
    ) -> Result {
        match key {
            "status" => self.status = json.string()?.into_owned(),
            "continuation_token" => json.raw()?.clone_into(&mut self.continuation_token),
            "model" => draft.read_model(json)?,
            "id" => draft.read_response_id(json)?,
            "object" => draft.recognized |= json.string()? == "interaction",
            // The last event may repeat the steps that were streamed.
            "steps" if draft.blocks.is_empty() && json.peek()? == Peek::Array => {
                draft.recognized = true;
                json.array(|json| Step::read(json, &mut None)?.add_to(draft))?;
            }
            "usage" => draft.counts.read(json, count_of)?,
            "errors" => json.array(|json| {
                event.errors.get_or_insert(json.raw()?);
                Ok(())
            })?,
            "error" => check_error(json)?,
            _ => json.skip()?,
        }
        Ok(())
    }

    fn start(&mut self, index: u64, step: Step<'_>, draft: &mut Draft) -> Result {
        let count = draft.blocks.len();
        step.add_to(draft)?;
        if draft.blocks.len() == count {
            self.open.remove(&index);
            return Ok(());
        }
        let at = draft.blocks.len() - 1;
        self.open.insert(index, at);
        if draft.blocks[at].kind == Kind::Call {
            // Every call starts with `{}`. Left blank, a call that is cut before its deltas is known to be cut.
            let arguments = std::mem::take(&mut draft.blocks[at].text);
            if arguments.split_ascii_whitespace().collect::<String>() != "{}" {
                self.placeholders.push((at, arguments));
            }
        }
        Ok(())
    }

    fn extend(&mut self, index: u64, delta: Step<'_>, draft: &mut Draft) -> Result {
        match &*delta.kind {
            "text" => self.block(index, Kind::Text, draft)?.append(delta.text),
            "text_annotation_delta" => {
                let block = self.block(index, Kind::Text, draft)?;
                delta.annotate(block)?;
            }
            "thought_summary" => {
                let block = self.block(index, Kind::Reasoning, draft)?;
                delta.summarize(block);
            }
            "arguments_delta" => match self.open.get(&index) {
                Some(&at) if draft.blocks[at].kind == Kind::Call => {
                    draft.edit(at).append_arguments(delta.arguments()?);
                }
                _ => {
                    return Err(ReplyError::malformed(
                        "the stream has arguments for a call that it never started",
                    ));
                }
            },
            "image" | "audio" | "video" | "document" => {
                draft.push(content(delta)?)?;
            }
            // What is left is a signature, or more members of a step of Google's own tools.
            _ => {
                if let Some(&at) = self.open.get(&index) {
                    delta.update(draft.edit(at));
                }
            }
        }
        Ok(())
    }

    /// The step's block of this kind. It is made if the step has none yet, as output has none at its start.
    fn block<'d>(
        &mut self,
        index: u64,
        kind: Kind,
        draft: &'d mut Draft,
    ) -> Result<&'d mut DraftBlock> {
        if let Some(&at) = self.open.get(&index)
            && draft.blocks[at].kind == kind
        {
            return Ok(draft.edit(at));
        }
        let at = draft.push(DraftBlock::new(kind))?;
        self.open.insert(index, at);
        Ok(draft.edit(at))
    }
}

fn count_of(key: &str) -> Option<Count> {
    Some(match key {
        "total_input_tokens" => Count::Input,
        "total_output_tokens" => Count::Output,
        "total_tokens" => Count::Total,
        "total_cached_tokens" => Count::CacheRead,
        "total_tool_use_tokens" => Count::ToolInput,
        "total_thought_tokens" => Count::ReasoningApart,
        _ => return None,
    })
}
