//! OpenAI Responses.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use jiter::Peek;

use crate::provider::wire::common::cursor::{Cursor, Result};
use crate::provider::wire::common::draft::{Block, Draft, Kind, veto};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::raw::is_blank;
use crate::provider::wire::common::reader::{FormatReader, StreamEnd, check_error};
use crate::provider::{ReplyError, Stop};

#[derive(Debug, Default)]
pub(super) struct ResponsesReader {
    /// One for each block.
    items: Vec<State>,
    by_index: BTreeMap<u64, usize>,
    by_id: HashMap<String, usize>,
    /// The response was not stored, so an item's id alone refers to nothing.
    unstored: bool,
}

#[derive(Debug, Default)]
struct State {
    /// The item's own id, as JSON text.
    id: String,
    done: bool,
    /// A reasoning item that holds no reasoning, only a reference to it.
    hollow: bool,
}

/// An output item.
struct Item<'a> {
    block: Block,
    id: &'a str,
    hollow: bool,
}

/// The members of a response. The `&str` fields are JSON text.
#[derive(Default)]
struct Response<'a> {
    status: Cow<'a, str>,
    reason: Cow<'a, str>,
    /// The `output` that an event repeats, and the number of its items.
    output: (&'a str, usize),
}

/// The members of an event. The `&str` fields are JSON text.
#[derive(Default)]
struct Event<'a> {
    kind: Cow<'a, str>,
    index: Option<u64>,
    item_id: &'a str,
    item: Option<Item<'a>>,
    delta: &'a str,
    arguments: &'a str,
}

impl FormatReader for ResponsesReader {
    /// Reads a response or an event. Their members do not clash, so the type need not come first.
    fn read(&mut self, _: &str, json: &mut Cursor<'_>, draft: &mut Draft) -> Result {
        let start = json.mark()?;
        let (mut event, mut response) = (Event::default(), Response::default());
        json.object(|json, key| {
            match key {
                "type" => event.kind = json.string()?,
                "output_index" => event.index = json.count()?,
                "item_id" => event.item_id = json.raw()?,
                "item" => event.item = Some(Item::read(json)?),
                "delta" => event.delta = json.raw()?,
                "arguments" => event.arguments = json.raw()?,
                "response" => {
                    json.object(|json, key| self.member(json, key, &mut response, draft))?
                }
                "output" if json.peek()? == Peek::Array && !draft.recognized => {
                    draft.recognized = true;
                    self.output(json, draft)?;
                }
                _ => self.member(json, key, &mut response, draft)?,
            }
            Ok(())
        })?;
        match &*event.kind {
            "error" | "response.error" => Err(ReplyError::reported(json.since(start))),
            "" | "response" if draft.recognized && !response.status.is_empty() => {
                end(response, draft)
            }
            "response.completed"
            | "response.incomplete"
            | "response.failed"
            | "response.cancelled" => {
                if event.kind != "response.completed" || response.status.is_empty() {
                    response.status = event.kind["response.".len()..].to_owned().into();
                }
                self.catch_up(response.output, draft)?;
                end(response, draft)
            }
            _ => self.event(event, draft),
        }
    }

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinalEvent
    }

    fn size(&self) -> usize {
        self.items.iter().map(|item| 2 * item.id.len()).sum()
    }

    fn finish(self: Box<Self>, draft: &mut Draft) {
        for (block, item) in draft.blocks.iter_mut().zip(self.items) {
            // An item that the server could not take back is not kept.
            let is_native_only = matches!(block.kind, Kind::Reasoning | Kind::Opaque);
            if item.hollow && self.unstored || is_native_only && !item.done {
                block.native = Native::default();
            }
            block.cut |= !item.done && block.text.is_empty();
        }
    }
}

impl ResponsesReader {
    fn member<'a>(
        &mut self,
        json: &mut Cursor<'a>,
        key: &str,
        into: &mut Response<'a>,
        draft: &mut Draft,
    ) -> Result {
        match key {
            "status" => into.status = json.string()?,
            "incomplete_details" => json.object(|json, key| match key {
                "reason" => json.string().map(|reason| into.reason = reason),
                _ => json.skip(),
            })?,
            "output" => {
                let (start, mut count) = (json.mark()?, 0);
                json.array(|json| json.skip().map(|()| count += 1))?;
                into.output = (json.since(start), count);
            }
            "store" => self.unstored = json.raw()? == "false",
            "usage" => draft.counts.read(json)?,
            "error" => check_error(json)?,
            _ => json.skip()?,
        }
        Ok(())
    }

    fn output(&mut self, json: &mut Cursor<'_>, draft: &mut Draft) -> Result {
        json.array(|json| {
            let Item { block, hollow, .. } = Item::read(json)?;
            self.items.push(State {
                id: String::new(),
                done: true,
                hollow,
            });
            draft.push(block).map(drop)
        })
    }

    /// Takes the last event's items if the stream left some out or unfinished.
    fn catch_up(&mut self, (output, count): (&str, usize), draft: &mut Draft) -> Result {
        let all_done = self.items.iter().all(|item| item.done);
        if count == 0 || all_done && count <= self.items.len() {
            return Ok(());
        }
        *self = Self {
            unstored: self.unstored,
            ..Self::default()
        };
        let streamed = std::mem::take(&mut draft.blocks);
        self.output(&mut Cursor::new(output), draft)?;
        for kind in [Kind::Text, Kind::Call] {
            let whole = draft.blocks.iter_mut().filter(|block| block.kind == kind);
            for (block, begun) in whole.zip(streamed.iter().filter(|block| block.kind == kind)) {
                (block.reported, block.number) = (begun.reported, begun.number);
            }
        }
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, draft: &mut Draft) -> Result {
        let Some(name) = event.kind.strip_prefix("response.") else {
            return Ok(());
        };
        draft.recognized = true;
        match (name, event.item) {
            // A relay that retries must not add a second set of calls to the first.
            ("created", _) if !self.items.is_empty() => return Err(ReplyError::failed()),
            ("output_item.added" | "output_item.done", Some(item)) => {
                self.item(item, event.index, name == "output_item.done", draft)?;
            }
            ("output_text.delta" | "refusal.delta", _) if !event.delta.is_empty() => {
                let is_message =
                    |at: &usize| matches!(draft.blocks[*at].kind, Kind::Text | Kind::Refusal);
                let at = match self.find(event.index, event.item_id).filter(is_message) {
                    Some(at) => at,
                    None => {
                        self.start(Block::new(Kind::Text), event.index, event.item_id, draft)?
                    }
                };
                if !self.items[at].done {
                    let text = Cursor::new(event.delta).text(&mut draft.carried)?;
                    let block = draft.edit(at);
                    block.kind = if name == "refusal.delta" {
                        Kind::Refusal
                    } else {
                        block.kind
                    };
                    block.append(text);
                }
            }
            ("function_call_arguments.delta" | "function_call_arguments.done", _) => {
                let found = self.find(event.index, event.item_id);
                // If the call was never announced, it comes whole in a later event.
                if let Some(at) =
                    found.filter(|&at| draft.blocks[at].kind == Kind::Call && !self.items[at].done)
                {
                    if !is_blank(event.arguments) {
                        draft.edit(at).text =
                            Cursor::new(event.arguments).arguments()?.into_owned();
                    } else if !event.delta.is_empty() {
                        draft.edit(at).append(Cursor::new(event.delta).arguments()?);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn item(
        &mut self,
        item: Item<'_>,
        index: Option<u64>,
        done: bool,
        draft: &mut Draft,
    ) -> Result {
        let Item {
            mut block,
            id,
            hollow,
        } = item;
        let is_same = |at: &usize| {
            let (known, state) = (&draft.blocks[*at], &self.items[*at]);
            let is_message = |block: &Block| matches!(block.kind, Kind::Text | Kind::Refusal);
            let is_repeat = state.id == id && known.id == block.id && known.text == block.text;
            (known.kind == block.kind || is_message(known) && is_message(&block))
                && (!state.done || is_repeat)
        };
        let found = if done {
            self.find(index, id).filter(is_same)
        } else {
            None
        };
        if !done && block.kind == Kind::Text {
            // Its `content` is still to come.
            block.native = Native::default();
        }
        let at = match found {
            None => self.start(block, index, id, draft)?,
            Some(at) => {
                let known = draft.edit(at);
                if block.text.is_empty() && !known.text.is_empty() {
                    block.text = std::mem::take(&mut known.text);
                    if block.kind != Kind::Call {
                        (block.kind, block.native) = (known.kind, Native::default());
                    }
                }
                *known = Block {
                    reported: known.reported,
                    number: known.number,
                    ..block
                };
                at
            }
        };
        (self.items[at].done, self.items[at].hollow) = (done, hollow);
        Ok(())
    }

    fn start(
        &mut self,
        block: Block,
        index: Option<u64>,
        id: &str,
        draft: &mut Draft,
    ) -> Result<usize> {
        let at = draft.push(block)?;
        self.items.push(State {
            id: id.to_owned(),
            ..State::default()
        });
        self.by_index.extend(index.map(|index| (index, at)));
        if !is_blank(id) {
            self.by_id.insert(id.to_owned(), at);
        }
        Ok(at)
    }

    /// Some servers give no index, some one index for every item, and some a new id in every event.
    fn find(&self, index: Option<u64>, id: &str) -> Option<usize> {
        let by_id = || self.by_id.get(id).copied();
        let Some(index) = index else {
            return by_id().or(self.items.len().checked_sub(1));
        };
        let by_index = self.by_index.get(&index).copied();
        by_index
            .filter(|&at| self.items[at].id == id)
            .or_else(by_id)
            .or(by_index)
    }
}

fn end(response: Response<'_>, draft: &mut Draft) -> Result {
    let veto = match &*response.status {
        "failed" => return Err(ReplyError::failed()),
        "incomplete" => veto(&response.reason)
            .filter(|stop| *stop == Stop::Refused)
            .or(Some(Stop::Length)),
        "cancelled" | "queued" | "in_progress" => Some(Stop::Discarded),
        _ => veto(&response.reason),
    };
    draft.finish_with(
        if response.reason.is_empty() {
            response.status
        } else {
            response.reason
        },
        veto,
    );
    (draft.recognized, draft.ended) = (true, true);
    Ok(())
}

impl<'a> Item<'a> {
    fn read(json: &mut Cursor<'a>) -> Result<Self> {
        let start = json.mark()?;
        let mut block = Block::default();
        let [mut kind, mut id, mut call_id, mut status] = [""; 4];
        let (mut arguments, mut holds_reasoning) = (Cow::default(), false);
        let (mut text, mut refusal) = (String::new(), String::new());
        let mut others = Native::default();
        json.object(|json, key| {
            match key {
                "type" => kind = json.raw()?,
                "id" => id = json.raw()?,
                "status" => status = json.raw()?,
                "call_id" => {
                    let start = json.mark()?;
                    block.id = json.id()?.into_owned();
                    call_id = json.since(start);
                }
                "name" => block.name = json.string()?.into_owned(),
                "arguments" => arguments = json.arguments()?,
                "encrypted_content" => holds_reasoning |= !is_blank(json.raw()?),
                "content" if json.peek()? == Peek::String => text = json.string()?.into_owned(),
                "content" => json.array(|json| {
                    json.object(|json, key| match key {
                        "text" => json.string().map(|more| text.push_str(&more)),
                        "refusal" => json.string().map(|more| refusal.push_str(&more)),
                        _ => json.skip(),
                    })
                })?,
                _ if !matches!(kind, "" | "\"function_call\"") => json.skip()?,
                _ => others.keep(key, json.raw()?),
            }
            Ok(())
        })?;
        let hollow = kind == "\"reasoning\"" && !holds_reasoning && text.is_empty();
        if kind == "\"function_call\"" {
            for (key, value) in [("id", id), ("status", status)] {
                if !is_blank(value) {
                    others.keep(key, value);
                }
            }
            let cut = status == "\"incomplete\"";
            block = Block {
                kind: Kind::Call,
                text: arguments.into_owned(),
                native: others,
                cut,
                ..block
            };
        } else if !kind.is_empty() {
            let (kind, text) = match kind {
                "\"message\"" if refusal.is_empty() => (Kind::Text, text),
                "\"message\"" => (Kind::Refusal, text + &refusal),
                "\"reasoning\"" => (Kind::Reasoning, String::new()),
                _ => (Kind::Opaque, String::new()),
            };
            block = Block {
                text,
                native: Native::whole(json.since(start)),
                ..Block::new(kind)
            };
        }
        // llama.cpp gives a call no item id, and its events refer to the call's id instead.
        Ok(Self {
            block,
            id: if is_blank(id) { call_id } else { id },
            hollow,
        })
    }
}
