//! A call through our MCP server beside the same tool on rmcp's own router, over an in-memory pipe.
//!
//! Run with `cargo bench --features with-rmcp --bench mcp`. Both sides pay for rmcp's transport and give structured content.
//! Only ours enforces the schema's bounds.

use std::time::Instant;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{Json, ServerHandler};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tool_core::mcp::Server;
use tool_core::{Registry, tools};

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

struct Peer(ToolRouter<Self>);

#[rmcp::tool_router]
impl Peer {
    #[rmcp::tool(description = "Place an order.")]
    fn place(Parameters(order): Parameters<Order>) -> Json<Receipt> {
        Json(place(order))
    }
}

#[rmcp::tool_handler(router = self.0)]
impl ServerHandler for Peer {}

struct Client(BufReader<DuplexStream>, String);

impl Client {
    fn of(server: impl ServerHandler) -> Self {
        let (near, far) = tokio::io::duplex(1 << 20);
        tokio::spawn(async {
            rmcp::serve_server(server, far)
                .await
                .unwrap()
                .waiting()
                .await
        });
        Self(BufReader::new(near), String::new())
    }

    /// The mean time of a call in microseconds.
    async fn time(&mut self, request: &str, runs: u32) -> f64 {
        let start = Instant::now();
        for _ in 0..runs {
            self.1.clear();
            self.0.write_all(request.as_bytes()).await.unwrap();
            self.0.read_line(&mut self.1).await.unwrap();
        }
        start.elapsed().as_secs_f64() * 1e6 / f64::from(runs)
    }

    fn last_result(&self) -> Value {
        serde_json::from_str::<Value>(&self.1).unwrap()["result"].take()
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
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let mut ours = Client::of(Server::new(Registry::new(tools![place]).unwrap()));
    let mut theirs = Client::of(Peer(Peer::tool_router()));

    println!(
        "{:<16} {:>12} {:>12} {:>6}",
        "arguments", "tool-core µs", "rmcp µs", "ratio"
    );
    for (name, runs, arguments) in cases {
        let params = json!({ "name": "place", "arguments": arguments, "_meta": meta });
        let request = format!(
            "{}\n",
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })
        );
        // The best of many rounds, taken in turns so that noise falls on both alike.
        let (mut our_best, mut their_best) = (f64::MAX, f64::MAX);
        for _ in 0..50 {
            our_best = our_best.min(ours.time(&request, runs).await);
            their_best = their_best.min(theirs.time(&request, runs).await);
        }
        assert_eq!(ours.last_result()["isError"], false);
        assert_eq!(ours.last_result(), theirs.last_result());
        println!(
            "{name:<16} {our_best:>12.1} {their_best:>12.1} {:>6.2}",
            our_best / their_best
        );
    }
}
