//! The Model Context Protocol in both directions, on the official [`rmcp`] crate.
//!
//! A [`Server`] offers a registry to MCP clients. An [`Import`] turns another server's tools into ours. Both need a
//! tokio runtime with its timer.
//!
//! ```
//! use tool_core::mcp::Server;
//! use tool_core::{BoxError, Registry};
//!
//! async fn serve(registry: Registry) -> Result<(), BoxError> {
//!     Server::new(registry).named("shop", "1.0.0").serve_stdio().await?;
//!     Ok(())
//! }
//! ```
//!
//! In both directions, a call passes the registry's validation, middleware and guards. The manual's page on
//! [MCP](crate::manual::mcp) covers HTTP, a context for each [`Caller`], the limits, and servers that misbehave.

mod import;
mod lines;
mod returned;
mod server;

pub use import::{ConnectError, Import, Imported};
pub use rmcp;
pub use server::{Caller, HttpService, Server, ServerTransport};

/// How much of one progress message is passed on, in either direction.
const MAX_PROGRESS_BYTES: usize = 1024;
