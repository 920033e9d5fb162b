//! A reply under construction, the same for every protocol.

use std::borrow::Cow;
use std::collections::HashSet;

use super::cursor::Result;
use super::ids::made_up_id;
use super::native::Native;
use super::usage::Counts;
use crate::conversation::turn::{self, Body, Role, ToolResult, Turn};
use crate::dispatch::{Call, Standing};
use crate::provider::{Progress, Provider, Reply, ReplyError, ReplyErrorKind, Stop};

/// How many texts, calls and other parts one reply may have.
const MAX_BLOCKS: usize = 40_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    /// Text that the history keeps, but that is no answer.
    Refusal,
    Call,
    Reasoning,
    #[default]
    Opaque,
}

#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) kind: Kind,
    pub(crate) id: String,
    pub(crate) name: String,
    /// The text, or a call's arguments.
    pub(crate) text: String,
    pub(crate) native: Native,
    /// The provider marked this call itself as unfinished.
    pub(crate) cut: bool,
    /// How much of `text` has been reported as progress.
    pub(crate) reported: usize,
    /// A call's number in progress reports, once it has been announced.
    pub(crate) number: Option<usize>,
}

impl Block {
    pub(crate) fn new(kind: Kind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    pub(crate) fn append(&mut self, more: Cow<'_, str>) {
        if self.text.is_empty() {
            self.text = more.into_owned();
        } else {
            self.text.push_str(&more);
        }
    }

    /// Some servers pad a reply with calls that have nothing in them.
    fn is_void(&self) -> bool {
        match self.kind {
            Kind::Call => self.id.is_empty() && self.name.is_empty() && self.text.is_empty(),
            Kind::Text | Kind::Refusal => self.text.is_empty() && self.native.is_empty(),
            Kind::Reasoning | Kind::Opaque => self.native.is_empty(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(crate) blocks: Vec<Block>,
    /// Members of the message itself.
    pub(crate) native: Native,
    pub(crate) counts: Counts,
    pub(crate) finish_reason: String,
    /// An ending that overrides what the blocks suggest.
    pub(crate) veto: Option<Stop>,
    pub(crate) refusal: String,
    /// Whether anything in the provider's format has been seen.
    pub(crate) recognized: bool,
    /// Whether the stream's terminal signal has been seen.
    pub(crate) ended: bool,
    /// The blocks that changed since the last report, if anyone listens.
    pub(crate) changed: Option<Vec<usize>>,
    /// Half a character that the last piece of text ended in.
    pub(crate) carried: Option<u16>,
    announced: usize,
}

impl Draft {
    /// Adds a block, and gives its position.
    pub(crate) fn push(&mut self, block: Block) -> Result<usize> {
        let at = self.blocks.len();
        check_count(at)?;
        self.blocks.push(block);
        self.edit(at);
        Ok(at)
    }

    pub(crate) fn edit(&mut self, at: usize) -> &mut Block {
        if let Some(changed) = &mut self.changed
            && changed.last() != Some(&at)
        {
            changed.push(at);
        }
        &mut self.blocks[at]
    }

    /// Notes a finish reason. One that keeps calls from running is never taken back.
    pub(crate) fn finish_with(&mut self, reason: Cow<'_, str>, veto: Option<Stop>) {
        if !reason.is_empty() && matches!(self.veto, None | Some(Stop::Paused)) {
            self.finish_reason = reason.into_owned();
            self.veto = veto;
        }
    }

    /// Roughly the memory in use.
    pub(crate) fn size(&self) -> usize {
        let size = |block: &Block| {
            size_of::<Block>()
                + block.id.len()
                + block.name.len()
                + block.text.len()
                + block.native.len()
        };
        self.native.len() + self.blocks.iter().map(size).sum::<usize>()
    }

    pub(crate) fn report(&mut self, listener: &mut dyn FnMut(Progress<'_>)) {
        for at in self
            .changed
            .iter_mut()
            .flat_map(|changed| changed.drain(..))
        {
            let Some(block) = self.blocks.get_mut(at) else {
                continue;
            };
            if block.kind == Kind::Call && block.number.is_none() && !block.name.is_empty() {
                block.number = Some(self.announced);
                listener(Progress::Call {
                    index: self.announced,
                    name: &block.name,
                });
                self.announced += 1;
            }
            let Some(fragment) = block
                .text
                .get(block.reported..)
                .filter(|new| !new.is_empty())
            else {
                continue;
            };
            match (block.kind, block.number) {
                (Kind::Text, _) => listener(Progress::Text(fragment)),
                (Kind::Call, Some(index)) => listener(Progress::Arguments { index, fragment }),
                _ => continue,
            }
            block.reported = block.text.len();
        }
    }

    pub(crate) fn into_reply(mut self, provider: Provider) -> Reply {
        self.blocks.retain(|block| !block.is_void());
        self.make_up_ids();
        let of_kind = |kind| self.blocks.iter().filter(move |block| block.kind == kind);
        let joined = |kind| of_kind(kind).map(|block| &*block.text).collect::<String>();
        let refusal = self.refusal + &joined(Kind::Refusal);
        let last_call = self
            .blocks
            .iter()
            .rposition(|block| block.kind == Kind::Call);
        let stop = match self.veto {
            _ if !refusal.is_empty() => Stop::Refused,
            None | Some(Stop::Paused) if last_call.is_some() => Stop::Calls,
            Some(veto) => veto,
            None if of_kind(Kind::Text).any(|block| !block.text.trim().is_empty()) => Stop::Answer,
            None => Stop::Empty,
        };
        let joined =
            (of_kind(Kind::Text).count() > 1 || !refusal.is_empty()).then(|| joined(Kind::Text));

        let mut calls = Vec::new();
        let mut parts = Vec::with_capacity(self.blocks.len());
        for (at, block) in self.blocks.into_iter().enumerate() {
            let body = match block.kind {
                Kind::Text | Kind::Refusal => Body::Text(block.text),
                Kind::Reasoning => Body::Reasoning(String::new()),
                Kind::Opaque => Body::Opaque,
                Kind::Call => {
                    let call = call(&block, stop, Some(at) == last_call);
                    calls.push(call.clone());
                    Body::Call(call, ToolResult::default())
                }
            };
            parts.push(turn::Block::new(body, block.native.finish()));
        }
        let turn = Turn {
            native: self.native.finish(),
            ..Turn::new(Role::Model, Some(provider), parts)
        };
        let usage = self.counts.usage();
        Reply {
            provider,
            turn,
            calls,
            joined,
            refusal,
            stop,
            finish_reason: self.finish_reason,
            usage,
        }
    }

    fn make_up_ids(&mut self) {
        let lacks_id = |block: &Block| block.kind == Kind::Call && block.id.is_empty();
        if self.blocks.iter().any(lacks_id) {
            // A model that writes its own ids may copy one from the history.
            let taken: HashSet<_> = self
                .blocks
                .iter()
                .map(|block| block.id.clone())
                .filter(|id| !id.is_empty())
                .collect();
            let free = (0..).map(made_up_id).filter(|id| !taken.contains(id));
            self.blocks
                .iter_mut()
                .filter(|block| lacks_id(block))
                .zip(free)
                .for_each(|(block, id)| block.id = id);
        }
    }
}

/// Fails if a list of `count` parts may not have another.
pub(crate) fn check_count(count: usize) -> Result {
    if count < MAX_BLOCKS {
        return Ok(());
    }
    Err(ReplyError::new(
        ReplyErrorKind::TooLarge,
        &format!("the reply has more than {MAX_BLOCKS} parts"),
    ))
}

fn call(block: &Block, stop: Stop, is_last: bool) -> Call {
    let blank = block.text.trim_ascii().is_empty();
    let standing = match stop.standing() {
        Standing::Blocked => Standing::Blocked,
        // Calls can be interleaved, so an earlier one that has no arguments yet may have been cut too.
        Standing::Truncated if is_last || blank => Standing::Truncated,
        _ if block.cut => Standing::Truncated,
        _ => Standing::Whole,
    };
    let arguments = if blank && standing != Standing::Truncated {
        "{}"
    } else {
        &block.text
    };
    Call::with_standing(&block.id, &block.name, arguments, standing)
}

/// What a finish reason forbids. Relays pass on any provider's words, so one table serves all.
pub(crate) fn veto(reason: &str) -> Option<Stop> {
    if matches!(
        reason,
        "" | "stop" | "STOP" | "tool_calls" | "tool_use" | "end_turn"
    ) {
        return None;
    }
    match &*reason.to_ascii_lowercase() {
        "length"
        | "model_length"
        | "max_tokens"
        | "max_output_tokens"
        | "model_context_window_exceeded"
        | "continuation" => Some(Stop::Length),
        "guardrail_intervened"
        | "sensitive"
        | "refusal"
        | "safety"
        | "recitation"
        | "language"
        | "blocklist"
        | "prohibited_content"
        | "spii"
        | "model_armor"
        | "escalation"
        | "pup_limited_disabled" => Some(Stop::Refused),
        // Gemini's Chat Completions endpoint adds a cause: `content_filter: OTHER`.
        filter if filter.starts_with("content_filter") || filter.starts_with("image_") => {
            Some(Stop::Refused)
        }
        "schema_enforcement_failed"
        | "insufficient_system_resource"
        | "abort"
        | "aborted"
        | "cancelled"
        | "unexpected_tool_call"
        | "too_many_tool_calls"
        | "missing_thought_signature" => Some(Stop::Discarded),
        failure if failure.contains("malformed_") || failure.ends_with("error") => {
            Some(Stop::Discarded)
        }
        "pause_turn" | "compaction" => Some(Stop::Paused),
        _ => None,
    }
}
