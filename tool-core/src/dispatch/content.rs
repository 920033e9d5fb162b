//! What a tool hands back to the model.

use std::fmt::Write as _;
use std::io;

use base64::Engine as _;
use serde::{Deserialize, Serialize};

use super::ToolError;
use crate::text::prefix;

/// A result made of text and images.
///
/// ```
/// use tool_core::{Content, Image};
///
/// let png = [0x89, b'P', b'N', b'G'];
/// let content = Content::text("Sales by month.").with_image(Image::new("image/png", png));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    pub(crate) text: String,
    pub(crate) images: Vec<Image>,
    /// Whether `text` is one whole JSON value.
    pub(crate) json: bool,
    pub(crate) cut: bool,
}

impl Content {
    /// A result that reaches the model as this text.
    #[inline]
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Adds an image after the text.
    #[must_use]
    pub fn with_image(mut self, image: Image) -> Self {
        self.images.push(image);
        self
    }

    /// A copy of `text` that stops just past `max_bytes`.
    pub(crate) fn copied(text: &str, max_bytes: usize) -> Self {
        Self::text(prefix(text, max_bytes.saturating_add(size_of::<char>())))
    }

    /// Compact JSON. Serializing stops just past `max_bytes`, so a huge value is never written out.
    pub(crate) fn serialized<T: Serialize + ?Sized>(
        value: &T,
        max_bytes: usize,
    ) -> Result<Self, ToolError> {
        let mut buffer = Bounded {
            bytes: Vec::with_capacity(128),
            max_bytes,
        };
        let written = serde_json::to_writer(&mut buffer, value);
        buffer.into_content(written)
    }

    /// Cuts what is over the limits, and tells the model so.
    #[inline]
    pub(crate) fn cap(&mut self, max_text_bytes: usize, max_image_bytes: usize) {
        if self.text.len() > max_text_bytes || !self.images.is_empty() {
            self.cut_to(max_text_bytes, max_image_bytes);
        }
    }

    #[cold]
    fn cut_to(&mut self, max_text_bytes: usize, mut image_room: usize) {
        let offered = self.images.len();
        self.images.retain(|image| {
            let room = image_room.checked_sub(image.data.len());
            image_room = room.unwrap_or(image_room);
            room.is_some()
        });
        let mut notice = String::new();
        if self.images.len() < offered {
            let _ = write!(
                notice,
                "\n[{} image(s) left out: too large.]",
                offered - self.images.len()
            );
        }
        if self.text.len() + notice.len() > max_text_bytes {
            notice.push_str("\n[The result is too long and was cut here.]");
        }
        if !notice.is_empty() {
            let kept = prefix(&self.text, max_text_bytes.saturating_sub(notice.len()));
            self.text = [kept, &notice].concat();
            self.json = false;
            self.cut = true;
        }
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<Image> for Content {
    fn from(image: Image) -> Self {
        Self::default().with_image(image)
    }
}

/// An image in a tool's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    media_type: String,
    data: String,
}

impl Image {
    /// An image from its media type, such as `image/png`, and the bytes of its file.
    pub fn new(media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self::from_base64(
            media_type,
            base64::engine::general_purpose::STANDARD.encode(bytes),
        )
    }

    /// An image whose file is already in standard base64.
    pub fn from_base64(media_type: impl Into<String>, data: impl Into<String>) -> Self {
        Self {
            media_type: media_type.into(),
            data: data.into(),
        }
    }

    /// The media type, such as `image/png`.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The file in standard base64.
    pub fn base64(&self) -> &str {
        &self.data
    }
}

/// A buffer that fails once it holds a whole character more than `max_bytes`.
struct Bounded {
    bytes: Vec<u8>,
    max_bytes: usize,
}

impl Bounded {
    fn into_content(self, written: serde_json::Result<()>) -> Result<Content, ToolError> {
        if self.bytes.len() > self.max_bytes {
            return Ok(Content::text(String::from_utf8_lossy(&self.bytes)));
        }
        written.map_err(ToolError::internal)?;
        let text = String::from_utf8(self.bytes).map_err(ToolError::internal)?;
        Ok(Content {
            text,
            json: true,
            ..Content::default()
        })
    }
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        let room = self.max_bytes.saturating_add(size_of::<char>()) - self.bytes.len();
        if bytes.len() > room {
            self.bytes.extend_from_slice(&bytes[..room]);
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
