//! The messages of a request to Chat Completions or Mistral.

use std::borrow::Cow;
use std::mem::take;

use super::Chat;
use crate::conversation::turn::Role;
use crate::provider::Request;
use crate::provider::binding::Author;
use crate::provider::model_rules::{Family, ModelRules};
use crate::provider::wire::common::history;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::media::File;
use crate::provider::wire::common::results::ResultView;
use crate::provider::wire::common::view::{CallView, PartView, TurnView};

pub(super) fn all<'a>(chat: Chat, request: &'a Request<'_>) -> Vec<Json<'a>> {
    let model = &request.rules;
    let mut messages = Vec::new();
    if let Some(prompt) = request.system_prompt() {
        messages.push(object! { "role": "system", "content": prompt }.into());
    }
    let mut follows_result = false;
    for mut turn in history::turns(request) {
        if turn.role == Role::User && follows_result {
            messages.extend(before_user(chat, model));
        }
        let mut results = take(&mut turn.results);
        let images = move_images(&mut results);
        follows_result = !results.is_empty() && images.is_none();
        messages.push(message(chat, turn, model));
        messages.extend(results.into_iter().map(|view| result(chat, view)));
        if let Some(images) = images {
            messages.extend(before_user(chat, model));
            messages.push(images);
        }
    }
    messages
}

/// Hosts of Mistral's models refuse a user's message straight after a tool's (pydantic-ai, `profiles/mistral.py`).
fn before_user(chat: Chat, model: &ModelRules) -> Option<Json<'static>> {
    let bridge = || object! { "role": "assistant", "content": "OK." }.into();
    chat.has_mistral_rules(model).then(bridge)
}

/// A tool's message holds only text (openai-python, `types/chat/chat_completion_tool_message_param.py`), so the images
/// of a turn's results follow in a user's message.
fn move_images<'a>(results: &mut [ResultView<'a>]) -> Option<Json<'a>> {
    let mut content = Vec::new();
    for result in results.iter_mut().filter(|result| result.has_files()) {
        let label = format!(
            "[These images are from the tool's result for call {:?}, not from the user.]",
            result.id
        );
        content.push(object! { "type": "text", "text": label }.into());
        for file in &result.images {
            content.push(image(*file, Object::default()).into());
        }
        result.add_line("[The images of this result follow in a user's message.]");
    }
    if content.is_empty() {
        return None;
    }
    Some(object! { "role": "user", "content": content }.into())
}

pub(super) fn message<'a>(chat: Chat, turn: TurnView<'a>, model: &ModelRules) -> Json<'a> {
    // Mistral refuses members that it does not know (charmbracelet/crush#1590).
    let is_mistral = chat.has_mistral_rules(model);
    let mut native = match chat {
        Chat::OpenAi => turn.native,
        Chat::Mistral => Object::default(),
    };
    let refuses_reasoning = turn.author == Author::Unknown && !model.takes_reasoning_content;
    if is_mistral || refuses_reasoning {
        native.remove("reasoning_content");
    }
    // Groq refuses this member for a model that does not reason (vercel/ai#8057).
    if refuses_reasoning && matches!(model.family, Family::Llama | Family::Mistral) {
        native.remove("reasoning");
    }

    // Gemini needs its signatures here too (noho/dayu-agent#57). OpenRouter carries them in `reasoning_details`.
    let needs_signature = model.needs_call_signature && !native.has("reasoning_details");
    let mut calls = Vec::new();
    let mut parts = Vec::new();
    for part in turn.parts {
        match part {
            PartView::Call(call, _) if is_mistral => calls.push(tool_call(call).into()),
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
        if model.needs_reasoning_content && !is_mistral {
            native = native.and(object! { "reasoning_content": "" });
        }
    }
    message.and(native).into()
}

fn tool_call(call: CallView<'_>) -> Object<'_> {
    let function = object! { "name": call.name, "arguments": call.arguments.into_text() };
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
    parts
        .into_iter()
        .filter_map(|part| chunk(chat, part))
        .collect()
}

/// The parts' joined text, if they hold nothing else.
fn plain_text<'a>(parts: &[PartView<'a>]) -> Option<Cow<'a, str>> {
    let mut joined = Cow::Borrowed("");
    for part in parts {
        match part {
            PartView::Text(text, native) if native.is_empty() => joined += text.clone(),
            _ => return None,
        }
    }
    Some(joined)
}

fn chunk(chat: Chat, part: PartView<'_>) -> Option<Object<'_>> {
    let chunk = match part {
        PartView::Text(text, native) => object! { "type": "text", "text": text }.and(native),
        PartView::Image(file, native) => image(file, native),
        PartView::Document(file) if chat == Chat::Mistral => {
            let name = Some(file.name).filter(|name| !name.is_empty());
            let mut chunk = object! { "type": "document_url", "document_url": file.url() };
            chunk.push_some("document_name", name);
            chunk
        }
        PartView::Document(file) => {
            let file = object! { "filename": file.name_or_default(), "file_data": file.url() };
            object! { "type": "file", "file": file }
        }
        PartView::Reasoning(native) | PartView::Opaque(native) => native,
        PartView::Call(..) => return None,
    };
    Some(chunk)
}

fn image<'a>(file: File<'a>, native: Object<'a>) -> Object<'a> {
    object! { "type": "image_url", "image_url": object! { "url": file.url() }.and(native) }
}

pub(super) fn results(chat: Chat, results: Vec<ResultView<'_>>) -> Vec<Json<'_>> {
    let message = |view| result(chat, view);
    results.into_iter().map(message).collect()
}

fn result(chat: Chat, result: ResultView<'_>) -> Json<'_> {
    let mut message = object! { "role": "tool", "tool_call_id": result.id };
    if chat == Chat::Mistral {
        message.push("name", result.name);
    }
    message.with("content", result.text).into()
}
