//! One output item of OpenAI Responses.

use std::borrow::Cow;

use jiter::Peek;

use crate::json::raw::is_blank;
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{DraftBlock, Kind};
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::reader::{Result, Scanner};

/// Stands between the parts of a reasoning summary, which are paragraphs.
pub(super) const PARAGRAPH_BREAK: &str = "\n\n";

pub(super) struct Item<'a> {
    pub(super) block: DraftBlock,
    /// The id by which events refer to the item, as JSON text.
    pub(super) id: &'a str,
    pub(super) role: ItemRole,
}

/// What the end of the reply must know about an item besides its block.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum ItemRole {
    #[default]
    Ordinary,
    /// Reasoning that holds only a reference to what the server has stored.
    Reference,
    /// A call of another kind than a function's, which the client must answer unless the reply does.
    Request { kind: String, call_id: String },
    /// The output of such a call.
    Answer { call_id: String },
}

/// The members whose meaning depends on the type, which may come last. A `&str` field is JSON text.
#[derive(Default)]
struct Members<'a> {
    kind: Cow<'a, str>,
    id: &'a str,
    call_id: &'a str,
    status: &'a str,
    arguments: Cow<'a, str>,
    is_encrypted: bool,
    text: String,
    summary: String,
    refusal: String,
    /// The members of a function's call that are not listed here.
    others: Native,
}

impl<'a> Item<'a> {
    pub(super) fn read(json: &mut Scanner<'a>) -> Result<Self> {
        let start = json.mark()?;
        let mut block = DraftBlock::default();
        let mut members = Members::default();
        json.object(|json, key| members.read(json, key, &mut block))?;

        // llama.cpp gives a call no item id, and its events refer to the call's id instead.
        let id = if is_blank(members.id) {
            members.call_id
        } else {
            members.id
        };
        let role = members.role(&block);
        match &*members.kind {
            "" => {}
            "function_call" => members.into_call(&mut block),
            _ => members.into_native(json.since(start), &mut block)?,
        }
        Ok(Self { block, id, role })
    }
}

impl<'a> Members<'a> {
    fn read(&mut self, json: &mut Scanner<'a>, key: &str, block: &mut DraftBlock) -> Result {
        match key {
            "type" => self.kind = json.string()?,
            "id" => self.id = json.raw()?,
            "status" => self.status = json.raw()?,
            "call_id" => {
                let start = json.mark()?;
                block.id = json.id()?.into_owned();
                self.call_id = json.since(start);
            }
            "name" => block.name = json.string()?.into_owned(),
            "arguments" => self.arguments = json.arguments()?,
            "encrypted_content" => self.is_encrypted |= !is_blank(json.raw()?),
            "content" if json.peek()? == Peek::String => self.text = json.string()?.into_owned(),
            "content" => json.array(|json| self.content_part(json, block))?,
            "summary" => json.array(|json| {
                if !self.summary.is_empty() {
                    self.summary.push_str(PARAGRAPH_BREAK);
                }
                self.summary += &json.string_member("text")?.unwrap_or_default();
                Ok(())
            })?,
            _ if matches!(&*self.kind, "" | "function_call") => self.others.keep(key, json.raw()?),
            _ => json.skip()?,
        }
        Ok(())
    }

    fn content_part(&mut self, json: &mut Scanner<'_>, block: &mut DraftBlock) -> Result {
        json.object(|json, key| {
            match key {
                "text" => self.text += &json.string()?,
                "refusal" => self.refusal += &json.string()?,
                "annotations" => citations::read(json, &mut block.citations)?,
                _ => json.skip()?,
            }
            Ok(())
        })
    }

    fn role(&self, block: &DraftBlock) -> ItemRole {
        match &*self.kind {
            "reasoning" if !self.is_encrypted && self.text.is_empty() => ItemRole::Reference,
            "" | "function_call" | "message" | "reasoning" => ItemRole::Ordinary,
            kind if kind.ends_with("_output") => ItemRole::Answer {
                call_id: block.id.clone(),
            },
            // Only an item that awaits an output has a `call_id` (openai, `types/responses/response_output_item.py`).
            kind if !block.id.is_empty() || kind == "mcp_approval_request" => ItemRole::Request {
                kind: kind.to_owned(),
                call_id: block.id.clone(),
            },
            _ => ItemRole::Ordinary,
        }
    }

    fn into_call(self, block: &mut DraftBlock) {
        block.kind = Kind::Call;
        block.cut = self.status == "\"incomplete\"";
        block.append(self.arguments);
        block.native = self.others;
        for (key, value) in [("id", self.id), ("status", self.status)] {
            if !is_blank(value) {
                block.native.keep(key, value);
            }
        }
    }

    /// Any item but a function's call goes back exactly as it came.
    fn into_native(self, item: &str, block: &mut DraftBlock) -> Result {
        block.native = Native::whole(item);
        match &*self.kind {
            "message" if self.refusal.is_empty() => {
                block.kind = Kind::Text;
                block.text = self.text;
            }
            "message" => {
                block.kind = Kind::Refusal;
                block.text = self.text + &self.refusal;
            }
            "reasoning" => {
                block.kind = Kind::Reasoning;
                block.text = if self.text.is_empty() {
                    self.summary
                } else {
                    self.text
                };
            }
            kind => match kind.strip_suffix("_call") {
                Some(tool) if block.id.is_empty() && !is_blank(self.id) => {
                    block.id = Scanner::new(self.id).id()?.into_owned();
                    if block.name.is_empty() {
                        tool.clone_into(&mut block.name);
                    }
                }
                _ => block.name.clear(),
            },
        }
        Ok(())
    }
}
