//! From what a handler returns to [`Content`], for `#[tool]` functions and run-time tools alike.

mod screen;
mod window;

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use self::screen::{Findings, Halt, Screened};
use self::window::Window;
use super::content::LEFT_OUT_NOTICE_BYTES;
use super::{BoxError, Content, Document, Image, ToolError};
use crate::excerpt;

/// What the handler of a [`Tool::dynamic`](crate::Tool::dynamic) may give.
///
/// A string, a [`Content`], an [`Image`] or a [`Document`] reaches the model as it is. A `Value`, or an `Option` or a
/// `Vec` of any `Serialize` type, reaches it as JSON. In a `Result` of one of these, a [`ToolError`] reaches the model,
/// and any other error is `internal`.
pub trait DynamicOutput {
    #[doc(hidden)]
    fn into_content(self, max_bytes: usize) -> Result<Content, ToolError>;
}

/// An output that is not written as JSON.
pub trait Verbatim: DynamicOutput {}

macro_rules! owned_outputs {
    ($($type:ty),*) => {$(
        impl Verbatim for $type {}

        impl DynamicOutput for $type {
            #[inline]
            fn into_content(self, _: usize) -> Result<Content, ToolError> {
                Ok(self.into())
            }
        }
    )*};
}

macro_rules! borrowed_outputs {
    ($($type:ty),*) => {$(
        impl Verbatim for $type {}

        impl DynamicOutput for $type {
            #[inline]
            fn into_content(self, max_bytes: usize) -> Result<Content, ToolError> {
                Ok(copy(&self, max_bytes))
            }
        }
    )*};
}

owned_outputs!(String, Box<str>, Content, Image, Document);
borrowed_outputs!(&str, &String, Arc<str>, Cow<'_, str>);

impl DynamicOutput for Value {
    fn into_content(self, max_bytes: usize) -> Result<Content, ToolError> {
        serialize(&self, max_bytes)
    }
}

impl<T: Serialize> DynamicOutput for Option<T> {
    fn into_content(self, max_bytes: usize) -> Result<Content, ToolError> {
        serialize(&self, max_bytes)
    }
}

impl<T: Serialize> DynamicOutput for Vec<T> {
    fn into_content(self, max_bytes: usize) -> Result<Content, ToolError> {
        serialize(&self, max_bytes)
    }
}

impl<T: DynamicOutput, E: Into<BoxError>> DynamicOutput for Result<T, E> {
    fn into_content(self, max_bytes: usize) -> Result<Content, ToolError> {
        match self {
            Ok(output) => output.into_content(max_bytes),
            Err(error) => Err(ToolError::from_boxed(error.into(), false)),
        }
    }
}

/// Copies only the part of `text` that the model will read.
#[inline]
fn copy(text: &str, max_bytes: usize) -> Content {
    let mut content = Content::text(excerpt::cut(text, max_bytes));
    content.cut = text.len() > max_bytes;
    content
}

/// Writes a value as compact JSON, and holds only a few times `max_bytes` of it in memory.
///
/// An `Err` anywhere in it is an internal error. Images and documents are taken out of the text and attached.
pub(crate) fn serialize<T: Serialize + ?Sized>(
    value: &T,
    max_bytes: usize,
) -> Result<Content, ToolError> {
    let findings = Findings::new(max_bytes);
    let mut window = Window::new(max_bytes);
    let mut json = serde_json::Serializer::new(&mut window);
    let written = value.serialize(Screened::new(&mut json, &findings));
    finish(written, window, findings, max_bytes)
}

/// The part of [`serialize`] that is compiled once for all types.
fn finish(
    written: serde_json::Result<()>,
    window: Window,
    findings: Findings,
    max_bytes: usize,
) -> Result<Content, ToolError> {
    let found = findings.into_inner();
    let mut content = found.files;
    // Leaves room for the notices about files, so that adding them does not cut the text a second time.
    let has_files = !content.images().is_empty() || !content.documents().is_empty();
    let room = if has_files {
        max_bytes.saturating_sub(LEFT_OUT_NOTICE_BYTES)
    } else {
        max_bytes
    };
    match found.halt {
        Some(Halt::Error(cause)) => {
            let cause = format!("the tool's result holds an `Err`: {cause}");
            return Err(ToolError::internal(cause));
        }
        Some(Halt::TooManyItems) => {
            content.text = window.into_unfinished(room);
            content.cut = true;
        }
        None => {
            written.map_err(ToolError::internal)?;
            content.cut = window.written() > max_bytes;
            content.json = !content.cut && !found.has_non_finite;
            content.text = if content.cut {
                window.into_excerpt(room)
            } else {
                window.into_text()
            };
        }
    }
    Ok(content)
}
