//! LLM tool calling with strict schemas, validated arguments and each provider's wire format.
//!
//! [`#[tool]`](macro@tool) on a function gives it a JSON schema, and a validator that treats the model's output as
//! untrusted. A [`Runner`] sends a [`Conversation`] to a model and runs its calls until it answers.
//!
//! ```
//! use tool_core::{BoxError, Conversation, Provider, Registry, Runner, Script, tool, tools};
//!
//! #[tool(description = "Forecast for a city. Call this rather than answering from memory.", read_only)]
//! async fn get_weather(city: &str, #[arg(range(min = 1, max = 14), default = 3)] days: u8) -> String {
//!     format!("{city}: sunny for {days} days")
//! }
//!
//! async fn ask() -> Result<(), BoxError> {
//!     // A script stands in for the model. `Http::new(provider)?` reaches a real one.
//!     let model = Script::new(Provider::Anthropic).call("get_weather", r#"{"city":"Paris"}"#).text("It is sunny.");
//!     let runner = Runner::new(model, "a-model", Registry::new(tools![get_weather])?);
//!
//!     let mut conversation = Conversation::new();
//!     conversation.user("How is the weather in Paris?");
//!     println!("{:?}", runner.run(&mut conversation).await?.answer());
//!     Ok(())
//! }
//! ```
//!
//! Start with the [walkthrough](manual::walkthrough). The [`manual`] has a page for each task.
//!
//! # Layers
//!
//! Each layer works without the ones after it.
//!
//! 1. A [`Registry`] holds [`Tool`]s. It validates a [`Call`], takes it through your policies and approvals, runs it,
//!    and gives an [`Outcome`].
//! 2. A [`conversation`] is a history in no provider's format. [`provider`] writes it as a [`Request`] in any of seven
//!    formats and reads the [`Reply`], with no I/O.
//! 3. A [`transport`] sends requests, and the [`runner`] is the bounded loop around it.
//!
//! # Features
//!
//! With the default features, the crate does no I/O, needs no async runtime, and builds for `wasm32-unknown-unknown`.
//!
//! | Feature | Adds |
//! |---|---|
//! | `preserve_order` (default) | Properties in declaration order. It turns on `serde_json`'s feature of that name. |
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
mod json;
// The root package runs the manual's programs, since they need its dev-dependencies.
#[cfg(all(doc, not(doctest)))]
pub mod manual;
mod markup;
#[cfg(feature = "mcp")]
pub mod mcp;
mod platform;
pub mod provider;
mod registry;
pub mod runner;
mod schema;
pub mod search;
mod text;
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
#[doc(inline)]
pub use conversation::Conversation;
#[doc(inline)]
pub use provider::{Provider, Reply, Request};
#[doc(inline)]
pub use runner::{Ending, Event, Runner};
#[cfg(feature = "http")]
#[doc(inline)]
pub use transport::Http;
#[doc(inline)]
pub use transport::Script;

// These resolve at the root too, and are documented in their modules.
#[doc(hidden)]
pub use conversation::{ImportError, Mismatch, NoSuchCall};
#[doc(hidden)]
pub use diagnostics::{Diagnosis, Finding, FindingKind, Probe, Verdict};
#[doc(hidden)]
pub use provider::{
    Definitions, Lint, LintKind, LintReport, NotOffered, Progress, ReplyError, ReplyErrorKind,
    ReplyStream, Stop, ToolChoice, UnknownProvider, Usage,
};
#[doc(hidden)]
pub use runner::{
    Attempt, Budget, Extracted, Ledger, Limit, Prices, Report, RetryReason, Run, RunError,
    RunErrorKind, Total,
};
#[cfg(feature = "http")]
#[doc(hidden)]
pub use transport::HttpBuilder;
#[doc(hidden)]
pub use transport::{Listener, Transport, TransportError};
