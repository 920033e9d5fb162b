//! A tool's result as one provider may see it.

use std::borrow::Cow;
use std::sync::Arc;

use super::json::{Json, Object, object};
use super::media::{File, MediaFilter, Place, SentDocument};
use super::view::CallView;
use crate::dispatch::{Document, Image};

/// Some providers refuse an empty result, and models take one for the end of their turn.
const NO_OUTPUT: &str = "[The tool gave no output.]";

/// One result, with the id and name that its call has in the same request.
pub(crate) struct ResultView<'a> {
    pub(crate) id: Cow<'a, str>,
    pub(crate) name: Cow<'a, str>,
    /// It is blank only if there are files. It tells the model of any file that was left out.
    pub(crate) text: Cow<'a, str>,
    pub(crate) images: Vec<File<'a>>,
    pub(crate) documents: Vec<File<'a>>,
    pub(crate) is_error: bool,
    /// The deferred tools that this result of a search loads.
    pub(crate) found_tools: &'a [Arc<str>],
}

impl<'a> ResultView<'a> {
    pub(crate) fn new(call: &CallView<'a>, text: Cow<'a, str>, is_error: bool) -> Self {
        Self {
            id: call.id.clone(),
            name: call.name.clone(),
            text,
            images: Vec::new(),
            documents: Vec::new(),
            is_error,
            found_tools: &[],
        }
    }

    /// Completes the result with those of its files that the model takes.
    pub(crate) fn with_files(
        mut self,
        images: &'a [Image],
        documents: &'a [Document],
        media: &mut MediaFilter,
    ) -> Self {
        let taken = images
            .iter()
            .filter_map(|image| media.image(image.into(), Place::Result));
        self.images = taken.collect();
        self.note_left_out(images.len() - self.images.len(), "image");

        let mut left_out = 0;
        for document in documents {
            match media.document(document.into(), Place::Result) {
                SentDocument::File(file) => self.documents.push(file),
                SentDocument::Text(text) => self.add_line(&text),
                SentDocument::Nothing => left_out += 1,
            }
        }
        self.note_left_out(left_out, "document");

        if !self.has_files() && self.text.trim().is_empty() {
            self.text = NO_OUTPUT.into();
        }
        self
    }

    pub(crate) fn has_files(&self) -> bool {
        !self.images.is_empty() || !self.documents.is_empty()
    }

    /// The result's files, each written as a block.
    pub(crate) fn file_blocks(
        &self,
        image: fn(File<'a>) -> Object<'a>,
        document: fn(File<'a>) -> Object<'a>,
    ) -> impl Iterator<Item = Object<'a>> {
        let images = self.images.iter().copied().map(image);
        images.chain(self.documents.iter().copied().map(document))
    }

    /// Plain text if there are no files. Otherwise a list of blocks, whose text has the type `text_type`.
    pub(crate) fn content(
        &self,
        text_type: &'static str,
        image: fn(File<'a>) -> Object<'a>,
        document: fn(File<'a>) -> Object<'a>,
    ) -> Json<'a> {
        if !self.has_files() {
            return self.text.clone().into();
        }
        let mut blocks = Vec::new();
        if !self.text.trim().is_empty() {
            blocks.push(object! { "type": text_type, "text": self.text.clone() });
        }
        blocks.extend(self.file_blocks(image, document));
        blocks.into_iter().collect()
    }

    pub(crate) fn add_line(&mut self, line: &str) {
        let text = self.text.to_mut();
        if !text.is_empty() {
            text.push('\n');
        }
        text.push_str(line);
    }

    fn note_left_out(&mut self, count: usize, kind: &str) {
        if count > 0 {
            self.add_line(&format!(
                "[{count} {kind}(s) left out: they cannot be sent to this model.]"
            ));
        }
    }
}
