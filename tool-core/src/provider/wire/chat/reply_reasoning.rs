//! Reasoning in Chat Completions: Mistral's thinking chunks and OpenRouter's `reasoning_details`.

use std::borrow::Cow;
use std::mem::take;

use jiter::Peek;

use crate::provider::wire::common::cursor::{Cursor, Result};
use crate::provider::wire::common::draft::Block;
use crate::provider::wire::common::native::Native;
use crate::provider::wire::common::raw::{is_blank, quote};

/// The members of a thinking chunk, as JSON text.
#[derive(Default)]
pub(super) struct Thinking<'a> {
    content: &'a str,
    signature: &'a str,
    closed: &'a str,
}

impl<'a> Thinking<'a> {
    pub(super) fn member(&mut self, json: &mut Cursor<'a>, key: &str) -> Result {
        let value = json.raw()?;
        match key {
            "thinking" => self.content = value,
            "signature" => self.signature = value,
            "closed" => self.closed = value,
            _ => {}
        }
        Ok(())
    }

    /// Whether this is a new thought. A signature covers the text before it, so none may be added.
    pub(super) fn follows(&self, last: &Block) -> bool {
        last.native.has("signature") && !is_blank(self.content)
    }

    pub(super) fn add_to(&self, block: &mut Block) -> Result {
        if block.native.is_empty() {
            block.native.keep("type", "\"thinking\"");
            block.native.set("thinking", "[]");
        }
        for (key, value) in [("signature", self.signature), ("closed", self.closed)] {
            if !is_blank(value) {
                block.native.set(key, value);
            }
        }
        if self.content.is_empty() {
            return Ok(());
        }
        let mut json = Cursor::new(self.content);
        if json.peek()? == Peek::String {
            return json.string().map(|text| block.append(text));
        }
        json.array(|json| {
            let start = json.mark()?;
            let mut text: Option<Cow<'_, str>> = None;
            json.object(|json, key| {
                if key == "text" {
                    json.string().map(|t| text = Some(t))
                } else {
                    json.skip()
                }
            })?;
            if let Some(text) = text {
                block.append(text);
            } else {
                flush(block);
                block.native.push("thinking", json.since(start));
            }
            Ok(())
        })
    }
}

/// Moves the text that a thinking block has gathered into its list.
pub(super) fn flush(block: &mut Block) {
    if !block.text.is_empty() {
        block.native.push(
            "thinking",
            &format!(
                r#"{{"type":"text","text":{}}}"#,
                quote(&take(&mut block.text))
            ),
        );
    }
}

/// The last entry of `reasoning_details`. A stream sends one entry in many pieces of the same type and index.
#[derive(Debug, Default)]
pub(super) struct Details {
    kind: String,
    index: Option<u64>,
    entry: Native,
}

impl Details {
    pub(super) fn read(&mut self, list: &str, is_whole: bool, message: &mut Native) -> Result {
        let mut members = Vec::new();
        Cursor::new(list).array(|json| {
            members.clear();
            json.object(|json, key| json.raw().map(|value| members.push((key, value))))?;
            self.piece(&members, is_whole, message);
            Ok(())
        })
    }

    fn piece(&mut self, members: &[(&str, &str)], is_whole: bool, message: &mut Native) {
        let get = |wanted| {
            members
                .iter()
                .find(|(key, _)| *key == wanted)
                .map_or("", |(_, value)| value)
        };
        let (kind, index) = (get("type"), get("index").parse().ok());
        let continues = !is_whole
            && matches!(kind, "\"reasoning.text\"" | "\"reasoning.summary\"")
            && (kind, index) == (&self.kind, self.index)
            && (!self.entry.has("signature") || is_blank(get("text")));
        if !continues {
            std::mem::replace(
                self,
                Self {
                    kind: kind.to_owned(),
                    index,
                    entry: Native::default(),
                },
            )
            .finish(message);
        }
        for &(key, value) in members {
            match key {
                "text" => self.entry.grow("text", value),
                "summary" => self.entry.grow("summary", value),
                "signature" => self.entry.set("signature", value),
                "format" => self.entry.set("format", value),
                "id" => self.entry.set("id", value),
                _ if continues => {}
                _ => self.entry.keep(key, value),
            }
        }
    }

    pub(super) fn size(&self) -> usize {
        self.entry.len()
    }

    pub(super) fn finish(self, message: &mut Native) {
        if !self.entry.is_empty() {
            message.push("reasoning_details", &self.entry.finish());
        }
    }
}
