//! A reply under construction, the same for every format.

use super::citations;
use super::finish_reason::imposed_stop;
use super::native::Native;
use super::reader::Result;
use super::report::Reported;
use super::resent::Snapshots;
use super::usage::TokenCounts;
use crate::conversation::Citation;
use crate::json::JsonNode;
use crate::provider::{ReplyError, ReplyErrorKind, Stop};

/// How many texts, calls and other parts one reply may have.
const MAX_BLOCKS: usize = 40_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Text,
    /// Text that the history keeps, but that is no answer.
    Refusal,
    Call,
    Reasoning,
    /// Anything that only its provider understands. It has a name if it is a use of the provider's own tool.
    #[default]
    Opaque,
}

#[derive(Debug, Default)]
pub(crate) struct DraftBlock {
    pub(crate) kind: BlockKind,
    pub(crate) id: String,
    pub(crate) name: String,
    /// The text, the readable reasoning, or a call's arguments.
    pub(crate) text: String,
    /// The arguments that a stream started a call with. They stand unless fragments replace them.
    pub(crate) initial_arguments: String,
    /// What goes back to the provider besides the text. For reasoning, it is all that goes back.
    pub(crate) native: Native,
    pub(crate) citations: Vec<Citation>,
    /// Whether the provider marked this call itself as unfinished.
    pub(crate) cut: bool,
    /// Present if the arguments came in fragments.
    pub(crate) snapshots: Option<Snapshots>,
    pub(crate) reported: Reported,
}

impl DraftBlock {
    pub(crate) fn new(kind: BlockKind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    /// Adds a fragment of streamed arguments, which a server may have sent before.
    pub(crate) fn append_arguments(&mut self, fragment: &str) {
        let snapshots = self.snapshots.get_or_insert_default();
        snapshots.append(&mut self.text, fragment);
    }

    /// Keeps these members of `source` for the provider, so that a later event can replace or extend them.
    pub(crate) fn set_members(&mut self, source: JsonNode<'_>, keys: &[&'static str]) {
        for key in keys {
            for value in source.all(key) {
                self.native.set(key, value.raw());
            }
        }
    }

    /// Keeps the members of `source` that are in none of these lists for the provider.
    pub(crate) fn keep_other_members(&mut self, source: JsonNode<'_>, known: &[&[&str]]) {
        for (key, value) in source.members() {
            if !known.iter().any(|keys| keys.contains(&key)) {
                self.native.keep(key, value.raw());
            }
        }
    }

    fn size(&self) -> usize {
        let texts =
            self.id.len() + self.name.len() + self.text.len() + self.initial_arguments.len();
        size_of::<Self>() + texts + self.native.len() + citations::size(&self.citations)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(crate) blocks: Vec<DraftBlock>,
    /// The members of the message itself that go back to the provider.
    pub(crate) native: Native,
    /// Sources that the provider gives for the message, and not for one text in it.
    pub(crate) citations: Vec<Citation>,
    pub(crate) counts: TokenCounts,
    pub(crate) model: String,
    pub(crate) response_id: String,
    pub(crate) finish_reason: String,
    /// An ending that overrides what the blocks suggest.
    pub(crate) imposed_stop: Option<Stop>,
    pub(crate) refusal: String,
    /// The kind of a call that the provider expects its client to run, and that is not a function's.
    pub(crate) unsupported_call: String,
    /// Whether anything in the provider's format has been seen.
    pub(crate) recognized: bool,
    /// Whether the stream's terminal signal has been seen.
    pub(crate) ended: bool,
    pub(crate) is_streamed: bool,
    /// The positions of the streamed blocks that have changed since the last report.
    pub(crate) changed: Vec<usize>,
    /// The first half of a UTF-16 pair, if the last piece of text ended in one.
    pub(crate) carried: Option<u16>,
}

impl Draft {
    /// Adds a block, and gives its position.
    pub(crate) fn push(&mut self, block: DraftBlock) -> Result<usize> {
        let position = self.blocks.len();
        check_count(position)?;
        self.blocks.push(block);
        self.edit(position);
        Ok(position)
    }

    /// A block, which is marked as changed.
    pub(crate) fn edit(&mut self, position: usize) -> &mut DraftBlock {
        if self.is_streamed && self.changed.last() != Some(&position) {
            self.changed.push(position);
        }
        &mut self.blocks[position]
    }

    /// Adds a piece of text to a block.
    pub(crate) fn append(&mut self, position: usize, text: JsonNode<'_>) {
        let text = text.piece(&mut self.carried);
        self.edit(position).text.push_str(&text);
    }

    /// Notes a finish reason. One that keeps calls from running is never taken back.
    pub(crate) fn finish_with(&mut self, reason: &str, imposed_stop: Option<Stop>) {
        if !reason.is_empty() && matches!(self.imposed_stop, None | Some(Stop::Paused)) {
            self.finish_reason = reason.into();
            self.imposed_stop = imposed_stop;
        }
    }

    /// Notes a stop reason with its usual meaning. Only a reply has one.
    pub(crate) fn stop_for(&mut self, reason: &str) {
        if !reason.is_empty() {
            self.recognized = true;
            self.finish_with(reason, imposed_stop(reason));
        }
    }

    /// Notes the response's id and its model, unless an earlier event has given them.
    pub(crate) fn identify(&mut self, id: JsonNode<'_>, model: JsonNode<'_>) {
        for (known, value) in [(&mut self.response_id, id), (&mut self.model, model)] {
            if known.is_empty() {
                *known = value.str().into();
            }
        }
    }

    /// Roughly the memory in use.
    pub(crate) fn size(&self) -> usize {
        let blocks: usize = self.blocks.iter().map(DraftBlock::size).sum();
        blocks + self.native.len() + citations::size(&self.citations)
    }
}

/// Fails if a list of `count` parts may not have another.
pub(crate) fn check_count(count: usize) -> Result {
    if count < MAX_BLOCKS {
        return Ok(());
    }
    let message = format!("the reply has more than {MAX_BLOCKS} parts");
    Err(ReplyError::new(ReplyErrorKind::TooLarge, &message))
}
