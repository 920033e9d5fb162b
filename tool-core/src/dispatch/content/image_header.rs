//! What the first bytes of a PNG, JPEG, GIF or WebP file say. Each function takes the file in base64.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use imagesize::{ImageError, ImageType};

/// The base64 of the 12 bytes by which `imagesize` tells formats apart.
const SIGNATURE_CHARS: usize = 16;

pub(crate) fn media_type(base64: &str) -> Option<&'static str> {
    match imagesize::image_type(&decode_start(base64, SIGNATURE_CHARS)?) {
        Ok(ImageType::Png) => Some("image/png"),
        Ok(ImageType::Jpeg) => Some("image/jpeg"),
        Ok(ImageType::Gif) => Some("image/gif"),
        Ok(ImageType::Webp) => Some("image/webp"),
        _ => None,
    }
}

/// The width and the height in pixels.
pub(crate) fn dimensions(base64: &str) -> Option<(usize, usize)> {
    // A JPEG's size can follow any amount of metadata, so more is decoded until it is found.
    let mut chars = 1024;
    loop {
        match imagesize::blob_size(&decode_start(base64, chars)?) {
            Ok(size) => return Some((size.width, size.height)),
            Err(ImageError::IoError(_)) if chars < base64.len() => chars = chars.saturating_mul(16),
            Err(_) => return None,
        }
    }
}

fn decode_start(base64: &str, chars: usize) -> Option<Vec<u8>> {
    let base64 = base64.as_bytes();
    STANDARD.decode(base64.get(..chars).unwrap_or(base64)).ok()
}
