//! Where Gemini `generateContent` listens.

use crate::provider::Request;
use crate::provider::wire::common::endpoint::{Endpoint, Route};

pub(super) const ENDPOINT: Endpoint = Endpoint {
    base_url: "https://generativelanguage.googleapis.com/v1",
    path: "models",
    route,
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    key_header: "x-goog-api-key",
    key_prefix: "",
    headers: &[],
};

fn route(request: &Request<'_>) -> Route {
    // Google lists its models with this prefix.
    let model = request.model();
    let model = model.strip_prefix("models/").unwrap_or(model);
    if request.is_streamed() {
        Route {
            segments: vec![format!("{model}:streamGenerateContent")],
            query: Some(("alt", "sse")),
        }
    } else {
        Route {
            segments: vec![format!("{model}:generateContent")],
            query: None,
        }
    }
}
