//! From a finished draft to a [`Reply`].

use std::collections::HashSet;

use super::draft::{BlockKind, Draft, DraftBlock};
use super::ids::{is_made_up, made_up_id};
use super::think::ThinkSplitter;
use crate::conversation::turn::{self, Body, Role, ToolResult, Turn};
use crate::dispatch::{Call, Integrity};
use crate::provider::model_rules::ModelRules;
use crate::provider::{Provider, Reply, Stop};

pub(crate) fn reply(mut draft: Draft, provider: Provider) -> Reply {
    draft.blocks.retain(|block| !is_void(block));
    make_up_ids(&mut draft.blocks);
    let is_gemini = matches!(provider, Provider::Gemini | Provider::GeminiInteractions);
    let is_open_model = || !is_gemini && !ModelRules::of(&draft.model).family.is_closed();
    let thought = take_think_block(
        &mut draft.blocks,
        draft.imposed_stop.is_none(),
        is_open_model,
    );
    let mut texts = draft.blocks.iter_mut().rev();
    if let Some(last_text) = texts.find(|block| block.kind == BlockKind::Text) {
        last_text.citations.append(&mut draft.citations);
    }

    let refusal = draft.refusal + &joined(&draft.blocks, BlockKind::Refusal);
    let stop = if refusal.is_empty() {
        stop(&draft.blocks, draft.imposed_stop)
    } else {
        Stop::Refused
    };
    let text_count = of_kind(&draft.blocks, BlockKind::Text).count();
    let is_only_text = text_count <= 1 && refusal.is_empty();
    let joined = (!is_only_text).then(|| joined(&draft.blocks, BlockKind::Text));
    let provider_tools = of_kind(&draft.blocks, BlockKind::Opaque)
        .filter(|block| !block.name.is_empty())
        .map(|block| (block.id.clone(), block.name.clone()))
        .collect();

    let mut turn = Turn::new(Role::Model, Some(provider), convert(draft.blocks, stop));
    if let Some((position, body)) = thought {
        turn.blocks.insert(position, body.into());
    }
    turn.native = draft.native.finish();
    turn.model = draft.model;
    turn.response_id = draft.response_id;
    turn.paused = stop == Stop::Paused;
    Reply {
        provider,
        calls: turn.calls().map(|(call, _)| call.clone()).collect(),
        turn,
        joined,
        refusal,
        unsupported_call: draft.unsupported_call,
        provider_tools,
        stop,
        finish_reason: draft.finish_reason,
        usage: draft.counts.usage(),
    }
}

fn of_kind(blocks: &[DraftBlock], kind: BlockKind) -> impl Iterator<Item = &DraftBlock> {
    blocks.iter().filter(move |block| block.kind == kind)
}

fn joined(blocks: &[DraftBlock], kind: BlockKind) -> String {
    of_kind(blocks, kind).map(|block| &*block.text).collect()
}

/// Some servers pad a reply with calls and texts that have nothing in them.
fn is_void(block: &DraftBlock) -> bool {
    match block.kind {
        BlockKind::Call => block.id.is_empty() && block.name.is_empty() && block.text.is_empty(),
        BlockKind::Opaque => block.native.is_empty(),
        _ => block.text.is_empty() && block.native.is_empty(),
    }
}

fn make_up_ids(blocks: &mut [DraftBlock]) {
    let lacks_id = |block: &DraftBlock| block.kind == BlockKind::Call && block.id.is_empty();
    if !blocks.iter().any(lacks_id) {
        return;
    }
    // A model that writes its own ids may copy a made-up one from the history.
    let ids = blocks.iter().map(|block| &block.id);
    let taken: HashSet<String> = ids.filter(|id| is_made_up(id)).cloned().collect();
    let free_ids = (0..).map(made_up_id).filter(|id| !taken.contains(id));
    let calls = blocks.iter_mut().filter(|block| lacks_id(block));
    for (call, id) in calls.zip(free_ids) {
        call.id = id;
    }
}

/// Takes a `<think>` block off the start of the first text, and gives it with that text's position.
fn take_think_block(
    blocks: &mut [DraftBlock],
    is_finished: bool,
    is_open_model: impl Fn() -> bool,
) -> Option<(usize, Body)> {
    let is_text = |block: &DraftBlock| block.kind == BlockKind::Text && !block.text.is_empty();
    let position = blocks.iter().position(is_text)?;
    let has_calls = of_kind(blocks, BlockKind::Call).next().is_some();
    let has_reasoning = of_kind(blocks, BlockKind::Reasoning).any(|block| !block.text.is_empty());
    let block = &mut blocks[position];
    let mut splitter = ThinkSplitter::default();
    splitter.read(&block.text, true);
    if is_finished && !has_calls {
        splitter.answer_with_open_block();
    }
    // A server that gives the reasoning apart has found its end already.
    if !has_reasoning && block.text.contains("</think>") && is_open_model() {
        splitter.think_until_lone_tag(&block.text, has_calls);
    }
    let length = block.text.len() - splitter.answer(&block.text).len();
    if length == 0 {
        return None;
    }
    // A native form holds the whole text, so the block goes back with that.
    let body = if block.native.is_empty() {
        Body::ThinkBlock(block.text[..length].to_owned())
    } else {
        Body::Reasoning(splitter.reasoning(&block.text).to_owned())
    };
    block.text.drain(..length);
    Some((position, body))
}

fn stop(blocks: &[DraftBlock], imposed: Option<Stop>) -> Stop {
    let has_calls = of_kind(blocks, BlockKind::Call).next().is_some();
    let has_text = of_kind(blocks, BlockKind::Text).any(|block| !block.text.trim().is_empty());
    match imposed {
        None | Some(Stop::Paused) if has_calls => Stop::Calls,
        Some(imposed) => imposed,
        None if has_text => Stop::Answer,
        None => Stop::Empty,
    }
}

fn convert(blocks: Vec<DraftBlock>, stop: Stop) -> Vec<turn::Block> {
    let last_call = blocks
        .iter()
        .rposition(|block| block.kind == BlockKind::Call);
    let mut converted = Vec::with_capacity(blocks.len());
    for (position, mut block) in blocks.into_iter().enumerate() {
        let body = match block.kind {
            BlockKind::Text | BlockKind::Refusal => Body::Text(block.text),
            BlockKind::Reasoning => Body::Reasoning(block.text),
            BlockKind::Opaque => Body::Opaque,
            BlockKind::Call => {
                let call = call(&mut block, stop, Some(position) == last_call);
                Body::Call(call, ToolResult::default())
            }
        };
        let mut stored = turn::Block::new(body, block.native.finish());
        stored.citations = block.citations;
        converted.push(stored);
    }
    converted
}

fn call(block: &mut DraftBlock, stop: Stop, is_last: bool) -> Call {
    if let Some(snapshots) = &mut block.snapshots {
        snapshots.finish(&mut block.text);
    }
    let is_blank = block.text.trim_ascii().is_empty();
    let integrity = match stop.integrity() {
        Integrity::Blocked => Integrity::Blocked,
        // Calls can be interleaved, so an earlier one that has no arguments yet may have been cut too.
        Integrity::Truncated if is_last || is_blank => Integrity::Truncated,
        _ if block.cut => Integrity::Truncated,
        _ => Integrity::Whole,
    };
    let arguments = if is_blank && integrity != Integrity::Truncated {
        "{}"
    } else {
        &block.text
    };
    Call::with_integrity(&block.id, &block.name, arguments, integrity)
}
