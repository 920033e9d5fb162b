//! The body of a request to Gemini `generateContent`. The model and streaming are in the URL.

use std::mem::take;

use crate::conversation::turn::Role;
use crate::provider::models::ModelRules;
use crate::provider::wire::common::history::{self, LEFT_OUT, PartView, TurnView, split_data_url};
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::legal;
use crate::provider::wire::common::results::ResultView;
use crate::provider::{Request, ToolChoice};

/// `skip_thought_signature_validator` in base64, for a call that Gemini did not sign (pydantic-ai, `models/google.py`).
const UNSIGNED: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp"];

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut body = Object::default();
    if let Some(prompt) = request.conversation.system_prompt() {
        body.push(
            "systemInstruction",
            object! { "parts": [object! { "text": prompt }] },
        );
    }
    body.push("contents", contents(request));
    let config = Object::default()
        .with_some("maxOutputTokens", request.max_tokens)
        .with_some("temperature", request.temperature);
    if !config.is_empty() {
        body.push("generationConfig", config);
    }
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
        body.push_some("toolConfig", request.tool_choice.as_ref().map(tool_config));
    }
    body
}

fn tool_config(choice: &ToolChoice) -> Object<'_> {
    let config = match choice {
        ToolChoice::Auto => object! { "mode": "AUTO" },
        ToolChoice::None => object! { "mode": "NONE" },
        ToolChoice::Required => object! { "mode": "ANY" },
        ToolChoice::Named(name) => {
            object! { "mode": "ANY", "allowedFunctionNames": [name.as_str()] }
        }
    };
    object! { "functionCallingConfig": config }
}

fn contents<'a>(request: &'a Request<'_>) -> Vec<Json<'a>> {
    let mut contents = Vec::new();
    let mut follows_user = false;
    for mut turn in history::turns(request) {
        let turn_results = take(&mut turn.results);
        let has_calls = !turn_results.is_empty();
        // Gemini takes a turn with calls only after a user's turn or after results.
        if has_calls && !follows_user {
            contents.push(
                object! { "role": "user", "parts": [object! { "text": "Continue." }] }.into(),
            );
        }
        follows_user = has_calls || turn.role == Role::User;
        contents.push(content(turn, &request.rules));
        if has_calls {
            contents.push(results(turn_results, &request.rules));
        }
    }
    contents
}

pub(super) fn content<'a>(turn: TurnView<'a>, model: &ModelRules) -> Json<'a> {
    // Only the first of a turn's calls carries a signature (pydantic-ai, `models/google.py`).
    let mut needs_signature = !turn.is_own || model.needs_call_signature;
    let mut parts = Vec::with_capacity(turn.parts.len());
    for view in turn.parts {
        let is_call = matches!(view, PartView::Call(..));
        let mut part = part(view);
        if is_call && needs_signature {
            part = part.and(object! { "thoughtSignature": UNSIGNED });
            needs_signature = false;
        }
        parts.push(part.into());
    }
    let role = match turn.role {
        Role::User => "user",
        Role::Model => "model",
    };
    object! { "role": role, "parts": parts }.into()
}

fn part(part: PartView<'_>) -> Object<'_> {
    match part {
        PartView::Text(text, native) => object! { "text": text }.and(native),
        PartView::Call(call, native) => {
            let arguments = legal::arguments_object(call.arguments);
            let mut function_call = object! { "name": call.name, "args": arguments };
            if !call.id.is_empty() {
                function_call.push("id", call.id);
            }
            object! { "functionCall": function_call }.and(native)
        }
        PartView::Image(url, _) => match split_data_url(url) {
            Some((media_type, data)) => inline_data(media_type, data),
            None => object! { "text": LEFT_OUT },
        },
        PartView::Reasoning(native) | PartView::Opaque(native) => native,
    }
}

fn inline_data<'a>(media_type: &'a str, base64: &'a str) -> Object<'a> {
    object! { "inlineData": object! { "mimeType": media_type, "data": base64 } }
}

/// All of a turn's results go in one content (archestra-ai/archestra#7585).
pub(super) fn results<'a>(results: Vec<ResultView<'a>>, model: &ModelRules) -> Json<'a> {
    let parts: Json<'_> = results
        .into_iter()
        .map(|view| result(view, model))
        .collect();
    object! { "role": "user", "parts": parts }.into()
}

fn result<'a>(result: ResultView<'a>, model: &ModelRules) -> Object<'a> {
    let content = result.content(if model.images_in_results {
        IMAGE_TYPES
    } else {
        &[]
    });
    // JSON goes as text too: Gemini would read a `$ref` key in it as a reference (pydantic-ai, `models/google.py`).
    let key = if result.is_error { "error" } else { "output" };
    let mut response =
        object! { "name": result.name, "response": Object::default().with(key, content.text) };
    if !result.id.is_empty() {
        response.push("id", result.id);
    }
    if !content.images.is_empty() {
        let images = content.images.into_iter();
        let parts: Json<'_> = images
            .map(|image| inline_data(image.media_type(), image.base64()))
            .collect();
        response.push("parts", parts);
    }
    object! { "functionResponse": response }
}
