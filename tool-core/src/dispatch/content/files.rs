//! Images and documents.
//!
//! Their fields serialize as named newtypes. JSON does not show those, but the serializer of results does, and so it
//! finds a file anywhere in a tool's value. A name on the whole struct would be lost under `#[serde(flatten)]`.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize, Serializer};

pub(in crate::dispatch) const MEDIA_TYPE: &str = "$tool_core::MediaType";
pub(in crate::dispatch) const FILE_NAME: &str = "$tool_core::FileName";
pub(in crate::dispatch) const IMAGE_DATA: &str = "$tool_core::ImageData";
pub(in crate::dispatch) const DOCUMENT_DATA: &str = "$tool_core::DocumentData";

/// An image in a tool's result or a user's message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    #[serde(serialize_with = "mark_media_type")]
    media_type: String,
    #[serde(serialize_with = "mark_image_data")]
    data: String,
}

impl Image {
    /// An image from its media type, such as `image/png`, and the bytes of its file.
    pub fn new(media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self {
            media_type: media_type.into(),
            data: STANDARD.encode(bytes),
        }
    }

    /// An image whose file is already in standard base64, on one line or several.
    pub fn from_base64(media_type: impl Into<String>, data: impl Into<String>) -> Self {
        Self {
            media_type: media_type.into(),
            data: on_one_line(data.into()),
        }
    }

    /// The media type, such as `image/png`.
    ///
    /// For a PNG, JPEG, GIF or WebP file it comes from the file's first bytes, whatever was declared, because providers
    /// refuse a request in which the two differ.
    pub fn media_type(&self) -> &str {
        image_type(&self.data).unwrap_or(&self.media_type)
    }

    /// The file in standard base64.
    pub fn base64(&self) -> &str {
        &self.data
    }
}

/// The media type of a PNG, JPEG, GIF or WebP file in base64, by the signature in its first 12 bytes.
pub(crate) fn image_type(base64: &str) -> Option<&'static str> {
    match STANDARD.decode(base64.get(..16)?).ok()?[..] {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', .., b'W', b'E', b'B', b'P'] => Some("image/webp"),
        _ => None,
    }
}

/// A document, such as a PDF, in a user's message or a tool's result.
///
/// ```
/// use tool_core::{Content, Document};
///
/// # let pdf = b"%PDF-1.7";
/// let invoice = Document::new("application/pdf", pdf).with_name("invoice.pdf");
/// let message = Content::text("Is this paid?").with_document(invoice);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    #[serde(serialize_with = "mark_media_type")]
    media_type: String,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        serialize_with = "mark_file_name"
    )]
    name: Option<String>,
    #[serde(serialize_with = "mark_document_data")]
    data: String,
}

impl Document {
    /// A document from its media type, such as `application/pdf`, and the bytes of its file.
    pub fn new(media_type: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self::from_base64(media_type, STANDARD.encode(bytes))
    }

    /// A document whose file is already in standard base64, on one line or several.
    pub fn from_base64(media_type: impl Into<String>, data: impl Into<String>) -> Self {
        Self {
            media_type: media_type.into(),
            name: None,
            data: on_one_line(data.into()),
        }
    }

    /// Gives it the file name that the model sees.
    #[must_use]
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// The file name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The media type, such as `application/pdf`.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// The file in standard base64.
    pub fn base64(&self) -> &str {
        &self.data
    }
}

/// The `base64` program and MIME wrap their lines, and a data URL cannot hold a line break.
fn on_one_line(mut base64: String) -> String {
    if memchr::memchr(b'\n', base64.as_bytes()).is_some() {
        base64.retain(|character| !character.is_ascii_whitespace());
    }
    base64
}

fn mark_media_type<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_newtype_struct(MEDIA_TYPE, text)
}

fn mark_file_name<S: Serializer>(name: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_newtype_struct(FILE_NAME, name)
}

fn mark_image_data<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_newtype_struct(IMAGE_DATA, text)
}

fn mark_document_data<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_newtype_struct(DOCUMENT_DATA, text)
}
