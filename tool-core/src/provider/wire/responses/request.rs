//! The body of a request to OpenAI Responses.

use super::input;
use crate::provider::model_rules::Reasoning;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::{Effort, Request, ToolChoice};

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut body = object! { "model": request.model(), "input": input::all(request) };
    // Unless told not to, OpenAI keeps each exchange for a month (openai-python,
    // `types/responses/response_create_params.py`). The whole history is sent each time, so nothing needs that.
    body.push_some("store", request.profile.no_storage.then_some(false));
    let reasons = matches!(
        request.rules.reasoning,
        Reasoning::OnRequest | Reasoning::ByDefault
    );
    if reasons && request.profile.past_reasoning {
        // OpenAI now sends this unasked, and other hosts of its models may not.
        body.push("include", ["reasoning.encrypted_content"]);
    }
    body.push_some("max_output_tokens", request.max_tokens);
    body.push_some("temperature", request.temperature);
    body.push_flag("stream", request.stream);
    if request.has_tools() {
        body.push("tools", Json::Tools(&request.tools));
        body.push_some("tool_choice", tool_choice(request));
        body.push_some("parallel_tool_calls", request.parallel_calls);
    }
    body.push_unless_empty("reasoning", reasoning(request));
    if let Some(output) = &request.output {
        let format = object! { "type": "json_schema" }.and(output.members());
        body.push("text", object! { "format": format });
    }
    body
}

fn reasoning(request: &Request<'_>) -> Object<'static> {
    let effort = request.nearest_effort();
    let reasons = match effort {
        _ if request.rules.reasoning == Reasoning::Unknown => false,
        Some(effort) => effort != Effort::None,
        None => request.rules.reasoning == Reasoning::ByDefault,
    };
    let mut reasoning = Object::default();
    reasoning.push_some("effort", effort.map(Effort::as_str));
    if reasons && request.profile.reasoning_summaries {
        // Without this, reasoning comes with no text (openai-python, `types/shared_params/reasoning.py`).
        reasoning.push("summary", "auto");
    }
    reasoning
}

fn tool_choice<'a>(request: &'a Request<'_>) -> Option<Json<'a>> {
    let function = |name: &'a str| object! { "type": "function", "name": name };
    let mode = match &request.tool_choice {
        Some(ToolChoice::None) => return Some("none".into()),
        Some(ToolChoice::Named(name)) => return Some(function(name).into()),
        Some(ToolChoice::Required) => Some("required"),
        Some(ToolChoice::Auto) => Some("auto"),
        None => None,
    };
    // No item withdraws a tool, so the choice names those that remain.
    let changes = &request.late_tools.changes;
    if changes.iter().all(|change| change.removed.is_empty()) {
        return mode.map(Json::from);
    }
    let tools: Json<'_> = request.tool_names().map(function).collect();
    Some(object! { "type": "allowed_tools", "mode": mode.unwrap_or("auto"), "tools": tools }.into())
}
