//! Where each provider listens, and how it takes a key.

use std::net::IpAddr;

use reqwest::Url;

use crate::{Provider, Request, TransportError};

pub(super) fn base_url(provider: Provider, given: Option<&str>) -> Result<Url, TransportError> {
    let text = given.unwrap_or(provider.wire().endpoint().base_url);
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
    provider.wire().endpoint().path
}

pub(super) fn url(base_url: &Url, request: &Request<'_>) -> Url {
    let endpoint = request.provider().wire().endpoint();
    let route = (endpoint.route)(request);
    let mut url = base_url.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(endpoint.path.split('/'));
        // This escapes any slash in a segment, and `?`, `#` and `%`.
        segments.extend(&route.segments);
    }
    if let Some((name, value)) = route.query {
        url.query_pairs_mut().append_pair(name, value);
    }
    url
}

pub(super) fn key_variables(provider: Provider) -> &'static [&'static str] {
    provider.wire().endpoint().key_variables
}

pub(super) fn headers(provider: Provider, key: Option<&str>) -> Vec<(String, String)> {
    let endpoint = provider.wire().endpoint();
    let mut headers = vec![("content-type".to_owned(), "application/json".to_owned())];
    if let Some(key) = key {
        let value = format!("{}{key}", endpoint.key_prefix);
        headers.push((endpoint.key_header.to_owned(), value));
    }
    for &(name, value) in endpoint.headers {
        headers.push((name.to_owned(), value.to_owned()));
    }
    headers
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}
