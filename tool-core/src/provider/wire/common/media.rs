//! Which images and documents a request may hold.
//!
//! A history is sent again and again, so one file that the provider refuses would fail every later request.

use std::borrow::Cow;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::conversation::split_data_url;
use crate::conversation::turn::{Body, Turn};
use crate::dispatch::{Document, Image, dimensions, image_type};
use crate::provider::model_rules::{ModelRules, Support};

pub(crate) const PDF: &str = "application/pdf";
pub(crate) const COMMON_IMAGE_TYPES: &[&str] =
    &["image/png", "image/jpeg", "image/webp", "image/gif"];

/// A larger document fills more than a whole request to the Messages API may hold, in base64.
const MAX_DOCUMENT_BYTES: usize = 32_000_000;

/// `%PDF` in base64, as far as no later byte affects it.
const PDF_START: &str = "JVBER";

/// The files that a model takes.
#[derive(Clone, Copy)]
pub(crate) struct MediaRules {
    pub(crate) image_types: &'static [&'static str],
    pub(crate) image_limits: ImageLimits,
    /// Any other document goes as text if it is text.
    pub(crate) document_types: &'static [&'static str],
    pub(crate) in_results: ResultFiles,
    /// Whether the provider fetches an image from a URL.
    pub(crate) image_urls: bool,
    pub(crate) document_urls: bool,
}

/// The files that a tool's result may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResultFiles {
    None,
    Images,
    ImagesAndDocuments,
}

#[derive(Clone, Copy)]
pub(crate) struct ImageLimits {
    pub(crate) base64_bytes: usize,
    /// Pixels, in width or height.
    pub(crate) side: usize,
    /// Images in one request.
    pub(crate) count: usize,
    /// The lower limit on images in one request, once one of them has a side over `large_side`.
    pub(crate) count_with_large: usize,
    pub(crate) large_side: usize,
}

impl ImageLimits {
    /// Limits that do not depend on whether an image is large.
    pub(crate) const fn new(base64_bytes: usize, side: usize, count: usize) -> Self {
        Self {
            base64_bytes,
            side,
            count,
            count_with_large: count,
            large_side: side,
        }
    }
}

/// An image or a document.
#[derive(Clone, Copy)]
pub(crate) struct File<'a> {
    /// Empty for a URL.
    pub(crate) media_type: &'a str,
    /// Empty if it has none.
    pub(crate) name: &'a str,
    pub(crate) source: Source<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Base64(&'a str),
    Url(&'a str),
}

impl<'a> File<'a> {
    /// A file at a URL, which may be a `data:` URL.
    pub(crate) fn at(url: &'a str, name: &'a str) -> Self {
        match split_data_url(url) {
            Some((media_type, data)) => Self {
                media_type,
                name,
                source: Source::Base64(data),
            },
            None => Self {
                media_type: "",
                name,
                source: Source::Url(url),
            },
        }
    }

    /// Its URL, or a `data:` URL that holds it.
    pub(crate) fn url(self) -> Cow<'a, str> {
        match self.source {
            Source::Base64(data) => format!("data:{};base64,{data}", self.media_type).into(),
            Source::Url(url) => url.into(),
        }
    }

    /// Its name, for a format that requires one.
    pub(crate) fn name_or_default(self) -> &'a str {
        if self.name.is_empty() {
            "document.pdf"
        } else {
            self.name
        }
    }

    /// Its longer side in pixels, or 0 if that cannot be read.
    fn longer_side(self) -> usize {
        let Source::Base64(data) = self.source else {
            return 0;
        };
        dimensions(data).map_or(0, |(width, height)| width.max(height))
    }

    /// The document's name and content, if it is text.
    fn as_text(self) -> Option<String> {
        let Source::Base64(data) = self.source else {
            return None;
        };
        let is_text = self.media_type.starts_with("text/")
            || ["json", "xml", "yaml"]
                .iter()
                .any(|end| self.media_type.ends_with(end));
        if !is_text {
            return None;
        }
        let content = String::from_utf8(STANDARD.decode(data).ok()?).ok()?;
        match self.name {
            "" => Some(format!("[A document follows.]\n{content}")),
            name => Some(format!("[The document {name:?} follows.]\n{content}")),
        }
    }
}

impl<'a> From<&'a Image> for File<'a> {
    fn from(image: &'a Image) -> Self {
        Self {
            media_type: image.media_type(),
            name: "",
            source: Source::Base64(image.base64()),
        }
    }
}

impl<'a> From<&'a Document> for File<'a> {
    fn from(document: &'a Document) -> Self {
        Self {
            media_type: document.media_type(),
            name: document.name().unwrap_or_default(),
            source: Source::Base64(document.base64()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Message,
    Result,
}

/// What is sent of a document.
pub(crate) enum SentDocument<'a> {
    File(File<'a>),
    Text(String),
    Nothing,
}

/// Decides on the files of one request, in their order.
pub(crate) struct MediaFilter {
    rules: MediaRules,
    /// How many more of the oldest images must be left out to keep within the limit on their number.
    surplus: usize,
}

impl MediaFilter {
    pub(crate) fn new(rules: MediaRules, turns: &[Turn]) -> Self {
        let mut images = Vec::new();
        for block in turns.iter().flat_map(|turn| &turn.blocks) {
            match &block.body {
                Body::Image(url) => images.extend(rules.image(File::at(url, ""), Place::Message)),
                Body::Call(_, result) if !result.is_shortened() => {
                    let shown = result.images.iter();
                    images
                        .extend(shown.filter_map(|image| rules.image(image.into(), Place::Result)));
                }
                _ => {}
            }
        }
        let limits = rules.image_limits;
        let is_large = |image: &File<'_>| image.longer_side() > limits.large_side;
        let has_large = images.len() > limits.count_with_large && images.iter().any(is_large);
        let limit = if has_large {
            limits.count_with_large
        } else {
            limits.count
        };
        // Leaving an image out costs the cache, so half of them go at a time.
        let surplus = images
            .len()
            .saturating_sub(limit)
            .next_multiple_of(limit.div_ceil(2));
        Self { rules, surplus }
    }

    pub(crate) fn image<'a>(&mut self, image: File<'a>, place: Place) -> Option<File<'a>> {
        let image = self.rules.image(image, place)?;
        if self.surplus > 0 {
            self.surplus -= 1;
            return None;
        }
        Some(image)
    }

    pub(crate) fn document<'a>(&self, document: File<'a>, place: Place) -> SentDocument<'a> {
        let has_place =
            place == Place::Message || self.rules.in_results == ResultFiles::ImagesAndDocuments;
        let is_taken = match document.source {
            Source::Url(url) => self.rules.document_urls && is_web_url(url),
            Source::Base64(data) => {
                self.rules.document_types.contains(&document.media_type)
                    && (document.media_type != PDF || data.starts_with(PDF_START))
                    && data.len() <= MAX_DOCUMENT_BYTES
                    && is_base64(data)
            }
        };
        if has_place && is_taken {
            return SentDocument::File(document);
        }
        document
            .as_text()
            .map_or(SentDocument::Nothing, SentDocument::Text)
    }
}

impl MediaRules {
    /// These rules, without the files that the model is known to refuse.
    pub(super) fn for_model(mut self, model: &ModelRules) -> Self {
        let takes_files = model.images != Support::No;
        if !takes_files {
            self.image_types = &[];
        }
        if !takes_files || !model.documents {
            self.document_types = &[];
        }
        self.image_urls &= takes_files && model.fetches_urls;
        self.document_urls &= takes_files && model.fetches_urls;
        self
    }

    /// The image with the media type that its own bytes give, if the model takes it.
    fn image<'a>(&self, mut image: File<'a>, place: Place) -> Option<File<'a>> {
        if place == Place::Result && self.in_results == ResultFiles::None {
            return None;
        }
        let is_taken = match image.source {
            Source::Url(url) => self.image_urls && is_web_url(url),
            Source::Base64(data) => {
                image.media_type = image_type(data)?;
                self.image_types.contains(&image.media_type)
                    && data.len() <= self.image_limits.base64_bytes
                    && image.longer_side() <= self.image_limits.side
                    && is_base64(data)
            }
        };
        is_taken.then_some(image)
    }
}

/// Whether the text is standard base64 of at least one byte. A file that was cut off usually is not.
fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let is_padded = text.len().is_multiple_of(4) && text.len() - digits.len() <= 2;
    !digits.is_empty() && is_padded && digits.bytes().all(is_digit)
}

fn is_web_url(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}
