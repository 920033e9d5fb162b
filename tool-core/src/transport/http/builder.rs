//! Setting up the HTTP transport.

use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, StatusCode, Url, redirect};

use super::{Http, Inner, Secrets, endpoint, root_cause};
use crate::{Provider, TransportError};

const MAX_REDIRECTS: usize = 5;

/// The settings of an [`Http`] transport.
#[must_use]
pub struct HttpBuilder {
    provider: Provider,
    base_url: Option<String>,
    key: Option<String>,
    headers: Vec<(String, String)>,
    client: Option<ClientBuilder>,
    connect_timeout: Duration,
    silence_timeout: Duration,
    total_timeout: Duration,
    max_body_bytes: usize,
}

impl HttpBuilder {
    pub(super) fn new(provider: Provider) -> Self {
        Self {
            provider,
            base_url: None,
            key: None,
            headers: Vec::new(),
            client: None,
            connect_timeout: Duration::from_secs(5),
            silence_timeout: Duration::from_secs(10 * 60),
            total_timeout: Duration::from_secs(60 * 60),
            max_body_bytes: 64 << 20,
        }
    }

    /// Sends to a relay or a local server, which may need no key.
    ///
    /// The URL ends before `/chat/completions`, `/responses`, `/messages` or `/models`, as `http://127.0.0.1:8080/v1`
    /// does. Its query is kept.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self {
            base_url: Some(url.into()),
            ..self
        }
    }

    /// Uses this key rather than the environment's. With `""`, no key is sent.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self {
            key: Some(key.into()),
            ..self
        }
    }

    /// Adds a header to every request, in place of a built-in one of that name. Its value is guarded like a key.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Uses your own client, with its proxies, certificates and pool. Its time-outs and redirects are set here.
    ///
    /// It is taken as a builder because a finished client's redirects cannot be stopped, and would carry a key in any
    /// header but `Authorization` to another host.
    pub fn client(self, client: ClientBuilder) -> Self {
        Self {
            client: Some(client),
            ..self
        }
    }

    /// How long connecting may take: 5 s.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self {
            connect_timeout,
            ..self
        }
    }

    /// How long the server may send nothing: 10 minutes, since an unstreamed reply is silent until it is whole.
    pub fn silence_timeout(self, silence_timeout: Duration) -> Self {
        Self {
            silence_timeout,
            ..self
        }
    }

    /// How long one attempt may take in all: an hour. This ends a stream that sends only keep-alives.
    pub fn total_timeout(self, total_timeout: Duration) -> Self {
        Self {
            total_timeout,
            ..self
        }
    }

    /// How large a response may be, streamed or not: 64 MiB.
    pub fn max_body_bytes(self, max_body_bytes: usize) -> Self {
        Self {
            max_body_bytes,
            ..self
        }
    }

    /// The transport. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If the URL, the key or a header is malformed, the provider's own API has no key, or TLS cannot be set up.
    pub fn build(self) -> Result<Http, TransportError> {
        let provider = self.provider;
        let base_url = endpoint::base_url(provider, self.base_url.as_deref())?;
        let key = self.find_key(&base_url);
        if let (Err(advice), None, None) = (&key, &self.key, &self.base_url) {
            return Err(TransportError::new(advice));
        }
        let mut headers = header_map(&endpoint::headers(provider, key.as_deref().ok()))?;
        headers.extend(header_map(&self.headers)?);

        let own_client = || {
            let client =
                Client::builder().user_agent(concat!("tool-core/", env!("CARGO_PKG_VERSION")));
            // A proxy from the environment would reach its own machine's loopback, not this one's.
            if endpoint::is_loopback(&base_url) {
                client.no_proxy()
            } else {
                client
            }
        };
        let client = (self.client.unwrap_or_else(own_client))
            .connect_timeout(self.connect_timeout)
            .read_timeout(self.silence_timeout)
            .timeout(self.total_timeout)
            .redirect(redirect::Policy::custom(within_origin))
            .build()
            .map_err(|error| {
                TransportError::new(format_args!("could not set up HTTP: {}", root_cause(error)))
            })?;
        let secrets = Secrets::new(key.as_deref().ok(), &self.headers, &base_url, &client);
        let (key_advice, max_body_bytes) = (key.err(), self.max_body_bytes);
        Ok(Http(Arc::new(Inner {
            provider,
            client,
            base_url,
            headers,
            secrets,
            key_advice,
            max_body_bytes,
        })))
    }

    /// The key to send, or how to supply one.
    fn find_key(&self, base_url: &Url) -> Result<String, String> {
        let trimmed = |key: &str| Some(key.trim().to_owned()).filter(|key| !key.is_empty());
        let variables = endpoint::key_variables(self.provider);
        let names = variables.join(" or ");
        match &self.key {
            Some(key) => trimmed(key)
                .ok_or_else(|| "the key that was given is blank, so none was sent".to_owned()),
            None if base_url.scheme() == "http" && !endpoint::is_loopback(base_url) => {
                Err(format!(
                    "{names} is not sent unencrypted to another machine: use https, or `HttpBuilder::key`"
                ))
            }
            None => (variables
                .iter()
                .find_map(|name| trimmed(&env::var(name).ok()?)))
            .ok_or_else(|| format!("there is no key for {}: set {names}", self.provider)),
        }
    }
}

/// No error repeats its input, which may be a key that was put in the wrong place.
fn header_map(headers: &[(String, String)]) -> Result<HeaderMap, TransportError> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let name = HeaderName::try_from(name.trim()).map_err(|_| {
            TransportError::new("a header's name is empty, or has a character that HTTP forbids")
        })?;
        let mut value = HeaderValue::try_from(value.trim()).map_err(|_| {
            TransportError::new(format_args!(
                "the key or value for the header {name} has a control character"
            ))
        })?;
        value.set_sensitive(true);
        map.append(name, value);
    }
    Ok(map)
}

/// Follows only a redirect that repeats the request at the same scheme, host and port.
fn within_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let repeats = matches!(
        attempt.status(),
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
    );
    let stays = attempt
        .previous()
        .iter()
        .all(|url| url.origin() == attempt.url().origin());
    if repeats && stays && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

impl fmt::Debug for HttpBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpBuilder")
            .field("provider", &self.provider)
            .finish_non_exhaustive()
    }
}
