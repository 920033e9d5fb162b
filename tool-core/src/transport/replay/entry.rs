//! The lines of a recording. This is a stored format, so members may be added but not changed.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Request;
use crate::provider::Cloud;
use crate::transport::TransportError;

/// The version that is written and read.
pub(in crate::transport) const VERSION: u32 = 1;

/// The line that each transport writes first. So a model that was never asked has a recording too.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::transport) struct Heading {
    pub(in crate::transport) version: u32,
    pub(in crate::transport) provider: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::transport) host: Option<Cloud>,
}

/// One attempt. It has no URL and no header, since any of them may hold a key.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::transport) struct Entry {
    /// What [`describe`] gives, with any credential hidden.
    pub(in crate::transport) request: Value,
    /// If it does not read back as it was, the [`digest`] of the request as it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::transport) digest: Option<String>,
    /// As much of the response's body as came.
    pub(in crate::transport) response: Bytes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::transport) error: Option<TransportError>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::transport) enum Bytes {
    Text(String),
    Base64(String),
}

impl Bytes {
    pub(in crate::transport) fn new(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(
            |error| Self::Base64(BASE64_STANDARD.encode(error.as_bytes())),
            Self::Text,
        )
    }

    pub(super) fn decode(&self) -> Result<Vec<u8>, TransportError> {
        match self {
            Self::Text(text) => Ok(text.as_bytes().to_vec()),
            Self::Base64(text) => BASE64_STANDARD.decode(text).map_err(TransportError::new),
        }
    }
}

/// All that tells one request from another. Some formats have the model and streaming outside the body.
pub(in crate::transport) fn describe(request: &Request<'_>) -> Result<Value, TransportError> {
    let body = serde_json::to_value(request).map_err(TransportError::new)?;
    Ok(json!({ "model": request.model(), "stream": request.is_streamed(), "body": body }))
}

pub(in crate::transport) fn digest(request: &Value) -> String {
    let mut request = request.clone();
    request.sort_all_objects();
    BASE64_STANDARD.encode(hmac_sha256::Hash::hash(request.to_string().as_bytes()))
}
