//! Telling which call a fragment of a Chat Completions stream belongs to.
//!
//! Servers leave out the index (noho/dayu-agent#57) or the id (continuedev/continue#13225), put every call at index 0
//! (ai-dynamo/dynamo#4723), repeat the name on each fragment, or send a call again at the end. Fragments that are
//! joined in doubt are invalid JSON, and so never run.

use std::collections::{BTreeMap, HashMap};

use super::reply_message::Fragment;
use crate::json::raw::is_blank;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind};
use crate::provider::wire::common::reader::Result;
use crate::provider::wire::common::resent::{is_placeholder, is_same_json};

#[derive(Debug, Default)]
pub(super) struct Calls {
    open: Vec<OpenCall>,
    /// Positions in `open`.
    by_index: BTreeMap<u64, usize>,
    by_id: HashMap<String, usize>,
    last: Option<usize>,
    has_whole: bool,
}

/// A call that may get more fragments.
#[derive(Debug, Default)]
struct OpenCall {
    block: usize,
    index: Option<u64>,
    fragments: usize,
    /// The name came again with no arguments, which is either a repeat or the head of another call.
    named_again: bool,
    nesting: Nesting,
}

/// How a fragment stands to the call that its index or id points to.
#[derive(PartialEq, Eq)]
enum Relation {
    Continues,
    /// The fragment starts another call.
    Follows,
    /// The fragment is the whole call again, which must not run twice.
    Repeats,
}

impl Calls {
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty() && !self.has_whole
    }

    pub(super) fn add(
        &mut self,
        mut fragment: Fragment<'_>,
        is_whole: bool,
        draft: &mut Draft,
    ) -> Result {
        if is_whole {
            self.has_whole = true;
            let mut block = DraftBlock::new(Kind::Call);
            fill_head(&mut block, &fragment);
            block.append(fragment.arguments);
            draft.push(block)?;
            return Ok(());
        }
        let position = match self.find(&fragment, draft) {
            None if self.repeats_at_new_index(&fragment, draft) => return Ok(()),
            None => self.start(fragment.index, draft)?,
            Some(found) => match self.open[found].relation(&fragment, draft) {
                Relation::Repeats => return Ok(()),
                Relation::Continues => found,
                Relation::Follows => {
                    if fragment.name.is_empty() {
                        fragment.name = draft.blocks[self.open[found].block].name.clone().into();
                    }
                    self.start(fragment.index, draft)?
                }
            },
        };
        self.extend(position, fragment, draft);
        Ok(())
    }

    /// The call that a fragment's id or index points to.
    fn find(&self, fragment: &Fragment<'_>, draft: &Draft) -> Option<usize> {
        let by_id = self.by_id.get(&*fragment.id).copied();
        let Some(index) = fragment.index else {
            return by_id.or(self.last);
        };
        if by_id.is_some_and(|position| self.open[position].index == Some(index)) {
            return by_id;
        }
        if let Some(&position) = self.by_index.get(&index) {
            return Some(position);
        }
        // Without a name, a new index cannot start a call of its own if its id is known.
        let known = &draft.blocks[self.open[by_id?].block];
        by_id.filter(|_| fragment.name.is_empty() && !known.name.is_empty())
    }

    /// Some servers give all calls one id, so only a call that was streamed in pieces counts as sent again.
    fn repeats_at_new_index(&mut self, fragment: &Fragment<'_>, draft: &Draft) -> bool {
        let Some(&position) = self.by_id.get(&*fragment.id) else {
            return false;
        };
        let call = &mut self.open[position];
        call.fragments > 1 && call.relation(fragment, draft) == Relation::Repeats
    }

    fn start(&mut self, index: Option<u64>, draft: &mut Draft) -> Result<usize> {
        let position = self.open.len();
        self.open.push(OpenCall {
            block: draft.push(DraftBlock::new(Kind::Call))?,
            index,
            ..OpenCall::default()
        });
        if let Some(index) = index {
            self.by_index.insert(index, position);
        }
        Ok(position)
    }

    fn extend(&mut self, position: usize, fragment: Fragment<'_>, draft: &mut Draft) {
        self.last = Some(position);
        let call = &mut self.open[position];
        let block = draft.edit(call.block);
        if block.id.is_empty() && !fragment.id.is_empty() {
            self.by_id.insert(fragment.id.to_string(), position);
        }
        call.fragments += 1;
        call.named_again =
            !block.name.is_empty() && block.name == fragment.name && fragment.arguments.is_empty();
        fill_head(block, &fragment);
        let appended_length = block.text.len() + fragment.arguments.len();
        block.append_arguments(fragment.arguments);
        if block.text.len() != appended_length {
            // The fragment has replaced the text.
            call.nesting = Nesting::default();
        }
    }
}

/// Takes everything but the arguments from a fragment.
fn fill_head(block: &mut DraftBlock, fragment: &Fragment<'_>) {
    if block.id.is_empty() {
        block.id.push_str(&fragment.id);
    }
    // A name can come in pieces, and its start alone may name another tool.
    if block.name.is_empty() || block.text.is_empty() && block.name != fragment.name {
        block.name.push_str(&fragment.name);
    }
    if !is_blank(fragment.extra_content) {
        block.native.set("extra_content", fragment.extra_content);
    }
}

impl OpenCall {
    fn relation(&mut self, fragment: &Fragment<'_>, draft: &Draft) -> Relation {
        let block = &draft.blocks[self.block];
        let is_named = !fragment.name.is_empty();
        if block.name.is_empty() || !(is_named || self.named_again) {
            return Relation::Continues;
        }
        let is_closed = self.nesting.is_closed(&block.text);
        let has_ids = !fragment.id.is_empty() && !block.id.is_empty();
        let has_other_id = has_ids && fragment.id != block.id;
        if is_named && fragment.name != block.name {
            let is_whole = is_closed || block.text.is_empty() && fragment.index.is_none();
            return if is_whole || has_other_id {
                Relation::Follows
            } else {
                Relation::Continues
            };
        }

        let starts_object = is_closed && fragment.arguments.trim_ascii_start().starts_with('{');
        let is_equal = starts_object && is_same_json(&block.text, &fragment.arguments);
        if is_named && has_other_id {
            // A server that streams a call in pieces would stream a second call in pieces too.
            return if is_equal && self.fragments > 1 {
                Relation::Repeats
            } else {
                Relation::Follows
            };
        }
        if !starts_object {
            return Relation::Continues;
        }
        // With neither an id nor an index, nothing ties two whole calls together.
        let is_tied = !block.id.is_empty() || fragment.index.is_some() || self.fragments > 1;
        if is_tied && is_equal && (is_named || has_ids) {
            Relation::Repeats
        } else if is_tied && is_placeholder(&block.text) {
            Relation::Continues
        } else {
            Relation::Follows
        }
    }
}

/// Follows the brackets of growing JSON text, reading each byte once.
#[derive(Debug, Default)]
struct Nesting {
    seen: usize,
    depth: usize,
    has_closed: bool,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    fn is_closed(&mut self, text: &str) -> bool {
        for byte in text.as_bytes().iter().skip(self.seen) {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => {
                    self.depth = self.depth.saturating_sub(1);
                    self.has_closed = true;
                }
                _ => {}
            }
        }
        self.seen = text.len();
        self.has_closed && self.depth == 0
    }
}
