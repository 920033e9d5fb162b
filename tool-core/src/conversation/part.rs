//! What an application sees of a turn's content.

use super::ToolResult;
use super::turn::{Block, Body, non_empty};
use crate::dispatch::Call;

/// One piece of a [`Turn`](super::Turn).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part<'a> {
    /// What the user or the model wrote.
    Text(&'a str),
    /// The model's reasoning, or its summary. Reasoning that the provider encrypted is kept, but is not a part.
    Reasoning(&'a str),
    /// A call to one of the application's tools, and its result.
    Call(&'a Call, &'a ToolResult),
    /// An image from the user.
    Image(Attachment<'a>),
    /// A document from the user.
    Document(Attachment<'a>),
    /// A source of the text before it.
    Citation(&'a Citation),
    /// A JSON object in the format of the turn's [provider](super::Turn::provider), such as a call to one of the
    /// provider's own tools or its result. No other provider is sent it.
    Native(&'a str),
}

impl<'a> Part<'a> {
    /// `None` for a block that has nothing to read, and is kept for its signature.
    pub(super) fn of(block: &'a Block) -> Option<Self> {
        match &block.body {
            Body::Text(text) if text.is_empty() && !block.native.is_empty() => None,
            Body::Text(text) => Some(Self::Text(text)),
            Body::Reasoning(text) => non_empty(text).map(Self::Reasoning),
            Body::ThinkBlock(tagged) => non_empty(without_think_tags(tagged)).map(Self::Reasoning),
            Body::Call(call, result) => Some(Self::Call(call, result)),
            Body::Image(url) => Some(Self::Image(Attachment { url, name: "" })),
            Body::Document { url, name } => Some(Self::Document(Attachment { url, name })),
            Body::Opaque => Some(Self::Native(&block.native)),
        }
    }
}

/// A reply that was cut off has no closing tag.
fn without_think_tags(tagged: &str) -> &str {
    let (open, close) = if tagged.trim_start().starts_with("<thinking>") {
        ("<thinking>", "</thinking>")
    } else {
        ("<think>", "</think>")
    };
    let text = tagged.trim();
    let text = text.strip_prefix(open).unwrap_or(text);
    let text = text.strip_suffix(close).unwrap_or(text);
    text.trim()
}

/// An image or a document in a user's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment<'a> {
    url: &'a str,
    name: &'a str,
}

impl<'a> Attachment<'a> {
    /// A `data:` URL with the content, or the address that an imported history gave.
    pub fn url(&self) -> &'a str {
        self.url
    }

    /// The file's name, if it has one.
    pub fn name(&self) -> Option<&'a str> {
        non_empty(self.name)
    }

    /// The media type, such as `image/png`, unless there is only an address.
    pub fn media_type(&self) -> Option<&'a str> {
        split_data_url(self.url).map(|(media_type, _)| media_type)
    }

    /// The content in base64, unless there is only an address.
    pub fn base64(&self) -> Option<&'a str> {
        split_data_url(self.url).map(|(_, base64)| base64)
    }
}

/// The media type and the base64 of a `data:` URL.
pub(crate) fn split_data_url(url: &str) -> Option<(&str, &str)> {
    let (header, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
    let media_type = header.split(';').next().unwrap_or(header);
    Some((media_type, data))
}

/// A source that the model cited. Each provider gives only some of the fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Citation {
    /// The address of the source. A model or a web page chose it, so check it before you make it a link.
    pub url: Option<String>,
    /// The title of the page or the document.
    pub title: Option<String>,
    /// The words of the source that were cited.
    pub quote: Option<String>,
}
