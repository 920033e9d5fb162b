//! From a conversation to its stored form, which borrows from it.

use super::format::{self, NotRunnable, Text};
use crate::conversation::turn::{Block, Body, non_empty};
use crate::conversation::{Citation, Conversation, Role, ToolResult, Turn};
use crate::dispatch::{Call, Document, Image, Integrity};
use crate::offer::Provider;

type StoredTurn<'a> = format::Turn<'a, format::Part<'a>>;

pub(super) fn conversation(
    conversation: &Conversation,
) -> format::Conversation<'_, StoredTurn<'_>> {
    let journal = Some(conversation.journal.copy()).filter(|journal| !journal.is_blank());
    let journal = journal.map(|journal| serde_json::to_string(&journal));
    format::Conversation {
        version: super::VERSION,
        system: text(&conversation.system),
        journal: journal.map(|json| json.expect("a journal serializes").into()),
        turns: conversation.turns.iter().map(turn).collect(),
    }
}

fn turn(turn: &Turn) -> StoredTurn<'_> {
    format::Turn {
        role: match turn.role {
            Role::User => format::Role::User,
            Role::Model => format::Role::Model,
        },
        provider: turn.provider.map(Provider::as_str).map(Text::from),
        native: text(&turn.native),
        parts: turn.blocks.iter().map(part).collect(),
        model: text(&turn.model),
        response_id: text(&turn.response_id),
        origin: text(&turn.origin),
        binding: text(&turn.binding),
        prefix_changed: flag(turn.prefix_changed),
        paused: flag(turn.paused),
        data: text(&turn.data.0),
        answers: turn.answers,
    }
}

fn part(block: &Block) -> format::Part<'_> {
    let body = match &block.body {
        Body::Text(text) => format::Body::Text { text: text.into() },
        Body::Image(url) => format::Body::Image { url: url.into() },
        Body::Document { url, name } => format::Body::Document {
            url: url.into(),
            name: text(name),
        },
        Body::Reasoning(readable) => format::Body::Reasoning {
            text: text(readable),
        },
        Body::ThinkBlock(text) => format::Body::ThinkBlock { text: text.into() },
        Body::Opaque => format::Body::Opaque,
        Body::Call(made, answer) => call(made, answer),
    };
    format::Part {
        body,
        native: text(&block.native),
        citations: list(&block.citations, citation),
    }
}

fn call<'a>(call: &'a Call, answer: &'a ToolResult) -> format::Body<'a> {
    format::Body::Call {
        id: call.id().into(),
        name: call.name().into(),
        arguments: call.arguments().into(),
        integrity: match call.integrity() {
            Integrity::Whole => None,
            Integrity::Truncated => Some(NotRunnable::Truncated),
            Integrity::Blocked => Some(NotRunnable::Blocked),
        },
        result: Some(Box::new(result(answer))),
    }
}

fn result(result: &ToolResult) -> format::ToolResult<'_> {
    let deferred = result.waiting().map(serde_json::to_string);
    format::ToolResult {
        text: result.text().into(),
        deferred: deferred.map(|json| json.expect("a deferred call serializes").into()),
        is_error: flag(result.is_error),
        images: list(&result.images, image),
        documents: list(&result.documents, document),
        data: text(&result.data.0),
        shown_bytes: result.shown_bytes,
        shown_argument_bytes: result.shown_argument_bytes,
        once_calls: list(&result.once_calls.0, Clone::clone),
    }
}

fn image(image: &Image) -> format::File<'_> {
    format::File {
        media_type: image.media_type().into(),
        base64: image.base64().into(),
        name: None,
    }
}

fn document(document: &Document) -> format::File<'_> {
    format::File {
        media_type: document.media_type().into(),
        base64: document.base64().into(),
        name: document.name().map(Text::from),
    }
}

fn citation(citation: &Citation) -> format::Citation<'_> {
    format::Citation {
        url: citation.url.as_ref().map(Text::from),
        title: citation.title.as_ref().map(Text::from),
        quote: citation.quote.as_ref().map(Text::from),
    }
}

// An empty text, an empty list and a false flag are left out.

fn text(text: &str) -> Option<Text<'_>> {
    non_empty(text).map(Text::from)
}

fn list<'a, T, U>(items: &'a [T], write: fn(&'a T) -> U) -> Option<Vec<U>> {
    if items.is_empty() {
        return None;
    }
    Some(items.iter().map(write).collect())
}

fn flag(flag: bool) -> Option<bool> {
    flag.then_some(true)
}
