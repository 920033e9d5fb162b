//! Telling which call a fragment of a Chat Completions stream belongs to.
//!
//! Servers leave out the index or the id, put every call at index 0, repeat the name on each fragment, or change
//! the id in the middle of a call. Fragments that are glued in doubt are invalid JSON, and so never run.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use crate::provider::wire::common::cursor::{Cursor, Result};
use crate::provider::wire::common::draft::{Block, Draft, Kind};
use crate::provider::wire::common::raw::{is_blank, small_value};

/// One element of `tool_calls`.
#[derive(Default)]
pub(super) struct Fragment<'a> {
    index: Option<u64>,
    id: Cow<'a, str>,
    name: Cow<'a, str>,
    arguments: Cow<'a, str>,
    /// JSON text. Gemini's signature is here.
    extra_content: &'a str,
}

impl<'a> Fragment<'a> {
    pub(super) fn read(json: &mut Cursor<'a>) -> Result<Self> {
        let mut this = Self::default();
        json.object(|json, key| match key {
            "index" => json.count().map(|index| this.index = index),
            // Mistral's spelling of a missing id.
            "id" => json
                .id()
                .map(|id| this.id = if id == "null" { "".into() } else { id }),
            "extra_content" => json.raw().map(|extra| this.extra_content = extra),
            "function" | "custom" => json.object(|json, key| this.function(json, key)),
            _ => this.function(json, key),
        })?;
        Ok(this)
    }

    fn function(&mut self, json: &mut Cursor<'a>, key: &str) -> Result {
        match key {
            "name" if self.name.is_empty() => json.string().map(|name| self.name = name),
            "arguments" | "input" if self.arguments.is_empty() => {
                json.arguments().map(|text| self.arguments = text)
            }
            _ => json.skip(),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Calls {
    all: Vec<Open>,
    by_index: BTreeMap<u64, usize>,
    by_id: HashMap<String, usize>,
    last: Option<usize>,
    has_whole: bool,
}

/// A call that may get more fragments.
#[derive(Debug, Default)]
struct Open {
    block: usize,
    index: Option<u64>,
    /// The name came again with no arguments: either a repeat, or the head of another call.
    named_again: bool,
    nesting: Nesting,
}

impl Calls {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty() && !self.has_whole
    }

    pub(super) fn add(
        &mut self,
        mut fragment: Fragment<'_>,
        is_whole: bool,
        draft: &mut Draft,
    ) -> Result {
        if is_whole {
            self.has_whole = true;
            let at = draft.push(Block::new(Kind::Call))?;
            fill(draft.edit(at), fragment);
            return Ok(());
        }
        let found = self.find(&fragment, draft);
        let at = match found.map(|at| (at, self.all[at].relation(&fragment, draft))) {
            Some((_, Relation::Repeats)) => return Ok(()),
            Some((at, Relation::Continues)) => at,
            other => {
                if let Some((at, Relation::Follows)) = other
                    && fragment.name.is_empty()
                {
                    fragment.name = draft.blocks[self.all[at].block].name.clone().into();
                }
                let block = draft.push(Block::new(Kind::Call))?;
                self.all.push(Open {
                    block,
                    index: fragment.index,
                    ..Open::default()
                });
                self.by_index
                    .extend(fragment.index.map(|index| (index, self.all.len() - 1)));
                self.all.len() - 1
            }
        };
        self.last = Some(at);
        let block = draft.edit(self.all[at].block);
        if block.id.is_empty() && !fragment.id.is_empty() {
            self.by_id.insert(fragment.id.to_string(), at);
        }
        self.all[at].named_again =
            !block.name.is_empty() && block.name == fragment.name && fragment.arguments.is_empty();
        fill(block, fragment);
        Ok(())
    }

    /// The call that a fragment's id or index points to.
    fn find(&self, fragment: &Fragment<'_>, draft: &Draft) -> Option<usize> {
        let by_id = self.by_id.get(&*fragment.id).copied();
        let Some(index) = fragment.index else {
            return by_id.or(self.last);
        };
        let same_index = by_id.filter(|&at| self.all[at].index == Some(index));
        same_index
            .or_else(|| self.by_index.get(&index).copied())
            .or_else(|| {
                // Without a name, a new index cannot start a call of its own if its id is known.
                by_id.filter(|&at| {
                    fragment.name.is_empty() && !draft.blocks[self.all[at].block].name.is_empty()
                })
            })
    }
}

fn fill(block: &mut Block, fragment: Fragment<'_>) {
    if block.id.is_empty() {
        block.id = fragment.id.into_owned();
    }
    if block.name.is_empty() {
        block.name = fragment.name.into_owned();
    } else if block.text.is_empty() && block.name != fragment.name {
        // A name can come in pieces, and its start alone may name another tool.
        block.name += &fragment.name;
    }
    if !is_blank(fragment.extra_content) {
        block.native.set("extra_content", fragment.extra_content);
    }
    block.append(fragment.arguments);
}

enum Relation {
    Continues,
    /// The fragment starts another call.
    Follows,
    /// The fragment is the whole call again, which must not run twice.
    Repeats,
}

impl Open {
    fn relation(&mut self, fragment: &Fragment<'_>, draft: &Draft) -> Relation {
        let block = &draft.blocks[self.block];
        let is_named = !fragment.name.is_empty();
        if block.name.is_empty() || !(is_named || self.named_again) {
            return Relation::Continues;
        }
        let has_ids = !fragment.id.is_empty() && !block.id.is_empty();
        if is_named && has_ids && fragment.id != block.id {
            return Relation::Follows;
        }
        let is_closed = self.nesting.is_closed(&block.text);
        if is_named && fragment.name != block.name {
            let is_whole = is_closed || block.text.is_empty() && fragment.index.is_none();
            return if is_whole {
                Relation::Follows
            } else {
                Relation::Continues
            };
        }
        if !is_closed || !fragment.arguments.trim_ascii_start().starts_with('{') {
            Relation::Continues
        } else if (is_named || has_ids)
            && !block.id.is_empty()
            && is_same_json(&block.text, &fragment.arguments)
        {
            Relation::Repeats
        } else if has_ids && block.text == "{}" {
            // A placeholder before the real arguments, or a call of its own?
            Relation::Continues
        } else {
            Relation::Follows
        }
    }
}

/// A server that repeats a call may write it anew, with other spacing or its keys in another order.
fn is_same_json(known: &str, new: &str) -> bool {
    // Bounded by the new text, so that short repeats of a padded call take linear time.
    known == new
        || known.len() <= 8 * new.len()
            && small_value(known).is_some_and(|old| Some(old) == small_value(new))
}

/// Follows the brackets of growing JSON text, reading each byte once.
#[derive(Debug, Default)]
struct Nesting {
    seen: usize,
    depth: usize,
    closed: bool,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    fn is_closed(&mut self, text: &str) -> bool {
        for byte in &text.as_bytes()[self.seen..] {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => (self.depth, self.closed) = (self.depth.saturating_sub(1), true),
                _ => {}
            }
        }
        self.seen = text.len();
        self.closed && self.depth == 0
    }
}
