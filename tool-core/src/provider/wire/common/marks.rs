//! Recognising a format's JSON, so that an error can say when it was given to the wrong provider.

use serde_json::Value;

pub(crate) struct Marks {
    /// The format's name in the provider's documentation.
    pub(crate) title: &'static str,
    /// A top-level key that only this format's replies have.
    pub(crate) reply_key: &'static str,
    /// Whether this is a request's body that only this format would take.
    pub(crate) is_request: fn(&Value) -> bool,
    /// Whether this is a message of a history that only this format would take.
    pub(crate) is_message: fn(&Value) -> bool,
}

/// The parts of a message's `content`, if that is a list.
pub(crate) fn content_parts(message: &Value) -> impl Iterator<Item = &Value> {
    message["content"].as_array().into_iter().flatten()
}
