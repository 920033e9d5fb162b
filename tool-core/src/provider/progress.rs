//! What a listener hears while a reply streams.

use serde::Serialize;

/// What has just arrived in a [`ReplyStream`](super::ReplyStream).
///
/// It is for display. Only the finished [`Reply`](super::Reply) says what can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Progress<'a> {
    /// More of the text for the user.
    Text(&'a str),
    /// More of the model's reasoning, or of the summary that the provider shows in its place.
    Reasoning(&'a str),
    /// A call has begun.
    Call {
        /// How many calls began before it.
        index: usize,
        /// The call's id.
        id: &'a str,
        /// The tool's name, as the model spelled it.
        name: &'a str,
    },
    /// More of a call's arguments, as the model writes them.
    Arguments {
        /// The `index` that the call began with.
        index: usize,
        /// The call's id.
        id: &'a str,
        /// A piece of JSON text, cut anywhere.
        fragment: &'a str,
    },
    /// More of one value in a call's arguments, decoded, such as the content of a file that the model is writing.
    Field {
        /// The `index` that the call began with.
        index: usize,
        /// The call's id.
        id: &'a str,
        /// The value's JSON Pointer, such as `/content` or `/edits/0/new`.
        pointer: &'a str,
        /// The next piece of a string without its escapes, or of a number, `true`, `false` or `null`.
        text: &'a str,
    },
    /// The provider has begun to run one of its own tools.
    ProviderTool {
        /// The provider's id for this use of the tool, or empty if it gives none.
        id: &'a str,
        /// The provider's name for the tool, such as `web_search`.
        name: &'a str,
    },
}
