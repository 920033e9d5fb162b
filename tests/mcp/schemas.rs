//! The schemas that other people's servers list.

#[path = "../core/suite/files.rs"]
mod suite;

use serde_json::{Map, Value, json};
use tool_core::mcp::{Import, Imported};
use tool_core::provider::LintKind;
use tool_core::{Call, ErrorKind, Outcome, Provider, Registry};

use crate::import::scripted;

/// Imports a tool for each schema, from a server that answers each call with its arguments.
async fn import<'a>(schemas: impl IntoIterator<Item = &'a Value>) -> Imported {
    let entry = |(index, schema)| json!({ "name": format!("t{index:04}"), "description": "A tool.", "inputSchema": schema });
    let tools: Vec<Value> = schemas.into_iter().enumerate().map(entry).collect();
    let (transport, _) = scripted(move |request| {
        if request["method"] == "tools/list" {
            return json!({ "result": { "tools": tools } });
        }
        let text = request["params"]["arguments"].to_string();
        json!({ "result": { "content": [{ "type": "text", "text": text }] } })
    });
    Import::new().connect(transport).await.unwrap()
}

/// One imported tool.
struct Remote(Registry);

impl Remote {
    async fn new(schema: Value) -> Self {
        let tools = import([&schema]).await.all().unwrap();
        Self(Registry::new(tools).unwrap())
    }

    /// A tool whose one parameter, `v`, has this schema.
    async fn holding(schema: Value) -> Self {
        Self::new(json!({ "type": "object", "properties": { "v": schema }, "required": ["v"] }))
            .await
    }

    async fn call(&self, arguments: &str) -> Outcome {
        let name = self.0.tools()[0].name();
        self.0.dispatch(&Call::new("1", name, arguments)).await
    }

    async fn assert_arrives(&self, arguments: Value) {
        let outcome = self.call(&arguments.to_string()).await;
        assert!(
            outcome.error().is_none(),
            "{arguments}: {}",
            outcome.content()
        );
        let received: Value = serde_json::from_str(outcome.content()).unwrap();
        assert_eq!(received, arguments);
    }

    async fn assert_refused(&self, arguments: Value) {
        let outcome = self.call(&arguments.to_string()).await;
        let kind = outcome.error().map(tool_core::ToolError::kind);
        assert_eq!(kind, Some(ErrorKind::InvalidArguments), "{arguments}");
    }

    #[track_caller]
    fn assert_shows(&self, words: &[&str]) {
        for &provider in Provider::ALL {
            let shown = self
                .0
                .definitions(provider)
                .to_string()
                .replace("\\\"", "\"");
            for word in words {
                assert!(shown.contains(word), "no {word} for {provider}: {shown}");
            }
        }
    }

    fn has_lint(&self, kind: LintKind) -> bool {
        let report = self.0.lint(Provider::Gemini);
        report.lints().iter().any(|lint| lint.kind() == kind)
    }
}

#[tokio::test]
async fn what_cannot_be_enforced_is_shown_and_the_rest_is_enforced() {
    let tool = Remote::new(json!({
        "type": "object",
        "properties": { "mode": { "type": "string" }, "size": { "type": "integer" } },
        "allOf": [{ "if": { "properties": { "mode": { "const": "a" } } }, "then": { "required": ["size"] } }],
    }))
    .await;
    tool.assert_shows(&[r#""then":{"required":["size"]}"#]);
    assert!(tool.has_lint(LintKind::LeftToServer));
    tool.assert_arrives(json!({ "mode": "a" })).await;
    tool.assert_refused(json!({ "size": "big" })).await;
    tool.assert_refused(json!({ "other": 1 })).await;
}

#[tokio::test]
async fn what_is_left_to_the_server_never_refuses_a_valid_call() {
    let string = json!({ "type": "string" });
    let cases = [
        (
            json!({ "properties": { "a": string }, "if": { "required": ["a"] }, "then": { "properties": { "b": string } } }),
            json!({ "a": "x", "b": "y" }),
        ),
        (
            json!({ "properties": { "a": string }, "patternProperties": { "^x-": string }, "additionalProperties": false }),
            json!({ "x-b": "y" }),
        ),
        (
            json!({ "properties": { "a": string }, "dependentRequired": { "a": ["b"] } }),
            json!({ "a": "x", "b": "y" }),
        ),
        (
            json!({ "properties": { "a": string }, "allOf": [{ "$ref": "base.json" }] }),
            json!({ "b": "y" }),
        ),
        (
            json!({ "oneOf": [{ "type": "string", "format": "email" }, { "type": "string", "format": "uuid" }] }),
            json!("a@example.org"),
        ),
        (
            json!({ "oneOf": [{ "type": "integer", "not": { "const": 1 } }, { "const": 1 }] }),
            json!(1),
        ),
        (
            json!({ "type": "string", "pattern": r"^(a)\1(?<!b)$" }),
            json!("aa"),
        ),
        (
            json!({ "type": "integer", "format": "int32" }),
            json!(1_u64 << 40),
        ),
        (json!({ "$ref": "#/$defs/missing" }), json!([1])),
        (json!({ "type": "file" }), json!("a.txt")),
    ];
    for (schema, value) in cases {
        let tool = Remote::holding(schema).await;
        tool.assert_arrives(json!({ "v": value })).await;
    }
}

#[tokio::test]
async fn every_format_is_shown_and_none_is_checked() {
    for format in ["date-time", "uri", "cuid2", "password"] {
        let optional = json!([{ "type": "string", "format": format }, { "type": "null" }]);
        let tool = Remote::holding(json!({ "anyOf": optional, "description": "A value." })).await;
        tool.assert_shows(&[format]);
        tool.assert_arrives(json!({ "v": "any text" })).await;
    }
}

#[tokio::test]
async fn a_quoted_schema_comes_with_its_definitions() {
    let tool = Remote::new(json!({
        "properties": { "v": { "type": "array", "contains": { "$ref": "#/$defs/admin" } } },
        "$defs": { "admin": { "const": "root" } },
    }))
    .await;
    tool.assert_shows(&[r#"where #/$defs/admin is {"const":"root"}"#]);
}

#[tokio::test]
async fn unicode_classes_are_enforced() {
    let tool = Remote::holding(json!({ "type": "string", "pattern": r"^[\p{L}\p{N} _-]+$" })).await;
    tool.assert_arrives(json!({ "v": "Zürich 8" })).await;
    tool.assert_refused(json!({ "v": "a!" })).await;
}

#[tokio::test]
async fn slips_with_one_meaning_have_that_meaning() {
    let cases = [
        (
            json!({ "type": "STRING", "enum": [], "format": "", "items": null }),
            json!("a"),
            json!(1),
        ),
        (
            json!({ "type": ["int", null], "minimum": "2" }),
            json!(null),
            json!(1),
        ),
        (
            json!({ "type": "list", "items": "str" }),
            json!(["a"]),
            json!([1]),
        ),
        (
            json!({ "type": "dict", "properties": [], "required": null }),
            json!({ "a": 1 }),
            json!(1),
        ),
        (
            json!({ "type": "any", "maxLength": 1 }),
            json!([1]),
            json!("ab"),
        ),
        (
            json!({ "type": "object", "properties": { "a": { "required": true }, "b": { "required": false } } }),
            json!({ "a": 1 }),
            json!({ "b": 1 }),
        ),
        (
            json!({ "properties": { "a": {}, "required": ["a"] } }),
            json!({ "a": 1 }),
            json!({}),
        ),
        (
            json!({ "properties": { "a": {} }, "required": "a" }),
            json!({ "a": 1 }),
            json!({}),
        ),
        (
            json!({ "items": { "$ref": "#/$defs/pasted" }, "$defs": { "pasted": { "type": "integer" } } }),
            json!([1]),
            json!(["a"]),
        ),
    ];
    for (schema, valid, invalid) in cases {
        let tool = Remote::holding(schema).await;
        tool.assert_arrives(json!({ "v": valid })).await;
        tool.assert_refused(json!({ "v": invalid })).await;
    }
}

#[tokio::test]
async fn a_common_contradiction_is_left_to_the_server_with_a_lint() {
    let misplaced_enum = json!({ "type": "array", "enum": ["red", "green"] });
    let unlisted = json!({ "type": "object", "required": ["id"], "additionalProperties": false });
    for (schema, value) in [
        (misplaced_enum, json!(["red"])),
        (unlisted, json!({ "id": 1 })),
    ] {
        let tool = Remote::holding(schema).await;
        assert!(tool.has_lint(LintKind::LeftToServer));
        tool.assert_arrives(json!({ "v": value })).await;
    }
}

#[tokio::test]
async fn a_schema_past_the_limits_is_enforced_near_its_root() {
    let reference = |n: usize| json!({ "$ref": format!("#/$defs/d{}", n % 300) });
    let link = |n: usize| json!({ "type": "object", "properties": { "next": reference(n + 1), "n": { "type": "integer" } } });
    let ring: Map<_, _> = (0..300).map(|n| (format!("d{n}"), link(n))).collect();
    let tool = Remote::new(json!({ "properties": { "v": reference(0) }, "$defs": ring })).await;
    assert!(tool.has_lint(LintKind::LeftToServer));
    let deep = (0..20).fold(json!({ "n": 1 }), |inner, _| json!({ "next": inner }));
    tool.assert_arrives(json!({ "v": deep })).await;
    tool.assert_refused(json!({ "v": { "next": { "n": "x" } } }))
        .await;

    let choice =
        |n: usize| json!({ "anyOf": [{ "minProperties": n % 2 }, { "maxProperties": n + 1 }] });
    let tool = Remote::new(json!({ "allOf": (0..60).map(choice).collect::<Value>() })).await;
    tool.assert_shows(&["minProperties"]);
    tool.assert_arrives(json!({ "a": 1 })).await;
}

#[tokio::test]
async fn only_what_is_no_schema_or_takes_no_call_is_skipped() {
    let schemas = [
        json!("text"),
        json!({ "type": "string" }),
        json!({ "type": "nonsense" }),
        json!({ "type": "object", "properties": 5 }),
        json!({ "type": "object", "properties": { "a": 5 } }),
        json!({ "properties": { "a": { "type": "integer", "minimum": 2, "maximum": 1 } }, "required": ["a"] }),
    ];
    let imported = import(&schemas).await;
    assert_eq!(imported.skipped.len(), schemas.len());
}

#[tokio::test]
#[ignore = "needs the JSON Schema Test Suite's folder `tests` in $TOOL_CORE_SUITE"]
async fn every_valid_value_of_the_test_suite_reaches_the_server() {
    let mut groups = suite::all_groups();
    // Keywords apply beside a `$ref` in every draft, and a metaschema is never fetched.
    groups.retain(|group| {
        let description = group["description"].as_str().unwrap();
        !description.contains("ref overrides any sibling")
            && !description.contains("no validation vocabulary")
    });
    let mut refused = Vec::new();
    let mut arrived = 0;
    for group in &groups {
        let cases = group["tests"].as_array().unwrap();
        // A schema that nothing fits is not imported.
        if cases.iter().all(|case| case["valid"] == false) {
            continue;
        }
        let tool = Remote::new(suite::as_parameter(&group["schema"])).await;
        for case in cases.iter().filter(|case| case["valid"] == true) {
            let outcome = tool.call(&json!({ "v": case["data"] }).to_string()).await;
            let Some(error) = outcome.error() else {
                arrived += 1;
                continue;
            };
            // An object that lists properties is closed unless it says otherwise.
            let mut problems = error.problems().iter();
            if !problems.any(|problem| problem.message().starts_with("unknown field")) {
                refused.push(format!("{}: {}", group["description"], outcome.content()));
            }
        }
    }
    assert!(refused.is_empty(), "{refused:#?}");
    assert!(arrived > 2000, "{arrived}");
}

/// Imports the `schema` of each row, and checks that each of its `valid_calls` arrives as it was sent.
async fn import_rows(lines: &str) -> Vec<Remote> {
    let parse = |line| serde_json::from_str::<Value>(line).unwrap();
    let mut rows: Vec<Value> = lines.lines().map(parse).collect();
    rows.retain(|row| matches!(row["broken"], Value::Null | Value::Bool(false)));
    let imported = import(rows.iter().map(|row| &row["schema"])).await;
    assert_eq!(imported.skipped, []);
    assert_eq!(imported.tools.len(), rows.len());

    let mut remotes = Vec::new();
    for (row, tool) in rows.iter().zip(imported.tools) {
        let remote = Remote(Registry::new([tool]).unwrap());
        for call in row["valid_calls"].as_array().unwrap() {
            remote.assert_arrives(parse(call.as_str().unwrap())).await;
        }
        remotes.push(remote);
    }
    remotes
}

const GENERATED: &str = include_str!("data/generated-schemas.jsonl");

#[tokio::test]
async fn what_zod_and_pydantic_write_is_imported() {
    assert_eq!(
        import_rows(GENERATED).await.len(),
        GENERATED.lines().count()
    );
}

#[cfg(feature = "full")]
#[tokio::test]
#[ignore = "needs the tools in $TOOL_CORE_CORPUS, and writes requests for the judges into $TOOL_CORE_JUDGE_OUT"]
async fn real_tools_are_imported_and_written_for_the_judges() {
    use std::path::PathBuf;
    use std::{env, fs};

    let corpus = PathBuf::from(env::var_os("TOOL_CORE_CORPUS").unwrap());
    let out = PathBuf::from(env::var_os("TOOL_CORE_JUDGE_OUT").unwrap());
    let real = fs::read_to_string(corpus.join("tools.jsonl")).unwrap();
    let remotes = import_rows(&(real + GENERATED)).await;
    assert!(remotes.len() > 1300);

    let mut conversation = tool_core::Conversation::new();
    conversation.user("Hello.");
    for (index, Remote(registry)) in remotes.iter().enumerate() {
        let write = |folder: &str, body: &Value| {
            fs::create_dir_all(out.join(folder)).unwrap();
            let path = out.join(folder).join(format!("imported-{index}.json"));
            fs::write(path, body.to_string()).unwrap();
        };
        for &provider in Provider::ALL {
            // A Claude model gets strict mode wherever it is hosted, and that has the most rules to break.
            let model = match provider.as_str() {
                "bedrock" => "us.anthropic.claude-sonnet-4-5-v1:0",
                _ => "a-model",
            };
            let request = tool_core::Request::new(provider, model, &conversation, registry);
            write(provider.as_str(), &json!(request));
        }
        let chat = &registry.definitions(Provider::OpenAiChat)[0]["function"];
        let responses = &registry.definitions(Provider::OpenAiResponses)[0];
        if chat["strict"] == true {
            write("openai-strict", &chat["parameters"]);
        }
        if responses["parameters"] != chat["parameters"] && responses["strict"] == true {
            let path = out.join(format!("openai-strict/imported-{index}-responses.json"));
            fs::write(path, responses["parameters"].to_string()).unwrap();
        }
    }
}
