//! The `output` of a response, put together from the events that add, extend and complete its items.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::take;

use super::reply_item::{Item, ItemRole, PARAGRAPH_BREAK};
use crate::json::raw::is_blank;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::{Result, Scanner};

#[derive(Debug, Default)]
pub(super) struct Output {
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

/// How an event names its item.
#[derive(Clone, Copy, Default)]
pub(super) struct Address<'a> {
    pub(super) index: Option<u64>,
    /// JSON text.
    pub(super) id: &'a str,
}

impl Output {
    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(super) fn size(&self) -> usize {
        self.items.iter().map(|item| 2 * item.id.len()).sum()
    }

    pub(super) fn read_whole(&mut self, json: &mut Scanner<'_>, draft: &mut Draft) -> Result {
        json.array(|json| {
            let item = Item::read(json)?;
            draft.push(item.block)?;
            self.items.push(ItemState {
                id: String::new(),
                is_done: true,
                role: item.role,
            });
            Ok(())
        })
    }

    /// Takes the last event's items if the stream left some out or unfinished.
    pub(super) fn catch_up(&mut self, output: &str, length: usize, draft: &mut Draft) -> Result {
        let is_complete = length <= self.items.len() && self.items.iter().all(|item| item.is_done);
        if length == 0 || is_complete {
            return Ok(());
        }
        *self = Self::default();
        let mut streamed = take(&mut draft.blocks);
        self.read_whole(&mut Scanner::new(output), draft)?;
        // A listener must not hear again what it has heard.
        for kind in [Kind::Text, Kind::Call, Kind::Reasoning, Kind::Opaque] {
            let whole = draft.blocks.iter_mut().filter(|block| block.kind == kind);
            let begun = streamed.iter_mut().filter(|block| block.kind == kind);
            for (whole, begun) in whole.zip(begun) {
                whole.reported = take(&mut begun.reported);
            }
        }
        Ok(())
    }

    pub(super) fn add_item(
        &mut self,
        mut item: Item<'_>,
        index: Option<u64>,
        draft: &mut Draft,
    ) -> Result {
        if item.block.kind == Kind::Text {
            // Its `content` is still to come.
            item.block.native = Native::default();
        }
        let position = self.start(item.block, Address { index, id: item.id }, draft)?;
        self.items[position].role = item.role;
        Ok(())
    }

    /// Only this form of an item is whole (openai, `response_reasoning_item.py`), so it replaces what was streamed.
    pub(super) fn complete_item(
        &mut self,
        item: Item<'_>,
        index: Option<u64>,
        draft: &mut Draft,
    ) -> Result {
        let address = Address { index, id: item.id };
        let position = match self.find(address) {
            Some(position) if self.is_same(position, &item, draft) => {
                replace(draft.edit(position), item.block);
                position
            }
            _ => self.start(item.block, address, draft)?,
        };
        self.items[position].is_done = true;
        self.items[position].role = item.role;
        Ok(())
    }

    fn is_same(&self, position: usize, item: &Item<'_>, draft: &Draft) -> bool {
        let known = &draft.blocks[position];
        let state = &self.items[position];
        let new = &item.block;
        let is_same_kind = known.kind == new.kind || is_message(known) && is_message(new);
        let is_repeat = state.id == item.id && known.id == new.id && known.text == new.text;
        is_same_kind && (!state.is_done || is_repeat)
    }

    pub(super) fn add_text(
        &mut self,
        kind: Kind,
        address: Address<'_>,
        delta: &str,
        draft: &mut Draft,
    ) -> Result {
        if delta.is_empty() {
            return Ok(());
        }
        let position = match self.find(address) {
            Some(position) if is_message(&draft.blocks[position]) => position,
            _ => self.start(DraftBlock::new(Kind::Text), address, draft)?,
        };
        if !self.items[position].is_done {
            let text = Scanner::new(delta).text(&mut draft.carried)?;
            let block = draft.edit(position);
            block.append(text);
            if kind == Kind::Refusal {
                block.kind = kind;
            }
        }
        Ok(())
    }

    pub(super) fn add_reasoning(
        &self,
        address: Address<'_>,
        delta: &str,
        draft: &mut Draft,
    ) -> Result {
        if let Some(position) = self.find_open(Kind::Reasoning, address, draft)
            && !delta.is_empty()
        {
            let text = Scanner::new(delta).text(&mut draft.carried)?;
            draft.edit(position).append(text);
        }
        Ok(())
    }

    pub(super) fn break_paragraph(&self, address: Address<'_>, draft: &mut Draft) {
        if let Some(position) = self.find_open(Kind::Reasoning, address, draft)
            && !draft.blocks[position].text.is_empty()
        {
            draft.edit(position).text.push_str(PARAGRAPH_BREAK);
        }
    }

    pub(super) fn add_arguments(
        &self,
        address: Address<'_>,
        delta: &str,
        whole: &str,
        draft: &mut Draft,
    ) -> Result {
        // A call that was never announced comes whole in a later event.
        let Some(position) = self.find_open(Kind::Call, address, draft) else {
            return Ok(());
        };
        let call = draft.edit(position);
        if !is_blank(whole) {
            call.text = Scanner::new(whole).arguments()?.into_owned();
            call.snapshots = None;
        } else if !delta.is_empty() {
            call.append_arguments(Scanner::new(delta).arguments()?);
        }
        Ok(())
    }

    fn start(
        &mut self,
        block: DraftBlock,
        address: Address<'_>,
        draft: &mut Draft,
    ) -> Result<usize> {
        let position = draft.push(block)?;
        self.items.push(ItemState {
            id: address.id.to_owned(),
            ..ItemState::default()
        });
        if let Some(index) = address.index {
            self.by_index.insert(index, position);
        }
        if !is_blank(address.id) {
            self.by_id.insert(address.id.to_owned(), position);
        }
        Ok(position)
    }

    /// Some servers give no index, some one index for every item, and some a new id in every event.
    fn find(&self, address: Address<'_>) -> Option<usize> {
        let by_index = match address.index {
            Some(index) => self.by_index.get(&index).copied(),
            None => self.items.len().checked_sub(1),
        };
        if by_index.is_some_and(|position| self.items[position].id == address.id) {
            return by_index;
        }
        self.by_id.get(address.id).copied().or(by_index)
    }

    fn find_open(&self, kind: Kind, address: Address<'_>, draft: &Draft) -> Option<usize> {
        let position = self.find(address)?;
        let is_open = draft.blocks[position].kind == kind && !self.items[position].is_done;
        is_open.then_some(position)
    }

    pub(super) fn finish(self, is_unstored: bool, draft: &mut Draft) {
        let mut answered = HashSet::new();
        for (block, item) in draft.blocks.iter_mut().zip(&self.items).rev() {
            // The server could not take such an item back.
            let is_dangling = is_unstored && item.role == ItemRole::Reference;
            let is_unfinished =
                matches!(block.kind, Kind::Reasoning | Kind::Opaque) && !item.is_done;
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
    matches!(block.kind, Kind::Text | Kind::Refusal)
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
