//! Settings that depend on the model.

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, Mistral, OpenAiChat, OpenAiResponses};
use tool_core::provider::{Effort, ToolChoice};
use tool_core::{Registry, Request};

use crate::support::{body, hello, judged, registry};

fn with(
    provider: Provider,
    model: &str,
    name: &str,
    set: impl Fn(Request<'_>) -> Request<'_>,
) -> Value {
    judged(
        name,
        &set(Request::new(provider, model, &hello(), &registry())),
    )
}

fn refusal(request: &Request<'_>) -> String {
    serde_json::to_vec(request).unwrap_err().to_string()
}

#[test]
fn claude_may_write_all_that_it_can() {
    let limits = [
        ("claude-opus-5-6", 128_000),
        ("claude-sonnet-4-6", 128_000),
        ("claude-haiku-4-5-20251001", 64_000),
        ("claude-sonnet-4-20250514", 4096),
        ("claude-3-5-haiku-latest", 4096),
        ("house-model", 4096),
    ];
    for (model, limit) in limits {
        assert_eq!(
            body(Anthropic, model, &hello())["max_tokens"],
            limit,
            "{model}"
        );
    }
    let thinking = json!({ "type": "enabled", "budget_tokens": 10_000 });
    let body = with(Anthropic, "m", "budget", |request| {
        request.extra("thinking", thinking.clone())
    });
    assert_eq!(body["max_tokens"], 14_096);
}

#[test]
fn the_host_can_name_the_family() {
    let named = with(OpenAiChat, "prod", "family", |request| {
        request.model_family("gpt-5.6").max_tokens(9)
    });
    assert_eq!(named["model"], "prod");
    assert_eq!(named["max_completion_tokens"], 9);
    assert_eq!(named["reasoning_effort"], "none");

    let unnamed = with(OpenAiChat, "gpt-6-astra", "family", |request| {
        request.model_family("").max_tokens(9)
    });
    assert_eq!(unnamed["max_tokens"], 9);
    assert_eq!(unnamed.get("reasoning_effort"), None);
}

#[test]
fn chat_completions_never_gets_tools_while_a_new_gpt_reasons() {
    let conversation = hello();
    let request = |model| Request::new(OpenAiChat, model, &conversation, &registry());
    for model in ["gpt-5.6", "gpt-5.6-luna", "gpt-6-sol", "gpt-6.1-terra"] {
        assert_eq!(judged("tools", &request(model))["reasoning_effort"], "none");
    }
    for model in ["gpt-5.4", "gpt-5.5", "gpt-4o", "openai/gpt-6-astra"] {
        assert_eq!(
            judged("tools", &request(model)).get("reasoning_effort"),
            None
        );
    }
    let refused = [
        request("gpt-6-astra"),
        request("gpt-6.2-sol"),
        request("gpt-5.6").effort(Effort::High),
        request("gpt-5.5").effort(Effort::Medium),
        request("gpt-5.4").effort(Effort::Low),
        request("gpt-5.6").extra("reasoning_effort", "high"),
    ];
    for request in refused {
        assert!(refusal(&request).contains("OpenAiResponses"));
    }

    let no_tools = Registry::new(Vec::new()).unwrap();
    let request = Request::new(OpenAiChat, "gpt-6-astra", &conversation, &no_tools);
    assert_eq!(judged("no-tools", &request).get("reasoning_effort"), None);
}

#[test]
fn a_call_is_not_forced_where_that_is_refused() {
    let conversation = hello();
    let forced = |provider, model| {
        let request = Request::new(provider, model, &conversation, &registry());
        request.tool_choice(ToolChoice::Required).unwrap()
    };
    let refused = [
        forced(Anthropic, "claude-opus-5-5"),
        forced(Anthropic, "claude-fable-5-2"),
        forced(Anthropic, "claude-haiku-4-5").effort(Effort::High),
        forced(OpenAiChat, "deepseek-reasoner"),
    ];
    for request in refused {
        assert!(refusal(&request).contains("ToolChoice::Auto"));
    }
    for model in ["claude-opus-5", "claude-haiku-5-5", "house-model"] {
        assert_eq!(
            judged("forced", &forced(Anthropic, model))["tool_choice"]["type"],
            "any"
        );
    }
}

/// What a request with this effort has at `path`.
fn at_effort(provider: Provider, model: &str, effort: Effort, path: &str) -> Value {
    let body = with(provider, model, &format!("effort-{effort:?}"), |request| {
        request.effort(effort)
    });
    body.pointer(path).cloned().unwrap_or_default()
}

#[test]
fn effort_is_the_nearest_that_the_model_takes() {
    let responses = |model, effort| at_effort(OpenAiResponses, model, effort, "/reasoning/effort");
    assert_eq!(responses("gpt-6-astra", Effort::None), "low");
    assert_eq!(responses("gpt-6-astra", Effort::Max), "max");
    assert_eq!(responses("gpt-5.5", Effort::None), "none");
    assert_eq!(responses("gpt-5.5", Effort::Minimal), "low");
    assert_eq!(responses("gpt-5-mini", Effort::Max), "high");
    assert_eq!(responses("gpt-4o", Effort::High), Value::Null);

    let chat = |provider, model, effort| at_effort(provider, model, effort, "/reasoning_effort");
    assert_eq!(chat(OpenAiChat, "m", Effort::Max), "xhigh");
    assert_eq!(chat(Mistral, "mistral-small-latest", Effort::Low), "high");
    assert_eq!(chat(Mistral, "devstral-2512", Effort::Low), Value::Null);

    let gemini =
        |model, effort| at_effort(Gemini, model, effort, "/generationConfig/thinkingConfig");
    assert_eq!(
        gemini("gemini-3-pro", Effort::Max),
        json!({ "thinkingLevel": "HIGH" })
    );
    assert_eq!(
        gemini("gemini-2.5-pro", Effort::Medium),
        json!({ "thinkingBudget": 8192 })
    );
    assert_eq!(gemini("gemini-2.0-flash", Effort::High), Value::Null);
}

#[test]
fn claude_takes_its_effort_as_a_word_or_as_a_budget() {
    let word = |model, effort| at_effort(Anthropic, model, effort, "/output_config/effort");
    assert_eq!(word("claude-opus-5-5", Effort::None), "low");
    assert_eq!(word("claude-opus-4-6", Effort::XHigh), "high");

    let thinking = |model, effort| at_effort(Anthropic, model, effort, "/thinking");
    assert_eq!(
        thinking("claude-opus-4-7", Effort::Medium)["type"],
        "adaptive"
    );
    assert_eq!(thinking("claude-opus-4-8", Effort::None), Value::Null);
    assert_eq!(
        thinking("claude-haiku-4-5", Effort::Low)["budget_tokens"],
        2048
    );

    // The limit leaves room for the budget, or else the budget for the answer.
    assert_eq!(
        at_effort(
            Anthropic,
            "claude-sonnet-4-0",
            Effort::Medium,
            "/max_tokens"
        ),
        12_288
    );
    let tight = with(Anthropic, "claude-opus-4-5", "tight", |request| {
        request.effort(Effort::Max).max_tokens(4000)
    });
    assert_eq!(tight["thinking"]["budget_tokens"], 2000);
}

#[test]
fn a_stream_asks_for_reasoning_and_arguments() {
    let cases = [
        (Anthropic, "claude-opus-5-5", "/thinking/display"),
        (
            Anthropic,
            "claude-haiku-4-5",
            "/tools/0/eager_input_streaming",
        ),
        (
            Gemini,
            "gemini-3-pro",
            "/generationConfig/thinkingConfig/includeThoughts",
        ),
    ];
    for (provider, model, path) in cases {
        let streamed = |model| with(provider, model, "stream", |request| request.stream(true));
        assert!(streamed(model).pointer(path).is_some(), "{model}");
        assert_eq!(streamed("house-model").pointer(path), None);
        assert_eq!(body(provider, model, &hello()).pointer(path), None);
    }
}

#[test]
fn a_claude_without_strict_mode_is_not_asked_for_it() {
    let strict = |model| {
        body(Anthropic, model, &hello())["tools"][0]
            .get("strict")
            .cloned()
    };
    assert_eq!(strict("claude-3-5-haiku-latest"), None);
    assert_eq!(strict("claude-haiku-4-5"), Some(json!(true)));
}

#[test]
fn a_word_that_only_begins_like_a_models_name_is_not_that_model() {
    let conversation = crate::support::hello();
    let sent = |model: &str| {
        let request = Request::new(OpenAiChat, model, &conversation, &registry());
        let mut body = serde_json::to_value(request.max_tokens(9).effort(Effort::Low)).unwrap();
        body["model"].take();
        body
    };
    for (model, same_as) in [
        ("gpt-5-prod", "gpt-5"),
        ("novartis-gpt-5", "gpt-5"),
        ("phi-4-GPTQ", "house-model"),
    ] {
        assert_eq!(sent(model), sent(same_as), "{model}");
    }
}

#[test]
fn a_later_version_keeps_the_rules_of_the_newest_that_is_known() {
    let included = &body(OpenAiResponses, "gpt-7", &hello())["include"];
    assert_eq!(*included, json!(["reasoning.encrypted_content"]));
    let conversation = hello();
    let request = Request::new(Anthropic, "claude-opus-5-8", &conversation, &registry());
    let forced = request.tool_choice(ToolChoice::Required).unwrap();
    assert!(refusal(&forced).contains("cannot be forced"));
}

#[test]
fn an_effort_reaches_the_ends_of_each_models_range() {
    let thinking = "/generationConfig/thinkingConfig";
    let off = json!({ "thinkingBudget": 0 });
    let lowest = json!({ "thinkingBudget": 2048, "includeThoughts": true });
    let level = |level| json!({ "thinkingLevel": level });
    let cases = [
        (
            Gemini,
            "gemini-2.5-flash",
            Effort::None,
            thinking,
            off.clone(),
        ),
        (Gemini, "gemini-2.5-flash-lite", Effort::None, thinking, off),
        (Gemini, "gemini-2.5-pro", Effort::None, thinking, lowest),
        (
            Gemini,
            "gemma-4-31b-it",
            Effort::Medium,
            thinking,
            level("MINIMAL"),
        ),
        (
            Gemini,
            "gemma-4-31b-it",
            Effort::Max,
            thinking,
            level("HIGH"),
        ),
        (
            Gemini,
            "gemma-3-27b-it",
            Effort::High,
            thinking,
            Value::Null,
        ),
        (
            Anthropic,
            "claude-sonnet-5",
            Effort::None,
            "/thinking",
            json!({ "type": "disabled" }),
        ),
        (
            Anthropic,
            "claude-sonnet-5-5",
            Effort::None,
            "/thinking/type",
            json!("adaptive"),
        ),
        (
            OpenAiResponses,
            "gpt-5.1",
            Effort::Max,
            "/reasoning/effort",
            json!("high"),
        ),
        (
            OpenAiResponses,
            "gpt-5.2",
            Effort::Max,
            "/reasoning/effort",
            json!("xhigh"),
        ),
        (
            OpenAiResponses,
            "gpt-5.6",
            Effort::Max,
            "/reasoning/effort",
            json!("max"),
        ),
    ];
    for (provider, model, effort, pointer, expected) in cases {
        let name = format!("ends-{effort:?}");
        let body = with(provider, model, &name, |request| {
            request.effort(effort).stream(true)
        });
        assert_eq!(
            body.pointer(pointer).unwrap_or(&Value::Null),
            &expected,
            "{model}"
        );
    }
}
