//! The body of a request to Bedrock Converse. The model and streaming are in the URL.

use super::messages::{Messages, cache_point};
use crate::provider::model_rules::{Family, Support};
use crate::provider::wire::anthropic;
use crate::provider::wire::common::history;
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::{Effort, Request, ToolChoice};

/// The member for fields that Bedrock hands to the model unread.
pub(super) const MODEL_FIELDS: &str = "additionalModelRequestFields";

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    // A request may have only four points, so the application's own replace these.
    let caches = request.profile.cache_marks
        && request.rules.cache_points
        && !request.extras_have_key("cachePoint");
    let mut messages = Messages::of(history::turns(request), &request.rules);
    if caches {
        messages.add_cache_points();
    }
    let tool_config = tool_config(request, messages.have_calls(), caches);
    let model_fields = model_fields(request, tool_config.is_some());

    let mut body = Object::default();
    body.push_some("system", system(request, caches));
    body.push("messages", messages.into_json());
    body.push_unless_empty("inferenceConfig", inference_config(request));
    body.push_some("toolConfig", tool_config);
    body.push_unless_empty("outputConfig", output_config(request));
    body.push_unless_empty(MODEL_FIELDS, model_fields);
    body
}

fn is_claude(request: &Request<'_>) -> bool {
    request.rules.family == Family::Claude
}

fn system<'a>(request: &'a Request<'_>, caches: bool) -> Option<Json<'a>> {
    let mut blocks = vec![object! { "text": request.system_prompt()? }];
    if caches {
        // With a point of their own, the tools and the prompt are shared between conversations.
        blocks.push(cache_point());
    }
    Some(blocks.into_iter().collect())
}

fn inference_config(request: &Request<'_>) -> Object<'static> {
    let mut config = Object::default();
    config.push_some("maxTokens", max_tokens(request));
    config.push_some("temperature", request.temperature);
    config
}

/// A budget for thinking must be below the limit (anthropic-sdk-python, `types/thinking_config_enabled_param.py`), so
/// with one the limit is not left to Bedrock.
fn max_tokens(request: &Request<'_>) -> Option<u32> {
    if is_claude(request) && anthropic::request::thinking_budget(request).is_some() {
        return Some(anthropic::request::max_tokens(request));
    }
    request.max_tokens.or(request.rules.max_tokens)
}

/// Converse has no choice that forbids calls, and refuses a history with calls unless it lists a tool (pydantic-ai,
/// `models/bedrock.py`).
fn tool_config<'a>(
    request: &'a Request<'_>,
    history_has_calls: bool,
    caches: bool,
) -> Option<Object<'a>> {
    // Claude has a field of its own to forbid calls, so it keeps its tools and with them its cache.
    let withholds_tools = request.forbids_calls() && !is_claude(request);
    if !request.has_tools() || withholds_tools {
        return history_has_calls.then(|| object! { "tools": [placeholder_tool()] });
    }
    let choice = match &request.tool_choice {
        None | Some(ToolChoice::None) => None,
        Some(ToolChoice::Auto) => Some(object! { "auto": Object::default() }),
        Some(ToolChoice::Required) => Some(object! { "any": Object::default() }),
        Some(ToolChoice::Named(name)) => {
            Some(object! { "tool": object! { "name": name.as_str() } })
        }
    };
    let mut config = object! { "tools": tool_list(request, caches) };
    config.push_some("toolChoice", choice);
    Some(config)
}

/// Without a system prompt, the tools need a point of their own. Only Claude is known to take one there.
fn tool_list<'a>(request: &'a Request<'_>, caches: bool) -> Json<'a> {
    if !caches || !is_claude(request) || request.system_prompt().is_some() {
        return Json::Tools(&request.tools);
    }
    let mut list: Vec<_> = request.tools.entries().iter().map(Json::from).collect();
    list.push(cache_point().into());
    list.into()
}

fn placeholder_tool() -> Object<'static> {
    let schema = object! { "type": "object", "properties": Object::default() };
    let spec = object! {
        "name": "no_tool",
        "description": "No tool can be called now. Do not call this one; answer with text.",
        "inputSchema": object! { "json": schema },
    };
    object! { "toolSpec": spec }
}

/// botocore, `OutputConfig` in `service-2.json`.
fn output_config<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut config = Object::default();
    if matches!(request.rules.family, Family::Claude | Family::Unknown) {
        config.push_some("effort", anthropic::request::effort(request));
    }
    if let Some(output) = &request.output {
        // The schema is a string here, unlike a tool's.
        let schema = object! { "name": &*output.name, "schema": output.schema.get() };
        let structure = object! { "jsonSchema": schema };
        config.push(
            "textFormat",
            object! { "type": "json_schema", "structure": structure },
        );
    }
    config
}

/// Claude takes these as it does on its maker's API (pydantic-ai, `models/bedrock.py`).
fn model_fields(request: &Request<'_>, lists_tools: bool) -> Object<'static> {
    if !is_claude(request) {
        return effort_field(request).unwrap_or_default();
    }
    let mut fields = Object::default();
    if extra_thinking(request).is_none() {
        fields.push_some("thinking", anthropic::request::thinking(request));
    }
    if lists_tools && (request.forbids_calls() || !request.has_tools()) {
        fields.push("tool_choice", object! { "type": "none" });
    }
    fields
}

/// Each other maker has a field of its own for the effort (pydantic-ai, `providers/bedrock.py`).
fn effort_field(request: &Request<'_>) -> Option<Object<'static>> {
    let family = request.rules.family;
    let effort = match family {
        Family::Gpt | Family::GptOss => request.nearest_effort()?.min(Effort::XHigh),
        _ => request.effort?.nearest_in(request.rules.converse_efforts)?,
    };
    let effort = effort.as_str();
    Some(match family {
        Family::Gpt => object! { "reasoning": object! { "effort": effort } },
        Family::Qwen => object! { "reasoning_config": effort },
        _ => object! { "reasoning_effort": effort },
    })
}

/// Other families may refuse a forced call, as Llama does, whatever their maker's own API allows.
pub(super) fn forced_calls(request: &Request<'_>) -> Support {
    match request.rules.family {
        Family::Claude if extra_thinking(request) == Some("enabled") => Support::No,
        Family::Claude => anthropic::request::forced_calls(request),
        Family::Nova => request.rules.forced_calls,
        _ => Support::Unknown,
    }
}

/// The type of thinking that the application has set among the model's own fields.
fn extra_thinking<'a>(request: &'a Request<'_>) -> Option<&'a str> {
    request.extra_field(MODEL_FIELDS)?["thinking"]["type"].as_str()
}
