//! Where Anthropic Messages listens.

use crate::provider::Request;
use crate::provider::host::{Cloud, Host};
use crate::provider::wire::common::endpoint::{Endpoint, KeyHeader, Route, not_served};
use crate::provider::wire::gemini::endpoint::{vertex, vertex_models};

/// The newest version refuses a temperature, and compatible servers know only this one.
const VERSION: &str = "2023-06-01";

/// The variables are those of anthropic-sdk-python's `_client.py`.
pub(super) fn find(host: Option<&Host>) -> Result<Endpoint, String> {
    match host {
        None => Ok(Endpoint {
            base_url: Ok("https://api.anthropic.com/v1".to_owned()),
            base_url_variable: Some("ANTHROPIC_BASE_URL"),
            version: Some("v1"),
            path: "messages",
            route: |_| Route::default(),
            key_variables: &["ANTHROPIC_API_KEY"],
            key_header: KeyHeader::Named("x-api-key"),
            headers: &[("anthropic-version", VERSION)],
        }),
        Some(Host(Cloud::Vertex { location, .. })) => vertex(location, "v1", vertex_route),
        Some(other) => not_served(other),
    }
}

/// Vertex takes the model in the URL (anthropic-sdk-python, `_cloud_clients/vertex/_client.py`).
fn vertex_route<'a>(request: &'a Request<'_>) -> Route<'a> {
    let mut segments = vertex_models(request, "anthropic");
    segments.push(request.model());
    let method = if request.is_streamed() {
        "streamRawPredict"
    } else {
        "rawPredict"
    };
    Route {
        segments,
        method: Some(method),
        query: None,
    }
}
