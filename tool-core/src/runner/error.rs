//! Why a run came to no ending.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use super::{Ending, Ledger};
use crate::ToolError;
use crate::transport::TransportError;

/// A run that failed. The conversation is valid and has every call that finished, so any runner can go on with it.
#[derive(Clone)]
pub struct RunError(Box<RunErrorData>);

#[derive(Clone)]
struct RunErrorData {
    kind: RunErrorKind,
    ledger: Ledger,
}

/// What stopped a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RunErrorKind {
    /// A request got no reply, after any retries.
    Transport(TransportError),
    /// The provider does not let this model be forced to call a tool.
    ChoiceRefused(TransportError),
    /// The run's settings contradict each other. Nothing was sent.
    Setup(String),
    /// An extraction ended in this way, without data. A text reply is here.
    NoCall(Ending),
    /// An extraction's data still had these problems after the last correction.
    Invalid(ToolError),
}

impl RunError {
    pub(super) fn new(kind: RunErrorKind, ledger: Ledger) -> Self {
        Self(Box::new(RunErrorData { kind, ledger }))
    }

    /// What stopped the run.
    pub fn kind(&self) -> &RunErrorKind {
        &self.0.kind
    }

    /// The attempts that it made.
    pub fn ledger(&self) -> &Ledger {
        &self.0.ledger
    }

    /// Whether the conversation is too long for the model. Shorten it, or go on with a model that takes more.
    pub fn is_context_overflow(&self) -> bool {
        self.transport_error()
            .is_some_and(TransportError::is_context_overflow)
    }

    /// Whether running again can succeed later, with nothing changed.
    pub fn retryable(&self) -> bool {
        self.transport_error()
            .is_some_and(TransportError::retryable)
    }

    /// How long the server asked its client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.transport_error()?.retry_after()
    }

    fn transport_error(&self) -> Option<&TransportError> {
        match self.kind() {
            RunErrorKind::Transport(error) | RunErrorKind::ChoiceRefused(error) => Some(error),
            _ => None,
        }
    }
}

impl RunErrorKind {
    #[expect(
        clippy::needless_pass_by_value,
        reason = "so that it can be handed to `map_err`"
    )]
    pub(crate) fn setup(message: impl ToString) -> Self {
        Self::Setup(message.to_string())
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            RunErrorKind::Transport(error) => error.fmt(f),
            RunErrorKind::ChoiceRefused(error) => write!(
                f,
                "the provider refused the forced tool choice; use `ToolChoice::Auto`, and ask for the call in the \
                 prompt ({error})"
            ),
            RunErrorKind::Setup(message) => f.write_str(message),
            RunErrorKind::NoCall(ending) => write!(f, "no data was extracted: {ending}"),
            RunErrorKind::Invalid(error) => write!(f, "the extracted data is not valid: {error}"),
        }
    }
}

// `main` prints an error with `Debug`, where the ledger and the model's text would bury the cause.
impl fmt::Debug for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RunError")
            .field(&format_args!("{self}"))
            .finish()
    }
}

impl Error for RunError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self.kind() {
            RunErrorKind::Transport(error) | RunErrorKind::ChoiceRefused(error) => Some(error),
            RunErrorKind::Invalid(error) => Some(error),
            RunErrorKind::Setup(_) | RunErrorKind::NoCall(_) => None,
        }
    }
}
