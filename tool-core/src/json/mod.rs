//! Reading JSON text without building a `Value`, so that numbers keep their digits and objects their order.

#[cfg(any(feature = "conversation", feature = "mcp"))]
mod error;
#[cfg(any(feature = "conversation", feature = "mcp"))]
pub(crate) mod escapes;
#[cfg(any(feature = "conversation", feature = "mcp"))]
mod index;
#[cfg(any(feature = "conversation", feature = "mcp"))]
mod node;
#[cfg(any(feature = "conversation", feature = "mcp"))]
pub(crate) mod raw;
mod scalars;

#[cfg(any(feature = "conversation", feature = "mcp"))]
pub(crate) use error::SyntaxError;
#[cfg(any(feature = "conversation", feature = "mcp"))]
pub(crate) use index::{JsonIndex, is_value};
#[cfg(any(feature = "conversation", feature = "mcp"))]
pub(crate) use node::JsonNode;
pub(crate) use scalars::{StringText, plain_integer, plain_string, string, string_into};
