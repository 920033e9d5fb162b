//! Why text is not JSON.

use std::fmt;

use jiter::{JiterError, JiterErrorType, JsonErrorType};

use super::JsonNode;
use crate::text::prefix;

#[derive(Debug)]
pub(crate) struct SyntaxError(pub(crate) JiterError);

impl SyntaxError {
    /// A view of the text as far as it is right. A value that the error lies in reads as missing.
    pub(crate) fn valid_start<'a>(&self, text: &'a str) -> JsonNode<'a> {
        JsonNode::unindexed(prefix(text, self.0.index))
    }

    /// Whether the JSON was right as far as it went.
    pub(crate) fn is_cut_off(&self) -> bool {
        matches!(
            self.0.error_type,
            JiterErrorType::JsonError(
                JsonErrorType::EofWhileParsingList
                    | JsonErrorType::EofWhileParsingObject
                    | JsonErrorType::EofWhileParsingString
                    | JsonErrorType::EofWhileParsingValue
            )
        )
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
