//! Where each provider listens, and how it takes a key.

use std::net::IpAddr;

use reqwest::Url;

use crate::{Provider, Request, TransportError};

/// The newest version refuses a temperature, and compatible servers know only this one.
const ANTHROPIC_VERSION: &str = "2023-06-01";

pub(super) fn base_url(provider: Provider, given: Option<&str>) -> Result<Url, TransportError> {
    let text = given.unwrap_or(match provider {
        Provider::OpenAiChat | Provider::OpenAiResponses => "https://api.openai.com/v1",
        Provider::Anthropic => "https://api.anthropic.com/v1",
        Provider::Mistral => "https://api.mistral.ai/v1",
        Provider::Gemini => "https://generativelanguage.googleapis.com/v1",
    });
    // The URL may hold a credential, so no error repeats it.
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            TransportError::new(
                "the base URL is malformed; it must look like http://127.0.0.1:8080/v1",
            )
        })?;
    let path = format!("/{}", path(provider));
    if url.path().trim_end_matches('/').ends_with(&path) {
        return Err(TransportError::new(format_args!(
            "the base URL must end before {path}"
        )));
    }
    Ok(url)
}

pub(super) fn path(provider: Provider) -> &'static str {
    match provider {
        Provider::OpenAiChat | Provider::Mistral => "chat/completions",
        Provider::OpenAiResponses => "responses",
        Provider::Anthropic => "messages",
        Provider::Gemini => "models",
    }
}

pub(super) fn url(base_url: &Url, request: &Request<'_>) -> Url {
    let mut url = base_url.clone();
    let is_gemini = request.provider() == Provider::Gemini;
    if let Ok(mut segments) = url.path_segments_mut() {
        segments
            .pop_if_empty()
            .extend(path(request.provider()).split('/'));
        if is_gemini {
            // Google lists its models with this prefix. `push` escapes any other slash, and `?`, `#` and `%`.
            let model = request
                .model()
                .strip_prefix("models/")
                .unwrap_or(request.model());
            let method = if request.is_streamed() {
                "streamGenerateContent"
            } else {
                "generateContent"
            };
            segments.push(&format!("{model}:{method}"));
        }
    }
    if is_gemini && request.is_streamed() {
        url.query_pairs_mut().append_pair("alt", "sse");
    }
    url
}

/// In the order in which the provider's SDK reads them.
pub(super) fn key_variables(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::OpenAiChat | Provider::OpenAiResponses => &["OPENAI_API_KEY"],
        Provider::Anthropic => &["ANTHROPIC_API_KEY"],
        Provider::Mistral => &["MISTRAL_API_KEY"],
        Provider::Gemini => &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    }
}

pub(super) fn headers(provider: Provider, key: Option<&str>) -> Vec<(String, String)> {
    let key = key.map(|key| match provider {
        Provider::Anthropic => ("x-api-key", key.to_owned()),
        Provider::Gemini => ("x-goog-api-key", key.to_owned()),
        Provider::OpenAiChat | Provider::OpenAiResponses | Provider::Mistral => {
            ("authorization", format!("Bearer {key}"))
        }
    });
    let version = (provider == Provider::Anthropic)
        .then(|| ("anthropic-version", ANTHROPIC_VERSION.to_owned()));
    let headers = [
        Some(("content-type", "application/json".to_owned())),
        key,
        version,
    ];
    headers
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}
