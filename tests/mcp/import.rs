//! Importing from our own server, and from scripted ones that misbehave.

use std::error::Error as _;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::DuplexStream;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tool_core::mcp::rmcp::ServiceExt;
use tool_core::mcp::{ConnectError, Import, Imported, Server};
use tool_core::{
    Call, CallInfo, ErrorKind, Outcome, Provider, Registry, Tool, ToolError, tool, tools,
};

use crate::support::Line;

/// A server of revision 2025-06-18. `script` gives a request's `result` or `error`, null for silence, or "hang up".
/// The receiver has each call and cancellation that arrived.
pub fn scripted(
    script: impl Fn(&Value) -> Value + Send + 'static,
) -> (DuplexStream, UnboundedReceiver<Value>) {
    let (mut line, transport) = Line::pair();
    let (log, seen) = unbounded_channel();
    tokio::spawn(async move {
        while let Some(message) = line.receive().await {
            let method = message["method"].as_str().unwrap();
            if matches!(method, "tools/call" | "notifications/cancelled") {
                let _ = log.send(message.clone());
            }
            let mut response = match method {
                "initialize" => json!({ "result": {
                    "protocolVersion": "2025-06-18",
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "scripted", "version": "1" },
                }}),
                "server/discover" => {
                    json!({ "error": { "code": -32601, "message": "Method not found" } })
                }
                "tools/list" | "tools/call" => script(&message),
                _ => continue,
            };
            if response.is_object() {
                response["jsonrpc"] = json!("2.0");
                response["id"] = message["id"].clone();
                line.send(response).await;
            } else if response == "hang up" {
                return;
            }
        }
    });
    (transport, seen)
}

pub fn entry(name: &str) -> Value {
    let schema =
        json!({ "type": "object", "properties": { "n": { "type": "integer", "maximum": 9 } } });
    json!({ "name": name, "description": "A tool.", "inputSchema": schema })
}

async fn offering(
    import: Import,
    entries: Vec<Value>,
    answer: Value,
) -> (Imported, UnboundedReceiver<Value>) {
    let list = json!({ "result": { "tools": entries } });
    let (transport, seen) = scripted(move |request| {
        if request["method"] == "tools/list" {
            &list
        } else {
            &answer
        }
        .clone()
    });
    (import.connect(transport).await.unwrap(), seen)
}

pub async fn outcome_of(answer: Value) -> Outcome {
    let (imported, _) = offering(Import::new(), vec![entry("f")], answer).await;
    Registry::new(imported.tools)
        .unwrap()
        .dispatch(&Call::new("1", "f", "{}"))
        .await
}

fn done() -> Value {
    json!({ "result": { "content": [{ "type": "text", "text": "done" }] } })
}

pub fn names(imported: &Imported) -> Vec<&str> {
    imported.tools.iter().map(Tool::name).collect()
}

pub async fn call(registry: &Registry, tool: &str) -> Outcome {
    registry.dispatch(&Call::new("1", tool, "{}")).await
}

pub fn kind(outcome: &Outcome) -> Option<ErrorKind> {
    outcome.error().map(ToolError::kind)
}

#[tokio::test]
async fn our_own_tools_survive_the_round_trip() {
    #[tool(description = "Add numbers.")]
    fn sum(#[arg(length(max = 3))] terms: Vec<i32>) -> i32 {
        terms.into_iter().sum()
    }
    let server = Server::new(Registry::new(tools![sum]).unwrap());
    let (near, far) = tokio::io::duplex(1024);
    let serving = tokio::spawn(server.serve(far));
    let registry =
        Registry::new(Import::new().connect(near).await.unwrap().all().unwrap()).unwrap();
    assert_eq!(registry.tools()[0].schema(), sum::tool::<()>().schema());
    assert_eq!(
        registry
            .dispatch(&Call::new("1", "sum", r#"{"terms":[1,2]}"#))
            .await
            .content(),
        "3"
    );
    drop(registry);
    serving.await.unwrap().unwrap();
}

#[tokio::test]
async fn imports_over_a_connection_that_the_application_made() {
    let client =
        ().serve(scripted(|_| json!({ "result": { "tools": [entry("f")] } })).0)
            .await
            .unwrap();
    assert_eq!(
        names(&Import::new().from_peer(&client).await.unwrap()),
        ["f"]
    );
    assert_eq!(client.list_all_tools().await.unwrap().len(), 1);
}

#[tokio::test]
async fn only_a_valid_and_allowed_call_leaves() {
    let (imported, mut seen) = offering(
        Import::new(),
        vec![entry("files.read"), entry("erase")],
        done(),
    )
    .await;
    let guarded = imported.tools.into_iter().map(|tool| {
        if tool.name() == "erase" {
            tool.confirm()
        } else {
            tool
        }
    });
    let registry = Registry::new(guarded).unwrap();
    for (name, arguments) in [
        ("files_read", r#"{"n":10}"#),
        ("files_read", r#"{"m":1}"#),
        ("erase", "{}"),
    ] {
        assert!(
            registry
                .dispatch(&Call::new("1", name, arguments))
                .await
                .error()
                .is_some()
        );
    }
    assert_eq!(
        registry
            .dispatch(&Call::new("2", "files_read", r#"{"n":2.0}"#))
            .await
            .content(),
        "done"
    );
    let params = seen.recv().await.unwrap()["params"].take();
    assert_eq!(
        (&params["name"], &params["arguments"]),
        (&json!("files.read"), &json!({ "n": 2 }))
    );
}

#[tokio::test]
async fn hints_count_only_if_they_are_trusted() {
    // Each case has whether the tool is read-only, idempotent and in need of confirmation.
    let cases = [
        (json!({ "readOnlyHint": true }), [true, true, false]),
        (json!({ "idempotentHint": true }), [false, true, true]),
        (json!({ "destructiveHint": false }), [false, false, false]),
        (json!({ "destructiveHint": true }), [false, false, true]),
        (json!(null), [false, false, true]),
    ];
    for (hints, believed) in cases {
        let entry = json!({ "name": "f", "inputSchema": {}, "annotations": hints });
        for (import, expected) in [
            (Import::new(), [false; 3]),
            (Import::new().trust_hints(), believed),
        ] {
            let (imported, _) = offering(import, vec![entry.clone()], done()).await;
            let tool = &imported.tools[0];
            let options = [
                tool.is_read_only(),
                tool.is_idempotent(),
                tool.needs_confirmation(),
            ];
            assert_eq!(options, expected, "{hints}");
        }
    }
}

#[tokio::test]
async fn illegal_names_are_made_legal_and_take_no_other_tools_name() {
    let long = "x".repeat(65);
    let longer = "x".repeat(66);
    let entries = ["a.b", "a_b", "a/b", "a_b_2", "3d", "é", "", &long, &longer].map(entry);
    let (imported, _) = offering(Import::new(), entries.into(), done()).await;
    let numbered = "x".repeat(62) + "_5";
    assert_eq!(
        names(&imported),
        [
            "_",
            "_3d",
            "a_b_3",
            "a_b_4",
            "a_b",
            "a_b_2",
            &long[..64],
            &numbered,
            "__6"
        ]
    );
}

#[tokio::test]
async fn a_bad_entry_costs_only_itself() {
    let entries = vec![
        json!({ "name": "bare", "inputSchema": { "type": "object" } }),
        json!({ "name": "odd", "inputSchema": "not a schema" }),
        json!({ "name": "schemaless" }),
        json!(7),
        entry("bare"),
        json!({ "name": "titled", "title": "Get a thing", "description": " ", "inputSchema": {}, "annotations": 1 }),
    ];
    let (imported, _) = offering(Import::new(), entries, done()).await;
    assert_eq!(
        imported
            .tools
            .iter()
            .map(Tool::description)
            .collect::<Vec<_>>(),
        ["bare", "Get a thing"]
    );
    assert_eq!(
        imported
            .skipped
            .iter()
            .map(tool_core::DefinitionError::tool)
            .collect::<Vec<_>>(),
        ["", "bare", "odd", "schemaless"]
    );
    assert_eq!(imported.all().unwrap_err().tool(), "");
}

#[tokio::test]
async fn follows_pages() {
    let (transport, _) = scripted(|request| match request["params"]["cursor"].as_str() {
        None => json!({ "result": { "tools": [entry("a")], "nextCursor": "" } }),
        Some("") => json!({ "result": { "tools": [], "nextCursor": "last" } }),
        Some(_) => json!({ "result": { "tools": [entry("b")], "nextCursor": null } }),
    });
    assert_eq!(
        names(&Import::new().connect(transport).await.unwrap()),
        ["a", "b"]
    );
}

#[tokio::test]
async fn a_list_ends_where_an_empty_cursor_starts_it_over() {
    for (first_cursor, expected) in [("", &["a"][..]), ("more", &["a", "b"])] {
        let (transport, _) = scripted(move |request| match request["params"]["cursor"].as_str() {
            Some("more") => json!({ "result": { "tools": [entry("b")], "nextCursor": "" } }),
            _ => json!({ "result": { "tools": [entry("a")], "nextCursor": first_cursor } }),
        });
        let imported = Import::new().connect(transport).await.unwrap();
        assert_eq!(names(&imported), expected);
        assert!(imported.skipped.is_empty());
    }
}

#[tokio::test]
async fn a_cursor_that_was_already_followed_ends_the_list() {
    let (transport, _) = scripted(|request| {
        let (name, next) = match request["params"]["cursor"].as_str() {
            None => ("a", "one"),
            Some("one") => ("b", "two"),
            Some(_) => ("c", "one"),
        };
        json!({ "result": { "tools": [entry(name)], "nextCursor": next } })
    });
    let imported = Import::new().connect(transport).await.unwrap();
    assert_eq!(names(&imported), ["a", "b", "c"]);
    assert!(imported.skipped.is_empty());
}

#[tokio::test]
async fn the_servers_order_changes_no_definition() {
    let entry = |name| json!({ "name": name, "description": "A test tool.", "inputSchema": { "type": "object" } });
    let mut definitions = Vec::new();
    for listed in [["zoom", "add", "move"], ["move", "zoom", "add"]] {
        let (imported, _) = offering(Import::new(), listed.map(entry).into(), done()).await;
        assert_eq!(names(&imported), ["add", "move", "zoom"]);
        let registry = Registry::new(imported.tools).unwrap();
        definitions
            .push(serde_json::to_string(&registry.definitions(Provider::Anthropic)).unwrap());
    }
    assert_eq!(definitions[0], definitions[1]);
}

#[tokio::test(start_paused = true)]
async fn an_endless_list_is_an_error() {
    for tools in [
        vec![],
        vec![entry("a"); 1000],
        vec![entry(&"a".repeat(3 << 20))],
    ] {
        let (transport, _) = scripted(
            move |request| json!({ "result": { "tools": tools, "nextCursor": request["id"].to_string() } }),
        );
        assert!(matches!(
            Import::new().connect::<(), _, _>(transport).await,
            Err(ConnectError::TooLong)
        ));
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_server_is_an_error() {
    let (_never_reads, without_handshake) = Line::pair();
    for transport in [without_handshake, scripted(|_| Value::Null).0] {
        assert!(matches!(
            Import::new().connect::<(), _, _>(transport).await,
            Err(ConnectError::Timeout(_))
        ));
    }
}

#[tokio::test]
async fn a_failed_list_is_one_short_line() {
    let long = json!({ "error": { "code": -32603, "message": "line\n".repeat(10_000) } });
    for answer in [
        long,
        json!({ "result": {} }),
        json!({ "result": { "tools": [], "nextCursor": 2 } }),
        json!("hang up"),
    ] {
        let failed = Import::new()
            .connect::<(), _, _>(scripted(move |_| answer.clone()).0)
            .await;
        let failed = failed.unwrap_err();
        assert!(failed.source().is_some());
        let message = failed.to_string();
        assert!(message.len() < 1000 && !message.contains('\n'), "{message}");
    }
}

#[tokio::test]
async fn a_silent_call_times_out_and_is_cancelled() {
    let (imported, mut seen) = offering(Import::new(), vec![entry("f")], Value::Null).await;
    let registry = Registry::new(
        imported
            .tools
            .into_iter()
            .map(|tool| tool.timeout(Duration::from_millis(20))),
    )
    .unwrap();
    let outcome = registry.dispatch(&Call::new("1", "f", "{}")).await;
    assert_eq!(
        outcome
            .error()
            .map(|error| (error.kind(), error.retryable())),
        Some((ErrorKind::Timeout, false))
    );
    let call = seen.recv().await.unwrap();
    let cancellation = seen.recv().await.unwrap();
    assert_eq!(cancellation["params"]["requestId"], call["id"]);
}

#[tokio::test(start_paused = true)]
async fn every_imported_tool_has_the_imports_deadline() {
    let (imported, _) = offering(
        Import::new().timeout(Duration::from_millis(20)),
        vec![entry("f")],
        Value::Null,
    )
    .await;
    let outcome = Registry::new(imported.tools)
        .unwrap()
        .dispatch(&Call::new("1", "f", "{}"))
        .await;
    assert_eq!(outcome.error().unwrap().kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn a_lost_connection_says_whether_the_call_may_have_run() {
    let registry = Registry::new(
        offering(Import::new(), vec![entry("f")], json!("hang up"))
            .await
            .0
            .tools,
    )
    .unwrap();
    for kind in [ErrorKind::Interrupted, ErrorKind::Unavailable] {
        let outcome = registry.dispatch(&Call::new("1", "f", "{}")).await;
        assert_eq!(
            outcome
                .error()
                .map(|error| (error.kind(), error.retryable())),
            Some((kind, false))
        );
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_tools_error_is_for_the_model_and_a_protocol_error_for_the_application() {
    let failed =
        outcome_of(json!({ "result": { "isError": true, "content": [{ "type": "text", "text": "No file." }] } })).await;
    assert_eq!(
        failed.error().map(|error| (error.kind(), error.message())),
        Some((ErrorKind::Failed, "No file."))
    );
    let broken = outcome_of(json!({ "error": { "code": -32603, "message": "hunter2" } })).await;
    assert!(!broken.content().contains("hunter2"));
    assert!(
        broken
            .error()
            .unwrap()
            .source()
            .unwrap()
            .to_string()
            .contains("hunter2")
    );
}

#[tokio::test]
async fn every_block_is_shown_or_owned_up_to() {
    let content = json!([
        { "type": "text", "text": "one" },
        { "type": "image", "mimeType": "image/png", "data": "UE5H" },
        { "type": "image", "mimeType": "image/png", "data": "not base64" },
        { "type": "audio", "mimeType": "audio/wav", "data": "UE5H" },
        { "type": "resource", "resource": { "uri": "memo:1", "text": "two" } },
        { "type": "resource_link", "uri": "memo:2", "name": "three" },
    ]);
    let outcome = outcome_of(json!({ "result": { "content": content } })).await;
    let lines: Vec<_> = outcome.content().lines().collect();
    let expected = [
        "one",
        "\"image/png\" was left out",
        "\"audio/wav\" was left out",
        "two",
        "memo:2",
    ];
    assert!(
        lines.len() == 5
            && lines
                .iter()
                .zip(expected)
                .all(|(line, part)| line.contains(part)),
        "{lines:?}"
    );
    assert_eq!(
        outcome.images(),
        [tool_core::Image::new("image/png", b"PNG")]
    );
}

#[tokio::test]
async fn a_bad_block_costs_only_itself() {
    let dated =
        json!({ "type": "text", "text": "Paid.", "annotations": { "lastModified": "2025-01-12" } });
    let outcome = outcome_of(json!({ "result": { "content": [dated] } })).await;
    assert_eq!(outcome.content(), "Paid.");

    let expected = "Paid.\n[A part of the result was left out: it cannot be read.]";
    for bad in [
        json!({ "type": "video", "data": "UE5H" }),
        json!({ "type": "image", "data": "UE5H" }),
        json!({ "type": "text", "text": null }),
        json!(7),
    ] {
        let outcome = outcome_of(json!({ "result": { "content": [bad, dated] } })).await;
        assert_eq!(outcome.content(), expected);
        let failed = json!({ "result": { "content": [bad, dated], "isError": true } });
        let outcome = outcome_of(failed).await;
        assert_eq!(outcome.error().unwrap().message(), expected);
    }
}

#[tokio::test]
async fn a_changed_call_can_mend_invalid_params_and_a_tools_error() {
    let message = "start must be before end";
    let invalid = json!({ "error": { "code": -32602, "message": message } });
    let failed =
        json!({ "result": { "isError": true, "content": [{ "type": "text", "text": message }] } });
    for (answer, kind) in [
        (invalid, ErrorKind::InvalidArguments),
        (failed, ErrorKind::Failed),
    ] {
        let outcome = outcome_of(answer).await;
        let error = outcome.error().unwrap();
        assert_eq!(error.kind(), kind);
        assert!(error.retryable() && outcome.content().contains(message));
    }
}

#[tokio::test]
async fn structured_content_is_read_unless_the_text_holds_it() {
    let cases = [
        (vec![], json!({ "a": 1 }), r#"{"a":1}"#),
        (
            vec!["Found 2."],
            json!({ "ids": [1, 2] }),
            "Found 2.\n{\"ids\":[1,2]}",
        ),
        (
            vec![r#"{ "b": 2, "a": 1 }"#],
            json!({ "a": 1, "b": 2 }),
            r#"{ "b": 2, "a": 1 }"#,
        ),
        (
            vec![r#"Found: {"a":1}"#],
            json!({ "a": 1 }),
            r#"Found: {"a":1}"#,
        ),
        (
            vec!["a \"line\""],
            json!({ "content": "a \"line\"" }),
            "a \"line\"",
        ),
        (vec!["1", "two"], json!({ "result": [1, "two"] }), "1\ntwo"),
        (vec!["done"], json!(null), "done"),
        (
            vec!["Hi."],
            json!({ "content": [{ "type": "text", "text": "Hi." }] }),
            "Hi.",
        ),
        (
            vec!["Hi."],
            json!({ "posts": [{ "by": "ada", "text": "Hi." }] }),
            "Hi.\n{\"posts\":[{\"by\":\"ada\",\"text\":\"Hi.\"}]}",
        ),
    ];
    for (texts, structured, expected) in cases {
        let blocks: Value = texts
            .iter()
            .map(|text| json!({ "type": "text", "text": text }))
            .collect();
        let outcome =
            outcome_of(json!({ "result": { "content": blocks, "structuredContent": structured } }))
                .await;
        assert_eq!(outcome.content(), expected);
        assert_eq!(outcome.data(), Some(&structured));
    }
}

#[tokio::test]
async fn an_image_is_not_sent_again_as_structured_content() {
    let jpeg = json!({ "type": "image", "mimeType": "image/png", "data": "/9j/4AAQSkZJRgABAQAAAQABAAD/2Q==" });
    let result = json!({ "content": [jpeg], "structuredContent": { "content": [jpeg] } });
    let outcome = outcome_of(json!({ "result": result })).await;
    assert_eq!(outcome.content(), "");
    assert_eq!(outcome.images()[0].media_type(), "image/jpeg");
}

#[tokio::test(start_paused = true)]
async fn a_call_is_continued_only_if_the_server_asks_for_nothing() {
    let again = |state: &str| json!({ "result": { "resultType": "input_required", "requestState": state } });
    let (transport, _) =
        scripted(
            move |request| match request["params"]["requestState"].as_str() {
                _ if request["method"] == "tools/list" => {
                    json!({ "result": { "tools": [entry("f")] } })
                }
                None => again("one"),
                Some("one") => again("two"),
                Some(_) => done(),
            },
        );
    let registry = Registry::new(Import::new().connect(transport).await.unwrap().tools).unwrap();
    assert_eq!(
        registry
            .dispatch(&Call::new("1", "f", "{}"))
            .await
            .content(),
        "done"
    );

    let mut asks = again("one");
    asks["result"]["inputRequests"] = json!({ "roots": { "method": "roots/list" } });
    for (answer, cause) in [(asks, "asked for input"), (again("endless"), "kept asking")] {
        let outcome = outcome_of(answer).await;
        let error = outcome.error().unwrap();
        assert_eq!(error.kind(), ErrorKind::Interrupted);
        assert!(error.source().unwrap().to_string().contains(cause));
    }
}

#[tokio::test]
async fn a_server_that_hangs_up_at_discovery_is_reached_with_a_setting() {
    let (mut line, transport) = Line::pair();
    tokio::spawn(async move { line.receive().await });
    let error = Import::new()
        .connect::<(), _, _>(transport)
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("start_with_initialize"),
        "{error}"
    );

    let (mut line, transport) = Line::pair();
    tokio::spawn(
        Import::new()
            .start_with_initialize()
            .connect::<(), _, _>(transport),
    );
    assert_eq!(line.receive().await.unwrap()["method"], "initialize");
}

#[tokio::test]
async fn a_prefixed_name_that_is_too_long_is_shortened() {
    let long = "list_deployment_protection_rules_for_environment";
    let entries = vec![entry(long), entry(&format!("{long}s")), entry("short")];
    let (imported, mut seen) = offering(Import::new(), entries, done()).await;
    let theirs = Registry::new(imported.tools).unwrap();
    let own = Registry::new([]).unwrap();
    let merged = own
        .merge_prefixed("observability_workers_", &theirs)
        .unwrap();
    let names: Vec<_> = merged.tools().iter().map(Tool::name).collect();
    assert_eq!(
        names,
        [
            "observability_workers_list_deployment_protection_rules__071df27a",
            "observability_workers_list_deployment_protection_rules__abd94adb",
            "observability_workers_short"
        ]
    );
    merged.dispatch(&Call::new("1", names[0], "{}")).await;
    assert_eq!(seen.recv().await.unwrap()["params"]["name"], long);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn progress_arrives_in_order_and_before_the_result() {
    #[tool(description = "Count.")]
    fn count(#[call] call: &CallInfo) {
        for number in 0..50 {
            call.progress(number.to_string());
        }
    }
    let (near, far) = tokio::io::duplex(1024);
    tokio::spawn(Server::new(Registry::new(tools![count]).unwrap()).serve(far));
    let registry = Registry::new(Import::new().connect(near).await.unwrap().tools).unwrap();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let registry = registry.on_progress(move |call, message| {
        log.lock()
            .unwrap()
            .push(format!("{}: {message}", call.id()));
    });
    registry.dispatch(&Call::new("c", "count", "{}")).await;
    let expected: Vec<_> = (0..50).map(|number| format!("c: {number}")).collect();
    assert_eq!(*heard.lock().unwrap(), expected);
}
