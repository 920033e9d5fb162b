//! The body of a request to Anthropic Messages.

use std::mem::take;

use crate::conversation::turn::Role;
use crate::dispatch::Image;
use crate::provider::host::{Cloud, Host};
use crate::provider::wire::common::history::{self, LEFT_OUT, PartView, TurnView, split_data_url};
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::legal;
use crate::provider::wire::common::results::ResultView;
use crate::provider::{Request, ToolChoice};

/// The API requires a limit. Every one of its models allows this much.
const MAX_TOKENS: u32 = 4096;

/// anthropic-sdk-python, `types/base64_image_source_param.py`.
const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp", "image/gif"];

/// The version that matches `2023-06-01` on Anthropic's own API.
const VERTEX_VERSION: &str = "vertex-2023-10-16";

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    // Vertex takes the model in the URL, and the version here (anthropic-sdk-python, `_cloud_clients/vertex`).
    let start = match request.host {
        Some(Host(Cloud::Vertex { .. })) => object! { "anthropic_version": VERTEX_VERSION },
        _ => object! { "model": request.model() },
    };
    let mut body = start
        .with_some("system", request.conversation.system_prompt())
        .with("messages", messages(request))
        .with("max_tokens", request.max_tokens.unwrap_or(MAX_TOKENS))
        .with_some("temperature", request.temperature)
        .with_flag("stream", request.stream);
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
        body.push_some("tool_choice", tool_choice(request));
    }
    body
}

fn tool_choice<'a>(request: &'a Request<'_>) -> Option<Object<'a>> {
    let is_serial = request.parallel_calls == Some(false);
    let choice = match &request.tool_choice {
        None if !is_serial => return None,
        // This choice has no flag for parallel calls (anthropic-sdk-python, `types/tool_choice_none_param.py`).
        Some(ToolChoice::None) => return Some(object! { "type": "none" }),
        None | Some(ToolChoice::Auto) => object! { "type": "auto" },
        Some(ToolChoice::Required) => object! { "type": "any" },
        Some(ToolChoice::Named(name)) => object! { "type": "tool", "name": name.as_str() },
    };
    Some(choice.with_flag("disable_parallel_tool_use", is_serial))
}

fn messages<'a>(request: &'a Request<'_>) -> Vec<Json<'a>> {
    let mut messages = Vec::new();
    let mut turns = history::turns(request).into_iter().peekable();
    while let Some(mut turn) = turns.next() {
        let turn_results = take(&mut turn.results);
        if turn.role == Role::Model && turn_results.is_empty() {
            end_before(turns.peek(), &mut turn);
        }
        if !turn.parts.is_empty() {
            messages.push(message(turn));
        }
        if !turn_results.is_empty() {
            messages.push(results(turn_results));
        }
    }
    messages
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
        *text = text.trim_end();
    }
}

pub(super) fn message(mut turn: TurnView<'_>) -> Json<'_> {
    turn.trim_end();
    let role = match turn.role {
        Role::User => "user",
        Role::Model => "assistant",
    };
    let content = match turn.parts[..] {
        [PartView::Text(text, _)] if turn.role == Role::User => Json::from(text),
        _ => turn.parts.into_iter().filter_map(block).collect(),
    };
    object! { "role": role, "content": content }.into()
}

fn block(part: PartView<'_>) -> Option<Object<'_>> {
    let block = match part {
        // The API writes blank text blocks, yet refuses them (anthropics/anthropic-sdk-python#461).
        PartView::Text(text, _) if text.trim().is_empty() => return None,
        PartView::Text(text, native) => object! { "type": "text", "text": text }.and(native),
        PartView::Call(call, native) => {
            let input = legal::arguments_object(call.arguments);
            object! { "type": "tool_use", "id": call.id, "name": call.name, "input": input }
                .and(native)
        }
        PartView::Image(url, native) => user_image(url).and(native),
        PartView::Reasoning(native) | PartView::Opaque(native) => native,
    };
    Some(block)
}

fn user_image(url: &str) -> Object<'_> {
    let source = match split_data_url(url) {
        Some((media_type, data)) if IMAGE_TYPES.contains(&media_type) => {
            object! { "type": "base64", "media_type": media_type, "data": data }
        }
        None if url.starts_with("http") => object! { "type": "url", "url": url },
        _ => return object! { "type": "text", "text": LEFT_OUT },
    };
    object! { "type": "image", "source": source }
}

/// All of a turn's results go in the very next message (anthropics/claude-code#8210).
pub(super) fn results(results: Vec<ResultView<'_>>) -> Json<'_> {
    let blocks: Json<'_> = results.into_iter().map(result).collect();
    object! { "role": "user", "content": blocks }.into()
}

fn result(result: ResultView<'_>) -> Object<'_> {
    let content = result
        .content(IMAGE_TYPES)
        .into_blocks("text", result_image);
    object! { "type": "tool_result", "tool_use_id": result.id, "content": content }
        .with_flag("is_error", result.is_error)
}

fn result_image(image: &Image) -> Json<'_> {
    let source =
        object! { "type": "base64", "media_type": image.media_type(), "data": image.base64() };
    object! { "type": "image", "source": source }.into()
}
