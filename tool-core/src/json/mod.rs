//! Reading JSON text without building a `Value`, so that numbers keep their digits and objects their order.

mod error;
pub(crate) mod escapes;
mod index;
mod node;
pub(crate) mod raw;
mod scalars;

pub(crate) use error::SyntaxError;
pub(crate) use index::{JsonIndex, is_value};
pub(crate) use node::JsonNode;
pub(crate) use scalars::{StringText, plain_integer, plain_string, string, string_into};
