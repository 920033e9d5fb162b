//! One step of an interaction. A step's content and a stream's deltas have the same form, so this reads those too.

use std::borrow::Cow;

use crate::json::raw::{is_blank, quote};
use crate::provider::wire::common::citations;
use crate::provider::wire::common::draft::{Draft, DraftBlock, Kind, check_count};
use crate::provider::wire::common::reader::{Result, Scanner};

/// The members of Google's own tools' steps that a delta can bring.
const TOOL_MEMBERS: [&str; 6] = ["id", "call_id", "name", "server_name", "result", "is_error"];

/// An object with a `type`, which may be its last member. The `&str` fields are JSON text, or empty.
#[derive(Default)]
pub(super) struct Step<'a> {
    pub(super) kind: Cow<'a, str>,
    pub(super) text: Cow<'a, str>,
    arguments: &'a str,
    signature: &'a str,
    annotations: &'a str,
    /// The items of `content` or `summary`.
    items: Vec<Step<'a>>,
    /// The other members.
    members: Vec<(&'a str, &'a str)>,
    /// The whole object.
    source: &'a str,
}

impl<'a> Step<'a> {
    /// `carried` is half a character that the last piece of streamed text ended in.
    pub(super) fn read(json: &mut Scanner<'a>, carried: &mut Option<u16>) -> Result<Self> {
        Self::read_nested(json, carried, false)
    }

    fn read_nested(
        json: &mut Scanner<'a>,
        carried: &mut Option<u16>,
        is_item: bool,
    ) -> Result<Self> {
        let start = json.mark()?;
        let mut step = Self::default();
        json.object(|json, key| {
            match key {
                "type" => step.kind = json.string()?,
                "text" => step.text = json.text(carried)?,
                "arguments" => step.arguments = json.raw()?,
                "signature" => step.signature = json.raw()?,
                "annotations" => step.annotations = json.raw()?,
                "content" | "summary" if !is_item => json.array(|json| {
                    check_count(step.items.len())?;
                    step.items.push(Self::read_nested(json, carried, true)?);
                    Ok(())
                })?,
                _ if TOOL_MEMBERS.contains(&key) && step.member(key).is_none() => {
                    step.members.push((key, json.raw()?));
                }
                _ => json.skip()?,
            }
            Ok(())
        })?;
        step.source = json.since(start);
        Ok(step)
    }

    fn member(&self, key: &str) -> Option<&'a str> {
        let member = self.members.iter().find(|(known, _)| *known == key);
        member.map(|(_, value)| *value)
    }

    fn text_of(&self, key: &str) -> Result<String> {
        let value = self.member(key).unwrap_or("null");
        Ok(Scanner::new(value).id()?.into_owned())
    }

    /// The text of a call's arguments, or of a piece of them.
    pub(super) fn arguments(&self) -> Result<Cow<'a, str>> {
        if self.arguments.is_empty() {
            return Ok(Cow::default());
        }
        Scanner::new(self.arguments).arguments()
    }

    /// Adds the blocks that a whole step, or a step's start, makes.
    pub(super) fn add_to(self, draft: &mut Draft) -> Result {
        let block = match &*self.kind {
            // An interaction that is fetched again lists its input too.
            "" | "user_input" | "system_input" | "function_result" => return Ok(()),
            "model_output" => {
                for item in self.items {
                    draft.push(content(item)?)?;
                }
                return Ok(());
            }
            "thought" => {
                let mut block = DraftBlock::new(Kind::Reasoning);
                self.update(&mut block);
                self.summarize(&mut block);
                block
            }
            "function_call" => self.call()?,
            _ => self.own_tool()?,
        };
        draft.push(block).map(drop)
    }

    fn call(&self) -> Result<DraftBlock> {
        let mut block = DraftBlock::new(Kind::Call);
        block.id = self.text_of("id")?;
        block.name = self.text_of("name")?;
        block.append(self.arguments()?);
        self.update(&mut block);
        Ok(block)
    }

    /// A step of one of Google's own tools, such as a search. It goes back with every member that it came with.
    fn own_tool(&self) -> Result<DraftBlock> {
        let mut block = DraftBlock::new(Kind::Opaque);
        if let Some(name) = self.kind.strip_suffix("_call") {
            name.clone_into(&mut block.name);
            block.id = self.text_of("id")?;
        }
        Scanner::new(self.source).object(|json, key| {
            let value = json.raw()?;
            if !TOOL_MEMBERS.contains(&key) && !matches!(key, "signature" | "arguments") {
                block.native.keep(key, value);
            }
            Ok(())
        })?;
        self.update(&mut block);
        Ok(block)
    }

    /// Gives a block the members that a later delta may replace.
    pub(super) fn update(&self, block: &mut DraftBlock) {
        if !is_blank(self.signature) && block.kind != Kind::Text {
            block.native.set("signature", self.signature);
        }
        if block.kind != Kind::Opaque {
            return;
        }
        if !self.arguments.is_empty() {
            block.native.set("arguments", self.arguments);
        }
        for key in TOOL_MEMBERS {
            if let Some(value) = self.member(key) {
                block.native.set(key, value);
            }
        }
    }

    /// Adds the items of a thought's summary to its block.
    pub(super) fn summarize(self, block: &mut DraftBlock) {
        for item in self.items {
            block.native.push("summary", item.source);
            block.append(item.text);
        }
    }

    /// Adds citations to a block of text.
    pub(super) fn annotate(&self, block: &mut DraftBlock) -> Result {
        if is_blank(self.annotations) {
            return Ok(());
        }
        block.native.grow("annotations", self.annotations);
        citations::read(&mut Scanner::new(self.annotations), &mut block.citations)
    }
}

/// The block for one item of the model's output. What is not text is kept as a step of its own.
pub(super) fn content(item: Step<'_>) -> Result<DraftBlock> {
    if item.kind == "text" {
        let mut block = DraftBlock::new(Kind::Text);
        item.annotate(&mut block)?;
        block.append(item.text);
        return Ok(block);
    }
    let mut block = DraftBlock::new(Kind::Opaque);
    block.native.keep("type", &quote("model_output"));
    block.native.push("content", item.source);
    Ok(block)
}
