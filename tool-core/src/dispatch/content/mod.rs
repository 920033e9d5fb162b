//! What a tool hands back to the model, and what a user's message holds.

#[cfg(feature = "conversation")]
pub(super) mod dimensions;
pub(super) mod files;

use std::fmt::Write as _;
use std::io;

use serde_json::Value;

pub(super) use self::files::{DOCUMENT_DATA, FILE_NAME, IMAGE_DATA, MEDIA_TYPE};
pub use self::files::{Document, Image};
use crate::excerpt;

/// The most that the notices about images and documents that were left out add to a text.
pub(super) const LEFT_OUT_NOTICE_BYTES: usize = 96;

/// Text with images and documents: a tool's result, or a user's message.
///
/// ```
/// use tool_core::{Content, Image, serde_json::json};
///
/// # let png = [0x89, b'P', b'N', b'G'];
/// let content = Content::text("Sales by month.")
///     .with_image(Image::new("image/png", png))
///     .with_data(json!({ "rows": 12 }));
/// assert_eq!(content.as_text(), "Sales by month.");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    pub(crate) text: String,
    /// Whether `text` is one whole JSON value, exactly as the tool's value serializes.
    pub(crate) json: bool,
    pub(crate) cut: bool,
    /// Boxed, because most results have none and every result is moved several times.
    extras: Option<Box<Extras>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Extras {
    images: Vec<Image>,
    documents: Vec<Document>,
    data: Option<Value>,
}

impl Content {
    /// Content that reaches the model as this text.
    #[inline]
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            json: false,
            cut: false,
            extras: None,
        }
    }

    /// Adds an image after the text.
    #[must_use]
    pub fn with_image(mut self, image: Image) -> Self {
        self.extras.get_or_insert_default().images.push(image);
        self
    }

    /// Adds a document, such as a PDF, after the text.
    #[must_use]
    pub fn with_document(mut self, document: Document) -> Self {
        self.extras.get_or_insert_default().documents.push(document);
        self
    }

    /// Attaches a value for the application, such as the rows behind a summary. The model never sees it.
    ///
    /// In a result it shares [`max_result_bytes`](crate::Limits::max_result_bytes) with the text, and is left out if
    /// it does not fit.
    #[must_use]
    pub fn with_data(mut self, data: impl Into<Value>) -> Self {
        self.extras.get_or_insert_default().data = Some(data.into());
        self
    }

    /// The text.
    pub fn as_text(&self) -> &str {
        &self.text
    }

    /// The images, in the order in which they were added.
    pub fn images(&self) -> &[Image] {
        self.extras.as_ref().map_or(&[], |extras| &extras.images)
    }

    /// The documents, in the order in which they were added.
    pub fn documents(&self) -> &[Document] {
        self.extras.as_ref().map_or(&[], |extras| &extras.documents)
    }

    /// The value that [`with_data`](Self::with_data) attached.
    pub fn data(&self) -> Option<&Value> {
        self.extras.as_ref()?.data.as_ref()
    }

    pub(super) fn data_mut(&mut self) -> Option<&mut Value> {
        self.extras.as_mut()?.data.as_mut()
    }

    /// Cuts what is over the limits, and tells the model so. Images and documents share `max_file_bytes`.
    #[inline]
    pub(crate) fn cap(&mut self, max_text_bytes: usize, max_file_bytes: usize) {
        if self.text.len() > max_text_bytes || self.extras.is_some() {
            self.cut_to(max_text_bytes, max_file_bytes);
        }
    }

    #[cold]
    fn cut_to(&mut self, mut max_text_bytes: usize, max_file_bytes: usize) {
        let mut notice = String::new();
        if let Some(extras) = &mut self.extras {
            if let Some(data) = &extras.data {
                // A long text leaves some room, so that it does not cost the application a count or an id.
                let beside_text = max_text_bytes.saturating_sub(self.text.len());
                if let Some(length) = json_length(data, beside_text.max(max_text_bytes / 8)) {
                    max_text_bytes -= length;
                } else {
                    extras.data = None;
                    self.cut = true;
                }
            }
            notice = extras.drop_files_over(max_file_bytes);
        }
        if notice.is_empty() && self.text.len() <= max_text_bytes {
            return;
        }
        let kept = excerpt::cut(&self.text, max_text_bytes.saturating_sub(notice.len()));
        self.text = kept.into_owned() + &notice;
        self.json = false;
        self.cut = true;
    }
}

/// The length of a value's JSON, unless that is over `max_bytes`.
fn json_length(value: &Value, max_bytes: usize) -> Option<usize> {
    let mut room = Room(max_bytes);
    serde_json::to_writer(&mut room, value).ok()?;
    Some(max_bytes - room.0)
}

/// A writer that keeps nothing, and fails once it is given more than this many bytes.
struct Room(usize);

impl io::Write for Room {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let left = self.0.checked_sub(bytes.len());
        self.0 = left.ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Extras {
    /// Keeps each file that still fits, and returns what the model is told of the others.
    fn drop_files_over(&mut self, max_bytes: usize) -> String {
        let mut room = max_bytes;
        let mut is_too_large = |base64: &str| {
            let fits = base64.len() <= room;
            if fits {
                room -= base64.len();
            }
            !fits
        };
        let images = self
            .images
            .extract_if(.., |image| is_too_large(image.base64()))
            .count();
        let documents = self
            .documents
            .extract_if(.., |document| is_too_large(document.base64()))
            .count();

        let mut notice = String::new();
        for (count, noun) in [(images, "image"), (documents, "document")] {
            if count > 0 {
                let _ = write!(notice, "\n[{count} {noun}(s) left out: too large.]");
            }
        }
        notice
    }
}

impl<T: Into<String>> From<T> for Content {
    #[inline]
    fn from(text: T) -> Self {
        Self::text(text)
    }
}

impl From<Image> for Content {
    fn from(image: Image) -> Self {
        Self::default().with_image(image)
    }
}

impl From<Document> for Content {
    fn from(document: Document) -> Self {
        Self::default().with_document(document)
    }
}
