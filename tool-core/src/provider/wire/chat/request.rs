//! The body of a request to Chat Completions or Mistral.

use std::borrow::Cow;
use std::mem::take;

use serde_json::Value;

use super::Chat;
use crate::conversation::turn::Role;
use crate::provider::models::ModelRules;
use crate::provider::wire::common::history::{self, CallView, PartView, TurnView};
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::legal;
use crate::provider::wire::common::results::ResultView;
use crate::provider::{Request, ToolChoice};

pub(super) fn body<'a>(chat: Chat, request: &'a Request<'_>) -> Object<'a> {
    let is_mistral = chat.has_mistral_rules(&request.rules);
    // OpenAI's newer models refuse `max_tokens`. Other servers refuse its successor, or silently ignore it.
    let limit_key = if request.rules.max_completion_tokens && !is_mistral {
        "max_completion_tokens"
    } else {
        "max_tokens"
    };
    let mut body = object! { "model": request.model(), "messages": messages(chat, request) }
        .with_some(limit_key, request.max_tokens);
    // Only with this does Chat Completions report a stream's usage. Mistral refuses it.
    if request.stream && !is_mistral {
        body.push("stream_options", object! { "include_usage": true });
    }
    body.push_some("temperature", request.temperature);
    body = body.with_flag("stream", request.stream);
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
        let choice = request.tool_choice.as_ref();
        body.push_some(
            "tool_choice",
            choice.map(|choice| tool_choice(chat, choice)),
        );
        body.push_some("parallel_tool_calls", request.parallel_calls);
    }
    body
}

fn tool_choice(chat: Chat, choice: &ToolChoice) -> Json<'_> {
    match choice {
        ToolChoice::Auto => "auto".into(),
        ToolChoice::None => "none".into(),
        ToolChoice::Required if chat == Chat::Mistral => "any".into(),
        ToolChoice::Required => "required".into(),
        ToolChoice::Named(name) => {
            object! { "type": "function", "function": object! { "name": name.as_str() } }.into()
        }
    }
}

fn messages<'a>(chat: Chat, request: &'a Request<'_>) -> Vec<Json<'a>> {
    let model = &request.rules;
    let mut messages = Vec::new();
    if let Some(prompt) = request.conversation.system_prompt() {
        messages.push(object! { "role": "system", "content": prompt }.into());
    }
    let mut follows_results = false;
    let mut ends_with_model = false;
    for mut turn in history::turns(request) {
        // Many hosts of Mistral's models refuse a user's message straight after a tool's (pydantic-ai,
        // `profiles/mistral.py`).
        if turn.role == Role::User
            && follows_results
            && chat == Chat::OpenAi
            && model.mistral_template
        {
            messages.push(object! { "role": "assistant", "content": "OK." }.into());
        }
        let results = take(&mut turn.results);
        follows_results = !results.is_empty();
        ends_with_model = turn.role == Role::Model && results.is_empty();
        messages.push(message(chat, turn, model));
        messages.extend(results.into_iter().map(|view| result(chat, view)));
    }
    // Mistral takes a model's turn at the end only as a prefix to continue, which is how the others read it.
    if chat == Chat::Mistral
        && ends_with_model
        && let Some(Json::Object(last)) = messages.last_mut()
    {
        last.overlay("prefix", &Value::Bool(true));
    }
    messages
}

pub(super) fn message<'a>(chat: Chat, turn: TurnView<'a>, model: &ModelRules) -> Json<'a> {
    // Mistral refuses members that it does not know (charmbracelet/crush#1590).
    let mut native = match chat {
        Chat::OpenAi => turn.native,
        Chat::Mistral => Object::default(),
    };
    if model.mistral_template {
        native.remove("reasoning_content");
    }

    // OpenRouter carries Gemini's signatures in `reasoning_details`.
    let needs_signature = model.needs_call_signature && !native.has("reasoning_details");
    let mut calls = Vec::new();
    let mut parts = Vec::new();
    for part in turn.parts {
        match part {
            PartView::Call(call, _) if chat.has_mistral_rules(model) => {
                calls.push(tool_call(call).into());
            }
            PartView::Call(call, native) => {
                let mut call = tool_call(call).and(native);
                if needs_signature && calls.is_empty() {
                    let google =
                        object! { "thought_signature": "skip_thought_signature_validator" };
                    call = call.and(object! { "extra_content": object! { "google": google } });
                }
                calls.push(call.into());
            }
            other => parts.push(other),
        }
    }

    let role = match turn.role {
        Role::User => "user",
        Role::Model => "assistant",
    };
    let mut message = object! { "role": role, "content": content(chat, turn.role, parts) };
    if !calls.is_empty() {
        message.push("tool_calls", calls);
        if chat == Chat::OpenAi && model.needs_reasoning_content {
            native = native.and(object! { "reasoning_content": "" });
        }
    }
    message.and(native).into()
}

fn tool_call(call: CallView<'_>) -> Object<'_> {
    let function =
        object! { "name": call.name, "arguments": legal::arguments_text(call.arguments) };
    object! { "id": call.id, "type": "function", "function": function }
}

fn content(chat: Chat, role: Role, parts: Vec<PartView<'_>>) -> Json<'_> {
    if parts.is_empty() && chat == Chat::OpenAi {
        return Json::Null;
    }
    // A model's texts are pieces of one answer. A user's stay apart.
    if (role == Role::Model || parts.len() == 1)
        && let Some(text) = plain_text(&parts)
    {
        return text.into();
    }
    parts.into_iter().filter_map(chunk).collect()
}

/// The parts' joined text, if they hold nothing else.
fn plain_text<'a>(parts: &[PartView<'a>]) -> Option<Cow<'a, str>> {
    let mut joined = Cow::Borrowed("");
    for part in parts {
        match part {
            PartView::Text(text, native) if native.is_empty() => joined += *text,
            _ => return None,
        }
    }
    Some(joined)
}

fn chunk(part: PartView<'_>) -> Option<Object<'_>> {
    match part {
        PartView::Text(text, native) => Some(object! { "type": "text", "text": text }.and(native)),
        PartView::Image(url, native) => {
            Some(object! { "type": "image_url", "image_url": object! { "url": url }.and(native) })
        }
        PartView::Reasoning(native) | PartView::Opaque(native) => Some(native),
        PartView::Call(..) => None,
    }
}

pub(super) fn result(chat: Chat, result: ResultView<'_>) -> Json<'_> {
    let content = result.content(&[]);
    let mut message = object! { "role": "tool", "tool_call_id": result.id };
    if chat == Chat::Mistral {
        message.push("name", result.name);
    }
    message.with("content", content.text).into()
}
