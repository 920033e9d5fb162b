//! The input items of a request to OpenAI Responses.

use std::mem::take;

use super::unanswered;
use crate::conversation::turn::Role;
use crate::provider::Request;
use crate::provider::binding::Author;
use crate::provider::request::ToolChange;
use crate::provider::wire::common::history;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::media::{File, Source};
use crate::provider::wire::common::results::ResultView;
use crate::provider::wire::common::view::{PartView, TurnView};

pub(super) fn all<'a>(request: &'a Request<'_>) -> Vec<Json<'a>> {
    let is_stored = request
        .extra_field("store")
        .is_some_and(|store| store != false);
    let mut input = Vec::new();
    // From GPT-6.2, `instructions` stand after the input, where they are never cached (pydantic-ai,
    // `profiles/openai.py`).
    if let Some(prompt) = request.system_prompt() {
        input.push(object! { "role": "system", "content": prompt }.into());
    }
    for mut turn in history::turns(request) {
        let results = take(&mut turn.results);
        let changes = turn.tool_changes;
        let lacks_reasoning = !is_stored && turn.parts.iter().any(is_reference_to_reasoning);
        let mut outputs = Vec::new();
        match unanswered::outputs(&turn.parts) {
            Some(failures) if !lacks_reasoning => outputs = failures,
            _ => keep_only_text_and_calls(&mut turn),
        }
        input.extend(items(turn));
        input.extend(outputs);
        input.extend(results.into_iter().map(result));
        input.extend(additional_tools(changes));
    }
    input
}

/// Such an item is a 404 unless its response was stored (pydantic-ai, `models/openai/_responses_model.py`).
fn is_reference_to_reasoning(part: &PartView<'_>) -> bool {
    matches!(part, PartView::Reasoning(item) if !item.has_value("encrypted_content") && !item.has_value("content"))
}

/// The API ties a turn's items together by their ids, and refuses one whose reasoning is missing or the reverse. So if
/// one must go, only the texts and calls stay, without their ids.
fn keep_only_text_and_calls(turn: &mut TurnView<'_>) {
    turn.parts
        .retain(|part| matches!(part, PartView::Text(..) | PartView::Call(..)));
    for part in &mut turn.parts {
        match part {
            PartView::Call(_, item) => item.remove("id"),
            PartView::Text(_, item) => *item = Object::default(),
            _ => {}
        }
    }
}

pub(super) fn items(mut turn: TurnView<'_>) -> Vec<Json<'_>> {
    // A reasoning item is refused without the item that followed it (pydantic-ai, `models/openai/_settings.py`).
    turn.trim_end();
    if turn.role == Role::User {
        return vec![user_message(turn)];
    }
    // Another provider's texts are pieces of one answer.
    let continues =
        |next: &PartView<'_>| turn.author == Author::Other && matches!(next, PartView::Text(..));
    let mut items = Vec::with_capacity(turn.parts.len());
    let mut parts = turn.parts.into_iter().peekable();
    while let Some(part) = parts.next() {
        let item = match part {
            PartView::Call(call, native) => {
                let arguments = call.arguments.into_text();
                object! { "type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments }
                    .and(native)
            }
            PartView::Text(mut text, native) if native.is_empty() => {
                while let Some(PartView::Text(more, _)) = parts.next_if(continues) {
                    text += more;
                }
                object! { "role": "assistant", "content": text }
            }
            // The native form of each of these is the whole item.
            PartView::Text(_, native) | PartView::Reasoning(native) | PartView::Opaque(native) => {
                native
            }
            PartView::Image(..) | PartView::Document(_) => continue,
        };
        items.push(item.into());
    }
    items
}

fn user_message(turn: TurnView<'_>) -> Json<'_> {
    let content = match turn.plain_user_text() {
        Some(text) => Json::from(text),
        None => turn.parts.into_iter().filter_map(user_part).collect(),
    };
    object! { "role": "user", "content": content }.into()
}

fn user_part(part: PartView<'_>) -> Option<Object<'_>> {
    match part {
        PartView::Text(text, _) => Some(object! { "type": "input_text", "text": text }),
        PartView::Image(file, _) => Some(image(file).with("detail", "auto")),
        PartView::Document(file) => Some(document(file)),
        PartView::Opaque(native) => Some(native),
        PartView::Call(..) | PartView::Reasoning(_) => None,
    }
}

fn image(file: File<'_>) -> Object<'_> {
    object! { "type": "input_image", "image_url": file.url() }
}

fn document(file: File<'_>) -> Object<'_> {
    match file.source {
        Source::Base64(_) => {
            object! { "type": "input_file", "filename": file.name_or_default(), "file_data": file.url() }
        }
        Source::Url(url) => object! { "type": "input_file", "file_url": url },
    }
}

pub(super) fn result(result: ResultView<'_>) -> Json<'_> {
    let output = result.content("input_text", image, document);
    object! { "type": "function_call_output", "call_id": result.id, "output": output }.into()
}

/// openai-python, `AdditionalTools` in `types/responses/response_input_item_param.py`.
fn additional_tools(changes: &[ToolChange]) -> Option<Json<'_>> {
    let added = changes.iter().flat_map(|change| &change.added);
    let tools: Vec<_> = added
        .filter_map(|tool| tool.entry.as_deref())
        .map(Json::from)
        .collect();
    if tools.is_empty() {
        return None;
    }
    Some(object! { "type": "additional_tools", "role": "developer", "tools": tools }.into())
}
