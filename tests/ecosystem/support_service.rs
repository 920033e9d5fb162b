//! The support service, with a scripted model, over HTTP on loopback.

#[path = "../../examples/support_service/database.rs"]
mod database;
#[path = "../../examples/support_service/service.rs"]
mod service;
#[path = "../../examples/support_service/shop.rs"]
mod shop;

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tool_core::reqwest::{Client, Response};
use tool_core::transport::{Listener, Transport, TransportError};
use tool_core::{BoxFuture, Provider, Reply, Request, Script};

/// Names the database for the process that the test kills.
const DOOMED_DATABASE: &str = "SUPPORT_SERVICE_DATABASE";

/// Gives the URL of a conversation.
async fn serve(model: impl Transport + 'static, database: &Path) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/conversations/1", listener.local_addr().unwrap());
    let router = service::router(model, "a-model", database).unwrap();
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn send(url: &str, tenant: &str, body: &Value) -> Response {
    let client = Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()
        .unwrap();
    let request = client
        .post(url)
        .bearer_auth(tenant)
        .header("content-type", "application/json");
    request.body(body.to_string()).send().await.unwrap()
}

/// The data of each event. The last is the run's ending.
async fn post(url: &str, tenant: &str, body: &Value) -> Vec<Value> {
    let text = send(url, tenant, body).await.text().await.unwrap();
    let data = text.lines().filter_map(|line| line.strip_prefix("data: "));
    data.map(|data| serde_json::from_str(data).unwrap_or(json!(data)))
        .collect()
}

fn message() -> Value {
    json!({ "type": "message", "text": "Help." })
}

fn waiting_id(events: &[Value]) -> &Value {
    &events.last().unwrap()["value"][0]["id"]
}

fn column(database: &Path, query: &str) -> Vec<String> {
    let connection = rusqlite::Connection::open(database).unwrap();
    let mut statement = connection.prepare(query).unwrap();
    let rows = statement.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

#[tokio::test]
async fn the_client_answers_a_tool_and_card_numbers_reach_nobody() {
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("service.db");
    let script = Script::new(Provider::OpenAiChat)
        .call("pick_order", "{}")
        .call("find_order", r#"{"order_id":"A17"}"#)
        .text("It was paid by card.");
    let script = Arc::new(script);
    let url = serve(script.clone(), &database).await;

    let events = post(&url, "teas", &message()).await;
    let answer = json!({ "type": "answer", "call": waiting_id(&events), "text": "A17" });
    assert_eq!(post(&url, "books", &answer).await, ["The run failed."]);
    let events = post(&url, "teas", &answer).await;
    assert_eq!(events.last().unwrap()["value"], "It was paid by card.");

    for seen in [json!(events), json!(script.requests())].map(|seen| seen.to_string()) {
        assert!(
            seen.contains("by card [card]") && !seen.contains("42424242"),
            "{seen}"
        );
    }
    let audit = column(&database, "SELECT tool || ' ' || status FROM audit");
    assert_eq!(
        audit,
        ["pick_order waiting", "pick_order ok", "find_order ok"]
    );
}

#[tokio::test]
async fn a_tenant_has_only_its_own_tools_and_orders() {
    let folder = tempfile::tempdir().unwrap();
    let script = Script::new(Provider::OpenAiChat)
        .call("refund", r#"{"order_id":"B42","cents":1}"#)
        .call("find_order", r#"{"order_id":"A17"}"#)
        .text("I cannot help.");
    let url = serve(script, &folder.path().join("service.db")).await;
    assert_eq!(send(&url, "nobody", &message()).await.status(), 401);
    let events = json!(post(&url, "books", &message()).await).to_string();
    assert!(
        events.contains("unknown_tool") && events.contains("no such order"),
        "{events}"
    );
}

/// A model that asks for a refund, and never replies again.
struct RefundThenSilence(Script);

impl Transport for RefundThenSilence {
    fn provider(&self) -> Provider {
        self.0.provider()
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        if self.0.requests().is_empty() {
            self.0.send(request, listener)
        } else {
            Box::pin(std::future::pending())
        }
    }
}

/// The test starts itself again as the service's first process, and kills that.
#[tokio::test]
async fn a_refund_happens_once_although_the_service_is_killed_after_the_approval() {
    if let Some(database) = std::env::var_os(DOOMED_DATABASE) {
        let script =
            Script::new(Provider::OpenAiChat).call("refund", r#"{"order_id":"A17","cents":500}"#);
        eprintln!(
            "{}",
            serve(RefundThenSilence(script), database.as_ref()).await
        );
        return std::future::pending().await;
    }
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("service.db");
    let mut process = tokio::process::Command::new(std::env::current_exe().unwrap())
        .args(["a_refund_happens_once_although", "--nocapture"])
        .env(DOOMED_DATABASE, &database)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
    let url = lines.next_line().await.unwrap().unwrap();

    let events = post(&url, "teas", &message()).await;
    let approval = json!({ "type": "approve", "call": waiting_id(&events) });
    let mut response = send(&url, "teas", &approval).await;
    let mut heard = Vec::new();
    while !String::from_utf8_lossy(&heard).contains("Refunded") {
        heard.extend(response.chunk().await.unwrap().unwrap());
    }
    assert_eq!(send(&url, "teas", &message()).await.status(), 409);
    process.kill().await.unwrap();

    // The stored conversation still waits, so the client approves again.
    let script = Script::new(Provider::OpenAiChat).text("You have your refund.");
    let url = serve(script, &database).await;
    let events = post(&url, "teas", &approval).await;
    assert_eq!(events.last().unwrap()["value"], "You have your refund.");
    assert_eq!(column(&database, "SELECT order_id FROM refunds"), ["A17"]);
    let audit = column(&database, "SELECT status FROM audit");
    assert_eq!(audit, ["waiting", "ok", "repeat"]);
}
