//! Where Gemini `generateContent` listens.

use crate::provider::Request;
use crate::provider::host::{Cloud, Host};
use crate::provider::wire::common::endpoint::{
    Endpoint, Found, KeyHeader, Route, not_served, vertex, vertex_models,
};

/// The `-latest` aliases of models exist only in this version (google-genai, README).
const VERSION: &str = "v1beta";

pub(super) fn find(host: Option<&Host>) -> Found {
    match host {
        None => Ok(Endpoint {
            route,
            ..gemini_api("models")
        }),
        Some(Host(Cloud::Vertex { location, .. })) => vertex(location, "v1beta1", route),
        Some(other) => not_served(other),
    }
}

/// The Gemini API at `path`. The variables are those of google-genai's `_api_client.py` and `_base_url.py`.
pub(crate) fn gemini_api(path: &'static str) -> Endpoint {
    Endpoint {
        base_url: Ok(format!(
            "https://generativelanguage.googleapis.com/{VERSION}"
        )),
        base_url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
        version: Some(VERSION),
        path,
        route: |_| Route::default(),
        key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        key_header: KeyHeader::Named("x-goog-api-key"),
        headers: &[],
    }
}

fn route<'a>(request: &'a Request<'_>) -> Route<'a> {
    // Google lists its models with this prefix.
    let model = request.model();
    let mut segments = vertex_models(request, "google");
    segments.push(model.strip_prefix("models/").unwrap_or(model));
    if request.is_streamed() {
        Route {
            segments,
            method: Some("streamGenerateContent"),
            query: Some(("alt", "sse")),
        }
    } else {
        Route {
            segments,
            method: Some("generateContent"),
            query: None,
        }
    }
}
