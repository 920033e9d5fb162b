//! LLM tool calling with strict schemas and validated arguments.

mod arguments;
mod dispatch;
mod provider;
mod text;

pub use arguments::Problem;
pub use dispatch::{Call, Content, ErrorKind, Image, Outcome, ToolError};
pub use provider::*;
pub use {schemars, serde, serde_json};
