//! What can be wrong with a schema.

use super::Model;
use crate::text::{OneLine, shorten};

const MAX_PATH_BYTES: usize = 512;
const MAX_LINTS: usize = 64;

/// Why a schema cannot be used, and where.
#[derive(Clone, Debug)]
pub(crate) struct SchemaError {
    pub(crate) path: String,
    pub(crate) message: String,
}

impl SchemaError {
    pub(crate) fn new(path: &str, message: impl Into<String>) -> Self {
        Self {
            path: printable(path),
            message: message.into(),
        }
    }
}

/// Something in a run-time schema that is not enforced, though the schema can be used.
#[derive(Debug)]
pub(crate) struct SchemaLint {
    pub(crate) kind: SchemaLintKind,
    /// The first place where it stands.
    pub(crate) path: String,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SchemaLintKind {
    /// A keyword or a format that JSON Schema treats as an annotation.
    Unknown,
    LeftToServer,
}

impl Model {
    pub(super) fn add_lint(&mut self, kind: SchemaLintKind, path: &str, message: String) {
        let is_new = self.lints.iter().all(|lint| lint.message != message);
        if is_new && self.lints.len() < MAX_LINTS {
            self.lints.push(SchemaLint {
                kind,
                path: printable(path),
                message,
            });
        }
    }
}

/// A path holds property names, which another's server may have chosen.
fn printable(path: &str) -> String {
    OneLine(&shorten(path, MAX_PATH_BYTES)).to_string()
}
