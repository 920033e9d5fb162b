//! Sending requests to one URL, with credentials that go nowhere else.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Method, Response, StatusCode, Url};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::HttpError;
use super::credentials::{Credentials, Renew};
use crate::mcp::import::session::not_run;
use crate::net::{self, Secrets};
use crate::{BoxError, ToolError};

pub(super) struct Endpoint {
    http: reqwest::Client,
    url: Url,
    token: Mutex<Token>,
    renew: Option<Arc<Renew>>,
    /// The parts of the headers and of the URL that may be keys.
    secrets: Secrets,
    /// How long connecting or renewing may take. At the call's own deadline, it would count as one that may have run.
    patience: Duration,
}

struct Token {
    value: Option<Arc<str>>,
    /// When renewing it last failed. The requests that were waiting then do not try again.
    failed: Option<Instant>,
}

impl Endpoint {
    pub(super) fn new(
        url: &str,
        credentials: &Credentials,
        patience: Duration,
    ) -> Result<Self, String> {
        let url = checked_url(url, !credentials.is_empty())?;
        let mut secrets = Secrets::default();
        let mut headers = HeaderMap::new();
        for (name, value) in &credentials.headers {
            secrets.add_header(value);
            headers.extend([net::header(name, value)?]);
        }
        let http = reqwest::Client::builder()
            .default_headers(headers)
            .connect_timeout(patience)
            // A call over a connection that the server has just closed as idle would count as one that may have run.
            .pool_max_idle_per_host(0);
        let http = net::build_client(http, &url)?;
        secrets.add_url(&url, &http);
        let token = credentials.token.as_deref().map(str::trim);
        let token = Token {
            value: token.filter(|token| !token.is_empty()).map(Arc::from),
            failed: None,
        };
        Ok(Self {
            http,
            url,
            token: Mutex::new(token),
            renew: credentials.renew.clone(),
            secrets,
            patience,
        })
    }

    /// Sends a request, and sends it again with a new token if the server refuses the old one. The secrets are what the
    /// server could repeat of it.
    pub(super) async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<(Response, Secrets), HttpError> {
        let send_with = async |token: Option<&str>| {
            let mut request = self.http.request(method.clone(), self.url.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }
            let request = request.headers(headers.clone()).body(body.clone());
            request.send().await.map_err(|error| self.failure(error))
        };
        let mut token = self.token_after(None).await?;
        let mut response = send_with(token.as_deref()).await?;
        if response.status() == StatusCode::UNAUTHORIZED && self.renew.is_some() {
            token = self.token_after(token).await?;
            response = send_with(token.as_deref()).await?;
        }
        let mut secrets = self.secrets.clone();
        secrets.add_key(token.as_deref().unwrap_or_default());
        Ok((response, secrets))
    }

    /// The token to send. It is renewed if it is still the one that was `refused`, or if there is none.
    async fn token_after(&self, refused: Option<Arc<str>>) -> io::Result<Option<Arc<str>>> {
        let asked = Instant::now();
        let renewing = async {
            let mut token = self.token.lock().await;
            if let Some(renew) = &self.renew
                && token.value.as_ref().map(Arc::as_ptr) == refused.as_ref().map(Arc::as_ptr)
            {
                if token.failed > Some(asked) {
                    return Err("renewing the token has just failed".into());
                }
                let renewed = renew().await;
                token.failed = renewed.is_err().then(Instant::now);
                token.value = Some(renewed?.trim().into());
            }
            Ok(token.value.clone())
        };
        let token = timeout(self.patience, renewing).await;
        let token = token.unwrap_or_else(|_| Err("the token was not renewed in time".into()));
        token.map_err(|cause: BoxError| {
            io::Error::other(not_run("could not be signed in to").with_source(cause))
        })
    }

    fn failure(&self, error: reqwest::Error) -> io::Error {
        let error = error.without_url();
        let failure = if error.is_connect() || error.is_builder() {
            not_run("cannot be reached")
        } else {
            ToolError::unknown_outcome()
        };
        io::Error::other(failure.with_source(net::describe_failure(&error, &self.url)))
    }
}

/// The URL may hold a key, so no error repeats it.
fn checked_url(text: &str, has_credentials: bool) -> Result<Url, &'static str> {
    let url = net::parse_url(text)
        .ok_or("the URL is malformed; it must look like http://127.0.0.1:8000/mcp")?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    if (has_credentials || has_login) && net::is_exposed(&url) {
        return Err("credentials are not sent unencrypted to another machine: use https");
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::checked_url;

    #[test]
    fn credentials_need_https_or_this_machine() {
        assert!(checked_url("https://a.test", true).is_ok());
        assert!(checked_url("http://a.test", false).is_ok());
        assert!(checked_url("http://a.test", true).is_err());
        assert!(checked_url("http://ada:key@a.test", false).is_err());
    }
}
