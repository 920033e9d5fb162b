//! The body and the headers of a request to Anthropic Messages.

use super::messages;
use crate::provider::host::{Cloud, Host};
use crate::provider::model_rules::{Family, Reasoning, Support};
use crate::provider::wire::common::json::{Json, Object, object};
use crate::provider::wire::common::legal;
use crate::provider::{Effort, Provider, Request, ToolChoice};

/// The API requires a limit. Every model allows this much.
const SAFE_MAX_TOKENS: u32 = 4096;

/// anthropic-sdk-python, `types/thinking_config_enabled_param.py`.
const MIN_THINKING_BUDGET: u32 = 1024;

/// The version that matches `2023-06-01` on Anthropic's own API.
const VERTEX_VERSION: &str = "vertex-2023-10-16";

pub(super) fn body<'a>(request: &'a Request<'_>) -> Object<'a> {
    // Vertex takes the model in the URL, and the version here (anthropic-sdk-python, `_cloud_clients/vertex`).
    let mut body = match request.host {
        Some(Host(Cloud::Vertex { .. })) => object! { "anthropic_version": VERTEX_VERSION },
        _ => object! { "model": request.model() },
    };
    // A request may have only four marks, in order of their lifetimes, so the application's own replace these.
    let caches = request.profile.cache_marks && !request.extras_have_key("cache_control");
    body.push_some("system", system(request, caches));
    body.push("messages", messages::all(request));
    body.push("max_tokens", max_tokens(request));
    body.push_some("temperature", request.temperature);
    body.push_flag("stream", request.stream);
    if request.has_tools() {
        body.push("tools", tool_list(request, caches));
        body.push_some("tool_choice", tool_choice(request));
    }
    body.push_some("thinking", thinking(request));
    body.push_unless_empty("output_config", output_config(request));
    if caches {
        // This marks the end of the history (anthropic-sdk-python, `types/message_create_params.py`).
        body.push("cache_control", cache_mark());
    }
    body
}

/// The betas that the body needs (anthropic-sdk-python, `types/anthropic_beta_param.py`).
pub(super) fn headers(request: &Request<'_>) -> Vec<(&'static str, String)> {
    let changes = &request.late_tools.changes;
    let mut added = changes.iter().flat_map(|change| &change.added);
    let mut betas = Vec::new();
    if request.extras_have_key("block_binding") || lets_api_drop_thinking(request) {
        betas.push("thinking-binding-controls-2026-08-01");
    }
    if !changes.is_empty() {
        betas.push("mid-conversation-tool-changes-2026-07-01");
    }
    if added.any(|tool| tool.entry.is_some()) {
        betas.push("inline-tools-2026-09-15");
    }
    if betas.is_empty() {
        return Vec::new();
    }
    vec![("anthropic-beta", betas.join(","))]
}

pub(crate) fn cache_mark() -> Object<'static> {
    object! { "type": "ephemeral" }
}

fn system<'a>(request: &'a Request<'_>, caches: bool) -> Option<Json<'a>> {
    let prompt = request.system_prompt()?;
    let block = object! { "type": "text", "text": prompt };
    if caches {
        // With a mark of its own, the start of the request is shared between conversations.
        Some([block.with("cache_control", cache_mark())].into())
    } else if request.extra_field("system").is_some() {
        // The application's blocks are joined to a list, where they would replace a string.
        Some([block].into())
    } else {
        Some(prompt.into())
    }
}

/// The tools come before the system prompt, whose mark covers them. Without a prompt they need their own.
fn tool_list<'a>(request: &'a Request<'_>, caches: bool) -> Json<'a> {
    if !caches || request.system_prompt().is_some() {
        return Json::Tools(&request.tools);
    }
    let entries = request.tools.entries();
    let mut list: Vec<_> = entries.iter().map(Json::from).collect();
    // A deferred tool cannot carry a mark (pydantic-ai 2.85).
    if let Some(last) = entries.iter().rposition(|entry| !entry.is_deferred) {
        let entry = legal::native(&entries[last].json);
        list[last] = entry.with("cache_control", cache_mark()).into();
    }
    list.into()
}

/// The model thinks within this limit, so by default it is all that the model allows.
pub(crate) fn max_tokens(request: &Request<'_>) -> u32 {
    if let Some(limit) = request.max_tokens.or(request.rules.max_tokens) {
        return limit;
    }
    let budget = match extra_thinking_budget(request) {
        Some(budget) => u32::try_from(budget).unwrap_or(u32::MAX),
        None => thinking_budget(request).unwrap_or(0),
    };
    SAFE_MAX_TOKENS.saturating_add(budget)
}

fn extra_thinking_budget(request: &Request<'_>) -> Option<u64> {
    request.extra_field("thinking")?["budget_tokens"].as_u64()
}

/// The tokens to think in, for a model that takes its effort so.
pub(crate) fn thinking_budget(request: &Request<'_>) -> Option<u32> {
    if !request.rules.thinking_budget {
        return None;
    }
    let budget = request
        .effort
        .filter(|effort| *effort != Effort::None)?
        .budget();
    // The budget must be below the limit, and the answer needs room too.
    let room = request.max_tokens.map_or(u32::MAX, |limit| limit / 2);
    Some(budget.min(room)).filter(|budget| *budget >= MIN_THINKING_BUDGET)
}

/// A forced call is refused by the newest models, and by any beside a budget for thinking (pydantic-ai,
/// `profiles/anthropic.py`).
pub(crate) fn forced_calls(request: &Request<'_>) -> Support {
    if thinking_budget(request).is_some() || extra_thinking_budget(request).is_some() {
        return Support::No;
    }
    match request.rules.family {
        Family::Claude | Family::Unknown => request.rules.forced_calls,
        _ => request.rules.forced_calls_elsewhere(),
    }
}

pub(crate) fn thinking(request: &Request<'_>) -> Option<Object<'static>> {
    let extra_type = request
        .extra_field("thinking")
        .and_then(|thinking| thinking.get("type"));
    // The application's setting may be of another type, whose members would not mix with these.
    if extra_type.is_some_and(|kind| kind != "adaptive") {
        return None;
    }
    if let Some(budget) = thinking_budget(request) {
        return Some(object! { "type": "enabled", "budget_tokens": budget });
    }
    let thinks_unasked = request.rules.reasoning == Reasoning::ByDefault;
    if thinks_unasked && extra_type.is_none() && request.nearest_effort() == Some(Effort::None) {
        return Some(object! { "type": "disabled" });
    }
    let thinks = match request.rules.reasoning {
        Reasoning::ByDefault => request.profile.reasoning_summaries,
        Reasoning::OnRequest => {
            !request.rules.thinking_budget && request.effort > Some(Effort::None)
        }
        Reasoning::Never | Reasoning::Unknown => false,
    };
    // `block_binding` stands only in a setting that has a type.
    let drops_thinking = lets_api_drop_thinking(request);
    if !thinks
        && !drops_thinking
        && extra_type.is_none()
        && !request.extras_have_key("block_binding")
    {
        return None;
    }
    let mut thinking = object! { "type": "adaptive" };
    if request.profile.reasoning_summaries {
        // Without this, thinking may come with no text (anthropic-sdk-python, `types/thinking_config_adaptive_param.py`).
        thinking.push("display", "summarized");
    }
    if drops_thinking {
        thinking.push(
            "block_binding",
            object! { "prefix_mismatch_behavior": "drop_block" },
        );
    }
    Some(thinking)
}

/// Thinking that an older release stored has no checksum, so only the API can tell whether it is still valid. Asking it
/// to drop what is not needs a beta header (anthropic-sdk-python, `types/beta/beta_thinking_config_adaptive_param.py`).
fn lets_api_drop_thinking(request: &Request<'_>) -> bool {
    // Converse shares this setting, and sends no such header.
    request.provider == Provider::Anthropic
        && request.sends_headers
        && request.profile.thinking_checks
        && request.rules.reasoning == Reasoning::ByDefault
        && request.has_unchecked_reasoning()
}

/// The word for how hard to think, for a model that takes its effort so. The lowest is `low`.
pub(crate) fn effort(request: &Request<'_>) -> Option<&'static str> {
    if request.rules.thinking_budget {
        return None;
    }
    Some(request.nearest_effort()?.max(Effort::Low).as_str())
}

fn output_config<'a>(request: &'a Request<'_>) -> Object<'a> {
    let mut config = Object::default();
    config.push_some("effort", effort(request));
    if let Some(output) = &request.output {
        config.push(
            "format",
            object! { "type": "json_schema", "schema": &*output.schema },
        );
    }
    config
}

fn tool_choice<'a>(request: &'a Request<'_>) -> Option<Object<'a>> {
    let is_serial = request.parallel_calls == Some(false);
    let mut choice = match &request.tool_choice {
        None if !is_serial => return None,
        // This choice has no flag for parallel calls (anthropic-sdk-python, `types/tool_choice_none_param.py`).
        Some(ToolChoice::None) => return Some(object! { "type": "none" }),
        None | Some(ToolChoice::Auto) => object! { "type": "auto" },
        Some(ToolChoice::Required) => object! { "type": "any" },
        Some(ToolChoice::Named(name)) => object! { "type": "tool", "name": name.as_str() },
    };
    choice.push_flag("disable_parallel_tool_use", is_serial);
    Some(choice)
}
