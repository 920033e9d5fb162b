//! What came of a call.

use super::{Call, Content, Deferred, Document, Image, Limits, ToolError};
use crate::arguments::Repair;

/// What came of a call: a result or an error, ready to send to the model.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) call: Call,
    pub(crate) content: Content,
    pub(super) error: Option<ToolError>,
    pub(super) details: Option<Box<Details>>,
}

/// What few outcomes have.
#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    pub(super) repairs: Vec<Repair>,
    pub(super) is_repeat: bool,
    pub(super) deferred: Option<Deferred>,
}

impl Outcome {
    /// The answer to a call that the host handled itself, within the default [`Limits`].
    pub fn new(call: &Call, result: Result<Content, ToolError>) -> Self {
        Limits::default().outcome(call.clone(), result)
    }

    #[inline]
    pub(super) fn blank(call: Call) -> Self {
        Self {
            call,
            content: Content::default(),
            error: None,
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

    /// What the tool attached [for the host](Content::with_data). The model never sees it.
    pub fn data(&self) -> Option<&serde_json::Value> {
        self.content.data()
    }

    /// The error, if the call gave no result.
    #[inline]
    pub fn error(&self) -> Option<&ToolError> {
        self.error.as_ref()
    }

    /// Whether the result was over a [limit](Limits::max_result_bytes), so that the model reads only a part of it.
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

    /// The call to store and [resume](crate::Registry::resume) later, if a policy or an approver deferred it.
    ///
    /// Until then the outcome is a `denied` error which says that the call is waiting.
    pub fn deferred(&self) -> Option<&Deferred> {
        self.details.as_ref()?.deferred.as_ref()
    }

    pub(super) fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }
}
