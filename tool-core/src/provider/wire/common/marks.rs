//! Recognising what a format's JSON says, where a host or a server wrote it.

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
    /// The top-level key of a request that holds its tools.
    pub(crate) tools_key: &'static str,
    /// Whether this top-level key and value of a request forbid every call.
    pub(crate) forbids_calls: fn(&str, &Value) -> bool,
}

/// The parts of a message's `content`, if that is a list.
pub(crate) fn content_parts(message: &Value) -> impl Iterator<Item = &Value> {
    message["content"].as_array().into_iter().flatten()
}
