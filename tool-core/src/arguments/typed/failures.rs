//! The errors of a user's `Deserialize`, and a record of those that serde drops.
//!
//! serde builds an error through the deserializer's error type even if it goes on to drop it. The constructors get
//! no reference to the deserializer, so the record belongs to the thread.

use std::cell::RefCell;
use std::fmt;
use std::panic::resume_unwind;

use serde::de::{self, Expected, Unexpected, value};

use crate::arguments::problem::MAX_MESSAGE_BYTES;
use crate::text::shorten;

#[derive(Debug)]
pub(in crate::arguments) struct Error(Box<ErrorDetails>);

#[derive(Debug)]
struct ErrorDetails {
    message: String,
    /// The innermost token that the error is known to be about.
    at: Option<usize>,
}

impl Error {
    #[cold]
    pub(super) fn new(cause: ErrorCause, message: &dyn fmt::Display) -> Self {
        let message = shorten(&message.to_string(), MAX_MESSAGE_BYTES).into_owned();
        note(cause, &message);
        Self(Box::new(ErrorDetails { message, at: None }))
    }

    pub(super) fn at(&self) -> Option<usize> {
        self.0.at
    }

    #[inline]
    pub(super) fn locate(&mut self, at: usize) {
        self.0.at.get_or_insert(at);
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// The wording is serde's own, which its plain error type supplies.
impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorCause::Value, &message)
    }

    fn invalid_type(unexpected: Unexpected, expected: &dyn Expected) -> Self {
        let cause = match unexpected {
            Unexpected::NewtypeStruct | Unexpected::Bool(true) => ErrorCause::Poison,
            _ => ErrorCause::Shape,
        };
        Self::new(cause, &value::Error::invalid_type(unexpected, expected))
    }

    fn invalid_value(unexpected: Unexpected, expected: &dyn Expected) -> Self {
        let cause = match unexpected {
            Unexpected::Map => ErrorCause::Shape,
            _ => ErrorCause::Value,
        };
        Self::new(cause, &value::Error::invalid_value(unexpected, expected))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        let message = value::Error::unknown_variant(name, known);
        Self::new(ErrorCause::UnknownVariant(known), &message)
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        let message = value::Error::unknown_field(name, known);
        Self::new(ErrorCause::UnknownField(known), &message)
    }

    fn duplicate_field(name: &'static str) -> Self {
        let message = value::Error::duplicate_field(name);
        Self::new(ErrorCause::RepeatedField(name), &message)
    }

    fn missing_field(name: &'static str) -> Self {
        let message = value::Error::missing_field(name);
        Self::new(ErrorCause::MissingField(name), &message)
    }
}

/// One error that was built.
pub(in crate::arguments) struct SerdeFailure {
    pub(in crate::arguments) cause: ErrorCause,
    pub(in crate::arguments) message: String,
    /// Where the value that serde buffered last starts. The error is about a part of it.
    pub(super) region: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::arguments) enum ErrorCause {
    /// The value has another JSON type than the Rust type wants.
    Shape,
    /// The shape is right and the type refuses the value, as `try_from` can.
    Value,
    MissingField(&'static str),
    RepeatedField(&'static str),
    /// This holds the fields that the type has.
    UnknownField(&'static [&'static str]),
    /// This holds the names that the enum has.
    UnknownVariant(&'static [&'static str]),
    /// Like `Shape`, for the values that a probe sends to see who reads them: poison and `true`.
    Poison,
    /// A probe's field was about to be read straight from the tape, and not from serde's buffer.
    Direct {
        is_option: bool,
    },
}

#[derive(Default)]
struct Recorder {
    failures: Vec<SerdeFailure>,
    region: usize,
    ends_at_poison: bool,
}

thread_local! {
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

/// Gives `None` while the thread is ending.
fn with_recorder<T>(access: impl FnOnce(&mut Option<Recorder>) -> Option<T>) -> Option<T> {
    let accessed = RECORDER.try_with(|recorder| access(&mut recorder.borrow_mut()));
    accessed.ok().flatten()
}

/// Starts a record. Only a probe, which catches unwinding, may ask to end at poison.
pub(in crate::arguments) fn start(ends_at_poison: bool) {
    let fresh = Recorder {
        ends_at_poison,
        ..Recorder::default()
    };
    with_recorder(|recorder| recorder.replace(fresh));
}

pub(super) fn enter_region(at: usize) {
    with_recorder(|recorder| recorder.as_mut().map(|recorder| recorder.region = at));
}

pub(in crate::arguments) fn stop() -> Vec<SerdeFailure> {
    with_recorder(Option::take).map_or_else(Vec::new, |recorder| recorder.failures)
}

fn note(cause: ErrorCause, message: &str) {
    let has_answer = with_recorder(|recorder| {
        let recorder = recorder.as_mut()?;
        recorder.failures.push(SerdeFailure {
            cause,
            message: message.to_owned(),
            region: recorder.region,
        });
        let is_direct = matches!(cause, ErrorCause::Direct { .. });
        Some(is_direct || (cause == ErrorCause::Poison && recorder.ends_at_poison))
    });
    // A `Deserialize` may unwrap a result that only a probe makes an error. This does not call the panic hook.
    if cfg!(panic = "unwind") && has_answer == Some(true) {
        resume_unwind(Box::new(()));
    }
}
