//! Where Gemini `generateContent` listens, on Google's own API and on Vertex AI.

use crate::provider::Request;
use crate::provider::host::{Cloud, Host};
use crate::provider::wire::common::endpoint::{Endpoint, KeyHeader, Route, host_label, not_served};

/// The `-latest` aliases of models exist only in this version (google-genai, README).
const VERSION: &str = "v1beta";

pub(super) fn find(host: Option<&Host>) -> Result<Endpoint, String> {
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

/// Vertex AI, which takes an OAuth token. Its hosts are those of google-genai's `_api_client.py`.
pub(crate) fn vertex(
    location: &str,
    version: &str,
    route: for<'a> fn(&'a Request<'_>) -> Route<'a>,
) -> Result<Endpoint, String> {
    let host = match host_label("location", location)? {
        "global" => "aiplatform.googleapis.com".to_owned(),
        "us" | "eu" => format!("aiplatform.{location}.rep.googleapis.com"),
        _ => format!("{location}-aiplatform.googleapis.com"),
    };
    Ok(Endpoint {
        base_url: Ok(format!("https://{host}/{version}")),
        base_url_variable: None,
        version: None,
        path: "projects",
        route,
        key_variables: &[],
        key_header: KeyHeader::Bearer,
        headers: &[],
    })
}

/// The segments that lead to a publisher's models on Vertex AI. A request for another host has none.
pub(crate) fn vertex_models<'a>(request: &'a Request<'_>, publisher: &'a str) -> Vec<&'a str> {
    match &request.host {
        Some(Host(Cloud::Vertex { project, location })) => {
            vec![
                project,
                "locations",
                location,
                "publishers",
                publisher,
                "models",
            ]
        }
        _ => Vec::new(),
    }
}
