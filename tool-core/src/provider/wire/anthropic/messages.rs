//! The messages of a request to Anthropic Messages.

use std::borrow::Cow;
use std::collections::HashSet;
use std::mem::take;

use crate::conversation::turn::Role;
use crate::provider::Request;
use crate::provider::binding::Author;
use crate::provider::model_rules::{Family, ModelRules};
use crate::provider::request::ToolChange;
use crate::provider::wire::common::history;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::media::{File, Source};
use crate::provider::wire::common::results::ResultView;
use crate::provider::wire::common::view::{PartView, TurnView};

pub(super) fn all<'a>(request: &'a Request<'_>) -> Vec<Json<'a>> {
    let mut messages = Vec::new();
    let mut server_calls = HashSet::new();
    let mut turns = history::turns(request).into_iter().peekable();
    while let Some(mut turn) = turns.next() {
        drop_orphan_results(&mut turn, &mut server_calls);
        if !turn.awaits_model() {
            end_before(turns.peek(), &mut turn);
        }
        let turn_results = take(&mut turn.results);
        let changes = turn.tool_changes;
        if !turn.parts.is_empty() {
            messages.push(message(turn, &request.rules));
        }
        if !turn_results.is_empty() {
            messages.push(results(turn_results));
        }
        if !changes.is_empty() {
            messages.push(tool_changes(changes));
        }
    }
    messages
}

/// The result of one of the API's own tools can come a turn after its call, so an edit can remove just the call.
fn drop_orphan_results(turn: &mut TurnView<'_>, server_calls: &mut HashSet<String>) {
    turn.parts.retain(|part| {
        let PartView::Opaque(block) = part else {
            return true;
        };
        server_calls.extend(block.string("id"));
        block
            .string("tool_use_id")
            .is_none_or(|id| server_calls.contains(&id))
    });
}

/// Makes a model's turn without calls end in a way that the API takes before the next turn, or at the very end.
fn end_before(next: Option<&TurnView<'_>>, turn: &mut TurnView<'_>) {
    // A paused call to one of the API's own tools is refused once a turn without its result follows.
    let is_opaque = |part: &PartView<'_>| matches!(part, PartView::Opaque(_));
    let is_abandoned = next.is_some_and(|next| !next.parts.iter().any(is_opaque));
    let is_refused = |part: &mut PartView<'_>| match part {
        PartView::Opaque(block) => is_abandoned && block.has("input"),
        other => !other.has_content(),
    };
    while turn.parts.pop_if(is_refused).is_some() {}

    // Text to continue may not end in white space. It stays so, since the thinking that follows is bound to it.
    if next.is_none_or(|next| next.role == Role::Model)
        && let Some(PartView::Text(text, _)) = turn.parts.last_mut()
    {
        *text = Cow::Owned(text.trim_end().to_owned());
    }
}

pub(super) fn message<'a>(mut turn: TurnView<'a>, model: &ModelRules) -> Json<'a> {
    // Other models write thinking without a signature, which Claude refuses (anthropic-sdk-python,
    // `types/thinking_block_param.py`).
    let may_be_claude = model.family == Family::Unknown && turn.author != Author::Same;
    if model.family == Family::Claude || may_be_claude {
        turn.parts.retain(|part| !is_unsigned_thinking(part));
    }
    turn.trim_end();
    let role = match turn.role {
        Role::User => "user",
        Role::Model => "assistant",
    };
    let content = match turn.plain_user_text() {
        Some(text) => Json::from(text),
        None => turn.parts.into_iter().filter_map(block).collect(),
    };
    object! { "role": role, "content": content }.into()
}

fn is_unsigned_thinking(part: &PartView<'_>) -> bool {
    // Redacted thinking has its `data` in place of a signature.
    matches!(part, PartView::Reasoning(block) if !block.has_value("signature") && !block.has_value("data"))
}

fn block(part: PartView<'_>) -> Option<Object<'_>> {
    let block = match part {
        // The API writes blank text blocks, yet refuses them (anthropics/anthropic-sdk-python#461).
        PartView::Text(text, _) if text.trim().is_empty() => return None,
        PartView::Text(text, native) => object! { "type": "text", "text": text }.and(native),
        PartView::Call(call, native) => {
            let input = call.arguments.into_object();
            object! { "type": "tool_use", "id": call.id, "name": call.name, "input": input }
                .and(native)
        }
        PartView::Image(file, _) => image(file),
        PartView::Document(file) => document(file),
        PartView::Reasoning(native) | PartView::Opaque(native) => native,
    };
    Some(block)
}

fn image(file: File<'_>) -> Object<'_> {
    object! { "type": "image", "source": source(file) }
}

fn document(file: File<'_>) -> Object<'_> {
    let mut block = object! { "type": "document", "source": source(file) };
    if !file.name.is_empty() {
        block.push("title", file.name);
    }
    block
}

fn source(file: File<'_>) -> Object<'_> {
    match file.source {
        Source::Base64(data) => {
            object! { "type": "base64", "media_type": file.media_type, "data": data }
        }
        Source::Url(url) => object! { "type": "url", "url": url },
    }
}

/// All of a turn's results go in the very next message (anthropics/claude-code#8210).
pub(super) fn results(results: Vec<ResultView<'_>>) -> Json<'_> {
    let blocks: Json<'_> = results.into_iter().map(result).collect();
    object! { "role": "user", "content": blocks }.into()
}

fn result(result: ResultView<'_>) -> Object<'_> {
    let content = if result.found_tools.is_empty() {
        result.content("text", image, document)
    } else {
        let names = result.found_tools.iter();
        names
            .map(|name| object! { "type": "tool_reference", "tool_name": &**name })
            .collect()
    };
    let mut block = object! { "type": "tool_result", "tool_use_id": result.id, "content": content };
    block.push_flag("is_error", result.is_error);
    block
}

/// anthropic-sdk-python, `types/beta/beta_system_message_param.py`.
fn tool_changes(changes: &[ToolChange]) -> Json<'_> {
    let mut blocks = Vec::new();
    for change in changes {
        for name in &change.removed {
            blocks.push(object! { "type": "tool_removal", "tool": reference(name) }.into());
        }
        for added in &change.added {
            let tool = match &added.entry {
                Some(entry) => object! { "type": "tool_definition", "definition": &**entry },
                None => reference(&added.name),
            };
            blocks.push(object! { "type": "tool_addition", "tool": tool }.into());
        }
    }
    object! { "role": "system", "content": blocks }.into()
}

fn reference(name: &str) -> Object<'_> {
    object! { "type": "tool_reference", "name": name }
}
