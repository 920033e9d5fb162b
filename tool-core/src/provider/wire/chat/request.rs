//! The body of a request to Chat Completions or Mistral.

use super::{Chat, messages};
use crate::provider::model_rules::{ChatTools, Family, Reasoning};
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::{Effort, Request, ToolChoice};
use crate::text::Echo;

pub(super) fn body<'a>(chat: Chat, request: &'a Request<'_>) -> Result<Object<'a>, String> {
    check(request)?;
    let is_mistral = chat.has_mistral_rules(&request.rules);
    // OpenAI's newer models refuse `max_tokens`. Other servers refuse its successor (editor-code-assistant/eca#231),
    // or silently ignore it, as Ollama does.
    let limit_key = if request.rules.family == Family::Gpt && !is_mistral {
        "max_completion_tokens"
    } else {
        "max_tokens"
    };
    let mut body = object! { "model": request.model(), "messages": messages::all(chat, request) };
    body.push_some(limit_key, request.max_tokens);
    // Only with this does Chat Completions report a stream's usage. Mistral's request has no such field
    // (mistralai, `client/models/chatcompletionrequest.py`).
    if request.stream && request.profile.stream_usage && !is_mistral {
        body.push("stream_options", object! { "include_usage": true });
    }
    body.push_some("temperature", request.temperature);
    body.push_flag("stream", request.stream);
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
        let choice = request.tool_choice.as_ref();
        body.push_some(
            "tool_choice",
            choice.map(|choice| tool_choice(chat, choice)),
        );
        body.push_some("parallel_tool_calls", request.parallel_calls);
    }
    body.push_some("reasoning_effort", effort(request).map(Effort::as_str));
    if let Some(output) = &request.output {
        body.push(
            "response_format",
            object! { "type": "json_schema", "json_schema": output.members() },
        );
    }
    Ok(body)
}

fn check(request: &Request<'_>) -> Result<(), String> {
    let reasons = match request.extra_field("reasoning_effort") {
        Some(effort) => effort != "none",
        None => effort(request) > Some(Effort::None),
    };
    if reasons && request.has_tools() && request.rules.chat_tools != ChatTools::Always {
        let model = Echo(request.model());
        return Err(format!(
            "Chat Completions refuses tools while {model} reasons; use `Provider::OpenAiResponses`"
        ));
    }
    Ok(())
}

fn effort(request: &Request<'_>) -> Option<Effort> {
    let model = &request.rules;
    let must_turn_off = request.has_tools()
        && request.profile.no_reasoning_with_tools
        && model.chat_tools == ChatTools::WithoutReasoning
        && model.reasoning == Reasoning::ByDefault;
    if request.effort.is_none() && must_turn_off {
        return Effort::None.nearest_in(model.efforts);
    }
    // Few models take `max` in this format (pydantic-ai, `profiles/openai.py`).
    Some(request.nearest_effort()?.min(Effort::XHigh))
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
