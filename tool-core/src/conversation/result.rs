//! The result of a call, as a conversation keeps it.

use std::sync::Arc;

use serde_json::Value;

use super::data::ApplicationData;
use crate::dispatch::{
    Call, Deferred, Document, Effect, Image, Journal, KnownCall, Outcome, ToolError,
};

/// The result of a [call](super::Part::Call). It is kept whole, even where a model is shown only some of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolResult {
    pub(crate) text: Arc<str>,
    pub(crate) images: Vec<Image>,
    pub(crate) documents: Vec<Document>,
    pub(crate) is_error: bool,
    /// The call, if it waits for a decision.
    pub(crate) deferred: Option<Box<Deferred>>,
    pub(crate) data: ApplicationData,
    /// How many bytes a model is shown, if the result was shortened to fit its context.
    pub(crate) shown_bytes: Option<usize>,
    /// The same for its call's arguments.
    pub(crate) shown_argument_bytes: Option<usize>,
    pub(crate) once_calls: OnceCalls,
}

/// The `once` calls whose outcome a result made known. An edit that removes the result makes them unknown again.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct OnceCalls(pub(super) Vec<KnownCall>);

// Keys are random, and two results with the same content must be equal.
impl PartialEq for OnceCalls {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl ToolResult {
    /// The result, or the error as JSON.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the call gave no result, which is also so while it [waits](Self::waiting).
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// The images that go with the text.
    pub fn images(&self) -> &[Image] {
        &self.images
    }

    /// The documents that go with the text.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    /// What the tool gave [for the application](crate::Content::with_data). It is stored, and never sent to a model.
    pub fn data(&self) -> Option<Value> {
        self.data.value()
    }

    /// The call, if it was deferred and has had no decision.
    pub fn waiting(&self) -> Option<&Deferred> {
        self.deferred.as_deref()
    }

    /// Whether it was [shortened](super::Conversation::shorten_results), so that requests carry only a part of it.
    pub fn is_shortened(&self) -> bool {
        self.shown_bytes.is_some()
    }

    pub(crate) fn interrupted(call: &Call) -> Self {
        Self::of(&Outcome::new(call, Err(ToolError::unknown_outcome())))
    }

    pub(crate) fn of(outcome: &Outcome) -> Self {
        Self {
            text: outcome.content().into(),
            images: outcome.images().to_vec(),
            documents: outcome.documents().to_vec(),
            is_error: outcome.error().is_some(),
            deferred: outcome.deferred().cloned().map(Box::new),
            data: ApplicationData::new(outcome.data()),
            shown_bytes: None,
            shown_argument_bytes: None,
            once_calls: OnceCalls::default(),
        }
    }

    /// The result of an outcome that has reached the conversation with this journal.
    pub(super) fn received(outcome: &Outcome, journal: &mut Journal) -> Self {
        let mut result = Self::of(outcome);
        result.report(outcome.effects(), journal);
        result
    }

    pub(super) fn report(&mut self, effects: &[Effect], journal: &mut Journal) {
        for effect in effects {
            let known = journal.learn(effect, &self.text, self.is_error);
            self.once_calls.0.extend(known);
        }
    }
}
