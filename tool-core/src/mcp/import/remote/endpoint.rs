//! Sending requests to one URL, with credentials that go nowhere else.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response, StatusCode, Url, redirect};
use tokio::sync::Mutex;

use super::HttpError;
use super::credentials::{Credentials, Renew};
use crate::{BoxError, ToolError};

const MAX_REDIRECTS: usize = 5;

/// Hiding a shorter token would garble a message and protect nothing.
const SHORTEST_TOKEN: usize = 4;
/// The same goes for a value that may not be a credential at all.
const SHORTEST_VALUE: usize = 8;
/// A shorter part of a path is a word, such as `projects`.
const SHORTEST_SEGMENT: usize = 16;

pub(super) struct Endpoint {
    http: reqwest::Client,
    url: Url,
    token: Mutex<Option<Arc<str>>>,
    renew: Option<Arc<Renew>>,
    /// The parts of the headers and of the URL that may be keys.
    secrets: Arc<[String]>,
}

/// What a server could repeat of one request's credentials.
pub(super) struct Secrets {
    token: Option<Arc<str>>,
    others: Arc<[String]>,
}

impl Endpoint {
    pub(super) fn new(url: &str, credentials: &Credentials) -> Result<Self, BoxError> {
        let url = checked_url(url, !credentials.is_empty())?;
        let mut http = reqwest::Client::builder()
            .default_headers(header_map(&credentials.headers)?)
            .redirect(redirect::Policy::custom(within_origin))
            // A call over a connection that the server has just closed as idle would count as one that may have run.
            .pool_max_idle_per_host(0);
        if is_loopback(&url) {
            // A proxy would read the token, and would then reach its own machine's loopback.
            http = http.no_proxy();
            if url.scheme() == "http" {
                // Otherwise a machine without CA certificates builds no client.
                http = http.tls_certs_only([]);
            }
        }
        let token = credentials.token.as_deref().map(str::trim);
        Ok(Self {
            http: http.build()?,
            secrets: possible_keys(&url, credentials),
            url,
            token: Mutex::new(token.filter(|token| !token.is_empty()).map(Arc::from)),
            renew: credentials.renew.clone(),
        })
    }

    /// Sends a request, and sends it again with a new token if the server refuses the old one.
    pub(super) async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<(Response, Secrets), HttpError> {
        let send_with = |token: &Option<Arc<str>>| {
            let mut request = self.http.request(method.clone(), self.url.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            request.headers(headers.clone()).body(body.clone()).send()
        };
        let mut token = self.token_after(None).await?;
        let mut sent = send_with(&token).await;
        let status = sent.as_ref().ok().map(Response::status);
        if status == Some(StatusCode::UNAUTHORIZED) && self.renew.is_some() {
            token = self.token_after(token).await?;
            sent = send_with(&token).await;
        }
        let response = sent.map_err(|error| HttpError::Client(error.without_url()))?;
        let others = self.secrets.clone();
        Ok((response, Secrets { token, others }))
    }

    /// The token to send. It is renewed if it is still the one that was `refused`, or if there is none.
    async fn token_after(&self, refused: Option<Arc<str>>) -> io::Result<Option<Arc<str>>> {
        let mut token = self.token.lock().await;
        if let Some(renew) = &self.renew
            && token.as_ref().map(Arc::as_ptr) == refused.as_ref().map(Arc::as_ptr)
        {
            let renewed = renew().await.map_err(|cause| {
                let message = "Signing in to this tool's server failed, so the call did not run.";
                io::Error::other(ToolError::unavailable(message).with_source(cause))
            })?;
            *token = Some(renewed.trim().into());
        }
        Ok(token.clone())
    }
}

impl Secrets {
    pub(super) fn hide(&self, text: String) -> String {
        let token = self.token.as_deref();
        let token = token.filter(|token| token.len() >= SHORTEST_TOKEN);
        let others = self.others.iter().map(String::as_str);
        let secrets = token.into_iter().chain(others);
        secrets.fold(text, |text, secret| text.replace(secret, "[hidden]"))
    }
}

/// The URL may hold a key, so no error repeats it.
fn checked_url(text: &str, has_credentials: bool) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok();
    let url = url
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("the URL is malformed; it must look like http://127.0.0.1:8000/mcp")?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    if (has_credentials || has_login) && url.scheme() == "http" && !is_loopback(&url) {
        return Err("credentials are not sent unencrypted to another machine: use https");
    }
    Ok(url)
}

/// Servers print `0.0.0.0` as their address, and connecting to it is loopback.
fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}

/// Follows only a redirect that repeats the request at the same scheme, host and port.
fn within_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let repeats = matches!(attempt.status().as_u16(), 307 | 308);
    let target = attempt.url().origin();
    let stays = attempt.previous().iter().all(|url| url.origin() == target);
    if repeats && stays && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

fn header_map(headers: &[(String, String)]) -> Result<HeaderMap, String> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        // A malformed name may be a whole header, with its value.
        let name = HeaderName::try_from(name).map_err(|_| "a header's name is malformed")?;
        let mut value = HeaderValue::try_from(value.trim())
            .map_err(|_| format!("the value of the header {name} is malformed"))?;
        value.set_sensitive(true);
        map.insert(name, value);
    }
    Ok(map)
}

fn possible_keys(url: &Url, credentials: &Credentials) -> Arc<[String]> {
    let values = credentials.headers.iter().map(|(_, value)| value);
    let words = values.flat_map(|value| value.split_whitespace());
    let login = url.password().into_iter().chain([url.username()]);
    let path = url
        .path()
        .split('/')
        .filter(|part| part.len() >= SHORTEST_SEGMENT);
    let as_written = words.chain(login).chain(path);
    let query = url.query_pairs().map(|(_, value)| value.into_owned());
    let parts = as_written.map(str::to_owned).chain(query);
    parts.filter(|part| part.len() >= SHORTEST_VALUE).collect()
}

#[cfg(test)]
mod tests {
    use super::checked_url;

    #[test]
    fn credentials_need_https_or_this_machine() {
        for url in ["https://a.test", "http://localhost", "http://[::1]:1"] {
            assert!(checked_url(url, true).is_ok(), "{url}");
        }
        for url in ["http://a.test", "http://localhost.test"] {
            assert!(checked_url(url, true).is_err(), "{url}");
            assert!(checked_url(url, false).is_ok(), "{url}");
        }
        assert!(checked_url("http://ada:key@a.test", false).is_err());
    }
}
