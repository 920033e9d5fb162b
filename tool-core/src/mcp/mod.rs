//! The Model Context Protocol in both directions, on the official [`rmcp`] crate.
//!
//! A [`Server`] offers a registry to MCP clients. An [`Import`] turns another server's tools into ours. Both need a
//! tokio runtime with its timer.

mod import;
mod server;

#[doc(hidden)]
pub use import::ConnectError as ImportError;
pub use import::{ConnectError, Import, Imported};
pub use rmcp;
pub use server::{Caller, HttpService, Server};

/// How much of one progress message is passed on, in either direction.
const MAX_PROGRESS_BYTES: usize = 1024;
