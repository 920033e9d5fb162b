//! How the outcome that has ended a run is serialized. It is always a success.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::{Call, Content, Document, Image, Outcome};

#[derive(Serialize, Deserialize)]
struct Success {
    id: String,
    name: String,
    arguments: String,
    text: String,
    images: Vec<Image>,
    documents: Vec<Document>,
    data: Option<Value>,
}

pub(super) fn serialize<S: Serializer>(
    outcome: &Outcome,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let call = outcome.call();
    let success = Success {
        id: call.id().to_owned(),
        name: call.name().to_owned(),
        arguments: call.arguments().to_owned(),
        text: outcome.content().to_owned(),
        images: outcome.images().to_vec(),
        documents: outcome.documents().to_vec(),
        data: outcome.data().cloned(),
    };
    success.serialize(serializer)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Outcome, D::Error> {
    let success = Success::deserialize(deserializer)?;
    let mut content = Content::text(success.text);
    content = success
        .images
        .into_iter()
        .fold(content, Content::with_image);
    content = success
        .documents
        .into_iter()
        .fold(content, Content::with_document);
    content = success.data.into_iter().fold(content, Content::with_data);
    // It was cut to its registry's limits already, which may be wider than the default.
    let mut outcome = Outcome::new(
        &Call::new(success.id, success.name, success.arguments),
        Ok(Content::default()),
    );
    outcome.content = content;
    Ok(outcome)
}
