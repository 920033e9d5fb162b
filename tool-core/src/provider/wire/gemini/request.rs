//! The body of a request to Gemini `generateContent`. The model and streaming are in the URL.

use std::mem::take;

use crate::conversation::turn::Role;
use crate::provider::binding::Author;
use crate::provider::model_rules::{Family, ModelRules, Reasoning};
use crate::provider::wire::common::history;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::media::{File, Source};
use crate::provider::wire::common::results::ResultView;
use crate::provider::wire::common::view::{PartView, TurnView};
use crate::provider::{Effort, Request, ToolChoice};

/// `skip_thought_signature_validator` in base64, for a call that Gemini did not sign (pydantic-ai, `models/google.py`).
pub(crate) const UNSIGNED: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut turns = history::turns(request);
    // google-genai, `_generate_content_with_continuation` in `models.py`.
    let token = history::take_continuation(request, "continuationToken", &mut turns);

    let mut body = Object::default();
    if let Some(prompt) = request.system_prompt() {
        body.push(
            "systemInstruction",
            object! { "parts": [object! { "text": prompt }] },
        );
    }
    body.push("contents", contents(turns, &request.rules));
    body.push_unless_empty("generationConfig", generation_config(request));
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
        body.push_some("toolConfig", request.tool_choice.as_ref().map(tool_config));
    }
    body.push_some("continuationToken", token);
    body
}

fn generation_config<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut config = Object::default();
    config.push_some("maxOutputTokens", request.max_tokens);
    config.push_some("temperature", request.temperature);
    config.push_unless_empty("thinkingConfig", thinking_config(request));
    if let Some(output) = &request.output {
        config.push("responseMimeType", "application/json");
        config.push("responseJsonSchema", &*output.schema);
    }
    config
}

/// google-genai, `ThinkingConfig` in `types.py`.
fn thinking_config(request: &Request<'_>) -> Object<'static> {
    let mut config = Object::default();
    let effort = request.nearest_effort();
    if request.rules.thinking_budget {
        config.push_some("thinkingBudget", effort.map(Effort::budget));
    } else {
        let level = thinking_level(request).map(str::to_ascii_uppercase);
        config.push_some("thinkingLevel", level);
    }
    let thinks = request.rules.reasoning == Reasoning::ByDefault && effort != Some(Effort::None);
    config.push_flag(
        "includeThoughts",
        request.profile.reasoning_summaries && thinks,
    );
    config
}

/// Google serves Gemma with only two levels (pydantic-ai, `profiles/google.py`).
pub(crate) fn thinking_level(request: &Request<'_>) -> Option<&'static str> {
    let levels: &[Effort] = match request.rules.family {
        Family::Gemma => &[Effort::Minimal, Effort::High],
        _ => &[Effort::Low, Effort::Medium, Effort::High],
    };
    Some(request.nearest_effort()?.nearest_in(levels)?.as_str())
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

fn contents<'a>(turns: Vec<TurnView<'a>>, model: &ModelRules) -> Vec<Json<'a>> {
    let mut contents = Vec::new();
    let mut turns = turns.into_iter().peekable();
    while let Some(mut turn) = turns.next() {
        // Gemini takes a turn with calls only after a user's turn or after results. So a paused turn and the rest
        // of it are one content.
        while !turn.awaits_model()
            && let Some(rest) = turns.next_if(|next| next.role == Role::Model)
        {
            turn.parts.extend(rest.parts);
            turn.results = rest.results;
            turn.author = rest.author;
        }
        let turn_results = take(&mut turn.results);
        contents.push(content(turn, model));
        if !turn_results.is_empty() {
            contents.push(results(turn_results));
        }
    }
    contents
}

pub(super) fn content<'a>(turn: TurnView<'a>, model: &ModelRules) -> Json<'a> {
    // Only the first of a turn's calls carries a signature (pydantic-ai, `models/google.py`).
    let mut needs_signature = turn.author == Author::Other || model.needs_call_signature;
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
            let arguments = call.arguments.into_object();
            let mut function_call = object! { "name": call.name, "args": arguments };
            if !call.id.is_empty() {
                function_call.push("id", call.id);
            }
            object! { "functionCall": function_call }.and(native)
        }
        PartView::Image(file, _) | PartView::Document(file) => file_part(file),
        PartView::Reasoning(native) | PartView::Opaque(native) => native,
    }
}

fn file_part(file: File<'_>) -> Object<'_> {
    match file.source {
        Source::Base64(data) => {
            object! { "inlineData": object! { "mimeType": file.media_type, "data": data } }
        }
        Source::Url(url) => object! { "fileData": object! { "fileUri": url } },
    }
}

/// All of a turn's results go in one content (archestra-ai/archestra#7585).
pub(super) fn results(results: Vec<ResultView<'_>>) -> Json<'_> {
    let parts: Json<'_> = results.into_iter().map(result).collect();
    object! { "role": "user", "parts": parts }.into()
}

fn result(result: ResultView<'_>) -> Object<'_> {
    let files: Vec<_> = result
        .file_blocks(file_part, file_part)
        .map(Json::from)
        .collect();
    // JSON goes as text too: Gemini would read a `$ref` key in it as a reference (pydantic-ai, `models/google.py`).
    let key = if result.is_error { "error" } else { "output" };
    let mut response =
        object! { "name": result.name, "response": Object::default().with(key, result.text) };
    if !result.id.is_empty() {
        response.push("id", result.id);
    }
    if !files.is_empty() {
        response.push("parts", files);
    }
    object! { "functionResponse": response }
}
