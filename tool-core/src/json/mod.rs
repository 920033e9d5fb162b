//! Reading JSON text without building a `Value`, so that numbers keep their digits and objects their order.

mod scalars;
#[cfg(any(feature = "conversation", feature = "mcp"))]
mod view;

use jiter::{JiterError, JiterErrorType, JsonErrorType};
pub(crate) use scalars::{StringText, plain_integer, plain_string, string, string_into};
#[cfg(feature = "conversation")]
pub(crate) use view::fingerprint::fingerprint;
#[cfg(any(feature = "conversation", feature = "mcp"))]
pub(crate) use view::{JsonIndex, JsonNode, SyntaxError, escapes, is_value, raw};

/// serde_json refuses an object with a key that starts so, or reads it as something else.
pub(crate) const RESERVED_PREFIX: &str = "$serde_json::private::";

/// Whether the JSON was right as far as it went.
pub(crate) fn is_cut_off(error: &JiterError) -> bool {
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            JsonErrorType::EofWhileParsingList
                | JsonErrorType::EofWhileParsingObject
                | JsonErrorType::EofWhileParsingString
                | JsonErrorType::EofWhileParsingValue
        )
    )
}

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string serializes")
}
