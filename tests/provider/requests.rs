//! A request's settings in each provider's spelling.

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, Mistral, OpenAiChat, OpenAiResponses};
use tool_core::provider::ToolChoice;
use tool_core::{Registry, Request, tool, tools};

use crate::support::{
    answered, body, hello, judged, parse, registry, roles, save_for_judge, scripted,
};

fn tools_of(body: &Value) -> &Value {
    body.pointer("/toolConfig/tools").unwrap_or(&body["tools"])
}

/// A body without its history and its tools.
fn settings(request: &Request<'_>) -> Value {
    let Value::Object(body) = serde_json::to_value(request).unwrap() else {
        panic!("a body is an object")
    };
    // Bedrock lists its tools inside another member.
    body.into_iter()
        .filter(|(_, value)| value.get("tools").is_none())
        .filter(|(key, _)| !matches!(&**key, "messages" | "input" | "contents" | "tools"))
        .collect()
}

#[test]
fn little_is_sent_unasked() {
    let conversation = hello();
    let registry = registry();
    for &provider in Provider::ALL {
        let expected = match provider {
            Anthropic => json!({ "model": "m", "max_tokens": 4096 }),
            Gemini | Provider::Bedrock => json!({}),
            OpenAiResponses | Provider::GeminiInteractions => {
                json!({ "model": "m", "store": false })
            }
            _ => json!({ "model": "m" }),
        };
        let request = Request::new(provider, "m", &conversation, &registry).cache(false);
        assert_eq!(settings(&request), expected);
        assert_eq!(
            *tools_of(&serde_json::to_value(request).unwrap()),
            *registry.definitions(provider)
        );

        let bare = Request::new(
            provider,
            "m",
            &conversation,
            &Registry::new(Vec::new()).unwrap(),
        );
        let bare = bare
            .parallel_calls(false)
            .tool_choice(ToolChoice::Required)
            .unwrap();
        assert_eq!(settings(&bare), expected);
        assert_eq!(serde_json::to_value(bare).unwrap().get("tools"), None);
    }
}

#[test]
fn settings_have_each_providers_spelling() {
    let mut conversation = hello();
    conversation.system("Be brief.");
    let common = |more: Value| -> Value {
        let common = [
            ("model", json!("gpt-4o")),
            ("temperature", json!(0.5)),
            ("stream", json!(true)),
        ];
        let more = more
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| (&**key, value.clone()));
        common.into_iter().chain(more).collect()
    };
    let serial = json!({ "type": "auto", "disable_parallel_tool_use": true });
    let usage = json!({ "include_usage": true });
    let system = json!({ "parts": [{ "text": "Be brief." }] });
    let cases = [
        (
            OpenAiChat,
            common(
                json!({ "max_completion_tokens": 9, "stream_options": usage, "parallel_tool_calls": false }),
            ),
        ),
        (
            Mistral,
            common(json!({ "max_tokens": 9, "parallel_tool_calls": false })),
        ),
        (
            OpenAiResponses,
            common(json!({ "store": false, "max_output_tokens": 9, "parallel_tool_calls": false })),
        ),
        (
            Anthropic,
            common(json!({ "system": "Be brief.", "max_tokens": 9, "tool_choice": serial })),
        ),
        (
            Gemini,
            json!({ "systemInstruction": system, "generationConfig": { "maxOutputTokens": 9, "temperature": 0.5 } }),
        ),
    ];
    for (provider, expected) in cases {
        let request = Request::new(provider, "gpt-4o", &conversation, &registry());
        let request = request
            .max_tokens(9)
            .stream(true)
            .parallel_calls(false)
            .cache(false);
        save_for_judge(provider, "settings", &request);
        assert_eq!(settings(&request.clone().temperature(0.5)), expected);
        assert!(serde_json::to_vec(&request.temperature(f64::NAN)).is_err());
    }
}

#[test]
fn compatible_servers_get_what_they_understand() {
    let conversation = hello();
    for model in ["llama3.2", "gpt-oss:20b", "olmo-3", "mistral-large-latest"] {
        let request = Request::new(OpenAiChat, model, &conversation, &registry()).max_tokens(9);
        assert_eq!(
            settings(&request),
            json!({ "model": model, "max_tokens": 9 })
        );
    }
    let mut conversation = answered(parse(
        Anthropic,
        &scripted(Anthropic, "", &[["a", "add", "{}"]], false),
    ));
    assert_eq!(
        body(OpenAiChat, "deepseek-v4", &conversation)["messages"][1]["reasoning_content"],
        ""
    );
    conversation.user("More.");
    let plain = ["user", "assistant", "tool", "user"];
    let bridged = ["user", "assistant", "tool", "assistant", "user"];
    assert_eq!(roles(&body(OpenAiChat, "gpt-4o", &conversation)), plain);
    assert_eq!(roles(&body(OpenAiChat, "devstral", &conversation)), bridged);
    assert_eq!(roles(&body(Mistral, "m", &conversation)), bridged);
}

#[test]
fn tool_choices_have_each_providers_spelling() {
    let conversation = hello();
    let registry = registry();
    let choices = [
        ToolChoice::Auto,
        ToolChoice::None,
        ToolChoice::Required,
        ToolChoice::Named("add".into()),
    ];
    let function = json!({ "type": "function", "function": { "name": "add" } });
    let cases = [
        (OpenAiChat, json!(["auto", "none", "required", function])),
        (Mistral, json!(["auto", "none", "any", function])),
        (
            OpenAiResponses,
            json!(["auto", "none", "required", { "type": "function", "name": "add" }]),
        ),
        (
            Anthropic,
            json!([{ "type": "auto" }, { "type": "none" }, { "type": "any" }, { "type": "tool", "name": "add" }]),
        ),
        (
            Gemini,
            json!([{ "mode": "AUTO" }, { "mode": "NONE" }, { "mode": "ANY" }, { "mode": "ANY", "allowedFunctionNames": ["add"] }]),
        ),
    ];
    for (provider, expected) in cases {
        let request = Request::new(provider, "m", &conversation, &registry);
        for (at, choice) in choices.iter().enumerate() {
            let request = request.clone().tool_choice(choice.clone()).unwrap();
            let path = if provider == Gemini {
                "/toolConfig/functionCallingConfig"
            } else {
                "/tool_choice"
            };
            assert_eq!(settings(&request).pointer(path), Some(&expected[at]));
            save_for_judge(
                provider,
                &format!("choice-{at}"),
                &request.parallel_calls(false),
            );
        }
        let error = request
            .tool_choice(ToolChoice::Named("subtract".into()))
            .unwrap_err();
        assert!(error.to_string().contains("subtract"));
    }
}

#[test]
fn extra_fields_are_laid_over_the_body() {
    let conversation = hello();
    let registry = registry();
    let request = Request::new(Gemini, "m", &conversation, &registry)
        .max_tokens(9)
        .temperature(0.5)
        .extra(
            "generationConfig",
            json!({ "seed": 1, "temperature": null }),
        )
        .extra("generationConfig", json!({ "seed": 2 }))
        .extra("tools", json!([{ "googleSearch": {} }]));
    assert_eq!(
        settings(&request),
        json!({ "generationConfig": { "maxOutputTokens": 9, "seed": 2 } })
    );
    let tools = json!([registry.definitions(Gemini)[0], { "googleSearch": {} }]);
    assert_eq!(serde_json::to_value(request).unwrap()["tools"], tools);
}

#[test]
fn a_nudge_is_in_one_request_only() {
    let conversation = hello();
    for &provider in Provider::ALL {
        let nudged = serde_json::to_value(
            Request::new(provider, "m", &conversation, &registry()).nudge("Answer."),
        )
        .unwrap();
        let mut longer = conversation.clone();
        longer.user("Answer.");
        assert_eq!(nudged, body(provider, "m", &longer));
    }
}

#[test]
fn an_extra_system_prompt_adds_to_the_conversations() {
    let mut conversation = hello();
    conversation.system("Be brief.");
    let mut joined = hello();
    joined.system("Be brief.\n\nBe kind.");
    for &provider in Provider::ALL {
        let request =
            Request::new(provider, "m", &conversation, &registry()).extra("system", "Be kind.");
        assert_eq!(
            serde_json::to_value(request).unwrap(),
            body(provider, "m", &joined)
        );
    }

    let block = json!({ "type": "text", "text": "Be kind." });
    let request = Request::new(Anthropic, "m", &conversation, &registry()).cache(false);
    let body = serde_json::to_value(request.extra("system", json!([block]))).unwrap();
    assert_eq!(
        body["system"],
        json!([{ "type": "text", "text": "Be brief." }, block])
    );
}

#[tool(description = "Runs the tests.", example = json!({ "filter": "parser" }))]
fn run_tests(filter: &str, jobs: Option<u8>) -> String {
    format!("{filter} {jobs:?}")
}

#[test]
fn examples_go_in_anthropics_field_and_elsewhere_in_the_description() {
    let conversation = hello();
    let registry = Registry::new(tools![run_tests]).unwrap();
    let tool = |provider| {
        let request = Request::new(provider, "m", &conversation, &registry);
        tools_of(&judged("examples", &request))[0].clone()
    };

    assert_eq!(tool(Anthropic)["description"], "Runs the tests.");
    assert_eq!(
        tool(Anthropic)["input_examples"],
        json!([{ "filter": "parser" }])
    );

    // In this strict mode every parameter is required, so the example must have each too.
    let description = tool(OpenAiResponses)["description"]
        .as_str()
        .unwrap()
        .to_owned();
    let example = description
        .strip_prefix("Runs the tests.\nExample arguments: ")
        .unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(example).unwrap(),
        json!({ "filter": "parser", "jobs": null })
    );

    for &provider in Provider::ALL {
        assert!(tool(provider).to_string().contains("parser"), "{provider}");
    }
}

#[test]
fn an_unanchored_pattern_is_a_keyword_only_where_the_server_cannot_be_llama_cpp() {
    let schema = json!({ "type": "object", "properties": { "slug": { "type": "string", "pattern": "ab" } } });
    let tool = tool_core::Tool::dynamic("slug", "Takes a slug.", schema, async |_| "").unwrap();
    let registry = Registry::new([tool]).unwrap();
    let conversation = hello();
    let cases = [
        (OpenAiResponses, "local", false),
        (OpenAiResponses, "gpt-5.6", true),
        (Anthropic, "qwen3", false),
        (Anthropic, "claude-sonnet-5", true),
    ];
    for (provider, model, has_keyword) in cases {
        let request = Request::new(provider, model, &conversation, &registry);
        let body = serde_json::to_string(&request).unwrap();
        assert_eq!(body.contains(r#""pattern":"ab""#), has_keyword, "{body}");
    }
}
