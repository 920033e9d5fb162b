//! What a client sees of tools and their results.

use serde_json::{Value, json};
use tool_core::mcp::rmcp::transport::async_rw::AsyncRwTransport;
use tool_core::mcp::{Import, Server};
use tool_core::{Content, Image, Limits, Registry, Tool, tool, tools};

use crate::support::{Line, call, error, request, serve, text};

#[tool(description = "Add to a number.", read_only)]
fn add(a: i32, #[arg(range(max = 9))] b: Option<i32>) -> Value {
    json!({ "sum": a + b.unwrap_or(0) })
}

#[tool(description = "Repeat a text.", idempotent)]
fn say(text: String) -> String {
    text
}

#[tool(description = "Draw a chart.")]
fn draw(caption: String) -> Content {
    Content::text(caption).with_image(Image::new("image/png", b"PNG"))
}

#[tool(description = "Erase everything.", confirm)]
fn erase() {}

#[tool(description = "Read a private note.", read_only, confirm)]
fn peek() {}

#[tool(description = "Fail.")]
fn fail(panics: bool) -> anyhow::Result<()> {
    assert!(!panics, "hunter2");
    anyhow::bail!("hunter2")
}

#[tool(description = "Double an amount.")]
fn double(amount: u128) -> u128 {
    amount * 2
}

#[tool(description = "Show a float.")]
fn show(float: f64) -> String {
    format!("{float:e}")
}

fn registry() -> Registry {
    Registry::new(tools![add, say, draw, erase, peek, fail, double, show]).unwrap()
}

fn connect() -> Line {
    serve(Server::new(registry())).0
}

#[tokio::test]
async fn lists_closed_schemas_and_hints_in_order() {
    let list = connect().list().await;
    assert_eq!(
        [&list["resultType"], &list["ttlMs"], &list["cacheScope"]],
        [&json!("complete"), &json!(0), &json!("private")]
    );
    let schema = &list["tools"][0]["inputSchema"];
    assert_eq!(
        (&schema["required"], &schema["additionalProperties"]),
        (&json!(["a"]), &json!(false))
    );
    let hints: Vec<_> = (0..5)
        .map(|at| json!([list["tools"][at]["name"], list["tools"][at]["annotations"]]))
        .collect();
    let expected = [
        json!(["add", { "readOnlyHint": true, "destructiveHint": false, "idempotentHint": true }]),
        json!(["say", { "readOnlyHint": false, "idempotentHint": true }]),
        json!(["draw", { "readOnlyHint": false, "idempotentHint": false }]),
        json!(["erase", { "readOnlyHint": false, "destructiveHint": true, "idempotentHint": false }]),
        json!(["peek", { "readOnlyHint": false, "destructiveHint": true, "idempotentHint": true }]),
    ];
    assert_eq!(hints, expected);
}

#[tokio::test]
async fn a_title_and_not_being_destructive_are_served_and_survive_an_import() {
    #[tool(description = "Add a note.", title = "Add a note", destructive = false)]
    fn note() {}
    let own = Registry::new([note::tool(), note::tool().renamed("sure").confirm()]).unwrap();
    let (near, far) = tokio::io::duplex(1024);
    tokio::spawn(Server::new(own.clone()).serve(far));
    let imported = Import::new().trust_hints().connect(near).await.unwrap();
    for registry in [own, Registry::new(imported.tools).unwrap()] {
        let list = serve(Server::new(registry)).0.list().await;
        for tool in [&list["tools"][0], &list["tools"][1]] {
            assert_eq!(tool["title"], "Add a note");
            assert_eq!(
                tool["annotations"],
                json!({ "title": "Add a note", "readOnlyHint": false, "destructiveHint": false, "idempotentHint": false })
            );
        }
    }
}

#[tokio::test]
async fn every_run_time_schema_is_listed_with_an_object_root() {
    let branch = |key: &str| json!({ "type": "object", "properties": { key: { "type": "string" } }, "required": [key] });
    let schemas = [
        json!({}),
        json!(true),
        json!({ "type": ["object", "null"] }),
        json!({ "oneOf": [branch("a"), branch("b")] }),
        json!({ "$ref": "#/$defs/root", "$defs": { "root": branch("a") } }),
    ];
    for schema in schemas {
        let tool = Tool::dynamic("echo", "Echo.", &schema, |arguments: Value| async {
            arguments
        })
        .unwrap();
        let list = serve(Server::new(Registry::new([tool]).unwrap()))
            .0
            .list()
            .await;
        assert_eq!(
            list["tools"][0]["inputSchema"]["type"], "object",
            "{schema} gave {list}"
        );
    }
}

#[tokio::test]
async fn json_is_structured_and_repeated_as_text() {
    let result = connect().call("add", json!({ "a": 2, "b": 3 })).await;
    assert_eq!(
        (text(&result), &result["structuredContent"]),
        (r#"{"sum":5}"#, &json!({ "sum": 5 }))
    );
    assert_eq!(result["isError"], false);
}

#[tokio::test]
async fn text_stays_text_even_if_it_looks_like_json() {
    let result = connect().call("say", json!({ "text": "{}" })).await;
    assert_eq!(
        (text(&result), result.get("structuredContent")),
        ("{}", None)
    );
}

#[tokio::test]
async fn a_cut_result_is_not_structured() {
    let registry = registry().limits(Limits {
        max_result_bytes: 4,
        ..Limits::default()
    });
    let result = serve(Server::new(registry))
        .0
        .call("add", json!({ "a": 2 }))
        .await;
    assert!(text(&result).contains("were cut"));
    assert_eq!(result.get("structuredContent"), None);
}

#[tokio::test]
async fn images_follow_the_text() {
    let mut client = connect();
    let image = json!({ "type": "image", "data": "UE5H", "mimeType": "image/png" });
    let captioned = client.call("draw", json!({ "caption": "Sales" })).await;
    assert_eq!(
        captioned["content"],
        json!([{ "type": "text", "text": "Sales" }, image])
    );
    assert_eq!(
        client.call("draw", json!({ "caption": "" })).await["content"],
        json!([image])
    );
}

#[tokio::test]
async fn invalid_arguments_are_a_result() {
    let mut client = connect();
    let refusal = error(&client.call("add", json!({ "a": 1, "b": 10, "c": 0 })).await);
    assert_eq!(refusal["kind"], "invalid_arguments");
    assert_eq!(
        [
            &refusal["problems"][0]["path"],
            &refusal["problems"][1]["path"]
        ],
        ["/b", "/c"]
    );
    let without_arguments = client
        .ask(request(1, "tools/call", json!({ "name": "add" })))
        .await;
    assert_eq!(
        error(&without_arguments["result"])["problems"][0]["path"],
        "/a"
    );
}

#[tokio::test]
async fn an_unknown_tool_is_a_short_protocol_error() {
    let response = connect()
        .ask(call(1, &"add".repeat(100_000), &json!({})))
        .await;
    assert_eq!(response["error"]["code"], -32602);
    assert!(response.to_string().len() < 400, "{response}");
}

#[tokio::test]
async fn internal_text_never_reaches_the_client() {
    let mut client = connect();
    for panics in [false, true] {
        let result = client.call("fail", json!({ "panics": panics })).await;
        assert_eq!(error(&result)["kind"], "internal");
        assert!(!result.to_string().contains("hunter2"));
    }
}

#[tokio::test]
async fn over_rmcps_own_transports_no_number_is_silently_rounded() {
    let (mut client, transport) = Line::pair();
    let (input, output) = tokio::io::split(transport);
    let transport = AsyncRwTransport::new(input, output);
    tokio::spawn(Server::new(registry()).serve(transport));
    let mut send = async |tool, field: &str, number| {
        let message = call(1, tool, &json!({ field: "NUMBER" }))
            .to_string()
            .replace("\"NUMBER\"", number);
        client.ask(message).await["result"].take()
    };
    for number in ["1180591620717411303425", "9007199254740993.0"] {
        let result = send("double", "amount", number).await;
        assert_eq!(error(&result)["kind"], "invalid_arguments");
        assert!(
            result["content"][1]["text"]
                .as_str()
                .unwrap()
                .contains("64 bits")
        );
    }
    let wide = send("double", "amount", "18446744073709551615").await;
    assert_eq!(
        (text(&wide), wide.get("structuredContent")),
        ("36893488147419103230", None)
    );
    for float in [
        "6.02214076e23",
        "-9.007199254740994e15",
        "1.7976931348623157e308",
        "2.638344616030823e-256",
    ] {
        assert_eq!(text(&send("show", "float", float).await), float);
    }
}

#[tokio::test]
async fn serves_a_client_that_starts_with_a_handshake() {
    let (mut client, serving) = serve(
        Server::new(registry())
            .named("sums", "2.0")
            .instructions("Add."),
    );
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "c", "version": "1" } });
    let info = client
        .ask(json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }))
        .await;
    assert_eq!(
        [
            &info["result"]["serverInfo"]["name"],
            &info["result"]["instructions"]
        ],
        ["sums", "Add."]
    );
    client
        .send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))
        .await;

    // These revisions take only an object as structured content.
    let params = json!({ "name": "double", "arguments": { "amount": 2 } });
    let response = client
        .ask(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params }))
        .await;
    assert_eq!(
        response["result"],
        json!({ "content": [{ "type": "text", "text": "4" }], "isError": false })
    );
    // This client was promised no schema for a number, so one that cannot be structured is still a success.
    let params = json!({ "name": "double", "arguments": { "amount": u64::MAX } });
    let request = json!({ "jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": params });
    assert_eq!(client.ask(request).await["result"]["isError"], false);
    drop(client);
    serving.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_client_that_leaves_at_once_is_no_error() {
    let (client, serving) = serve(Server::new(registry()));
    drop(client);
    serving.await.unwrap().unwrap();
}

#[cfg(feature = "full")]
#[tokio::test]
async fn a_searchable_registry_lists_its_own_tools() {
    let searchable = Registry::new(tools![add, say])
        .unwrap()
        .searchable(|_| true);
    let list = serve(Server::new(searchable)).0.list().await;
    let tools = list["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["add", "say"]);
}

#[tokio::test]
async fn over_a_stream_the_arguments_are_validated_as_written() {
    let mut client = connect();
    let with = |arguments| {
        call(1, "double", &json!("HERE"))
            .to_string()
            .replace("\"HERE\"", arguments)
    };
    let wide = client
        .ask(with(r#"{"amount":1180591620717411303425}"#))
        .await;
    assert_eq!(text(&wide["result"]), "2361183241434822606850");
    let repeated = client.ask(with(r#"{"amount":1,"amount":2}"#)).await;
    assert_eq!(error(&repeated["result"])["kind"], "invalid_arguments");
}

#[tokio::test]
async fn odd_lines_do_not_disturb_the_calls_around_them() {
    let mut client = connect();
    let say = |id, text: &str| call(id, "say", &json!({ "text": text })).to_string();
    client.ask(say(0, "first")).await;

    // The end of a line that is too long is not a request of its own.
    let too_long = " ".repeat(16 << 20) + &say(1, "hidden");
    let mut with_more = call(3, "say", &json!({ "text": "more" }));
    with_more["params"]["requestState"] = json!("unused");
    client
        .send(say(4, "followed by a form feed") + "\u{c}")
        .await;
    client.send(format_args!("not json\n\n{too_long}")).await;
    assert_eq!(text(&client.ask(with_more).await["result"]), "more");

    let in_pieces = say(2, "é") + "\r\n";
    for byte in in_pieces.bytes() {
        client.send_bytes(&[byte]).await;
        tokio::task::yield_now().await;
    }
    assert_eq!(text(&client.receive().await.unwrap()["result"]), "é");
}

#[tokio::test]
async fn a_line_that_is_not_plainly_one_call_runs_nothing() {
    let mut client = connect();
    client.list().await;
    let line = call(1, "say", &json!({ "text": "ran" })).to_string();
    let lines = [
        format!("{line} x"),
        line.replace("2.0", "1.0"),
        line.replace("tools/call", "tools/other"),
        line.replace(r#""ran""#, r#""ran","#),
        line.replace(r#""params":{"#, r#""params":{"name":"add"},"params":{"#),
        line.replace(r#""id":1"#, r#""id":1,"id":2"#),
    ];
    for odd in lines {
        assert_ne!(odd, line);
        client.send(&odd).await;
        client
            .send(call(9, "say", &json!({ "text": "next" })))
            .await;
        loop {
            let response = client.receive().await.unwrap();
            if response["id"] == 9 {
                break;
            }
            assert!(response.get("error").is_some(), "{odd} gave {response}");
        }
    }
}
