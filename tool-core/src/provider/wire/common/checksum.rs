//! A checksum of what a request shows the model, to tell whether that has changed since a turn was written.
//!
//! It guards against accidents only: a wrong match makes the provider refuse a request, and nothing worse. Conversations
//! store it, so a change to what it covers costs them their bound reasoning.

use crc32fast::Hasher;
use serde_json::value::RawValue;

use super::media::{File, Source};
use super::view::{PartView, TurnView};
use crate::provider::Request;
use crate::provider::request::ToolChange;

pub(crate) struct Checksum(Hasher);

impl Checksum {
    /// Starts with what comes before the history: the system prompt and the tools.
    pub(crate) fn of_preamble(request: &Request<'_>) -> Self {
        let mut checksum = Self(Hasher::new());
        checksum.add(request.system_prompt().unwrap_or_default());
        checksum.add(request.tools.json());
        for (field, value) in &request.extra {
            if field == "system" || field == request.provider.wire().tools_key {
                checksum.add(&value.to_string());
            }
        }
        checksum
    }

    pub(crate) fn value(&self) -> u32 {
        self.0.clone().finalize()
    }

    pub(crate) fn add_turn(&mut self, turn: &TurnView<'_>) {
        self.add("turn");
        for part in &turn.parts {
            match part {
                PartView::Text(text, _) => self.add(text),
                PartView::Call(call, _) => {
                    self.add(&call.id);
                    self.add(&call.name);
                    self.add(call.arguments.as_str());
                }
                PartView::Image(file, _) | PartView::Document(file) => self.add_file(file),
                // No edit changes these, so it only matters that they are there.
                PartView::Reasoning(_) => self.add("reasoning"),
                PartView::Opaque(_) => self.add("opaque"),
            }
        }
        for result in &turn.results {
            self.add(if result.is_error { "error" } else { "result" });
            self.add(&result.text);
            for file in result.images.iter().chain(&result.documents) {
                self.add_file(file);
            }
        }
    }

    pub(crate) fn add_tool_changes(&mut self, changes: &[ToolChange]) {
        for change in changes {
            for tool in &change.added {
                self.add(tool.entry.as_deref().map_or(&tool.name, RawValue::get));
            }
            for name in &change.removed {
                self.add(name);
            }
        }
    }

    fn add_file(&mut self, file: &File<'_>) {
        let (Source::Base64(content) | Source::Url(content)) = file.source;
        self.add(file.name);
        self.add(content);
    }

    fn add(&mut self, text: &str) {
        self.0.update(text.as_bytes());
        // No text has this byte, so it marks the end.
        self.0.update(&[0xff]);
    }
}
