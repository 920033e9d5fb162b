//! Each provider's tools array.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Map, Value, json};
use tool_core::provider::LintKind;
use tool_core::{Provider, Registry, Tool, tool, tools};

use crate::support::{echoing, holding, only, parameters, paths, send};
use crate::{case_tools, cases, type_tools};

fn every_tool() -> Registry {
    cases::registry()
        .merge(&Registry::new(type_tools::all()).unwrap())
        .unwrap()
}

fn dynamic(name: &str, schema: &Value) -> Tool {
    Tool::dynamic(
        name,
        "A tool that is only ever offered.",
        schema,
        |_| async { "" },
    )
    .unwrap()
}

fn strict_flags(registry: &Registry) -> Vec<bool> {
    registry
        .definitions(Provider::Anthropic)
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["strict"] == true)
        .collect()
}

/// `INSTA_UPDATE=always` rewrites the files.
#[test]
#[cfg_attr(
    not(feature = "preserve_order"),
    ignore = "the snapshots have fields in declaration order"
)]
fn bytes_match_the_snapshots() {
    for provider in [Provider::OpenAiChat, Provider::Anthropic, Provider::Gemini] {
        let mut lines = String::new();
        for tool in every_tool().tools() {
            lines += &only(tool.clone()).definitions(provider).to_string();
            lines.push('\n');
        }
        insta::assert_snapshot!(provider.as_str(), lines);
    }
}

#[test]
fn the_openai_family_shares_one_schema() {
    let registry = only(case_tools::get_weather::tool());
    let chat = registry.definitions(Provider::OpenAiChat);
    assert_eq!(chat, registry.definitions(Provider::Mistral));
    let mut flat = chat[0]["function"].clone();
    flat["type"] = "function".into();
    assert_eq!(
        registry.definitions(Provider::OpenAiResponses),
        json!([flat])
    );
}

#[test]
fn no_tools_is_an_empty_list() {
    for &provider in Provider::ALL {
        assert_eq!(
            Registry::new(tools![]).unwrap().definitions(provider),
            json!([])
        );
    }
}

#[test]
fn anthropic_gets_bounds_as_words_and_they_are_still_enforced() {
    let registry = only(case_tools::get_weather::tool());
    let schema = &registry.definitions(Provider::Anthropic)[0]["input_schema"];
    assert_eq!(schema["required"], json!(["city"]));
    assert_eq!(
        schema["properties"]["days"],
        json!({ "type": "integer", "default": 3, "description": "From 1 to 14." })
    );
    assert_eq!(
        paths(&send(&registry, json!({ "city": "Rome", "days": 15 }))),
        ["/days"]
    );
}

#[test]
fn anthropic_limits_leave_the_same_tools_non_strict() {
    let with = |count: usize, property: Value, required: bool| {
        let properties: Map<_, _> = (0..count)
            .map(|n| (format!("p{n}"), property.clone()))
            .collect();
        let required: Vec<_> = properties.keys().filter(|_| required).collect();
        json!({ "type": "object", "properties": properties, "required": required })
    };
    let many = |schemas: &[Value]| {
        Registry::new(
            schemas
                .iter()
                .enumerate()
                .map(|(n, schema)| dynamic(&format!("t{n}"), schema)),
        )
        .unwrap()
    };
    let optionals = |count| with(count, json!({ "type": "string" }), false);
    let unions = |count| with(count, json!({ "type": ["string", "null"] }), true);

    assert_eq!(
        strict_flags(&many(&vec![optionals(0); 21])),
        [vec![true; 20], vec![false]].concat()
    );
    assert_eq!(
        strict_flags(&many(&[
            optionals(12),
            optionals(11),
            optionals(2),
            optionals(1)
        ])),
        [true, true, false, true]
    );
    assert_eq!(
        strict_flags(&many(&[unions(8), unions(8), unions(1)])),
        [true, true, false]
    );
    assert_eq!(
        strict_flags(&many(&[unions(16), optionals(24)])),
        [false, false]
    );
    assert_eq!(strict_flags(&only(case_tools::outline::tool())), [false]);
}

#[test]
fn a_free_value_needs_strict_off_and_the_rest_is_still_validated() {
    #[tool(description = "Stores anything.", strict = false)]
    fn store(#[arg(length(max = 3))] key: &str, value: Value) -> Value {
        json!([key, value])
    }
    let registry = only(store::tool());
    assert_eq!(
        registry.definitions(Provider::OpenAiChat)[0]["function"]["strict"],
        false
    );
    assert_eq!(
        send(&registry, r#"{"key":"k","value":{"a":[1,2.5,null]}}"#).content(),
        r#"["k",{"a":[1,2.5,null]}]"#
    );
    let outcome = send(
        &registry,
        r#"{"key":"long","value":{"a":1,"a":2,"b":123456789012345678901234567890},"x":1}"#,
    );
    assert_eq!(paths(&outcome), ["/key", "/value/a", "/value/b", "/x"]);
    assert!(
        send(
            &registry,
            r#"{"key":"k","value":{"$serde_json::private::RawValue":"1"}}"#
        )
        .error()
        .is_some()
    );
}

#[test]
fn a_run_time_schema_is_never_reshaped() {
    let map = json!({ "type": "object", "additionalProperties": { "type": "integer" } });
    let tuple = json!({ "type": "array", "prefixItems": [{ "type": "string" }], "maxItems": 1 });
    let mut tuple_with_items = tuple.clone();
    tuple_with_items["items"] = json!({ "type": "string" });
    for (schema, shown) in [(map.clone(), map), (tuple, tuple_with_items)] {
        let registry = echoing(&holding(schema)).unwrap();
        assert_eq!(parameters(&registry)["properties"]["v"], shown);
        assert_eq!(
            registry.definitions(Provider::OpenAiChat)[0]["function"]["strict"],
            false
        );
        assert!(
            registry
                .lint(Provider::OpenAiChat)
                .lints()
                .iter()
                .any(|lint| lint.kind() == LintKind::NotStrict)
        );
    }
}

#[test]
fn strict_mode_never_forces_a_null_that_means_something() {
    let patch = |note: Value| json!({ "type": "object", "properties": { "note": note } });
    let is_strict = |schema| {
        echoing(&schema).unwrap().definitions(Provider::OpenAiChat)[0]["function"]["strict"] == true
    };
    assert!(!is_strict(patch(json!({ "type": ["string", "null"] }))));
    assert!(is_strict(patch(
        json!({ "type": ["string", "null"], "default": null })
    )));
    assert!(is_strict(patch(json!({ "type": "string" }))));
}

#[test]
fn no_provider_gets_a_union_at_the_root() {
    let properties = json!({ "id": { "type": "integer" }, "name": { "type": "string" } });
    let registry =
        echoing(&json!({ "properties": properties, "oneOf": [{ "required": ["id"] }, { "required": ["name"] }] }))
            .unwrap();
    let description = r#"Send the fields of one of these sets: [["id"],["name"]]."#;
    let expected = json!({ "type": "object", "properties": properties, "additionalProperties": false, "description": description });
    assert_eq!(parameters(&registry), expected);
    assert_eq!(
        registry.definitions(Provider::Anthropic)[0]["input_schema"],
        expected
    );
    assert_eq!(
        paths(&send(&registry, json!({ "id": 1, "name": "n" }))),
        [""]
    );
}

#[test]
fn lint_names_each_weakness_and_each_size() {
    let report = only(case_tools::outline::tool()).lint(Provider::Anthropic);
    let kinds: Vec<_> = report
        .lints()
        .iter()
        .map(|lint| (lint.tool(), lint.kind()))
        .collect();
    let expected = [
        LintKind::ThinDescription,
        LintKind::UndocumentedParameter,
        LintKind::NotStrict,
    ];
    assert_eq!(kinds, expected.map(|kind| (Some("outline"), kind)));
    assert!(report.to_string().contains("recursive"), "{report}");

    let crowd = |count| {
        Registry::new((0..count).map(|n| dynamic(&format!("t{n}"), &json!({ "properties": {} }))))
            .unwrap()
    };
    assert!(crowd(20).lint(Provider::Gemini).is_clean());
    assert_eq!(
        crowd(21).lint(Provider::Gemini).lints()[0].kind(),
        LintKind::TooManyTools
    );
    let bytes = crowd(1).definitions(Provider::Mistral).to_string().len() - "[]".len();
    assert_eq!(
        crowd(1).lint(Provider::Mistral).sizes().collect::<Vec<_>>(),
        [("t0", bytes)]
    );
}

#[cfg(feature = "full")]
#[test]
#[ignore = "writes files for the providers' SDKs to judge into $TOOL_CORE_JUDGE_OUT"]
fn write_schemas_for_the_judges() {
    let out = PathBuf::from(env::var_os("TOOL_CORE_JUDGE_OUT").unwrap());
    let write = |folder: &str, name: &str, body: Value| {
        fs::create_dir_all(out.join(folder)).unwrap();
        fs::write(
            out.join(folder).join(format!("schema-{name}.json")),
            body.to_string(),
        )
        .unwrap();
    };
    let mut conversation = tool_core::Conversation::new();
    conversation.user("Hello.");
    let all = every_tool();
    let mut registries = vec![("all", all.clone())];
    for tool in all.tools() {
        registries.push((tool.name(), only(tool.clone())));
    }
    for (name, registry) in registries {
        assert_eq!(
            registry.definitions(Provider::OpenAiChat)[0]["function"]["strict"],
            true
        );
        write("openai-strict", name, parameters(&registry));
        for &provider in Provider::ALL {
            let request = tool_core::Request::new(provider, "a-model", &conversation, &registry);
            write(provider.as_str(), name, json!(request));
        }
    }
}

/// The tools of one recorded request, or `None` if one of their schemas is refused at definition.
fn recorded_tools(tools: &[Value]) -> Option<Registry> {
    let mut defined = Vec::new();
    for (index, tool) in tools.iter().enumerate() {
        let name = format!("t{index}");
        let tool = Tool::dynamic(name, "A tool.", &tool["input_schema"], |_| async { "" });
        defined.push(tool.ok()?);
    }
    Some(Registry::new(defined).unwrap())
}

#[test]
#[ignore = "needs the recordings in $TOOL_CORE_CORPUS"]
fn strict_mode_is_used_where_anthropic_accepted_it_and_not_where_it_refused() {
    let corpus = PathBuf::from(env::var_os("TOOL_CORE_CORPUS").unwrap());
    let lines = fs::read_to_string(corpus.join("anthropic-verdicts.jsonl")).unwrap();
    let mut accepted = 0;
    let mut refused = 0;
    for line in lines.lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let source = &row["source"];
        let tools = row["tools"].as_array().map_or(&[][..], Vec::as_slice);
        let registry = recorded_tools(tools);
        if row["accepted"] == true {
            let flags = strict_flags(&registry.unwrap_or_else(|| panic!("{source}")));
            for (tool, is_strict) in tools.iter().zip(flags) {
                assert!(is_strict || tool["strict"] != true, "{source}");
            }
            accepted += 1;
        } else if let Some(registry) = registry {
            assert!(strict_flags(&registry).contains(&false), "{source}");
            let schema = &registry.definitions(Provider::Anthropic)[0]["input_schema"];
            assert_eq!(schema["type"], "object", "{source}");
            assert!(schema.get("anyOf").is_none(), "{source}");
            refused += 1;
        }
    }
    assert!(accepted > 50, "{accepted}");
    assert!(refused > 8, "{refused}");
}
