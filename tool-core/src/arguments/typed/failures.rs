//! The errors of a user's `Deserialize`, and a record of those that serde discards.
//!
//! serde builds an error through the deserializer's error type even if it goes on to discard it. The constructors get
//! no reference to the deserializer, so the record belongs to the thread.

use std::cell::RefCell;
use std::fmt;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde::de::{self, Expected, Unexpected, value};

use crate::arguments::cursor::Cursor;
use crate::arguments::problem::MAX_MESSAGE_BYTES;
use crate::text::shorten;

/// How serde's own messages start when no variant fits. They say nothing about any one value.
const NO_VARIANT: [&str; 2] = ["data did not match any variant", "no variant of enum"];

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
    fn new(message: &dyn fmt::Display, cause: Option<Cause>) -> Self {
        let error = Self::unrecorded(message);
        note(cause.unwrap_or_else(|| error.cause_by_message()));
        error
    }

    pub(super) fn unrecorded(message: &dyn fmt::Display) -> Self {
        let message = shorten(&message.to_string(), MAX_MESSAGE_BYTES).into_owned();
        Self(Box::new(ErrorDetails { message, at: None }))
    }

    fn cause_by_message(&self) -> Cause {
        let message = &self.0.message;
        if NO_VARIANT.iter().any(|start| message.starts_with(start)) {
            Cause::Shape
        } else {
            Cause::Value(message.clone())
        }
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
        Self::new(&message, None)
    }

    fn invalid_type(unexpected: Unexpected, expected: &dyn Expected) -> Self {
        let cause = match unexpected {
            Unexpected::NewtypeStruct => Cause::Poison(expected.to_string()),
            _ => Cause::Shape,
        };
        let message = value::Error::invalid_type(unexpected, expected);
        Self::new(&message, Some(cause))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        let cause = Cause::UnknownVariant(name.to_owned(), known);
        Self::new(&value::Error::unknown_variant(name, known), Some(cause))
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        let message = value::Error::unknown_field(name, known);
        Self::new(&message, Some(Cause::UnknownField(known)))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::new(
            &value::Error::duplicate_field(name),
            Some(Cause::RepeatedField),
        )
    }

    fn missing_field(name: &'static str) -> Self {
        let cause = Cause::MissingField(name);
        Self::new(&value::Error::missing_field(name), Some(cause))
    }
}

/// One error that was built.
pub(super) struct Failure {
    pub(super) cause: Cause,
    /// The tokens that serde had buffered last. The error is about one of them.
    pub(super) region: Range<usize>,
}

#[derive(PartialEq)]
pub(super) enum Cause {
    /// The value has another JSON type than the Rust type wants.
    Shape,
    MissingField(&'static str),
    /// This holds the fields that the type has.
    UnknownField(&'static [&'static str]),
    RepeatedField,
    /// The name that was sent, and those that the enum has.
    UnknownVariant(String, &'static [&'static str]),
    /// A type was given poison. This holds what it expected instead.
    Poison(String),
    /// The shape is right and the type refuses the value, as `try_from` can. This holds the message.
    Value(String),
}

impl Cause {
    pub(super) fn is_value(&self) -> bool {
        matches!(self, Self::Value(_))
    }
}

impl Failure {
    pub(super) fn value_message(&self) -> Option<&str> {
        match &self.cause {
            Cause::Value(message) => Some(message),
            _ => None,
        }
    }
}

struct Recorder {
    failures: Vec<Failure>,
    region: Range<usize>,
    max_failures: usize,
}

thread_local! {
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

/// Gives `None` while the thread is ending.
fn with_recorder<T>(access: impl FnOnce(&mut Option<Recorder>) -> Option<T>) -> Option<T> {
    let accessed = RECORDER.try_with(|recorder| access(&mut recorder.borrow_mut()));
    accessed.ok().flatten()
}

pub(super) fn start(max_failures: usize) {
    let fresh = Recorder {
        failures: Vec::new(),
        region: 0..0,
        max_failures,
    };
    with_recorder(|recorder| recorder.replace(fresh));
}

pub(super) fn enter_region(region: Range<usize>) {
    with_recorder(|recorder| recorder.as_mut().map(|recorder| recorder.region = region));
}

pub(super) fn stop() -> Vec<Failure> {
    with_recorder(Option::take).map_or_else(Vec::new, |recorder| recorder.failures)
}

/// The payload with which a build that has failed too often is unwound.
struct TooManyFailures;

fn note(cause: Cause) {
    let is_over_limit = with_recorder(|recorder| {
        let recorder = recorder.as_mut()?;
        let region = recorder.region.clone();
        recorder.failures.push(Failure { cause, region });
        Some(recorder.failures.len() > recorder.max_failures)
    });
    // serde takes any error as a reason to try the next variant, so only unwinding stops it.
    // `resume_unwind` does not call the panic hook.
    if cfg!(panic = "unwind") && is_over_limit == Some(true) {
        resume_unwind(Box::new(TooManyFailures));
    }
}

/// What a build leaves for its audit.
pub(super) struct Recording {
    pub(super) failures: Vec<Failure>,
    /// Outside these tokens, serde has read everything straight from the tape.
    pub(super) tokens: Range<usize>,
}

/// One build, with every error that was made during it.
pub(super) struct Run {
    pub(super) result: Result<(), Error>,
    pub(super) recording: Recording,
}

impl Run {
    pub(super) fn failures(&self) -> &[Failure] {
        &self.recording.failures
    }
}

/// Runs a build, and breaks it off after `max_failures`.
pub(super) fn record<'a>(
    value: Cursor<'_, 'a>,
    max_failures: usize,
    build: &mut dyn FnMut(Cursor<'_, 'a>) -> Result<(), Error>,
) -> Run {
    value.view.progress.start(max_failures);
    let outcome = catch_unwind(AssertUnwindSafe(|| build(value)));
    let mut recording = value.view.progress.finish();
    let result = match outcome {
        Ok(result) => result,
        Err(payload) if payload.is::<TooManyFailures>() => {
            let region = recording
                .failures
                .last()
                .map_or(0..0, |last| last.region.clone());
            let mut error = Error::unrecorded(&"this fits none of the allowed forms");
            error.locate(region.start);
            let cause = Cause::Shape;
            recording.failures.push(Failure { cause, region });
            Err(error)
        }
        Err(panic) => resume_unwind(panic),
    };
    Run { result, recording }
}
