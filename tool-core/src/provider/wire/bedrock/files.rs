//! Images and documents as Bedrock Converse takes them. The limits are those of botocore's `service-2.json`.

use crate::provider::model_rules::{Family, ModelRules, Support};
use crate::provider::wire::common::json::{Object, object};
use crate::provider::wire::common::media::{
    COMMON_IMAGE_TYPES, File, ImageLimits, MediaRules, PDF, ResultFiles, Source,
};

/// These are 3.75 MB and 4.5 MB in base64.
const MAX_IMAGE_BYTES: usize = 5_000_000;
const MAX_DOCUMENT_BYTES: usize = 6_000_000;
const MAX_DOCUMENTS: usize = 5;
const MAX_NAME_LENGTH: usize = 100;

const DOCUMENT_TYPES: [&str; 5] = [
    PDF,
    "application/msword",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "application/vnd.ms-excel",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
];
/// Bedrock's name for each of [`DOCUMENT_TYPES`].
const DOCUMENT_FORMATS: [&str; 5] = ["pdf", "doc", "docx", "xls", "xlsx"];

pub(super) fn rules(model: &ModelRules) -> MediaRules {
    MediaRules {
        image_types: COMMON_IMAGE_TYPES,
        image_limits: ImageLimits::new(MAX_IMAGE_BYTES, 8000, 20),
        document_types: &DOCUMENT_TYPES,
        // pydantic-ai, `providers/bedrock.py`.
        in_results: match (model.family, model.images) {
            (Family::Claude, _) => ResultFiles::ImagesAndDocuments,
            (_, Support::Yes) => ResultFiles::Images,
            _ => ResultFiles::None,
        },
        image_urls: false,
        document_urls: false,
    }
}

pub(super) fn image(image: File<'_>) -> Object<'_> {
    let format = image.media_type.trim_start_matches("image/");
    object! { "image": object! { "format": format, "source": object! { "bytes": bytes(image) } } }
}

/// The rules let no URL through, so a file's source is always its bytes.
fn bytes(file: File<'_>) -> &str {
    let (Source::Base64(bytes) | Source::Url(bytes)) = file.source;
    bytes
}

/// Writes the documents of one request.
#[derive(Default)]
pub(super) struct Documents {
    count: usize,
}

impl Documents {
    pub(super) fn block<'a>(&mut self, document: File<'a>) -> Object<'a> {
        let known = DOCUMENT_TYPES
            .iter()
            .position(|known| *known == document.media_type);
        let Some(known) = known.filter(|_| bytes(document).len() <= MAX_DOCUMENT_BYTES) else {
            return object! { "text": "[A document was left out: it is too large for this model.]" };
        };
        // The number keeps two documents from having one name.
        self.count += 1;
        let name = format!("{} ({})", legal_name(document.name), self.count);
        let source = object! { "bytes": bytes(document) };
        object! { "document": object! { "name": name, "format": DOCUMENT_FORMATS[known], "source": source } }
    }
}

/// Replaces the documents that are more than one message may have.
pub(super) fn limit_documents(blocks: &mut [Object<'_>]) {
    let documents = blocks.iter_mut().filter(|block| block.has("document"));
    for document in documents.skip(MAX_DOCUMENTS) {
        *document = object! { "text": "[A document was left out: one message cannot have more.]" };
    }
}

/// The name's ASCII words with one space between them. A dot and most other marks are refused.
fn legal_name(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut name = words.join(" ");
    name.truncate(MAX_NAME_LENGTH);
    match name.trim_end() {
        "" => "Document".to_owned(),
        name => name.to_owned(),
    }
}
