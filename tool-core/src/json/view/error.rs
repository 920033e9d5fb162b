//! Why text is not JSON.

use std::fmt;

use jiter::JiterError;

use super::JsonNode;
use crate::json::is_cut_off;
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
        is_cut_off(&self.0)
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
