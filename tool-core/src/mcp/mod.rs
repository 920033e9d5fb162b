//! The Model Context Protocol in both directions, on the official [`rmcp`] crate.
//!
//! A [`Server`] offers a registry to MCP clients. An [`Import`] turns another server's tools into ours. Both need a
//! tokio runtime.

mod blocks;
mod caller;
mod http;
mod import;
mod listing;
mod numbers;
mod server;

pub use caller::Caller;
pub use http::HttpService;
pub use import::{Import, ImportError, Imported};
pub use rmcp;
pub use server::Server;
