//! LLM tool calling with strict schemas, validated arguments and each provider's wire format.
//!
//! ```
//! use tool_core::{Call, Provider, Registry, serde_json::json, tool, tools};
//!
//! #[tool(description = "Forecast for a city. Call this rather than answering from memory.", read_only)]
//! async fn get_weather(city: &str, #[arg(range(min = 1, max = 14), default = 3)] days: u8) -> String {
//!     format!("{city}: sunny for {days} days")
//! }
//!
//! # async fn example() -> Result<(), tool_core::DefinitionError> {
//! let registry = Registry::new(tools![get_weather])?;
//! let body = json!({ "model": "a-model", "tools": registry.definitions(Provider::OpenAiChat) });
//!
//! let outcome = registry.dispatch(&Call::new("call_1", "get_weather", r#"{"city":"Paris"}"#)).await;
//! let messages = Provider::OpenAiChat.results(&[outcome]);
//! # Ok(()) }
//! ```
//!
//! Each layer works without the ones after it:
//!
//! 1. [`macro@tool`] defines a tool. A [`Registry`] offers tools, and turns a [`Call`] into an [`Outcome`].
//! 2. [`Reply`], [`ReplyStream`], [`Conversation`] and [`Request`] speak each [`Provider`]'s format, with no I/O.
//! 3. A [`Runner`] is the bounded loop around a model.
//!
//! | Feature | Adds |
//! |---|---|
//! | `preserve_order` (default) | Properties in declaration order. It turns on serde_json's feature of that name. |
//! | `http` | `Http`, a transport for the runner, on reqwest and rustls |
//! | `mcp` | The module `mcp`, which serves and imports tools through rmcp |
//! | `sqlite` | `SqliteStore`, which keeps `once` calls and approvals across restarts |
//! | `redis` | `RedisStore`, which does the same for replicas |
#![cfg_attr(docsrs, feature(doc_cfg))]

#[doc(hidden)]
#[path = "glue/mod.rs"]
pub mod __private;
mod arguments;
pub mod conversation;
pub mod diagnostics;
mod dispatch;
mod excerpt;
mod markup;
#[cfg(feature = "mcp")]
pub mod mcp;
mod platform;
pub mod provider;
pub mod runner;
mod schema;
pub mod search;
mod text;
pub mod transport;

pub use arguments::{Problem, Repair, RepairKind};
pub use conversation::{Conversation, ImportError, Mismatch, NoSuchCall};
pub use diagnostics::{Diagnosis, Finding, FindingKind, Probe, Verdict};
#[cfg(feature = "redis")]
pub use dispatch::RedisStore;
#[cfg(feature = "sqlite")]
pub use dispatch::SqliteStore;
pub use dispatch::{
    Batch, BoxError, Call, CallInfo, Claim, Content, Decision, Deferred, DefinitionError, Document,
    DynamicOutput, ErrorKind, Image, Limits, MemoryStore, Next, OnceStore, Outcome, Registry, Tool,
    ToolError, Validated,
};
pub use platform::{BoxFuture, MaybeSend, MaybeSync};
pub use provider::{
    Definitions, Lint, LintKind, LintReport, NotOffered, Progress, Provider, Reply, ReplyError,
    ReplyErrorKind, ReplyStream, Request, Stop, ToolChoice, UnknownProvider, Usage,
};
#[cfg(feature = "http")]
pub use reqwest;
pub use runner::{
    Attempt, Budget, Ending, Event, Extracted, Ledger, Limit, Prices, Report, RetryReason, Run,
    RunError, RunErrorKind, Runner, Total,
};
pub use tool_core_macros::{tool, toolbox, tools};
#[cfg(feature = "http")]
pub use transport::{Http, HttpBuilder};
pub use transport::{Listener, Script, Transport, TransportError};
pub use {schemars, serde, serde_json};
