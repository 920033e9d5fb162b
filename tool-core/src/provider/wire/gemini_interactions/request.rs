//! The body of a request to Gemini Interactions, in the stateless form: every step is sent, and Google stores none.
//!
//! The shapes are those of google-genai's `_gaos/types/interactions`.

use std::mem::take;

use crate::conversation::turn::Role;
use crate::provider::model_rules::Reasoning;
use crate::provider::wire::common::history;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::media::{File, Source};
use crate::provider::wire::common::results::ResultView;
use crate::provider::wire::common::view::{PartView, TurnView};
use crate::provider::wire::gemini::request::{UNSIGNED, thinking_level};
use crate::provider::{Request, ToolChoice};

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut turns = history::turns(request);
    // The original input goes again with the token (google-genai, `_interactions_continuation.py`).
    let token = history::take_continuation(request, "continuation_token", &mut turns);

    let mut body = object! { "model": request.model() };
    body.push_some("system_instruction", request.system_prompt());
    body.push("input", input(turns));
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
    }
    body.push_unless_empty("generation_config", generation_config(request));
    if let Some(output) = &request.output {
        let format =
            object! { "type": "text", "mime_type": "application/json", "schema": &*output.schema };
        body.push("response_format", format);
    }
    body.push_some("store", request.profile.no_storage.then_some(false));
    body.push_flag("stream", request.stream);
    body.push_some("continuation_token", token);
    body
}

fn generation_config<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut config = Object::default();
    config.push_some("max_output_tokens", request.max_tokens);
    config.push_some("temperature", request.temperature);
    config.push_some("thinking_level", thinking_level(request));
    if request.profile.reasoning_summaries && request.rules.reasoning == Reasoning::ByDefault {
        config.push("thinking_summaries", "auto");
    }
    if request.has_tools() {
        config.push_some("tool_choice", request.tool_choice.as_ref().map(tool_choice));
        // Without this, a call's arguments come in one piece once the model has written them all.
        config.push_flag(
            "stream_function_call_arguments",
            request.stream && request.profile.stream_arguments,
        );
    }
    config
}

fn tool_choice(choice: &ToolChoice) -> Json<'_> {
    match choice {
        ToolChoice::Auto => "auto".into(),
        ToolChoice::None => "none".into(),
        ToolChoice::Required => "any".into(),
        ToolChoice::Named(name) => {
            object! { "allowed_tools": object! { "mode": "any", "tools": [name.as_str()] } }.into()
        }
    }
}

fn input(turns: Vec<TurnView<'_>>) -> Vec<Json<'_>> {
    let mut input = Vec::new();
    for mut turn in turns {
        let results = take(&mut turn.results);
        input.extend(steps(turn));
        input.extend(results.into_iter().map(result));
    }
    input
}

/// The steps of one turn. Text and files that stand side by side share a step.
pub(super) fn steps(turn: TurnView<'_>) -> Vec<Json<'_>> {
    let mut steps = Vec::new();
    let mut content = Vec::new();
    let mut is_signed = false;
    for part in turn.parts {
        let step = match part {
            PartView::Text(text, native) => {
                content.push(object! { "type": "text", "text": text }.and(native));
                continue;
            }
            PartView::Image(file, _) => {
                content.push(image(file));
                continue;
            }
            PartView::Document(file) => {
                content.push(document(file));
                continue;
            }
            PartView::Reasoning(native) => object! { "type": "thought" }.and(native),
            PartView::Opaque(native) => native,
            PartView::Call(call, native) => {
                let arguments = call.arguments.into_object();
                let mut step = object! { "type": "function_call", "id": call.id, "name": call.name, "arguments": arguments }.and(native);
                // A turn's first call needs a signature before it or on it (pydantic-ai, `models/google_interactions`).
                if !is_signed && !step.has("signature") {
                    step.push("signature", UNSIGNED);
                }
                step
            }
        };
        is_signed |= step.has("signature");
        steps.extend(content_step(turn.role, take(&mut content)));
        steps.push(step.into());
    }
    steps.extend(content_step(turn.role, content));
    steps
}

fn content_step(role: Role, content: Vec<Object<'_>>) -> Option<Json<'_>> {
    if content.is_empty() {
        return None;
    }
    let kind = match role {
        Role::User => "user_input",
        Role::Model => "model_output",
    };
    let content: Json<'_> = content.into_iter().collect();
    Some(object! { "type": kind, "content": content }.into())
}

pub(super) fn result(result: ResultView<'_>) -> Json<'_> {
    let content = result.content("text", image, document);
    let mut step = object! { "type": "function_result", "call_id": result.id, "name": result.name, "result": content };
    step.push_flag("is_error", result.is_error);
    step.into()
}

fn image(file: File<'_>) -> Object<'_> {
    file_content("image", file)
}

fn document(file: File<'_>) -> Object<'_> {
    file_content("document", file)
}

fn file_content<'a>(kind: &'static str, file: File<'a>) -> Object<'a> {
    match file.source {
        Source::Base64(data) => {
            object! { "type": kind, "mime_type": file.media_type, "data": data }
        }
        Source::Url(url) => object! { "type": kind, "uri": url },
    }
}
