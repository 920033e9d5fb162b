//! A tool's result as one provider may see it.

use std::borrow::Cow;

use super::json::{Json, object};
use crate::dispatch::Image;

/// One result, with the id and name that its call has in the same request.
pub(crate) struct ResultView<'a> {
    pub(crate) id: Cow<'a, str>,
    pub(crate) name: Cow<'a, str>,
    pub(crate) text: Cow<'a, str>,
    pub(crate) images: &'a [Image],
    pub(crate) is_error: bool,
}

/// What is sent of a result.
pub(crate) struct ResultContent<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) images: Vec<&'a Image>,
}

impl<'a> ResultView<'a> {
    /// The text, and the images of these media types. The text says how many others were left out.
    pub(crate) fn content(&self, media_types: &[&str]) -> ResultContent<'a> {
        let is_taken = |image: &&Image| media_types.contains(&image.media_type());
        let images: Vec<_> = self.images.iter().filter(is_taken).collect();
        let left_out = self.images.len() - images.len();
        let mut text = self.text.clone();
        if left_out > 0 {
            let gap = if text.is_empty() { "" } else { "\n" };
            let note =
                format!("[{left_out} image(s) left out: they cannot be sent to this model.]");
            text = format!("{text}{gap}{note}").into();
        }
        ResultContent { text, images }
    }
}

impl<'a> ResultContent<'a> {
    /// Plain text if there are no images. Otherwise a list of blocks, whose text has the type `text_type`.
    pub(crate) fn into_blocks(
        self,
        text_type: &'static str,
        image_block: fn(&'a Image) -> Json<'a>,
    ) -> Json<'a> {
        if self.images.is_empty() {
            return self.text.into();
        }
        let mut blocks = Vec::new();
        if !self.text.trim().is_empty() {
            blocks.push(object! { "type": text_type, "text": self.text }.into());
        }
        blocks.extend(self.images.into_iter().map(image_block));
        Json::Array(blocks)
    }
}
