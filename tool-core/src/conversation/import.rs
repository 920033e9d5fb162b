//! Why a history in a provider's format cannot be imported.

use std::fmt;

/// A history that [`Conversation::import`](super::Conversation::import) cannot read without guessing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportError {
    index: Option<usize>,
    message: String,
}

impl ImportError {
    pub(crate) fn new(index: Option<usize>, message: String) -> Self {
        Self { index, message }
    }

    /// The position of the message at fault, if it is one message.
    pub fn index(&self) -> Option<usize> {
        self.index
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "messages[{index}]: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for ImportError {}
