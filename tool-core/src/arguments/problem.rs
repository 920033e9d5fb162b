//! What is wrong with a call's arguments, and where.

use serde::{Deserialize, Serialize};

/// One thing that is wrong with a call's arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    path: String,
    message: String,
}

impl Problem {
    /// A JSON Pointer into what the model sent. For a missing field, where it should have been.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What was expected there, worded for the model.
    pub fn message(&self) -> &str {
        &self.message
    }
}
