//! The sample shop as an MCP server.
//!
//! `cargo run --features mcp --example mcp_server` serves it over stdio. With `-- --http [PORT]` it serves
//! Streamable HTTP on loopback, on port 8000 by default; port 0 picks a free one.

#[path = "assistant/shop.rs"]
mod shop;

use std::net::Ipv4Addr;

use tokio::net::TcpListener;
use tool_core::mcp::Server;
use tool_core::{BoxError, Registry};

const USAGE: &str = "usage: mcp_server [--http [PORT]]";

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    // There is no approver, so `refund_order` is listed but denied.
    let server =
        Server::new(Registry::new(shop::tools())?).named("shop", env!("CARGO_PKG_VERSION"));

    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let port = match &arguments[..] {
        [] => return Ok(server.serve_stdio().await?),
        [flag] if flag == "--http" => 8000,
        [flag, port] if flag == "--http" => port.parse().map_err(|_| USAGE)?,
        _ => return Err(USAGE.into()),
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    eprintln!("Serving http://{}/mcp", listener.local_addr()?);
    Ok(server.serve_http(listener).await?)
}
