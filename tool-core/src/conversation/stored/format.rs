//! The types of the stored format. They are apart from those in use, so that no refactoring changes the format.
//!
//! JSON that a provider or an application wrote is stored in a string, where no store can reorder its keys or round its
//! numbers. A reader ignores members that it does not know, so a later release may add ones that are safe to ignore.
//! Earlier versions have the same members, less those that are marked as new since.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};

use crate::dispatch::KnownCall;

/// A string that is borrowed for writing and owned after reading.
pub(super) type Text<'a> = Cow<'a, str>;

/// `T` is [`Turn`] for writing. For reading it is a `Value`, so that an error can say which turn it is in.
#[derive(Serialize, Deserialize)]
pub(super) struct Conversation<'a, T> {
    /// It is read before the rest.
    #[serde(skip_deserializing)]
    pub(super) version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) system: Option<Text<'a>>,
    // New in version 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) journal: Option<Text<'a>>,
    pub(super) turns: Vec<T>,
}

/// `P` is [`Part`] for writing, and a `Value` for reading.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "a turn")]
pub(super) struct Turn<'a, P> {
    pub(super) role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) provider: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) native: Option<Text<'a>>,
    pub(super) parts: Vec<P>,

    // New in version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) model: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) response_id: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) origin: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) binding: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) prefix_changed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) paused: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) data: Option<Text<'a>>,

    // New in version 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) answers: Option<bool>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    User,
    Model,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a part")]
pub(super) struct Part<'a> {
    #[serde(flatten)]
    pub(super) body: Body<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) native: Option<Text<'a>>,

    // New in version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) citations: Option<Vec<Citation<'a>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Body<'a> {
    Text {
        text: Text<'a>,
    },
    Image {
        url: Text<'a>,
    },
    Call {
        id: Text<'a>,
        name: Text<'a>,
        arguments: Text<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[serde(rename = "standing")]
        integrity: Option<NotRunnable>,
        result: Option<Box<ToolResult<'a>>>,
    },
    Reasoning {
        // New in version 2.
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<Text<'a>>,
    },
    Opaque,

    // New in version 2.
    ThinkBlock {
        text: Text<'a>,
    },
    Document {
        url: Text<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        name: Option<Text<'a>>,
    },
}

/// Why a call must not run.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NotRunnable {
    Truncated,
    Blocked,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a result")]
pub(super) struct ToolResult<'a> {
    pub(super) text: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) deferred: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) is_error: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) images: Option<Vec<File<'a>>>,

    // New in version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) documents: Option<Vec<File<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) data: Option<Text<'a>>,
    #[serde(
        default,
        deserialize_with = "size",
        skip_serializing_if = "Option::is_none"
    )]
    pub(super) shown_bytes: Option<usize>,

    // New in version 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) once_calls: Option<Vec<KnownCall>>,
    #[serde(
        default,
        deserialize_with = "size",
        skip_serializing_if = "Option::is_none"
    )]
    pub(super) shown_argument_bytes: Option<usize>,
}

/// An image or a document in a result. Only a document has a name.
#[derive(Serialize, Deserialize)]
pub(super) struct File<'a> {
    pub(super) media_type: Text<'a>,
    pub(super) base64: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<Text<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Citation<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) url: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) title: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) quote: Option<Text<'a>>,
}

/// Some stores hold every number as a float.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the cast saturates"
)]
fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    let number = Option::<serde_json::Number>::deserialize(deserializer)?;
    Ok(number
        .and_then(|number| number.as_f64())
        .map(|size| size as usize))
}
