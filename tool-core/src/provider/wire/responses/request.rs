//! The body of a request to OpenAI Responses.

use std::borrow::Cow;
use std::mem::take;

use crate::conversation::turn::Role;
use crate::dispatch::Image;
use crate::provider::wire::common::history::{self, PartView, TurnView};
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::legal;
use crate::provider::wire::common::results::ResultView;
use crate::provider::{Request, ToolChoice};

const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp", "image/gif"];

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut body = object! { "model": request.model() }
        .with_some("instructions", request.conversation.system_prompt())
        .with("input", input(request))
        .with_some("max_output_tokens", request.max_tokens)
        .with_some("temperature", request.temperature)
        .with_flag("stream", request.stream);
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
        body.push_some("tool_choice", request.tool_choice.as_ref().map(tool_choice));
        body.push_some("parallel_tool_calls", request.parallel_calls);
    }
    body
}

fn tool_choice(choice: &ToolChoice) -> Json<'_> {
    match choice {
        ToolChoice::Auto => "auto".into(),
        ToolChoice::None => "none".into(),
        ToolChoice::Required => "required".into(),
        ToolChoice::Named(name) => object! { "type": "function", "name": name.as_str() }.into(),
    }
}

fn input<'a>(request: &'a Request<'_>) -> Vec<Json<'a>> {
    let mut input = Vec::new();
    for mut turn in history::turns(request) {
        let results = take(&mut turn.results);
        input.extend(items(turn));
        input.extend(results.into_iter().map(result));
    }
    input
}

pub(super) fn items(mut turn: TurnView<'_>) -> Vec<Json<'_>> {
    // A reasoning item is refused without the item that followed it (pydantic-ai, `_responses_model.py`).
    turn.trim_end();
    if turn.role == Role::User {
        return vec![user_message(turn.parts)];
    }
    let mut items = Vec::with_capacity(turn.parts.len());
    let mut parts = turn.parts.into_iter().peekable();
    while let Some(part) = parts.next() {
        let item = match part {
            PartView::Call(call, native) => {
                let arguments = legal::arguments_text(call.arguments);
                object! { "type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments }
                    .and(native)
            }
            PartView::Text(text, native) if native.is_empty() => {
                // Another provider's texts are pieces of one answer.
                let continues =
                    |next: &PartView<'_>| !turn.is_own && matches!(next, PartView::Text(..));
                let mut text = Cow::Borrowed(text);
                while let Some(PartView::Text(more, _)) = parts.next_if(continues) {
                    text += more;
                }
                object! { "role": "assistant", "content": text }
            }
            // The native form of each of these is the whole item.
            PartView::Text(_, native) | PartView::Reasoning(native) | PartView::Opaque(native) => {
                native
            }
            PartView::Image(..) => continue,
        };
        items.push(item.into());
    }
    items
}

fn user_message(parts: Vec<PartView<'_>>) -> Json<'_> {
    let content = match parts[..] {
        [PartView::Text(text, _)] => Json::from(text),
        _ => parts.into_iter().filter_map(user_part).collect(),
    };
    object! { "role": "user", "content": content }.into()
}

fn user_part(part: PartView<'_>) -> Option<Object<'_>> {
    match part {
        PartView::Text(text, _) => Some(object! { "type": "input_text", "text": text }),
        PartView::Image(url, _) => {
            Some(object! { "type": "input_image", "image_url": url, "detail": "auto" })
        }
        PartView::Opaque(native) => Some(native),
        PartView::Call(..) | PartView::Reasoning(_) => None,
    }
}

pub(super) fn result(result: ResultView<'_>) -> Json<'_> {
    let output = result
        .content(IMAGE_TYPES)
        .into_blocks("input_text", result_image);
    object! { "type": "function_call_output", "call_id": result.id, "output": output }.into()
}

fn result_image(image: &Image) -> Json<'_> {
    let url = format!("data:{};base64,{}", image.media_type(), image.base64());
    object! { "type": "input_image", "image_url": url }.into()
}
