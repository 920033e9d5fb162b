//! The messages of a request to Chat Completions or Mistral.

use std::borrow::Cow;
use std::mem::take;

use super::Chat;
use crate::conversation::turn::Role;
use crate::provider::Request;
use crate::provider::binding::Author;
use crate::provider::model_rules::{Family, ModelRules};
use crate::provider::wire::anthropic::request::cache_mark;
use crate::provider::wire::common::history;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::media::File;
use crate::provider::wire::common::results::ResultView;
use crate::provider::wire::common::view::{CallView, PartView, TurnView};

pub(super) fn all<'a>(chat: Chat, request: &'a Request<'_>) -> Vec<Json<'a>> {
    let model = &request.rules;
    // These models' templates refuse two messages of the user's in a row (vllm-project/vllm#6862).
    let joins_users = chat.has_mistral_rules(model) || model.family == Family::Gemma;
    let mut messages = Vec::new();
    if let Some(prompt) = request.system_prompt() {
        messages.push(object! { "role": "system", "content": prompt });
    }
    let mut follows_result = false;
    let mut follows_user = false;
    for mut turn in history::turns(request) {
        let is_user = turn.role == Role::User;
        if is_user && follows_result {
            messages.extend(before_user(chat, model));
        }
        let mut results = take(&mut turn.results);
        let images = move_images(&mut results);
        let next = message(chat, turn, model);
        match messages.last_mut() {
            Some(last) if joins_users && is_user && follows_user => join(last, next),
            _ => messages.push(next),
        }
        follows_result = !results.is_empty() && images.is_none();
        follows_user = is_user || images.is_some();
        messages.extend(results.into_iter().map(|view| result(chat, view)));
        if let Some(images) = images {
            messages.extend(before_user(chat, model));
            messages.push(images);
        }
    }
    if needs_cache_marks(chat, request) {
        // With a mark of its own, the start of the request is shared between conversations.
        if request.system_prompt().is_some() {
            mark_for_cache(&mut messages[0]);
        }
        if let Some(last) = messages.last_mut() {
            mark_for_cache(last);
        }
    }
    messages.into_iter().map(Json::from).collect()
}

/// Adds the content of one message to another. Plain texts stay plain, since some templates take nothing else.
fn join<'a>(message: &mut Object<'a>, mut next: Object<'a>) {
    let content: Json<'a> = match (message.take("content"), next.take("content")) {
        (Some(Json::String(text)), Some(Json::String(more))) => {
            (text.into_owned() + "\n\n" + &*more).into()
        }
        (content, more) => {
            let mut joined = chunks(content);
            joined.extend(chunks(more));
            joined.into()
        }
    };
    message.push("content", content);
}

/// Claude caches only what is marked, also behind a relay (pydantic-ai, `models/openrouter.py`).
fn needs_cache_marks(chat: Chat, request: &Request<'_>) -> bool {
    chat == Chat::OpenAi
        && request.rules.family == Family::Claude
        && request.profile.cache_marks
        // A request may have only four marks, so the application's own replace these.
        && !request.extras_have_key("cache_control")
}

fn mark_for_cache(message: &mut Object<'_>) {
    let mut content = chunks(message.take("content"));
    if let Some(Json::Object(last)) = content.last_mut() {
        last.push("cache_control", cache_mark());
    }
    message.push("content", content);
}

/// A message's content as a list.
fn chunks(content: Option<Json<'_>>) -> Vec<Json<'_>> {
    match content {
        Some(Json::Array(chunks)) => chunks,
        Some(Json::String(text)) => vec![object! { "type": "text", "text": text }.into()],
        _ => Vec::new(),
    }
}

/// Hosts of Mistral's models refuse a user's message straight after a tool's (pydantic-ai, `profiles/mistral.py`).
fn before_user(chat: Chat, model: &ModelRules) -> Option<Object<'static>> {
    let bridge = || object! { "role": "assistant", "content": "OK." };
    chat.has_mistral_rules(model).then(bridge)
}

/// A tool's message holds only text (openai-python, `types/chat/chat_completion_tool_message_param.py`), so the images
/// of a turn's results follow in a user's message.
fn move_images<'a>(results: &mut [ResultView<'a>]) -> Option<Object<'a>> {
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
    Some(object! { "role": "user", "content": content })
}

pub(super) fn message<'a>(chat: Chat, turn: TurnView<'a>, model: &ModelRules) -> Object<'a> {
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
    message.and(native)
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
    let message = |view| result(chat, view).into();
    results.into_iter().map(message).collect()
}

fn result(chat: Chat, result: ResultView<'_>) -> Object<'_> {
    let mut message = object! { "role": "tool", "tool_call_id": result.id };
    if chat == Chat::Mistral {
        message.push("name", result.name);
    }
    message.with("content", result.text)
}
