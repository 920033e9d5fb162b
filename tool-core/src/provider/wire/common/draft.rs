//! A reply under construction, the same for every format.

use std::borrow::Cow;

use super::citations;
use super::native::Native;
use super::reader::{Result, Scanner};
use super::report::Reported;
use super::resent::Snapshots;
use super::usage::Counts;
use crate::conversation::Citation;
use crate::provider::{ReplyError, ReplyErrorKind, Stop};

/// How many texts, calls and other parts one reply may have.
const MAX_BLOCKS: usize = 40_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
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
    pub(crate) kind: Kind,
    pub(crate) id: String,
    pub(crate) name: String,
    /// The text, the readable reasoning, or a call's arguments.
    pub(crate) text: String,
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

    /// Adds a fragment of streamed arguments, which a server may have sent before.
    #[expect(clippy::needless_pass_by_value, reason = "it is called like `append`")]
    pub(crate) fn append_arguments(&mut self, fragment: Cow<'_, str>) {
        let snapshots = self.snapshots.get_or_insert_default();
        snapshots.append(&mut self.text, &fragment);
    }

    fn size(&self) -> usize {
        let texts = self.id.len() + self.name.len() + self.text.len();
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
    pub(crate) counts: Counts,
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

    /// Notes a finish reason. One that keeps calls from running is never taken back.
    pub(crate) fn finish_with(&mut self, reason: Cow<'_, str>, imposed_stop: Option<Stop>) {
        if !reason.is_empty() && matches!(self.imposed_stop, None | Some(Stop::Paused)) {
            self.finish_reason = reason.into_owned();
            self.imposed_stop = imposed_stop;
        }
    }

    pub(crate) fn read_model(&mut self, json: &mut Scanner<'_>) -> Result {
        read_first(json, &mut self.model)
    }

    pub(crate) fn read_response_id(&mut self, json: &mut Scanner<'_>) -> Result {
        read_first(json, &mut self.response_id)
    }

    /// Roughly the memory in use.
    pub(crate) fn size(&self) -> usize {
        let blocks: usize = self.blocks.iter().map(DraftBlock::size).sum();
        blocks + self.native.len() + citations::size(&self.citations)
    }
}

/// Reads a string that every event repeats, unless it is known.
fn read_first(json: &mut Scanner<'_>, known: &mut String) -> Result {
    if !known.is_empty() {
        return json.skip();
    }
    *known = json.string()?.into_owned();
    Ok(())
}

/// Fails if a list of `count` parts may not have another.
pub(crate) fn check_count(count: usize) -> Result {
    if count < MAX_BLOCKS {
        return Ok(());
    }
    let message = format!("the reply has more than {MAX_BLOCKS} parts");
    Err(ReplyError::new(ReplyErrorKind::TooLarge, &message))
}
