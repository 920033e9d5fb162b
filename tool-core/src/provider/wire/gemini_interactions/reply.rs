//! Reading an interaction, whole or streamed. The shapes are those of google-genai's `_gaos/types/interactions`.

use std::collections::BTreeMap;
use std::mem::take;

use super::step;
use crate::json::JsonNode;
use crate::json::raw::is_blank;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock};
use crate::provider::wire::common::finish_reason::imposed_stop;
use crate::provider::wire::common::reader::{FormatReader, Result, check_error};
use crate::provider::wire::common::usage::Tokens;
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct InteractionReader {
    /// The position in the draft of the block that each streamed step's deltas extend, by the step's index.
    open: BTreeMap<u64, usize>,
    status: String,
    /// JSON text.
    continuation_token: String,
}

impl FormatReader for InteractionReader {
    fn read(&mut self, _: &[u8], event: JsonNode<'_>, draft: &mut Draft) -> Result {
        let Err(error) = self.event(event, draft) else {
            return Ok(());
        };
        // A blocked reply comes as an error, whose code is what `generateContent` gives as a finish reason.
        let code = error.code().unwrap_or_default();
        if imposed_stop(code) != Some(Stop::Refused) {
            return Err(error);
        }
        draft.finish_with(code, Some(Stop::Refused));
        error.message().clone_into(&mut draft.refusal);
        draft.recognized = true;
        draft.ended = true;
        Ok(())
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        let token = self.continuation_token;
        let stop = match self.status.as_str() {
            "requires_continuation" if !is_blank(&token) => {
                draft.native.set("continuation_token", &token);
                Some(Stop::Paused)
            }
            "incomplete" | "budget_exceeded" | "requires_continuation" => Some(Stop::Length),
            "cancelled" | "in_progress" | "queued" => Some(Stop::Discarded),
            _ => None,
        };
        draft.finish_with(&self.status, stop);
    }
}

impl InteractionReader {
    fn event(&mut self, event: JsonNode<'_>, draft: &mut Draft) -> Result {
        // A whole reply is an interaction, and some events hold one.
        let interaction = event.get("interaction");
        self.interaction(interaction, draft)?;
        self.interaction(event, draft)?;
        let usage = event.get("metadata").get("total_usage");
        draft.counts.read(usage, tokens_of);

        let index = event.get("index").count().unwrap_or(0);
        match &*event.get("event_type").str() {
            "step.start" if event.get("step").exists() => {
                self.start(index, event.get("step"), draft)?;
            }
            "step.delta" => self.extend(index, event.get("delta"), draft)?,
            // A relay that retries must not add a second set of calls to the first.
            "interaction.created" if !self.open.is_empty() => return Err(ReplyError::failed()),
            "interaction.created" => draft.recognized = true,
            "" | "interaction.completed" if self.status == "failed" => {
                let errors = interaction.list("errors").chain(event.list("errors"));
                let first = errors.map(JsonNode::raw).next();
                return Err(first.map_or_else(ReplyError::failed, ReplyError::reported));
            }
            "interaction.completed" => draft.ended = true,
            "error" => return Err(ReplyError::reported(event.raw())),
            _ => {}
        }
        Ok(())
    }

    fn interaction(&mut self, interaction: JsonNode<'_>, draft: &mut Draft) -> Result {
        draft.identify(interaction.get("id"), interaction.get("model"));
        draft.counts.read(interaction.get("usage"), tokens_of);
        check_error(interaction)?;
        for (key, value) in interaction.members() {
            match key {
                "status" => self.status = value.str().into(),
                "continuation_token" => self.continuation_token = value.raw().into(),
                "object" => draft.recognized |= value.str() == "interaction",
                // The last event may repeat the steps that were streamed.
                "steps" if draft.blocks.is_empty() && value.is_list() => {
                    draft.recognized = true;
                    value.items().try_for_each(|step| step::add(step, draft))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn start(&mut self, index: u64, step: JsonNode<'_>, draft: &mut Draft) -> Result {
        let count = draft.blocks.len();
        step::add(step, draft)?;
        let Some(block) = draft.blocks[count..].last_mut() else {
            self.open.remove(&index);
            return Ok(());
        };
        if block.kind == BlockKind::Call {
            // Every call starts with `{}`. Left blank, a call that is cut before its deltas is known to be cut.
            let arguments = take(&mut block.text);
            if arguments.split_ascii_whitespace().collect::<String>() != "{}" {
                block.initial_arguments = arguments;
            }
        }
        self.open.insert(index, draft.blocks.len() - 1);
        Ok(())
    }

    fn extend(&mut self, index: u64, delta: JsonNode<'_>, draft: &mut Draft) -> Result {
        match &*delta.get("type").str() {
            "text" => {
                let position = self.find(index, BlockKind::Text, draft)?;
                draft.append(position, delta.get("text"));
            }
            "text_annotation_delta" => {
                let position = self.find(index, BlockKind::Text, draft)?;
                step::annotate(delta, draft.edit(position))?;
            }
            "thought_summary" => {
                let position = self.find(index, BlockKind::Reasoning, draft)?;
                step::summarize(delta, position, draft)?;
            }
            "arguments_delta" => {
                let position = self.find(index, BlockKind::Call, draft)?;
                let fragment = delta.get("arguments").arguments();
                draft.edit(position).append_arguments(&fragment);
            }
            "image" | "audio" | "video" | "document" => step::add_content(delta, draft)?,
            // What is left is a signature, or more members of a step of Google's own tools.
            _ => {
                if let Some(&position) = self.open.get(&index) {
                    step::update(delta, draft.edit(position));
                }
            }
        }
        Ok(())
    }

    /// The position of the step's block of this kind. Output has none at its start, so its first delta makes one.
    fn find(&mut self, index: u64, kind: BlockKind, draft: &mut Draft) -> Result<usize> {
        if let Some(&position) = self.open.get(&index)
            && draft.blocks[position].kind == kind
        {
            return Ok(position);
        }
        if kind == BlockKind::Call {
            let message = "the stream has arguments for a call that it never started";
            return Err(ReplyError::malformed(message));
        }
        let position = draft.push(DraftBlock::new(kind))?;
        self.open.insert(index, position);
        Ok(position)
    }
}

fn tokens_of(key: &str) -> Option<Tokens> {
    Some(match key {
        "total_input_tokens" => Tokens::Input,
        "total_output_tokens" => Tokens::Output,
        "total_tokens" => Tokens::Total,
        "total_cached_tokens" => Tokens::CacheRead,
        "total_tool_use_tokens" => Tokens::ToolInput,
        "total_thought_tokens" => Tokens::ReasoningApart,
        _ => return None,
    })
}
