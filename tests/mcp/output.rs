//! Output schemas, progress and middleware, as a client sees them.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tool_core::mcp::Server;
use tool_core::{CallInfo, Content, Document, Limits, Registry, ToolError, tool, tools};

use crate::support::{Line, call, error, serve, text};

#[derive(Serialize, JsonSchema)]
struct Order {
    card: String,
    total: f64,
    count: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Order>,
    #[serde(skip_serializing)]
    #[expect(dead_code, reason = "it must be left out of the schema")]
    margin: f64,
}

fn order(card: &str, total: f64) -> Order {
    Order {
        card: card.into(),
        total,
        count: 1,
        parts: Vec::new(),
        margin: 0.5,
    }
}

#[tool(description = "Place an order.")]
fn place(card: &str, divisor: f64) -> Result<Order, ToolError> {
    Ok(Order {
        parts: vec![order("", 1e20)],
        ..order(card, 1.0 / divisor)
    })
}

fn connect(registry: Registry) -> Line {
    serve(Server::new(registry)).0
}

/// Calls `place`, and checks that a success fits the advertised schema.
async fn place_checked(client: &mut Line, card: &str, divisor: f64) -> Value {
    let schema = client.list().await["tools"][0]["outputSchema"].take();
    let result = client
        .call("place", json!({ "card": card, "divisor": divisor }))
        .await;
    if result["isError"] == false {
        jsonschema::validate(&schema, &result["structuredContent"]).unwrap();
    }
    result
}

#[tokio::test]
async fn a_return_type_with_a_schema_gives_the_output_schema() {
    #[derive(Serialize)]
    struct Plain;
    #[tool(description = "List.")]
    async fn list() -> Vec<u8> {
        Vec::new()
    }
    #[tool(description = "Text.")]
    fn words() -> String {
        String::new()
    }
    #[tool(description = "No schema.")]
    fn plain() -> Plain {
        Plain
    }
    #[tool(description = "Perhaps null.")]
    fn find() -> Option<Order> {
        None
    }
    #[tool(description = "Opaque.")]
    fn opaque() -> impl Serialize {
        1
    }
    let registry = Registry::new(tools![place, list, find, words, plain, opaque]).unwrap();
    let mut client = connect(registry);
    let listed = client.list().await;
    let schemas: Vec<_> = (0..6)
        .map(|at| &listed["tools"][at]["outputSchema"])
        .collect();
    assert_eq!(schemas[0]["type"], "object");
    assert_eq!(schemas[0]["required"], json!(["card", "total", "count"]));
    assert_eq!(
        schemas[0]["properties"]["count"],
        json!({ "type": "integer", "minimum": 0 })
    );
    assert_eq!(schemas[1]["type"], "array");
    assert_eq!(schemas[3..], [&Value::Null; 3]);

    let nothing = client.call("find", json!({})).await;
    assert_eq!(nothing.get("structuredContent"), Some(&Value::Null));
    jsonschema::validate(schemas[2], &Value::Null).unwrap();
}

#[tokio::test]
async fn a_result_that_cannot_fit_its_schema_is_not_sent_as_a_success() {
    let limits = Limits {
        max_result_bytes: 200,
        ..Limits::default()
    };
    let mut client = connect(Registry::new(tools![place]).unwrap().limits(limits));
    assert_eq!(place_checked(&mut client, "a", 2.0).await["isError"], false);
    for (card, divisor, shown) in [("a", 0.0, "Infinity"), (&*"a".repeat(500), 2.0, "were cut")] {
        let result = place_checked(&mut client, card, divisor).await;
        assert_eq!(result["isError"], true);
        assert!(text(&result).contains(shown));
        assert!(
            result["content"][1]["text"]
                .as_str()
                .unwrap()
                .starts_with("The call succeeded")
        );
    }
}

#[tokio::test]
async fn a_repeat_fits_the_schema_too() {
    let registry = Registry::new([place::tool().once()]).unwrap();
    let mut client = connect(registry.scoped("a_repeat_fits_the_schema_too"));
    let first = place_checked(&mut client, "a", 2.0).await;
    let repeat = place_checked(&mut client, "a", 2.0).await;
    assert_ne!(text(&repeat), text(&first));
    assert_eq!(repeat["structuredContent"], first["structuredContent"]);
}

#[tokio::test]
async fn middleware_sees_every_call_and_its_redaction_reaches_the_structured_content() {
    let registry = Registry::new(tools![place])
        .unwrap()
        .wrap(|call, (), next| {
            Box::pin(async move {
                let outcome = next.run(call).await;
                outcome.map_text(|text| text.replace("4242", "****").replace("0.25", "\"hidden\""))
            })
        });
    let mut client = connect(registry);
    let redacted = place_checked(&mut client, "4242", 2.0).await;
    assert_eq!(redacted["structuredContent"]["card"], "****");
    assert!(!redacted.to_string().contains("4242"));
    assert_eq!(place_checked(&mut client, "a", 4.0).await["isError"], true);

    let invalid = client
        .call("place", json!({ "card": 4242, "divisor": 1 }))
        .await;
    assert_eq!(error(&invalid)["kind"], "invalid_arguments");
    assert!(text(&invalid).contains("****"));
}

#[tokio::test]
async fn progress_goes_only_to_a_client_that_asks_for_it() {
    #[tool(description = "Run the tests.")]
    async fn test(#[call] call: &CallInfo) -> &'static str {
        call.progress("1 of 2");
        call.progress("2 of 2");
        "passed"
    }
    let mut client = connect(Registry::new(tools![test]).unwrap());
    assert_eq!(text(&client.call("test", json!({})).await), "passed");

    let mut request = call(1, "test", &json!({}));
    request["params"]["_meta"]["progressToken"] = json!("t");
    client.send(request).await;
    for (progress, message) in [(1.0, "1 of 2"), (2.0, "2 of 2")] {
        let report = client.receive().await.unwrap()["params"].take();
        assert_eq!(report["progressToken"], "t");
        assert_eq!(report["progress"], progress);
        assert_eq!(report["message"], message);
    }
    assert_eq!(text(&client.receive().await.unwrap()["result"]), "passed");
}

#[tokio::test]
async fn examples_and_documents_are_sent_and_the_applications_data_is_not() {
    #[tool(description = "Print.", example = json!({ "title": "May" }))]
    fn print(title: &str) -> Content {
        let document = Document::new("application/pdf", "PDF");
        Content::text(title)
            .with_document(document)
            .with_data("hunter2")
    }
    let mut client = connect(Registry::new(tools![print]).unwrap());
    let listed = client.list().await;
    assert_eq!(
        listed["tools"][0]["inputSchema"]["examples"],
        json!([{ "title": "May" }])
    );
    let result = client.call("print", json!({ "title": "June" })).await;
    assert_eq!(result["content"][1]["resource"]["blob"], "UERG");
    assert_eq!(
        result["content"][1]["resource"]["mimeType"],
        "application/pdf"
    );
    assert!(!result.to_string().contains("hunter2"));
}
