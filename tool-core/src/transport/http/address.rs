//! The URL that a request goes to.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;

use super::variable;
use crate::provider::wire::common::endpoint::Endpoint;
use crate::transport::TransportError;
use crate::{Request, net};

/// What is escaped in a segment of a path. An `@` is not, since it sets off the version in some models' names.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'@');

/// The base URL that was given, or else the environment's, or else the provider's own.
pub(super) fn base_url(endpoint: &Endpoint, given: Option<&str>) -> Result<Url, TransportError> {
    let url = match given {
        Some(text) => parse(text, "the base URL")?,
        None => match from_environment(endpoint) {
            Some(url) => with_version(url?, endpoint.version),
            None => own_url(endpoint)?,
        },
    };
    let path = format!("/{}", endpoint.path);
    if url.path().trim_end_matches('/').ends_with(&path) {
        return Err(TransportError::new(format_args!(
            "the base URL must end before {path}"
        )));
    }
    Ok(url)
}

pub(super) fn own_url(endpoint: &Endpoint) -> Result<Url, TransportError> {
    let text = endpoint.base_url.as_ref().map_err(TransportError::new)?;
    parse(text, "the provider's URL")
}

/// The URL in the variable that the provider's SDK reads beside the key, if it is set.
pub(super) fn from_environment(endpoint: &Endpoint) -> Option<Result<Url, TransportError>> {
    let name = endpoint.base_url_variable?;
    Some(parse(&variable(name)?, name))
}

/// The URL may hold a credential, so the error does not repeat it.
fn parse(text: &str, name: &str) -> Result<Url, TransportError> {
    net::parse_url(text).ok_or_else(|| {
        TransportError::new(format_args!(
            "{name} is malformed; it must look like http://127.0.0.1:8080/v1"
        ))
    })
}

/// Some SDKs add the API's version to their variable's URL. People write it with and without.
fn with_version(mut url: Url, version: Option<&str>) -> Url {
    let path = url.path().trim_end_matches('/');
    let last_segment = path.rsplit('/').next().unwrap_or_default();
    if let Some(version) = version
        && !last_segment.starts_with("v1")
    {
        url.set_path(&format!("{path}/{version}"));
    }
    url
}

/// Adds the endpoint's path and the request's route to the base URL, whose query is kept.
pub(super) fn url(
    base_url: &Url,
    endpoint: &Endpoint,
    request: &Request<'_>,
) -> Result<Url, TransportError> {
    let route = (endpoint.route)(request);
    let mut path = format!(
        "{}/{}",
        base_url.path().trim_end_matches('/'),
        endpoint.path
    );
    for segment in &route.segments {
        // No escape keeps a URL from reading these as steps through the path.
        if matches!(*segment, "" | "." | "..") {
            return Err(TransportError::new(
                "the name of the model or project is empty, or is only dots",
            ));
        }
        path.push('/');
        path.extend(utf8_percent_encode(segment, ESCAPED));
    }
    if let Some(method) = route.method {
        path.push(':');
        path.push_str(method);
    }

    let mut url = base_url.clone();
    url.set_path(&path);
    if let Some((name, value)) = route.query {
        url.query_pairs_mut().append_pair(name, value);
    }
    Ok(url)
}

/// Whether `url` is `base` or lies below it. The path counts, since one gateway's host serves many accounts.
pub(super) fn is_within(url: &Url, base: &Url) -> bool {
    let rest = url.path().strip_prefix(base.path().trim_end_matches('/'));
    let is_below = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    url.origin() == base.origin() && is_below
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn a_url_is_within_a_base_only_below_its_whole_path() {
        let base = parsed("https://relay.test/ours/");
        assert!(is_within(&parsed("https://relay.test/ours"), &base));
        assert!(is_within(&parsed("https://RELAY.test:443/ours/v1"), &base));
        let others = [
            "https://relay.test/ours-too",
            "https://relay.test/ours/../theirs",
            "https://relay.test:8443/ours",
            "http://relay.test/ours",
            "https://relay.test@other.test/ours",
        ];
        for url in others {
            assert!(!is_within(&parsed(url), &base), "{url}");
        }
    }
}
