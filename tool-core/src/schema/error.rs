//! What can be wrong with a schema.

use crate::text::{OneLine, shorten};

const MAX_PATH_BYTES: usize = 512;

/// Why a schema cannot be used, and where.
#[derive(Clone, Debug)]
pub(crate) struct SchemaError {
    pub(crate) path: String,
    pub(crate) message: String,
}

impl SchemaError {
    pub(super) fn new(path: &str, message: impl Into<String>) -> Self {
        Self {
            path: printable(path),
            message: message.into(),
        }
    }
}

/// A path holds property names, which another's server may have chosen.
fn printable(path: &str) -> String {
    OneLine(&shorten(path, MAX_PATH_BYTES)).to_string()
}
