//! The official filesystem and everything servers. `TOOL_CORE_MCP_SERVERS` names the folder that npm installed them in.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{env, fs};

use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::Notify;
use tool_core::mcp::Import;
use tool_core::{Call, Decision, DefinitionError, ErrorKind, Outcome, Registry, Tool};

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

/// The signal is given when a call reports progress, and so is under way.
fn watched(tools: Vec<Tool>) -> (Registry, Arc<Notify>) {
    let under_way = Arc::new(Notify::new());
    let signal = under_way.clone();
    let registry = Registry::new(tools)
        .unwrap()
        .on_progress(move |_, _| signal.notify_one());
    (registry, under_way)
}

async fn long_call(registry: &Registry) -> Outcome {
    let steps = json!({ "duration": 30, "steps": 300 });
    call(registry, "trigger-long-running-operation", steps).await
}

async fn assert_adds(registry: &Registry) {
    let sum = call(registry, "get-sum", json!({ "a": 2, "b": 3 })).await;
    assert_eq!(sum.content(), "The sum of 2 and 3 is 5.");
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "needs the official servers in $TOOL_CORE_MCP_SERVERS"]
async fn the_everything_server_is_killed_in_a_call_and_between_calls() {
    use crate::restart::Starts;

    let starts = Starts::new();
    let mut command = Command::new("sh");
    command.args(["-c", r#"echo $$ >>"$0"; exec "$1""#]);
    command.arg(starts.file());
    command.arg(server("mcp-server-everything").as_std().get_program());
    let imported = Import::new().spawn(&mut command).await.unwrap();
    let (registry, under_way) = watched(imported.tools);

    let (lost, ()) = tokio::join!(long_call(&registry), async {
        under_way.notified().await;
        starts.kill_last();
    });
    assert_eq!(lost.error().unwrap().kind(), ErrorKind::Interrupted);
    assert_adds(&registry).await;
    starts.kill_last();
    tokio::join!(assert_adds(&registry), assert_adds(&registry));
    assert_eq!(starts.count(), 3);
}

/// The everything server over HTTP. It would listen on every address, so a preloaded line keeps it to loopback.
#[cfg(feature = "http")]
async fn listening(port: u16) -> tokio::process::Child {
    let on_loopback = "data:text/javascript,import {Server} from 'node:net'; const listen = Server.prototype.listen; \
        Server.prototype.listen = function (port, done) { return listen.call(this, port, '127.0.0.1', done) }";
    let mut command = Command::new("node");
    command.args(["--import", on_loopback]);
    command.arg(server("mcp-server-everything").as_std().get_program());
    command.arg("streamableHttp").env_clear();
    command.env("PATH", env::var_os("PATH").unwrap());
    command.env("PORT", port.to_string());
    command.stdout(std::process::Stdio::null());
    let child = command.kill_on_drop(true).spawn().unwrap();
    for _ in 0..600 {
        if std::net::TcpStream::connect(("127.0.0.1", port)).is_ok() {
            return child;
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    panic!("the server did not start");
}

/// It refuses a session that it does not know with 400.
#[cfg(feature = "http")]
#[tokio::test]
#[ignore = "needs the official servers in $TOOL_CORE_MCP_SERVERS"]
async fn the_everything_server_loses_its_sessions() {
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = free.local_addr().unwrap().port();
    drop(free);
    let mut child = listening(port).await;
    let url = format!("http://127.0.0.1:{port}/mcp");
    let imported = Import::new().connect_url(&url).await.unwrap();
    assert_eq!(imported.skipped[0].tool(), "simulate-research-query");
    let (registry, under_way) = watched(imported.tools);
    assert_adds(&registry).await;

    child.kill().await.unwrap();
    child = listening(port).await;
    tokio::join!(assert_adds(&registry), assert_adds(&registry));

    let (lost, ()) = tokio::join!(long_call(&registry), async {
        under_way.notified().await;
        child.kill().await.unwrap();
    });
    assert_eq!(lost.error().unwrap().kind(), ErrorKind::Interrupted);
    let unsent = long_call(&registry).await;
    assert_eq!(unsent.error().unwrap().kind(), ErrorKind::Unavailable);
    let _child = listening(port).await;
    assert_adds(&registry).await;
}
