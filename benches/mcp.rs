//! A call through our MCP server beside the same tool on rmcp's own router, over an in-memory pipe.
//!
//! Run with `cargo bench --features with-rmcp --bench mcp`. Both sides pay for rmcp's service loop and give structured
//! content. Only ours enforces the schema's bounds, limits its queues, and moves a plain `fn` to a thread. The client
//! shares the server's thread.
//!
//! The first table has calls that follow each other at once. The others show what that leaves out: threads that have gone
//! to sleep, a tool on rmcp that is as safe to block in as ours, a transport of rmcp's, which parses the arguments, and
//! HTTP on loopback. The last times calls of an imported tool, and with the feature `http` those through `connect_url`.

#[path = "common/mcp_client.rs"]
mod client;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{Json, ServerHandler};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tool_core::mcp::{Import, Imported, Server};
use tool_core::{Call, Registry};

use crate::client::Client;

#[derive(Deserialize, JsonSchema)]
struct Order {
    #[schemars(length(min = 1, max = 80))]
    customer: String,
    items: Vec<Item>,
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    sku: String,
    #[schemars(range(min = 1, max = 100))]
    quantity: usize,
}

#[derive(Serialize, JsonSchema)]
struct Receipt {
    customer: String,
    checksum: usize,
}

#[tool_core::tool(description = "Place an order.")]
fn place(#[arg(flatten)] order: Order) -> Receipt {
    let items: usize = order
        .items
        .iter()
        .map(|item| item.sku.len() * item.quantity)
        .sum();
    Receipt {
        customer: order.customer,
        checksum: items + order.note.map_or(0, |note| note.len()),
    }
}

#[tool_core::tool(description = "Place an order.")]
async fn place_async(#[arg(flatten)] order: Order) -> Receipt {
    place(order)
}

#[derive(Clone)]
struct Peer(Arc<ToolRouter<Self>>);

#[rmcp::tool_router]
impl Peer {
    #[rmcp::tool(description = "Place an order.")]
    fn place(Parameters(order): Parameters<Order>) -> Json<Receipt> {
        Json(place(order))
    }

    #[rmcp::tool(description = "Place an order.")]
    async fn place_async(Parameters(order): Parameters<Order>) -> Json<Receipt> {
        Json(place(order))
    }

    #[rmcp::tool(description = "Place an order.")]
    async fn place_on_thread(Parameters(order): Parameters<Order>) -> Json<Receipt> {
        Json(tokio::task::spawn_blocking(|| place(order)).await.unwrap())
    }
}

#[rmcp::tool_handler(router = self.0)]
impl ServerHandler for Peer {}

impl Peer {
    fn new() -> Self {
        Self(Arc::new(Self::tool_router()))
    }

    /// Serves without sessions and answers in JSON, as tool-core does.
    async fn serve_http(self, listener: TcpListener) -> std::io::Result<()> {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let sessions = Arc::<NeverSessionManager>::default();
        let service = StreamableHttpService::new(move || Ok(self.clone()), sessions, config);
        axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let items = |count| {
        (0..count)
            .map(|n| json!({ "sku": format!("SKU-{n}"), "quantity": 2 }))
            .collect::<Value>()
    };
    let cases = [
        (
            "1 item",
            200,
            json!({ "customer": "c1", "items": items(1) }),
        ),
        (
            "1,000 items",
            4,
            json!({ "customer": "c1", "items": items(1000) }),
        ),
        (
            "100 KB of text",
            20,
            json!({ "customer": "c1", "items": [], "note": "Leave it at the door.\n".repeat(4500) }),
        ),
    ];
    let tools = [
        place::tool(),
        place_async::tool(),
        place::tool().renamed("place_on_thread"),
    ];
    let server = Server::new(Registry::new(tools).unwrap());
    let mut ours = Client::over_pipe(|pipe| server.clone().serve(pipe));
    let mut ours_on_their_transport = Client::over_pipe(|pipe| {
        let (input, output) = tokio::io::split(pipe);
        server.clone().serve(AsyncRwTransport::new(input, output))
    });
    let mut theirs = Client::over_pipe(|pipe| async {
        let service = rmcp::serve_server(Peer::new(), pipe).await;
        service.unwrap().waiting().await
    });

    println!(
        "{:<16} {:<16} {:>12} {:>12} {:>6}",
        "tool", "arguments", "tool-core µs", "rmcp µs", "ratio"
    );
    for tool in ["place_async", "place"] {
        for case in &cases {
            compare([&mut ours, &mut theirs], tool, case, Pace::AtOnce).await;
        }
    }
    println!("After a pause of 1 ms, the median call");
    for tool in ["place_async", "place", "place_on_thread"] {
        compare([&mut ours, &mut theirs], tool, &cases[0], Pace::AfterPause).await;
    }
    println!("With `spawn_blocking` in rmcp's tool");
    compare(
        [&mut ours, &mut theirs],
        "place_on_thread",
        &cases[0],
        Pace::AtOnce,
    )
    .await;
    println!("Over a transport of rmcp's");
    for case in &cases {
        let clients = [&mut ours_on_their_transport, &mut theirs];
        compare(clients, "place_async", case, Pace::AtOnce).await;
    }
    println!("Over HTTP");
    let mut ours = Client::over_http(|listener| server.clone().serve_http(listener)).await;
    let mut theirs = Client::over_http(|listener| Peer::new().serve_http(listener)).await;
    for case in &cases {
        compare([&mut ours, &mut theirs], "place_async", case, Pace::AtOnce).await;
    }
    compare_imports(&server, &cases).await;
}

/// Times an imported tool beside rmcp's own client, from the arguments' text to the result.
async fn compare_imports(server: &Server, cases: &[(&str, u32, Value)]) {
    let pipe = || {
        let (near, far) = tokio::io::duplex(1 << 20);
        tokio::spawn(server.clone().serve(far));
        near
    };
    let theirs = rmcp::serve_client((), pipe()).await.unwrap();
    let registry = |imported: Imported| Registry::new(imported.tools).unwrap();
    let ours = [
        (
            "connect",
            registry(Import::new().connect(pipe()).await.unwrap()),
        ),
        #[cfg(feature = "http")]
        ("connect_url", registry(import_over_http(server).await)),
    ];

    println!("An imported tool, beside rmcp's client on a pipe");
    for (name, runs, arguments) in cases {
        let call = Call::new("1", "place_async", arguments.to_string());
        let theirs = best_time(*runs, async || {
            let arguments = serde_json::from_str(call.arguments()).unwrap();
            let request = CallToolRequestParams::new("place_async").with_arguments(arguments);
            assert_eq!(
                theirs.call_tool(request).await.unwrap().is_error,
                Some(false)
            );
        })
        .await;
        for (way, registry) in &ours {
            let dispatch = async || assert!(registry.dispatch(&call).await.error().is_none());
            print_row(way, name, best_time(*runs, dispatch).await, theirs);
        }
    }
}

#[cfg(feature = "http")]
async fn import_over_http(server: &Server) -> Imported {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(server.clone().serve_http(listener));
    Import::new().connect_url(url).await.unwrap()
}

/// The mean time of a call in the best of 20 rounds, in microseconds.
async fn best_time(runs: u32, call: impl AsyncFn()) -> f64 {
    let mut best = Duration::MAX;
    for _ in 0..20 {
        let start = Instant::now();
        for _ in 0..runs {
            call().await;
        }
        best = best.min(start.elapsed() / runs);
    }
    best.as_secs_f64() * 1e6
}

#[derive(Clone, Copy)]
enum Pace {
    AtOnce,
    AfterPause,
}

/// Prints a row for our server and theirs. The rounds are taken in turns, so that noise falls on both alike.
async fn compare(mut clients: [&mut Client; 2], tool: &str, case: &(&str, u32, Value), pace: Pace) {
    let (name, runs, arguments) = case;
    let request = clients[0].request(tool, arguments);
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..50 {
        for (client, times) in clients.iter_mut().zip(&mut times) {
            times.push(match pace {
                Pace::AtOnce => client.time(&request, *runs).await,
                Pace::AfterPause => {
                    std::thread::sleep(Duration::from_millis(1));
                    client.time(&request, 1).await
                }
            });
        }
    }
    assert_eq!(clients[0].last_result()["isError"], false);
    assert_eq!(clients[0].last_result(), clients[1].last_result());

    let [ours, theirs] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        match pace {
            Pace::AtOnce => times[0],
            Pace::AfterPause => times[times.len() / 2],
        }
    });
    print_row(tool, name, ours, theirs);
}

fn print_row(tool: &str, name: &str, ours: f64, theirs: f64) {
    println!(
        "{tool:<16} {name:<16} {ours:>12.1} {theirs:>12.1} {:>6.2}",
        ours / theirs
    );
}
