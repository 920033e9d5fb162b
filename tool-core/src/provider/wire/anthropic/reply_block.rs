//! One content block of Anthropic Messages, whole or as a stream starts it.

use std::borrow::Cow;

use crate::json::raw::{is_blank, quote};
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{DraftBlock, Kind};
use crate::provider::wire::common::reader::{Result, Scanner};

/// The members whose meaning depends on the type, which may come last. A `&str` field is JSON text.
#[derive(Default)]
struct Members<'a> {
    kind: &'a str,
    id: &'a str,
    name: &'a str,
    input: &'a str,
    text: Option<Cow<'a, str>>,
}

pub(super) fn read(json: &mut Scanner<'_>) -> Result<DraftBlock> {
    let mut block = DraftBlock::default();
    let mut members = Members::default();
    json.object(|json, key| {
        match key {
            "type" => members.kind = json.raw()?,
            "id" => members.id = json.raw()?,
            "name" => members.name = json.raw()?,
            "input" => members.input = json.raw()?,
            "text" => members.text = Some(json.string()?),
            "thinking" => {
                let start = json.mark()?;
                block.append(json.string()?);
                block.native.set("thinking", json.since(start));
            }
            "signature" => block.native.set("signature", json.raw()?),
            "content" => block.native.set("content", json.raw()?),
            "citations" => {
                let start = json.mark()?;
                citations::read(json, &mut block.citations)?;
                if !is_blank(json.since(start)) {
                    block.native.set("citations", json.since(start));
                }
            }
            _ => block.native.keep(key, json.raw()?),
        }
        Ok(())
    })?;
    block.id = decode(members.id)?;
    block.name = decode(members.name)?;
    match members.kind {
        "\"text\"" => {
            block.kind = Kind::Text;
            block.text = members.text.unwrap_or_default().into_owned();
        }
        "\"tool_use\"" => {
            block.kind = Kind::Call;
            if !matches!(members.input, "null" | "\"\"") {
                members.input.clone_into(&mut block.text);
            }
        }
        "\"thinking\"" | "\"redacted_thinking\"" => {
            block.kind = Kind::Reasoning;
            members.keep_in(&mut block);
        }
        _ => members.keep_in(&mut block),
    }
    Ok(block)
}

fn decode(id: &str) -> Result<String> {
    if id.is_empty() {
        return Ok(String::new());
    }
    Ok(Scanner::new(id).id()?.into_owned())
}

impl Members<'_> {
    /// A block that is neither text nor a call goes back with all of its members.
    fn keep_in(self, block: &mut DraftBlock) {
        for (key, value) in [("type", self.kind), ("id", self.id), ("name", self.name)] {
            if !value.is_empty() {
                block.native.keep(key, value);
            }
        }
        if let Some(text) = self.text {
            block.native.keep("text", &quote(&text));
        }
        if !self.input.is_empty() {
            block.native.set("input", self.input);
        }
    }
}
