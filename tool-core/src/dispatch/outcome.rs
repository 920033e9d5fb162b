//! What came of a call.

use super::{Call, Content, Deferred, Document, Effect, ErrorKind, Image, Limits, ToolError};
use crate::arguments::Repair;

/// What came of a call: a result or an error, ready to send to the model.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) call: Call,
    pub(crate) content: Content,
    pub(super) details: Option<Box<Details>>,
}

/// What a plain success does not have. It is boxed, since every outcome is moved several times.
#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    pub(super) error: Option<ToolError>,
    pub(super) repairs: Vec<Repair>,
    pub(super) is_repeat: bool,
    pub(super) ends_run: bool,
    pub(super) deferred: Option<Box<Deferred>>,
    /// Why a decision can never be applied as it was given.
    pub(super) rejection: Option<String>,
    pub(super) effects: Vec<Effect>,
}

/// Outcomes are equal if they answer the same call with the same content, and have the same status.
impl PartialEq for Outcome {
    fn eq(&self, other: &Self) -> bool {
        let has_same_files =
            self.images() == other.images() && self.documents() == other.documents();
        let says_the_same = self.content() == other.content() && self.data() == other.data();
        self.call == other.call
            && self.status() == other.status()
            && says_the_same
            && has_same_files
    }
}

impl Eq for Outcome {}

impl Outcome {
    /// The answer to a call that the application handled itself, within the default [`Limits`].
    pub fn new(call: &Call, result: Result<Content, ToolError>) -> Self {
        Limits::default().outcome(call.clone(), result)
    }

    #[inline]
    pub(super) fn blank(call: Call) -> Self {
        Self {
            call,
            content: Content::default(),
            details: None,
        }
    }

    /// The call that this answers.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The text that the model reads: the result, or the error as JSON.
    #[inline]
    pub fn content(&self) -> &str {
        &self.content.text
    }

    /// [`content`](Self::content), without a copy.
    #[inline]
    pub fn into_content(self) -> String {
        self.content.text
    }

    /// The images that go with the text.
    pub fn images(&self) -> &[Image] {
        self.content.images()
    }

    /// The documents that go with the text.
    pub fn documents(&self) -> &[Document] {
        self.content.documents()
    }

    /// What the tool attached [for the application](Content::with_data). The model never sees it.
    pub fn data(&self) -> Option<&serde_json::Value> {
        self.content.data()
    }

    /// The error, if the call gave no result.
    #[inline]
    pub fn error(&self) -> Option<&ToolError> {
        self.details.as_ref()?.error.as_ref()
    }

    /// Whether the result was over a [limit](Limits::max_result_bytes), so that a part of it was left out.
    pub fn is_cut(&self) -> bool {
        self.content.cut
    }

    /// Whether the handler did not run this time, because an equal `once` call or this same approval came first.
    pub fn is_repeat(&self) -> bool {
        self.details
            .as_ref()
            .is_some_and(|details| details.is_repeat)
    }

    /// What a [lenient](crate::Registry::lenient) registry repaired before the call ran.
    pub fn repairs(&self) -> &[Repair] {
        self.details
            .as_ref()
            .map_or(&[], |details| &details.repairs)
    }

    /// The call to store and [resume](crate::Registry::resume) later, if it [is waiting](Self::is_waiting).
    pub fn deferred(&self) -> Option<&Deferred> {
        self.details.as_ref()?.deferred.as_deref()
    }

    /// Whether the call waits for an approval or an answer. Until then, the model is shown a `denied` error which
    /// says so.
    pub fn is_waiting(&self) -> bool {
        self.deferred().is_some()
    }

    /// One word for a log or a UI: `waiting`, `repeat`, `error` or `ok`.
    pub fn status(&self) -> &'static str {
        if self.is_waiting() {
            "waiting"
        } else if self.is_repeat() {
            "repeat"
        } else if self.error().is_some() {
            "error"
        } else {
            "ok"
        }
    }

    /// What it says of the `once` calls that it answers.
    pub(crate) fn effects(&self) -> &[Effect] {
        self.details
            .as_ref()
            .map_or(&[], |details| &details.effects)
    }

    /// Whether this is the success, in a batch, of a tool that ends a run.
    pub(crate) fn ends_run(&self) -> bool {
        self.details
            .as_ref()
            .is_some_and(|details| details.ends_run)
    }

    /// Whether the call may or may not have taken effect.
    pub(super) fn is_unknown(&self) -> bool {
        let is_cut_short = self.error().is_some_and(|error| match error.kind() {
            ErrorKind::Timeout => true,
            ErrorKind::Interrupted => !error.retryable(),
            _ => false,
        });
        is_cut_short || self.effects().iter().any(Effect::is_unknown)
    }

    pub(super) fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }
}
