//! A view of JSON text with random access, for replies, MCP and the stored formats.

mod error;
pub(crate) mod escapes;
#[cfg(feature = "conversation")]
pub(super) mod fingerprint;
mod index;
mod node;
pub(crate) mod raw;

pub(crate) use self::error::SyntaxError;
pub(crate) use self::index::{JsonIndex, is_value};
pub(crate) use self::node::JsonNode;
use super::scalars;
