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
//! [MCP](crate::manual::mcp) is a guide to both. [`Server`] and [`Import`] have the rules and the limits.

mod import;
mod lines;
mod returned;
mod server;

pub use import::{ConnectError, Import, Imported};
pub use rmcp;
pub use server::{Caller, HttpService, Server, ServerTransport};

/// How much of one progress message is passed on, in either direction.
const MAX_PROGRESS_BYTES: usize = 1024;

/// Ends a success that a server has to send as an error. An import knows it by these words, so they must not change.
const SUCCESS_NOTE: &str = "The call succeeded, and this is its result. It is marked as an error only because it does not fit the output schema.";
