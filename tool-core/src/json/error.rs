//! Why text is not JSON.

use std::fmt;

use jiter::{JiterError, JiterErrorType, JsonErrorType};

#[derive(Debug, PartialEq)]
pub(crate) struct SyntaxError(pub(crate) JiterError);

impl SyntaxError {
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
