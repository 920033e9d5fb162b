//! Importing from a child process, which is a shell script.

use serde_json::{Value, json};
use tokio::process::Command;
use tool_core::mcp::{Import, Imported};
use tool_core::{Call, ErrorKind, Limits, Outcome, Registry};

use crate::import::{entry, names};

/// It exits at `server/discover`, as an older server does. `RESPONSE` is a format of `printf`, which gets the call's id.
const SERVER: &str = r#"
    answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
    while read -r line; do
        id=${line#*'"id":'}
        id=${id%%,*}
        case $line in
            *server/discover*) exit 1 ;;
            *'"initialize"'*) answer "$HELLO" ;;
            *tools/list*) answer "$LIST" ;;
            *tools/call*) printf '{"id":%s,"error":"a line of the log"}\n'"$RESPONSE"'\n' "$id" "$id" ;;
        esac
    done"#;

pub fn server(script: &str, entries: &[Value]) -> Command {
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": { "name": "old", "version": "1" } });
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command.env("HELLO", hello.to_string());
    command.env("LIST", json!({ "tools": entries }).to_string());
    command
}

async fn spawn(entries: &[Value], response: &str) -> Imported {
    let mut command = server(SERVER, entries);
    command.env("RESPONSE", response);
    Import::new().spawn(&mut command).await.unwrap()
}

async fn outcome_of(members: &str) -> Outcome {
    let response = format!(r#"{{"jsonrpc":"2.0","id":%s,{members}}}"#);
    let registry = Registry::new(spawn(&[entry("f")], &response).await.tools).unwrap();
    registry.dispatch(&Call::new("1", "f", "{}")).await
}

fn result(text: &str) -> String {
    format!(r#""result":{{"content":[{{"type":"text","text":"{text}"}}]}}"#)
}

#[tokio::test]
async fn an_older_process_is_started_again_and_its_task_tools_are_skipped() {
    let mut research = entry("research");
    research["execution"] = json!({ "taskSupport": "required" });
    let imported = spawn(&[entry("f"), research], "").await;
    assert_eq!(names(&imported), ["f"]);
    assert_eq!(imported.skipped[0].tool(), "research");
}

#[tokio::test]
async fn a_response_that_rmcp_would_drop_is_mended() {
    for (members, expected) in [
        (result("done"), "done"),
        (result(r"cut \\ud83d"), "cut \u{fffd}"),
        (result(r"caf\351"), "caf\u{fffd}"),
        (result("done") + r#","error":null"#, "done"),
    ] {
        assert_eq!(outcome_of(&members).await.content(), expected, "{members}");
    }
    let refusal =
        outcome_of(r#""result":null,"error":{"code":-32602,"message":"No such row."}"#).await;
    assert_eq!(refusal.error().unwrap().message(), "No such row.");
}

#[tokio::test]
async fn a_response_that_cannot_be_read_fails_its_call_before_the_deadline() {
    for members in [
        format!(
            r#""result":{{"content":{}{}}}"#,
            "[".repeat(300),
            "]".repeat(300)
        ),
        r#""result":{"content":[],"structuredContent":{"mean":NaN}}"#.to_owned(),
        r#""result":{"content":[{"type":"text","text":"cut"#.to_owned(),
        r#""error":"boom""#.to_owned(),
        result("done") + r#","error":{"code":1,"message":"Not done."}"#,
    ] {
        let outcome = outcome_of(&members).await;
        assert_eq!(
            outcome.error().unwrap().kind(),
            ErrorKind::Internal,
            "{members}"
        );
    }
}

#[tokio::test]
async fn a_server_gets_only_the_usual_variables_and_its_own() {
    // Cargo gives this process variables of its own, which stand for an API key.
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
    let script = SERVER.replace(
        r#"'"$RESPONSE"'"#,
        r#"{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"'"${CARGO_MANIFEST_DIR-none} ${HOME-none} $OWN $PATH"'"}]}}"#,
    );
    let mut command = server(&script, &[entry("f")]);
    command.env("OWN", "own").env_remove("HOME");
    let imported: Imported = Import::new().spawn(&mut command).await.unwrap();
    let registry = Registry::new(imported.tools).unwrap();
    let outcome = registry.dispatch(&Call::new("1", "f", "{}")).await;
    let path = std::env::var("PATH").unwrap();
    assert_eq!(outcome.content(), format!("none none own {path}"));
}

#[tokio::test]
async fn structured_content_that_is_too_large_to_parse_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("result");
    let rows = json!({ "rows": "a".repeat(3 << 20) });
    std::fs::write(
        &file,
        json!({ "content": [], "structuredContent": rows }).to_string(),
    )
    .unwrap();
    let script = SERVER.replace(
        "*tools/call*)",
        r#"*tools/call*) answer "$(cat "$FILE")" ;; never)"#,
    );
    let mut command = server(&script, &[entry("f")]);
    let imported: Imported = Import::new()
        .spawn(command.env("FILE", file))
        .await
        .unwrap();
    let limits = Limits {
        max_result_bytes: 8 << 20,
        ..Limits::default()
    };
    let registry = Registry::new(imported.tools).unwrap().limits(limits);
    let outcome = registry.dispatch(&Call::new("1", "f", "{}")).await;
    assert_eq!(outcome.content().len(), rows.to_string().len());
    assert!(outcome.data().is_none());
}
