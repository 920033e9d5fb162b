//! The tools that were moved from other macros.

use std::sync::Arc;

use other_crates::{from_rig::divide, from_rmcp::Calculator};
use rmcp::{ServiceExt, model::CallToolRequestParams};
use serde_json::{Value, json};
use tool_core::{Call, Registry, mcp::Server, tools};

#[tokio::test]
async fn a_tool_from_rmcp_is_served_to_an_rmcp_client() {
    let registry = Registry::new(Arc::new(Calculator).tools()).unwrap();
    let (ours, theirs) = tokio::io::duplex(4096);
    tokio::spawn(Server::new(registry).serve(ours));
    let client = ().serve(theirs).await.unwrap();
    let add = async |arguments: Value| {
        let arguments = serde_json::from_value(arguments).unwrap();
        let call = CallToolRequestParams::new("add").with_arguments(arguments);
        let result = client.call_tool(call).await.unwrap();
        result.content[0].as_text().unwrap().text.clone()
    };
    assert_eq!(add(json!({ "a": 2, "b": 3 })).await, "5");
    let overflow = add(json!({ "a": i32::MAX, "b": 1 })).await;
    assert!(overflow.contains("Too large."), "{overflow}");
    let unknown_key = add(json!({ "a": 2, "b": 3, "c": 4 })).await;
    assert!(unknown_key.contains("invalid_arguments"), "{unknown_key}");
}

#[tokio::test]
async fn a_tool_from_rig_has_its_default_and_its_error() {
    let registry = Registry::new(tools![divide]).unwrap();
    let call = async |text| registry.dispatch(&Call::new("1", "divide", text)).await;
    assert_eq!(call(r#"{"a":8}"#).await.content(), "4");
    let outcome = call(r#"{"a":8,"b":0}"#).await;
    assert!(outcome.content().contains("`b` is zero."));
}
