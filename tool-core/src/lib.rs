//! LLM tool calling with strict schemas and validated arguments.
#![cfg_attr(docsrs, feature(doc_cfg))]

#[doc(hidden)]
#[path = "glue/mod.rs"]
pub mod __private;
mod arguments;
mod dispatch;
#[cfg(feature = "mcp")]
pub mod mcp;
mod platform;
mod provider;
mod runner;
mod schema;
mod text;

pub use arguments::{Problem, Repair, RepairKind};
pub use dispatch::{
    Batch, BoxError, Call, CallInfo, Claim, Content, Decision, Deferred, DefinitionError, DynamicOutput, ErrorKind,
    Image, Limits, MemoryStore, OnceStore, Outcome, Registry, Tool, ToolError, Validated,
};
pub use platform::{BoxFuture, MaybeSend, MaybeSync};
pub use provider::*;
pub use runner::*;
pub use tool_core_macros::{tool, toolbox, tools};
pub use {schemars, serde, serde_json};
