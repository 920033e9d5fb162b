//! What a store keeps of a call for its repeats.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::dispatch::effects::News;
use crate::dispatch::{Call, Content, Document, ErrorKind, Image, Limits, Outcome, ToolError};

/// What a store says of a key that is taken.
pub(in crate::dispatch) enum Receipt {
    /// The call has not finished, or may or may not have taken effect.
    Unknown,
    /// A deferred call was issued.
    Issued,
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
    /// Any text that is no other receipt reads as this one.
    pub(in crate::dispatch) const UNKNOWN: &str = "unknown";
    pub(in crate::dispatch) const ISSUED: &str = "issued";
    /// What a store keeps in place of a result that it has no room for.
    pub(super) const SHED: &str = "shed";

    pub(in crate::dispatch) fn write(outcome: &Outcome) -> String {
        let kind = outcome.error().map(ToolError::kind);
        if matches!(kind, Some(ErrorKind::Timeout | ErrorKind::Interrupted)) {
            return Self::UNKNOWN.to_owned();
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
        match (text, serde_json::from_str::<StoredResult<'_>>(text)) {
            (Self::ISSUED, _) => Self::Issued,
            (Self::SHED, _) => Self::Shed,
            (_, Ok(stored)) if stored.is_error => match ToolError::from_rendered(&stored.text) {
                Some(error) => Self::Result(Err(error.with_cut(stored.is_cut))),
                None => Self::Unknown,
            },
            (_, Ok(stored)) => Self::Result(Ok(stored.into_content())),
            (_, Err(_)) => Self::Unknown,
        }
    }

    pub(in crate::dispatch) fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    pub(in crate::dispatch) fn is_denial(&self) -> bool {
        matches!(self, Self::Result(Err(error)) if error.kind() == ErrorKind::Denied)
    }

    /// What it says of a `once` call. An error other than `failed` does not say how far the handler got.
    pub(in crate::dispatch) fn news(&self) -> News {
        let error = match self {
            Self::Result(Ok(_)) => None,
            Self::Result(Err(error)) if error.kind() == ErrorKind::Failed => {
                Some(ErrorKind::Failed)
            }
            Self::Shed => Some(ErrorKind::Interrupted),
            _ => return News::CheckFirst,
        };
        News::Known {
            error,
            is_first: false,
        }
    }

    pub(in crate::dispatch) fn is_known(&self) -> bool {
        self.news() != News::CheckFirst
    }

    /// The outcome of a call that repeats the one with this receipt.
    pub(in crate::dispatch) fn repeat(self, call: &Call, limits: &Limits) -> Outcome {
        let result = match self {
            Self::Result(result) => result.map_err(|error| error.with_retryable(false)),
            Self::Unknown | Self::Issued => Err(ToolError::interrupted(
                "An equal call was made earlier, and its outcome is unknown. It was not carried out again. \
                 First check whether it took effect, and tell the user.",
            )),
            Self::Shed => Err(ToolError::interrupted(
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
