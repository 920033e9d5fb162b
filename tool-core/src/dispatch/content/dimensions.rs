//! The size that an image's header gives.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageError;

use super::Image;

impl Image {
    /// The width and the height in pixels, if the file is a PNG, JPEG, GIF or WebP whose header can be read.
    pub fn dimensions(&self) -> Option<(usize, usize)> {
        dimensions(self.base64())
    }
}

/// The width and the height in pixels.
pub(crate) fn dimensions(base64: &str) -> Option<(usize, usize)> {
    // A JPEG's size can follow any amount of metadata, so more is decoded until it is found.
    let mut chars = 1024;
    loop {
        let start = base64.as_bytes().get(..chars).unwrap_or(base64.as_bytes());
        match imagesize::blob_size(&STANDARD.decode(start).ok()?) {
            Ok(size) => return Some((size.width, size.height)),
            Err(ImageError::IoError(_)) if chars < base64.len() => chars = chars.saturating_mul(16),
            Err(_) => return None,
        }
    }
}
