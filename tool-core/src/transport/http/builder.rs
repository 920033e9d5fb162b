//! Setting up the HTTP transport.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder};

use super::{Http, Inner, Key, Prepare, Recorder, address, header, variable};
use crate::net::{self, Secrets};
use crate::provider::Host;
use crate::provider::wire::common::endpoint::Endpoint;
use crate::transport::TransportError;
use crate::{BoxError, BoxFuture, Provider};

const USER_AGENT: &str = concat!("tool-core/", env!("CARGO_PKG_VERSION"));

/// The settings of an [`Http`] transport.
#[must_use]
pub struct HttpBuilder {
    provider: Provider,
    host: Option<Host>,
    base_url: Option<String>,
    key: Option<String>,
    headers: Vec<(String, String)>,
    prepare: Option<Box<Prepare>>,
    client: ClientBuilder,
    connect_timeout: Duration,
    silence_timeout: Duration,
    total_timeout: Duration,
    max_body_bytes: usize,
    recording: Option<PathBuf>,
}

impl HttpBuilder {
    pub(super) fn new(provider: Provider) -> Self {
        Self {
            provider,
            host: None,
            base_url: None,
            key: None,
            headers: Vec::new(),
            prepare: None,
            client: Client::builder().user_agent(USER_AGENT),
            connect_timeout: Duration::from_secs(5),
            silence_timeout: Duration::from_secs(10 * 60),
            total_timeout: Duration::from_secs(60 * 60),
            max_body_bytes: 64 << 20,
            recording: None,
        }
    }

    /// Sends to a cloud that serves the provider's format, at the cloud's own address and with its kind of key.
    pub fn host(mut self, host: Host) -> Self {
        self.host = Some(host);
        self
    }

    /// Sends to a relay or a local server. If it needs a key, give that with [`key`](Self::key): the environment's
    /// goes only to its provider, and to the base URL in the variable beside it.
    ///
    /// The URL ends before the format's own path, as `http://127.0.0.1:8080/v1` does. Its query is kept.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = Some(url.into());
        self
    }

    /// Uses this key rather than the environment's. With `""`, no key is sent.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Adds a header to every request, in place of a built-in one of that name. Its value is guarded like a key.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Changes each attempt just before it is sent, to add a token that expires or to sign it.
    ///
    /// The request has its URL, headers and body. No key is required of a transport that has this hook, and the
    /// headers that it sets are guarded like one. If it fails, nothing is sent, and its error is the
    /// [`source`](std::error::Error::source) of one that is not retried. Return a [`TransportError`] to choose the
    /// message, or to ask for a retry.
    ///
    /// ```
    /// use tool_core::transport::HttpBuilder;
    ///
    /// # async fn fresh_token() -> std::io::Result<String> { Ok(String::new()) }
    /// fn with_token(builder: HttpBuilder) -> HttpBuilder {
    ///     builder.prepare(|request| Box::pin(async move {
    ///         let bearer = format!("Bearer {}", fresh_token().await?);
    ///         request.headers_mut().insert("authorization", bearer.parse()?);
    ///         Ok(())
    ///     }))
    /// }
    /// ```
    pub fn prepare<F>(mut self, prepare: F) -> Self
    where
        F: Fn(&mut reqwest::Request) -> BoxFuture<'_, Result<(), BoxError>> + Send + Sync + 'static,
    {
        self.prepare = Some(Box::new(prepare));
        self
    }

    /// Uses your own client, with its proxies, certificates and pool. Its time-outs and redirects are set here, and
    /// it uses no proxy for a loopback address.
    ///
    /// It is taken as a builder because a finished client's redirects cannot be stopped, and would carry a key in any
    /// header but `Authorization` to another host.
    pub fn client(mut self, client: ClientBuilder) -> Self {
        self.client = client;
        self
    }

    /// How long connecting may take: 5 s.
    pub fn connect_timeout(mut self, connect_timeout: Duration) -> Self {
        self.connect_timeout = connect_timeout;
        self
    }

    /// How long the server may send nothing: 10 minutes, since an unstreamed reply is silent until it is whole.
    pub fn silence_timeout(mut self, silence_timeout: Duration) -> Self {
        self.silence_timeout = silence_timeout;
        self
    }

    /// How long one attempt may take in all: an hour. This ends a stream that sends only keep-alives.
    pub fn total_timeout(mut self, total_timeout: Duration) -> Self {
        self.total_timeout = total_timeout;
        self
    }

    /// How large a response may be, streamed or not: 64 MiB.
    pub fn max_body_bytes(mut self, max_body_bytes: usize) -> Self {
        self.max_body_bytes = max_body_bytes;
        self
    }

    /// Writes each request and its response to this file, in place of what it held, for a
    /// [`Replay`](crate::transport::Replay). No key, URL or header is written, but the conversation and any [`Host`] are.
    pub fn record(mut self, path: impl Into<PathBuf>) -> Self {
        self.recording = Some(path.into());
        self
    }

    /// The transport. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If the URL, the key or a header is malformed, the host does not serve this format, the provider's own API
    /// has no key, or the recording cannot be made.
    pub fn build(self) -> Result<Http, TransportError> {
        let provider = self.provider;
        let endpoint = (provider.wire().endpoint)(self.host.as_ref(), variable);
        let endpoint = endpoint.map_err(TransportError::new)?;
        let base_url = address::base_url(&endpoint, self.base_url.as_deref())?;
        let key = match &self.key {
            Some(key) => Key::given(key),
            None => Key::from_environment(provider, &endpoint, &base_url),
        };
        if let Key::Missing(advice) = &key
            && self.needs_key(&endpoint)
        {
            return Err(TransportError::new(advice));
        }
        let headers = self.header_map(&endpoint, &key)?;

        let client = self
            .client
            .connect_timeout(self.connect_timeout)
            .read_timeout(self.silence_timeout)
            .timeout(self.total_timeout);
        let client = net::build_client(client, &base_url).map_err(TransportError::new)?;

        let mut secrets = Secrets::default();
        secrets.add_key(key.value().unwrap_or_default());
        secrets.add_url(&base_url, &client);
        for (_, value) in &self.headers {
            secrets.add_header(value);
        }
        let recorder = self
            .recording
            .map(|path| Recorder::create(&path, provider, self.host.clone()));
        Ok(Http(Arc::new(Inner {
            provider,
            host: self.host,
            endpoint,
            client,
            base_url,
            key,
            headers,
            prepare: self.prepare,
            secrets,
            max_body_bytes: self.max_body_bytes,
            recorder: recorder.transpose()?,
        })))
    }

    /// Whether a missing key is sure to be refused. A server at another address may need none.
    fn needs_key(&self, endpoint: &Endpoint) -> bool {
        let is_elsewhere = self.base_url.is_some() || address::from_environment(endpoint).is_some();
        self.key.is_none() && self.prepare.is_none() && !is_elsewhere
    }

    /// The headers of every request.
    fn header_map(&self, endpoint: &Endpoint, key: &Key) -> Result<HeaderMap, TransportError> {
        let mut headers = HeaderMap::new();
        headers.extend([header("content-type", "application/json")?]);
        for (name, value) in endpoint.headers {
            headers.extend([header(name, value)?]);
        }
        if let Some(key) = key.value() {
            let (name, value) = endpoint.key_header.with(key);
            headers.extend([header(name, &value)?]);
        }

        let given = self.headers.iter().map(|(name, value)| header(name, value));
        // Extending by a whole map replaces the headers of the same name.
        headers.extend(given.collect::<Result<HeaderMap, _>>()?);
        Ok(headers)
    }
}

impl fmt::Debug for HttpBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpBuilder")
            .field("provider", &self.provider)
            .finish_non_exhaustive()
    }
}
