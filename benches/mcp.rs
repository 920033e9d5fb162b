//! A call through our MCP server beside the same tool on rmcp's own router, over an in-memory pipe.
//!
//! Run with `cargo bench --features with-rmcp --bench mcp`. Both sides pay for rmcp's service loop and give structured
//! content. Only ours enforces the schema's bounds, limits its queues, and moves a plain `fn` to a thread.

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

#[tool_core::tool(description = "Place an order.")]
async fn place_async(#[arg(flatten)] order: Order) -> Receipt {
    place(order)
}

struct Peer(ToolRouter<Self>);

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
}

#[rmcp::tool_handler(router = self.0)]
impl ServerHandler for Peer {}

struct Client {
    pipe: BufReader<DuplexStream>,
    response: String,
}

impl Client {
    fn of<F: Future<Output: Send> + Send + 'static>(serve: impl FnOnce(DuplexStream) -> F) -> Self {
        let (near, far) = tokio::io::duplex(1 << 20);
        tokio::spawn(serve(far));
        Self {
            pipe: BufReader::new(near),
            response: String::new(),
        }
    }

    /// The mean time of a call in microseconds.
    async fn time(&mut self, request: &str, runs: u32) -> f64 {
        let start = Instant::now();
        for _ in 0..runs {
            self.response.clear();
            self.pipe.write_all(request.as_bytes()).await.unwrap();
            self.pipe.read_line(&mut self.response).await.unwrap();
        }
        start.elapsed().as_secs_f64() * 1e6 / f64::from(runs)
    }

    fn last_result(&self) -> Value {
        serde_json::from_str::<Value>(&self.response).unwrap()["result"].take()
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
    let server = Server::new(Registry::new(tools![place, place_async]).unwrap());
    let mut ours = Client::of(|pipe| {
        let (input, output) = tokio::io::split(pipe);
        server.serve_io(input, output)
    });
    let mut theirs = Client::of(|pipe| async {
        let service = rmcp::serve_server(Peer(Peer::tool_router()), pipe).await;
        service.unwrap().waiting().await
    });

    println!(
        "{:<10} {:<16} {:>12} {:>12} {:>6}",
        "tool", "arguments", "tool-core µs", "rmcp µs", "ratio"
    );
    for (kind, tool) in [("async fn", "place_async"), ("fn", "place")] {
        for (name, runs, arguments) in &cases {
            let params = json!({ "name": tool, "arguments": arguments, "_meta": meta });
            let request =
                json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
            let request = format!("{request}\n");
            // The best of many rounds is taken in turns, so that noise falls on both alike.
            let mut our_best = f64::MAX;
            let mut their_best = f64::MAX;
            for _ in 0..50 {
                our_best = our_best.min(ours.time(&request, *runs).await);
                their_best = their_best.min(theirs.time(&request, *runs).await);
            }
            assert_eq!(ours.last_result()["isError"], false);
            assert_eq!(ours.last_result(), theirs.last_result());
            let ratio = our_best / their_best;
            println!("{kind:<10} {name:<16} {our_best:>12.1} {their_best:>12.1} {ratio:>6.2}");
        }
    }
}
