//! Streamable HTTP, against a server on loopback.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Barrier, Notify};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tool_core::mcp::Server;
use tool_core::{Registry, ToolError, tool, tools};

use crate::support::{call, error, text};

struct User(String);

#[tool(description = "Say who is signed in.", read_only)]
fn whoami(#[context] user: &User) -> String {
    user.0.clone()
}

fn server() -> Server<User> {
    Server::per_request(
        Registry::with_context(tools![whoami]).unwrap(),
        |caller| async move {
            caller
                .header("x-user")
                .map(|name| User(name.into()))
                .ok_or_else(|| ToolError::denied("Sign in first."))
        },
    )
}

pub async fn listen<C: Send + Sync + 'static>(server: Server<C>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(server.serve_http(listener));
    address
}

pub fn http_head(tool: &str, body_bytes: usize, headers: &[&str]) -> String {
    format!(
        "POST /mcp HTTP/1.1\r\n{}\r\nConnection: close\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2026-07-28\r\n\
         Mcp-Method: tools/call\r\nMcp-Name: {tool}\r\nContent-Length: {body_bytes}\r\n\r\n",
        headers.join("\r\n")
    )
}

pub async fn send(address: SocketAddr, tool: &str, headers: &[&str]) -> TcpStream {
    send_body(
        address,
        tool,
        headers,
        &call(1, tool, &json!({})).to_string(),
    )
    .await
}

async fn send_body(address: SocketAddr, tool: &str, headers: &[&str], body: &str) -> TcpStream {
    let request = http_head(tool, body.len(), headers) + body;
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

/// The result, or the status if that is not 200.
pub async fn post(address: SocketAddr, tool: &str, headers: &[&str]) -> Result<Value, u16> {
    read_result(send(address, tool, headers).await).await
}

async fn read_result(mut stream: TcpStream) -> Result<Value, u16> {
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    let status = response[9..12].parse().unwrap();
    if status != 200 {
        return Err(status);
    }
    let (_, body) = response.split_once("\r\n\r\n").unwrap();
    Ok(serde_json::from_str::<Value>(body).unwrap()["result"].take())
}

#[tokio::test]
async fn each_request_has_its_own_context() {
    let address = listen(server()).await;
    for user in ["a", "b"] {
        let result = post(
            address,
            "whoami",
            &["Host: localhost", &format!("X-User: {user}")],
        )
        .await;
        assert_eq!(text(&result.unwrap()), user);
    }
    for headers in [
        &["Host: localhost"][..],
        &["Host: localhost", "X-User: a", "X-User: b"],
    ] {
        assert_eq!(
            error(&post(address, "whoami", headers).await.unwrap())["kind"],
            "denied"
        );
    }
}

#[tokio::test]
async fn other_hosts_and_origins_are_refused_until_allowed() {
    let closed = listen(server()).await;
    let open = listen(
        server()
            .allow_host("shop.example")
            .allow_origin("https://shop.example:443"),
    )
    .await;
    let host = &["Host: shop.example", "X-User: a"][..];
    let origin = &[
        "Host: localhost",
        "Origin: https://shop.example",
        "X-User: a",
    ][..];
    for headers in [host, origin] {
        assert_eq!(post(closed, "whoami", headers).await, Err(403));
        assert_eq!(text(&post(open, "whoami", headers).await.unwrap()), "a");
    }
    assert_eq!(
        post(open, "whoami", &["Host: other.example"]).await,
        Err(403)
    );
}

#[tool(description = "Move money, and see the caller leave.")]
async fn transfer(#[context] teller: &Teller) {
    teller.debited.notify_one();
    teller.caller.request().ct.cancelled().await;
    tokio::task::yield_now().await;
    teller.ledger.lock().unwrap().push("credited");
}

struct Teller {
    caller: tool_core::mcp::Caller,
    debited: Arc<Notify>,
    ledger: Arc<std::sync::Mutex<Vec<&'static str>>>,
}

#[tokio::test]
async fn a_handler_outlives_its_connection_and_shutting_down_waits_for_it() {
    let debited = Arc::new(Notify::new());
    let ledger = Arc::default();
    let shared = (debited.clone(), Arc::clone(&ledger));
    let server = Server::per_request(
        Registry::with_context(tools![transfer]).unwrap(),
        move |caller| {
            let (debited, ledger) = shared.clone();
            async {
                Ok(Teller {
                    caller,
                    debited,
                    ledger,
                })
            }
        },
    );
    let address = listen(server.clone()).await;
    let connection = send(address, "transfer", &["Host: localhost"]).await;
    debited.notified().await;
    drop(connection);
    server.shut_down().await;
    assert_eq!(*ledger.lock().unwrap(), ["credited"]);
    assert_eq!(
        error(
            &post(address, "transfer", &["Host: localhost"])
                .await
                .unwrap()
        )["kind"],
        "unavailable"
    );
}

#[tokio::test]
async fn an_older_clients_cancellation_stops_nothing() {
    #[tool(description = "Wait to be let through.", read_only)]
    async fn wait(#[context] gate: &Arc<Barrier>) -> &'static str {
        gate.wait().await;
        gate.wait().await;
        "done"
    }
    let gate = Arc::new(Barrier::new(2));
    let registry = Registry::with_context(tools![wait]).unwrap();
    let address = listen(Server::with_context(registry, gate.clone())).await;
    let send = async |method: &str, id: Option<u32>, params: Value| {
        let mut body = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        if let Some(id) = id {
            body["id"] = id.into();
        }
        let body = body.to_string();
        let head = http_head("wait", body.len(), &["Host: localhost"]);
        let request = head.replace("2026-07-28", "2025-06-18") + &body;
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(request.as_bytes()).await.unwrap();
        stream
    };
    let calling = send("tools/call", Some(1), json!({ "name": "wait" })).await;
    gate.wait().await;
    let cancelling = send("notifications/cancelled", None, json!({ "requestId": 1 })).await;
    assert_eq!(read_result(cancelling).await, Err(202));
    gate.wait().await;
    assert_eq!(text(&read_result(calling).await.unwrap()), "done");
}

#[tokio::test(start_paused = true)]
async fn a_stalled_request_is_closed() {
    let address = listen(server()).await;
    let half_a_body = http_head("whoami", 100, &["Host: localhost"]) + "{";
    for sent in ["", "POST /mcp HTTP/1.1\r\nHost:", &half_a_body] {
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(sent.as_bytes()).await.unwrap();
        let mut response = String::new();
        // A reset also counts as closed.
        let _ = stream.read_to_string(&mut response).await;
        assert!(
            response.is_empty() || response.starts_with("HTTP/1.1 408"),
            "{response}"
        );
    }
}

#[tokio::test]
async fn large_uploads_take_turns_and_an_oversized_one_is_refused_at_once() {
    let address = listen(server()).await;
    let upload = |declared: usize, body: String| async move {
        let head = http_head("whoami", declared, &["Host: localhost", "X-User: a"]);
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all((head + &body).as_bytes()).await.unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).await.unwrap();
        status
    };
    let padded = call(1, "whoami", &json!({})).to_string() + &" ".repeat(3 << 20);
    let uploads: JoinSet<_> = (0..8)
        .map(|_| upload(padded.len(), padded.clone()))
        .collect();
    assert_eq!(uploads.join_all().await, [*b"HTTP/1.1 200"; 8]);
    assert_eq!(upload(5 << 20, String::new()).await, *b"HTTP/1.1 413");
}

#[tokio::test]
async fn the_arguments_are_validated_as_written() {
    #[tool(description = "Show an amount.")]
    async fn show(amount: u128) -> String {
        amount.to_string()
    }
    let address = listen(Server::new(Registry::new(tools![show]).unwrap())).await;
    let post = async |name_in_header, arguments| {
        let body = format!("{:#}", call(1, "show", &json!("HERE"))).replace("\"HERE\"", arguments);
        read_result(send_body(address, name_in_header, &["Host: localhost"], &body).await).await
    };
    let wide = post("show", r#"{"amount":1180591620717411303425}"#).await;
    assert_eq!(text(&wide.unwrap()), "1180591620717411303425");
    let repeated = post("show", r#"{"amount":1,"amount":2}"#).await;
    assert_eq!(error(&repeated.unwrap())["kind"], "invalid_arguments");
    assert_eq!(post("other", r#"{"amount":1}"#).await, Err(400));
}

#[tokio::test]
async fn a_server_that_is_dropped_closes_its_idle_connections() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut stream = TcpStream::connect(listener.local_addr().unwrap())
        .await
        .unwrap();
    let serving = tokio::spawn(server().serve_http(listener));
    let body = call(1, "whoami", &json!({})).to_string();
    let head = http_head("whoami", body.len(), &["Host: localhost"]);
    let request = head.replace("Connection: close\r\n", "") + &body;
    stream.write_all(request.as_bytes()).await.unwrap();
    stream.read_u8().await.unwrap();

    serving.abort();
    let mut rest = Vec::new();
    let closing = timeout(Duration::from_secs(5), stream.read_to_end(&mut rest));
    closing.await.unwrap().unwrap();
}
