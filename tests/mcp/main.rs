//! The MCP server and the import, mostly against JSON-RPC that is written out, so that rmcp is on one side only.

mod cancellation;
mod errors;
mod existing;
mod guards;
mod http;
mod import;
mod load;
mod official;
mod output;
#[cfg(feature = "with-rmcp")]
mod ported;
#[cfg(feature = "http")]
mod remote;
#[cfg(unix)]
mod restart;
mod returned;
mod schemas;
mod server;
#[cfg(unix)]
mod spawn;
mod support;
