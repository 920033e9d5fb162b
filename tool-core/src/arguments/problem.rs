//! What is wrong with a call's arguments, what was repaired, and where.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::text::{ECHO_BYTES, shorten};

/// How much of a message from a `Deserialize` or a `validate` function the model is shown.
pub(super) const MAX_MESSAGE_BYTES: usize = 256;

/// Why arguments were refused.
#[derive(Debug)]
pub(crate) enum Refusal {
    InvalidJson {
        why: String,
        at: usize,
    },
    Truncated,
    TooDeep,
    /// Checking them would take too long.
    TooCostly,
    /// It may hold one problem over the cap, to show that there are more.
    Problems(Vec<Problem>),
}

/// One thing that is wrong with a call's arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub(super) path: String,
    pub(super) message: String,
}

impl Problem {
    pub(super) fn new(path: String, message: &dyn Display) -> Self {
        let message = shorten(&message.to_string(), MAX_MESSAGE_BYTES).into_owned();
        Self { path, message }
    }

    pub(crate) fn reword(&mut self, message: &str) {
        message.clone_into(&mut self.message);
    }

    /// A JSON Pointer into what the model sent. For a missing field, where it should have been.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What was expected there, worded for the model.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// One thing that a [lenient](crate::Registry::lenient) registry repaired.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub(crate) path: String,
    pub(crate) kind: RepairKind,
}

impl Repair {
    /// A repair of the call as a whole, or one whose path is not known yet.
    pub(crate) fn new(kind: RepairKind) -> Self {
        Self {
            path: String::new(),
            kind,
        }
    }

    /// A JSON Pointer to the repaired value. Empty for the tool's name and for the arguments as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What was wrong.
    pub fn kind(&self) -> RepairKind {
        self.kind
    }
}

/// What a [`Repair`] put right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RepairKind {
    /// A number or a boolean in quotes.
    QuotedScalar,
    /// An array or an object sent as a string.
    EncodedJson,
    /// A Markdown code fence around the arguments.
    CodeFence,
    /// An enum value in another letter case.
    EnumCase,
    /// A line break inside a string that was not escaped.
    RawLineBreak,
    /// `""`, `"null"` or `"None"` for an optional that cannot be that string.
    Placeholder,
    /// Spaces, a `functions.` prefix, a `<|..` tail or another letter case in the tool's name.
    ToolName,
    /// A number or a boolean where only a string is allowed.
    ValueAsText,
    /// One item in place of a list.
    SingleItem,
    /// Python's `"True"` or `"False"` for a boolean.
    PythonBool,
    /// The arguments inside an object whose only key is `arguments`.
    ArgumentsWrapper,
}

/// One step of a JSON Pointer, with its slash. A long key is cut short.
pub(crate) fn pointer_step(key: &str) -> String {
    let key = shorten(key, 2 * ECHO_BYTES);
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}
