//! The memory of a server under clients that misbehave. The server is this test program, started again under a cap.
#![cfg(target_os = "linux")]

use std::net::SocketAddr;
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use tool_core::mcp::Server;
use tool_core::{Registry, tool, tools};

use crate::http::{http_head, post, send};
use crate::support::{call, text};

const SECOND: Duration = Duration::from_secs(1);
const HOST: &[&str] = &["Host: localhost"];

#[tool(description = "Read a large file.", read_only)]
fn read() -> String {
    "a".repeat(250 << 10)
}

#[tool(description = "List many rows.", read_only)]
async fn rows() -> Vec<Value> {
    (0..8000)
        .map(|id| json!({ "id": id, "sku": "A17" }))
        .collect()
}

#[tool(description = "Wait for good.")]
async fn hang() {
    std::future::pending::<()>().await;
}

#[tool(description = "Block for good.")]
fn block() {
    std::thread::sleep(Duration::MAX);
}

#[tool(description = "Answer.", read_only)]
fn ping() -> &'static str {
    "pong"
}

/// Serves HTTP, and a stream to each client of a second port, until its input closes.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "the other tests here start it"]
async fn the_server() {
    if env::var_os("TOOL_CORE_SERVE").is_none() {
        return;
    }
    let registry = Registry::new(tools![read, rows, hang, block, ping]).unwrap();
    let server = Server::new(registry).shutdown_grace(SECOND);
    let http = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let streams = TcpListener::bind("127.0.0.1:0").await.unwrap();
    eprintln!("{}", http.local_addr().unwrap());
    eprintln!("{}", streams.local_addr().unwrap());
    tokio::spawn(server.clone().serve_http(http));
    let for_streams = server.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = streams.accept().await {
            let (input, output) = stream.into_split();
            tokio::spawn(for_streams.clone().serve((input, output)));
        }
    });
    let input = tokio::task::spawn_blocking(|| std::io::stdin().lines().count());
    input.await.unwrap();
    server.shut_down().await;
}

struct Process {
    child: Child,
    http: SocketAddr,
    streams: SocketAddr,
}

impl Process {
    async fn start() -> Self {
        // The cap also counts the threads' stacks, which are mostly untouched. The peak in use is checked at the end.
        let mut child = Command::new("sh")
            .args(["-c", r#"ulimit -d 400000 && exec "$@""#, "sh"])
            .arg(env::current_exe().unwrap())
            .args(["load::the_server", "--exact", "--ignored", "--nocapture"])
            .env("TOOL_CORE_SERVE", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut address = async || lines.next_line().await.unwrap().unwrap().parse().unwrap();
        Self {
            http: address().await,
            streams: address().await,
            child,
        }
    }

    /// Checks that another client is served, that the memory stayed low, and that the process can exit.
    async fn finish(mut self, case: &str) {
        let answer = timeout(5 * SECOND, post(self.http, "ping", HOST)).await;
        assert_eq!(text(&answer.unwrap().unwrap()), "pong");

        let status =
            fs::read_to_string(format!("/proc/{}/status", self.child.id().unwrap())).unwrap();
        let (_, peak) = status.split_once("VmHWM:").unwrap();
        let peak_kib: usize = peak.split_whitespace().next().unwrap().parse().unwrap();
        println!("{case}: at most {} MiB", peak_kib >> 10);
        assert!(peak_kib < 100 << 10);

        drop(self.child.stdin.take());
        let exit = timeout(20 * SECOND, self.child.wait()).await;
        assert!(exit.unwrap().unwrap().success());
    }
}

#[tokio::test]
#[ignore = "takes several seconds"]
async fn a_client_that_never_reads() {
    for tool in ["read", "rows"] {
        let server = Process::start().await;
        let mut stream = TcpStream::connect(server.streams).await.unwrap();
        let flood = async {
            for id in 0.. {
                let request = format!("{}\n", call(id, tool, &json!({})));
                stream.write_all(request.as_bytes()).await.unwrap();
            }
        };
        assert!(timeout(8 * SECOND, flood).await.is_err());
        server.finish(&format!("unread results of `{tool}`")).await;
    }
}

#[tokio::test]
#[ignore = "takes several seconds"]
async fn stalled_uploads() {
    static MOST_OF_A_BODY: [u8; 4_000_000] = [0; 4_000_000];
    let server = Process::start().await;
    for _ in 0..100 {
        let mut stream = TcpStream::connect(server.http).await.unwrap();
        tokio::spawn(async move {
            let head = http_head("ping", MOST_OF_A_BODY.len() + 1, HOST);
            stream.write_all(head.as_bytes()).await.unwrap();
            // The server may close the connection first.
            let _ = stream.write_all(&MOST_OF_A_BODY).await;
            std::future::pending::<()>().await;
        });
    }
    sleep(8 * SECOND).await;
    server.finish("stalled uploads").await;
}

#[tokio::test]
#[ignore = "takes several seconds"]
async fn hung_and_blocking_calls() {
    let server = Process::start().await;
    let mut connections = Vec::new();
    for _ in 0..300 {
        connections.push(send(server.http, "hang", HOST).await);
        connections.push(send(server.http, "block", HOST).await);
    }
    sleep(3 * SECOND).await;
    server.finish("hung and blocking calls").await;
}

#[tokio::test]
#[ignore = "takes several seconds"]
async fn idle_connections() {
    let server = Process::start().await;
    let mut connections = Vec::new();
    for _ in 0..520 {
        connections.push(TcpStream::connect(server.http).await.unwrap());
    }
    server.finish("idle connections").await;
}
