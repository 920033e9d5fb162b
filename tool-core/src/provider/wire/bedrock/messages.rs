//! The messages of a request to Bedrock Converse.
//!
//! The shapes and limits are those of botocore's `service-2.json`. What single families refuse is from pydantic-ai's
//! `providers/bedrock.py`.

use std::mem::take;

use super::files::{self, Documents};
use crate::conversation::turn::Role;
use crate::provider::model_rules::{Family, ModelRules};
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::results::ResultView;
use crate::provider::wire::common::view::{PartView, TurnView};

/// The model's turn between results and a user's message that may not stand beside them.
const BRIDGE: &str = "I have the results.";

struct Message<'a> {
    role: Role,
    blocks: Vec<Object<'a>>,
}

impl Message<'_> {
    fn has(&self, key: &str) -> bool {
        self.blocks.iter().any(|block| block.has(key))
    }
}

/// A list of messages whose roles alternate, as most families require.
pub(super) struct Messages<'a> {
    family: Family,
    list: Vec<Message<'a>>,
    documents: Documents,
}

impl<'a> Messages<'a> {
    pub(super) fn new(model: &ModelRules) -> Self {
        Self {
            family: model.family,
            list: Vec::new(),
            documents: Documents::default(),
        }
    }

    /// A request's whole history.
    pub(super) fn of(turns: Vec<TurnView<'a>>, model: &ModelRules) -> Self {
        let mut messages = Self::new(model);
        for mut turn in turns {
            let results = take(&mut turn.results);
            messages.add_turn(turn);
            messages.add_results(&results);
        }
        messages
    }

    pub(super) fn add_turn(&mut self, mut turn: TurnView<'a>) {
        turn.trim_end();
        let parts = turn.parts.into_iter();
        let blocks = parts.filter_map(|part| self.block(part)).collect();
        self.add(turn.role, blocks);
    }

    pub(super) fn add_results(&mut self, results: &[ResultView<'a>]) {
        let mut blocks = Vec::new();
        let mut later = Vec::new();
        for result in results {
            let mut content = Vec::new();
            if !result.text.trim().is_empty() {
                content.push(object! { "text": result.text.clone() });
            }
            let images = result.images.iter().copied().map(files::image);
            if self.has_rich_results() {
                content.extend(images);
            } else if !result.images.is_empty() {
                content.push(object! { "text": "[The images follow in the user's next message.]" });
                later.push(object! { "text": format!("[Images from the call {}:]", result.id) });
                later.extend(images);
            }
            for &document in &result.documents {
                content.push(self.documents.block(document));
            }

            let content: Json<'_> = content.into_iter().collect();
            let mut block = object! { "toolUseId": result.id.clone(), "content": content };
            if result.is_error && self.has_rich_results() {
                block.push("status", "error");
            }
            blocks.push(object! { "toolResult": block });
        }
        self.add(Role::User, blocks);
        self.add(Role::User, later);
    }

    /// Whether a result may have a status and images, and may share its message with the user's text.
    fn has_rich_results(&self) -> bool {
        matches!(self.family, Family::Claude | Family::Nova)
    }

    fn block(&mut self, part: PartView<'a>) -> Option<Object<'a>> {
        let block = match part {
            PartView::Text(text, _) if text.trim().is_empty() => return None,
            PartView::Text(text, _) => object! { "text": text },
            PartView::Call(call, _) => {
                let input = call.arguments.into_object();
                object! { "toolUse": object! { "toolUseId": call.id, "name": call.name, "input": input } }
            }
            PartView::Image(image, _) => files::image(image),
            PartView::Document(document) => self.documents.block(document),
            PartView::Reasoning(native) if native.has("redactedContent") => {
                object! { "reasoningContent": native }
            }
            PartView::Reasoning(native)
                if self.family == Family::Claude && !native.has("signature") =>
            {
                return None;
            }
            PartView::Reasoning(native) => {
                object! { "reasoningContent": object! { "reasoningText": native } }
            }
            // Of the rest, only the blocks of Bedrock's own tools may stand in the model's message.
            PartView::Opaque(native) if native.has("toolUse") || native.has("toolResult") => native,
            PartView::Opaque(_) => return None,
        };
        Some(block)
    }

    /// Adds blocks as a message, or to the last message if that has the same role.
    fn add(&mut self, role: Role, blocks: Vec<Object<'a>>) {
        let mut message = Message { role, blocks };
        if message.blocks.is_empty() {
            return;
        }
        // A message with a document must also have text.
        if message.has("document") && !message.has("text") {
            message
                .blocks
                .push(object! { "text": "[A document is attached.]" });
        }
        let may_join_results = self.has_rich_results() && !message.has("document");
        match self.list.last_mut() {
            Some(last) if last.role != role => {}
            Some(last)
                if role == Role::User && !may_join_results && last.blocks[0].has("toolResult") =>
            {
                self.add(Role::Model, vec![object! { "text": BRIDGE }]);
            }
            Some(last) => return last.blocks.append(&mut message.blocks),
            None => {}
        }
        self.list.push(message);
    }

    pub(super) fn have_calls(&self) -> bool {
        self.list.iter().any(|message| message.has("toolUse"))
    }

    /// Marks the end of the history for the cache, and the end of the request before it.
    ///
    /// A point looks back only about 20 blocks for an earlier one, and one turn's calls and results can be more.
    pub(super) fn add_cache_points(&mut self) {
        // Only Claude is known to take a point after a result.
        let is_claude = self.family == Family::Claude;
        let takes_point = |message: &&mut Message<'_>| {
            message.role == Role::User && (is_claude || !message.has("toolResult"))
        };
        for message in self.list.iter_mut().filter(takes_point).rev().take(2) {
            // A point may not follow a document.
            let last = message
                .blocks
                .iter()
                .rposition(|block| !block.has("document"));
            if let Some(last) = last {
                message.blocks.insert(last + 1, cache_point());
            }
        }
    }

    pub(super) fn into_json(self) -> Vec<Json<'a>> {
        let write = |mut message: Message<'a>| {
            files::limit_documents(&mut message.blocks);
            let role = match message.role {
                Role::User => "user",
                Role::Model => "assistant",
            };
            let content: Json<'_> = message.blocks.into_iter().collect();
            object! { "role": role, "content": content }.into()
        };
        self.list.into_iter().map(write).collect()
    }
}

pub(super) fn cache_point() -> Object<'static> {
    object! { "cachePoint": object! { "type": "default" } }
}
