//! The `output` of a response, put together from the events that add, extend and complete its items.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::take;

use super::reply_item::{self, ItemRole, PARAGRAPH_BREAK};
use crate::json::JsonNode;
use crate::json::raw::is_blank;
use crate::provider::wire::common::draft::{BlockKind, Draft, DraftBlock};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::Result;

#[derive(Debug, Default)]
pub(super) struct OutputItems {
    /// One for each block of the draft.
    items: Vec<ItemState>,
    by_index: BTreeMap<u64, usize>,
    by_id: HashMap<String, usize>,
}

#[derive(Debug, Default)]
struct ItemState {
    /// The item's own id, as JSON text.
    id: String,
    is_done: bool,
    role: ItemRole,
}

impl OutputItems {
    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(super) fn size(&self) -> usize {
        self.items.iter().map(|item| 2 * item.id.len()).sum()
    }

    pub(super) fn read_whole(&mut self, output: JsonNode<'_>, draft: &mut Draft) -> Result {
        for item in output.items() {
            draft.push(reply_item::block(item)?)?;
            self.items.push(ItemState {
                id: String::new(),
                is_done: true,
                role: reply_item::role(item),
            });
        }
        Ok(())
    }

    /// Takes the last event's items if the stream left some out or unfinished.
    pub(super) fn catch_up(&mut self, output: JsonNode<'_>, draft: &mut Draft) -> Result {
        let length = output.items().count();
        let is_complete = length <= self.items.len() && self.items.iter().all(|item| item.is_done);
        if length == 0 || is_complete {
            return Ok(());
        }
        *self = Self::default();
        let mut streamed = take(&mut draft.blocks);
        self.read_whole(output, draft)?;
        // A listener must not hear again what it has heard.
        for kind in [
            BlockKind::Text,
            BlockKind::Call,
            BlockKind::Reasoning,
            BlockKind::Opaque,
        ] {
            let whole = draft.blocks.iter_mut().filter(|block| block.kind == kind);
            let begun = streamed.iter_mut().filter(|block| block.kind == kind);
            for (whole, begun) in whole.zip(begun) {
                whole.reported = take(&mut begun.reported);
            }
        }
        Ok(())
    }

    pub(super) fn add_item(&mut self, event: JsonNode<'_>, draft: &mut Draft) -> Result {
        let item = event.get("item");
        let mut block = reply_item::block(item)?;
        if block.kind == BlockKind::Text {
            // Its `content` is still to come.
            block.native = Native::default();
        }
        let position = self.start(block, event, reply_item::id(item), draft)?;
        self.items[position].role = reply_item::role(item);
        Ok(())
    }

    /// Only this form of an item is whole (openai, `response_reasoning_item.py`), so it replaces what was streamed.
    pub(super) fn complete_item(&mut self, event: JsonNode<'_>, draft: &mut Draft) -> Result {
        let item = event.get("item");
        let id = reply_item::id(item);
        let block = reply_item::block(item)?;
        let position = match self.find(event, id) {
            Some(position) if self.is_same(position, id, &block, draft) => {
                replace(draft.edit(position), block);
                position
            }
            _ => self.start(block, event, id, draft)?,
        };
        self.items[position].is_done = true;
        self.items[position].role = reply_item::role(item);
        Ok(())
    }

    fn is_same(&self, position: usize, id: &str, new: &DraftBlock, draft: &Draft) -> bool {
        let known = &draft.blocks[position];
        let state = &self.items[position];
        let is_same_kind = known.kind == new.kind || is_message(known) && is_message(new);
        let is_repeat = state.id == id && known.id == new.id && known.text == new.text;
        is_same_kind && (!state.is_done || is_repeat)
    }

    pub(super) fn add_text(
        &mut self,
        kind: BlockKind,
        event: JsonNode<'_>,
        draft: &mut Draft,
    ) -> Result {
        let delta = event.get("delta");
        if !delta.exists() {
            return Ok(());
        }
        let id = event.get("item_id").raw();
        let position = match self.find(event, id) {
            Some(position) if is_message(&draft.blocks[position]) => position,
            _ => self.start(DraftBlock::new(BlockKind::Text), event, id, draft)?,
        };
        if !self.items[position].is_done {
            draft.append(position, delta);
            if kind == BlockKind::Refusal {
                draft.edit(position).kind = kind;
            }
        }
        Ok(())
    }

    pub(super) fn add_reasoning(&self, event: JsonNode<'_>, draft: &mut Draft) {
        if let Some(position) = self.find_open(BlockKind::Reasoning, event, draft) {
            draft.append(position, event.get("delta"));
        }
    }

    pub(super) fn break_paragraph(&self, event: JsonNode<'_>, draft: &mut Draft) {
        if let Some(position) = self.find_open(BlockKind::Reasoning, event, draft)
            && !draft.blocks[position].text.is_empty()
        {
            draft.edit(position).text.push_str(PARAGRAPH_BREAK);
        }
    }

    pub(super) fn add_arguments(&self, event: JsonNode<'_>, draft: &mut Draft) {
        // A call that was never announced comes whole in a later event.
        let Some(position) = self.find_open(BlockKind::Call, event, draft) else {
            return;
        };
        let call = draft.edit(position);
        let whole = event.get("arguments");
        let delta = event.get("delta");
        if !whole.is_blank() {
            call.text = whole.arguments().into();
            call.snapshots = None;
        } else if delta.exists() {
            call.append_arguments(&delta.arguments());
        }
    }

    fn start(
        &mut self,
        block: DraftBlock,
        event: JsonNode<'_>,
        id: &str,
        draft: &mut Draft,
    ) -> Result<usize> {
        let position = draft.push(block)?;
        self.items.push(ItemState {
            id: id.to_owned(),
            ..ItemState::default()
        });
        if let Some(index) = event.get("output_index").count() {
            self.by_index.insert(index, position);
        }
        if !is_blank(id) {
            self.by_id.insert(id.to_owned(), position);
        }
        Ok(position)
    }

    /// Some servers give no index, some one index for every item, and some a new id in every event.
    fn find(&self, event: JsonNode<'_>, id: &str) -> Option<usize> {
        let by_index = match event.get("output_index").count() {
            Some(index) => self.by_index.get(&index).copied(),
            None => self.items.len().checked_sub(1),
        };
        if by_index.is_some_and(|position| self.items[position].id == id) {
            return by_index;
        }
        self.by_id.get(id).copied().or(by_index)
    }

    fn find_open(&self, kind: BlockKind, event: JsonNode<'_>, draft: &Draft) -> Option<usize> {
        let position = self.find(event, event.get("item_id").raw())?;
        let is_open = draft.blocks[position].kind == kind && !self.items[position].is_done;
        is_open.then_some(position)
    }

    pub(super) fn finish(self, is_unstored: bool, draft: &mut Draft) {
        let mut answered = HashSet::new();
        for (block, item) in draft.blocks.iter_mut().zip(&self.items).rev() {
            // The server could not take such an item back.
            let is_dangling = is_unstored && item.role == ItemRole::Reference;
            let is_unfinished =
                matches!(block.kind, BlockKind::Reasoning | BlockKind::Opaque) && !item.is_done;
            if is_dangling || is_unfinished {
                block.native = Native::default();
            }
            block.cut |= !item.is_done && block.text.is_empty();
            match &item.role {
                ItemRole::Answer { call_id } => _ = answered.insert(call_id.as_str()),
                ItemRole::Request { kind, call_id } if !answered.contains(call_id.as_str()) => {
                    draft.unsupported_call.clone_from(kind);
                }
                _ => {}
            }
        }
    }
}

fn is_message(block: &DraftBlock) -> bool {
    matches!(block.kind, BlockKind::Text | BlockKind::Refusal)
}

/// Some servers leave out of the finished item what they have streamed.
fn replace(streamed: &mut DraftBlock, mut whole: DraftBlock) {
    if whole.text.is_empty() && !streamed.text.is_empty() {
        whole.text = take(&mut streamed.text);
        whole.snapshots = streamed.snapshots;
        if is_message(&whole) {
            whole.kind = streamed.kind;
            whole.native = Native::default();
        }
    }
    whole.reported = take(&mut streamed.reported);
    *streamed = whole;
}
