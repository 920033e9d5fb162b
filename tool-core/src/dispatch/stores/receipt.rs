//! What a store keeps of a call for its repeats.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::dispatch::{Call, Content, Document, ErrorKind, Image, Limits, Outcome, ToolError};

/// The receipt of a call that may or may not have taken effect. Any text that is no other receipt reads as this one.
pub(super) const UNKNOWN: &str = "unknown";
/// What a store keeps in place of a result that it has no room for.
pub(super) const SHED: &str = "shed";

/// What a store says of a key that is taken.
pub(in crate::dispatch) enum Receipt {
    /// The call has not finished.
    Pending,
    Unknown,
    /// The call finished, and its result is no longer kept.
    Shed,
    Result(Result<Content, ToolError>),
}

/// Stores keep these across releases, so fields may be added but not changed.
#[derive(Serialize, Deserialize)]
struct StoredResult<'a> {
    text: Cow<'a, str>,
    images: Cow<'a, [Image]>,
    is_cut: bool,
    is_error: bool,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    documents: Cow<'a, [Document]>,
    /// As JSON text, so that a value that nests too deeply to be read does not cost the whole receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

impl Receipt {
    /// Whether a handler that ended this way may or may not have had its effect.
    pub(in crate::dispatch) fn leaves_unknown(outcome: &Outcome) -> bool {
        let kind = outcome.error().map(ToolError::kind);
        matches!(kind, Some(ErrorKind::Timeout | ErrorKind::Interrupted))
    }

    pub(super) fn write(outcome: &Outcome) -> String {
        if Self::leaves_unknown(outcome) {
            return UNKNOWN.to_owned();
        }
        let stored = StoredResult {
            text: outcome.content().into(),
            images: outcome.images().into(),
            is_cut: outcome.is_cut(),
            is_error: outcome.error().is_some(),
            documents: outcome.documents().into(),
            data: outcome.data().map(ToString::to_string),
        };
        serde_json::to_string(&stored).expect("strings and booleans serialize")
    }

    pub(super) fn parse(text: &str) -> Self {
        if text == SHED {
            return Self::Shed;
        }
        match serde_json::from_str::<StoredResult<'_>>(text) {
            Ok(stored) if stored.is_error => match ToolError::from_rendered(&stored.text) {
                Some(error) => Self::Result(Err(error.with_cut(stored.is_cut))),
                None => Self::Unknown,
            },
            Ok(stored) => Self::Result(Ok(stored.into_content())),
            Err(_) => Self::Unknown,
        }
    }

    pub(in crate::dispatch) fn is_unknown(&self) -> bool {
        matches!(self, Self::Pending | Self::Unknown)
    }

    /// The outcome of a call that repeats the one with this receipt.
    pub(in crate::dispatch) fn repeat(self, call: &Call, limits: &Limits) -> Outcome {
        let result = match self {
            Self::Result(result) => result.map_err(|error| error.with_retryable(false)),
            Self::Pending | Self::Unknown => Err(ToolError::new(
                ErrorKind::Interrupted,
                "An equal call was made earlier, and its outcome is unknown. It was not carried out again. \
                 First check whether it took effect, and tell the user.",
            )),
            Self::Shed => Err(ToolError::new(
                ErrorKind::Interrupted,
                "An equal call finished earlier, and its result is no longer kept. It was not carried out again.",
            )),
        };
        let mut outcome = limits.outcome(call.clone(), result);
        outcome.details_mut().is_repeat = true;
        outcome
    }
}

impl StoredResult<'_> {
    fn into_content(self) -> Content {
        let mut content = Content::text(self.text);
        content.cut = self.is_cut;
        for image in self.images.into_owned() {
            content = content.with_image(image);
        }
        for document in self.documents.into_owned() {
            content = content.with_document(document);
        }
        match self.data.as_deref().map(str::parse::<serde_json::Value>) {
            Some(Ok(data)) => content.with_data(data),
            _ => content,
        }
    }
}
