//! LLM tool calling with strict schemas, validated arguments and each provider's wire format.
//!
//! [`#[tool]`](macro@tool) on a function gives it a JSON schema, and a validator that treats the model's output as
//! untrusted. A [`Registry`] writes the tools for a request, and runs the calls that come back.
//!
//! ```
//! use tool_core::{BoxError, Call, Provider, Registry, serde_json::json, tool, tools};
//!
//! #[tool(description = "Forecast for a city. Call this rather than answering from memory.", read_only)]
//! async fn get_weather(city: &str, #[arg(range(min = 1, max = 14), default = 3)] days: u8) -> String {
//!     format!("{city}: sunny for {days} days")
//! }
//!
//! async fn example() -> Result<(), BoxError> {
//!     let registry = Registry::new(tools![get_weather])?;
//!     let body = json!({ "model": "a-model", "tools": registry.definitions(Provider::Anthropic) });
//!
//!     let outcome = registry.dispatch(&Call::new("call_1", "get_weather", r#"{"city":"Paris"}"#)).await;
//!     assert_eq!(outcome.content(), "Paris: sunny for 3 days");
//!     Ok(())
//! }
//! ```
//!
//! A [`Runner`] does the rest: it sends a [`Conversation`] to a model, and runs its calls until it answers.
//!
//! Start with the [walkthrough](manual::walkthrough). The [`manual`] has a page for each task.
//!
//! # Features
//!
//! `default-features = false` gives the core: the macros, the [`Registry`] with its policies, approvals and `once`,
//! and the tools in each [`Provider`]'s format.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `conversation` | Yes | A [`conversation`], which is a history in no provider's format. [`provider`] writes it as a [`Request`] in any of seven formats, and reads the [`Reply`]. |
//! | `runner` | Yes | The bounded loop in [`runner`], its [`transport`]s and its [`diagnostics`]. It implies `conversation`. |
//! | `search` | Yes | [`search`], which ranks tools and hides them until a model finds them |
//! | `preserve_order` | Yes | Properties in declaration order. It turns on `serde_json`'s feature of that name. |
//! | `http` | No | `Http`, a transport on reqwest and rustls. It implies `runner`. |
//! | `mcp` | No | The module `mcp`, which serves and imports tools through rmcp |
//! | `sqlite` | No | `SqliteStore`, which keeps `once` calls and approvals across restarts |
//! | `redis` | No | `RedisStore`, which does the same for replicas |
//!
//! With the default features, the crate does no I/O, needs no async runtime, and builds for `wasm32-unknown-unknown`.
#![cfg_attr(docsrs, feature(doc_cfg))]
// Lower layers have methods that only upper ones call, so unused code is looked for in the build that has them all.
#![cfg_attr(
    not(all(feature = "http", feature = "mcp", feature = "search")),
    allow(dead_code, unused_imports)
)]

#[doc(hidden)]
#[path = "glue/mod.rs"]
pub mod __private;
mod arguments;
#[cfg(feature = "conversation")]
pub mod conversation;
#[cfg(feature = "runner")]
pub mod diagnostics;
mod dispatch;
mod excerpt;
mod json;
// The root package runs the manual's programs, since they need its dev-dependencies.
#[cfg(all(doc, not(doctest)))]
pub mod manual;
#[cfg(feature = "runner")]
mod markup;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(not(all(feature = "runner", feature = "search")))]
mod missing;
#[cfg(feature = "http")]
mod net;
mod offer;
mod platform;
pub mod provider;
#[cfg(feature = "runner")]
pub mod runner;
mod schema;
#[cfg(feature = "search")]
pub mod search;
mod text;
#[cfg(feature = "runner")]
pub mod transport;

pub use arguments::{Problem, Repair, RepairKind};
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
#[cfg(feature = "http")]
pub use reqwest;
pub use tool_core_macros::{tool, toolbox, tools};
pub use {schemars, serde, serde_json};

// Most programs need these names of the public modules.
#[cfg(feature = "conversation")]
#[doc(inline)]
pub use conversation::Conversation;
#[doc(inline)]
pub use provider::Provider;
#[cfg(feature = "conversation")]
#[doc(inline)]
pub use provider::{Reply, Request};
#[cfg(feature = "runner")]
#[doc(inline)]
pub use runner::{Ending, Event, Runner};
#[cfg(feature = "http")]
#[doc(inline)]
pub use transport::Http;
#[cfg(feature = "runner")]
#[doc(inline)]
pub use transport::Script;
