//! The official filesystem and everything servers. `TOOL_CORE_MCP_SERVERS` names the folder that npm installed them in.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{env, fs};

use serde_json::{Value, json};
use tokio::process::Command;
use tool_core::mcp::Import;
use tool_core::{Call, Decision, DefinitionError, ErrorKind, Outcome, Registry};

fn server(name: &str) -> Command {
    let folder = PathBuf::from(env::var_os("TOOL_CORE_MCP_SERVERS").unwrap());
    Command::new(folder.join("node_modules/.bin").join(name))
}

async fn call(registry: &Registry, tool: &str, arguments: Value) -> Outcome {
    registry
        .dispatch(&Call::new("1", tool, arguments.to_string()))
        .await
}

#[tokio::test]
#[ignore = "needs the official servers in $TOOL_CORE_MCP_SERVERS"]
async fn the_filesystem_server() {
    let folder = tempfile::tempdir().unwrap();
    let note = folder.path().join("note.txt");
    let mut command = server("mcp-server-filesystem");
    command.arg(folder.path());
    let imported = Import::new()
        .trust_hints()
        .spawn(&mut command)
        .await
        .unwrap();
    let registry = Registry::new(imported.all().unwrap()).unwrap();

    let write = json!({ "path": note, "content": "Buy \"tea\".\n" });
    let refused = call(&registry, "write_file", write.clone()).await;
    assert_eq!(refused.error().unwrap().kind(), ErrorKind::Denied);
    let registry = registry.approver_fn(|_, ()| Decision::Allow);
    assert!(call(&registry, "write_file", write).await.error().is_none());
    let read = call(&registry, "read_text_file", json!({ "path": note })).await;
    assert_eq!(read.content(), "Buy \"tea\".\n");

    let picture = folder.path().join("picture.png");
    fs::write(&picture, b"GIF89a\x01\0\x01\0\0\0\0;").unwrap();
    let shown = call(&registry, "read_media_file", json!({ "path": picture })).await;
    assert_eq!(shown.content(), "");
    assert_eq!(shown.images()[0].media_type(), "image/gif");

    let missing = call(
        &registry,
        "read_text_file",
        json!({ "path": folder.path().join("none") }),
    )
    .await;
    assert!(missing.error().unwrap().retryable());
    assert!(missing.content().contains("ENOENT"));
}

#[tokio::test]
#[ignore = "needs the official servers in $TOOL_CORE_MCP_SERVERS"]
async fn the_everything_server() {
    let imported = Import::new()
        .spawn(&mut server("mcp-server-everything"))
        .await
        .unwrap();
    let skipped: Vec<_> = imported.skipped.iter().map(DefinitionError::tool).collect();
    assert_eq!(
        skipped,
        ["simulate-research-query"],
        "{:?}",
        imported.skipped
    );
    let reports = Arc::new(Mutex::new(Vec::new()));
    let log = reports.clone();
    let registry = Registry::new(imported.tools).unwrap();
    let registry =
        registry.on_progress(move |_, message| log.lock().unwrap().push(message.to_owned()));

    let sum = call(&registry, "get-sum", json!({ "a": 2, "b": 3 })).await;
    assert_eq!(sum.content(), "The sum of 2 and 3 is 5.");
    let image = call(&registry, "get-tiny-image", json!({})).await;
    assert_eq!(image.images()[0].media_type(), "image/png");
    #[cfg(feature = "full")]
    assert_eq!(image.images()[0].dimensions(), Some((20, 20)));
    let weather = call(
        &registry,
        "get-structured-content",
        json!({ "location": "Chicago" }),
    )
    .await;
    let read: Value = serde_json::from_str(weather.content()).unwrap();
    assert_eq!(Some(&read), weather.data());

    let steps = json!({ "duration": 0.2, "steps": 2 });
    let slow = call(&registry, "trigger-long-running-operation", steps).await;
    assert!(slow.error().is_none());
    assert_eq!(*reports.lock().unwrap(), ["1 of 2", "2 of 2"]);
}
