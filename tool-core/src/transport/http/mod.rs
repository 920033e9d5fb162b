//! The transport for the providers' own APIs, for the clouds that serve their models, and for compatible servers.

mod address;
mod builder;
mod key;
mod record;
mod response;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url};

pub use self::builder::HttpBuilder;
use self::key::Key;
use self::record::Recorder;
use self::response::Body;
use super::{Listener, Transport, TransportError};
use crate::net::{self, Secrets, origin};
use crate::platform::BoxFuture;
use crate::provider::Host;
use crate::provider::wire::common::endpoint::Endpoint;
use crate::{BoxError, Provider, Reply, Request};

type Prepare = dyn Fn(&mut reqwest::Request) -> BoxFuture<'_, Result<(), BoxError>> + Send + Sync;

/// Sends requests over HTTP, on a Tokio runtime. Clones share their connections.
///
/// A key is in no error and no `Debug` output, even if the server echoes it, and follows no redirect to another origin.
///
/// ```no_run
/// use tool_core::{Http, Provider};
///
/// # fn example(provider: Provider) -> Result<(), tool_core::transport::TransportError> {
/// let hosted = Http::new(provider)?; // reads the key from the provider's usual variable
/// let local = Http::builder(provider).base_url("http://127.0.0.1:8080/v1").build()?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Http(Arc<Inner>);

struct Inner {
    provider: Provider,
    host: Option<Host>,
    endpoint: Endpoint,
    client: Client,
    base_url: Url,
    key: Key,
    headers: HeaderMap,
    prepare: Option<Box<Prepare>>,
    secrets: Secrets,
    max_body_bytes: usize,
    recorder: Option<Recorder>,
}

impl Http {
    /// The provider's own API, with the key from its usual environment variable.
    ///
    /// Where the provider's SDK reads a base URL from the environment too, so does this.
    ///
    /// # Errors
    ///
    /// If there is no key. The error names the variable.
    pub fn new(provider: Provider) -> Result<Self, TransportError> {
        Self::builder(provider).build()
    }

    /// A transport with another host, address, key, headers or time-outs.
    pub fn builder(provider: Provider) -> HttpBuilder {
        HttpBuilder::new(provider)
    }

    /// The URL that the provider's paths are added to, with any credentials that you put in it.
    pub fn base_url(&self) -> &str {
        self.0.base_url.as_str()
    }
}

impl Transport for Http {
    fn provider(&self) -> Provider {
        self.0.provider
    }

    fn host(&self) -> Option<Host> {
        self.0.host.clone()
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let mut secrets = Cow::Borrowed(&self.0.secrets);
            let request = request.as_sent_to(self.host());
            let mut seen = self.0.recorder.as_ref().map(|_| Vec::new());
            let result = self
                .0
                .attempt(&request, listener, &mut secrets, seen.as_mut())
                .await;
            let result = result.map_err(|error| error.redact(|text| secrets.hide(text)));
            if let Some((recorder, seen)) = self.0.recorder.as_ref().zip(seen) {
                recorder.add(&request, seen, result.as_ref().err(), &secrets)?;
            }
            result
        })
    }
}

impl Inner {
    /// Makes one attempt. Credentials that only this attempt has are added to `secrets`, and the body to `seen`.
    async fn attempt(
        &self,
        request: &Request<'_>,
        listener: &mut dyn Listener,
        secrets: &mut Cow<'_, Secrets>,
        seen: Option<&mut Vec<u8>>,
    ) -> Result<Reply, TransportError> {
        let mut post = self.post(request)?;
        if let Some(prepare) = &self.prepare {
            let before = post.headers().clone();
            prepare(&mut post).await.map_err(not_prepared)?;
            secrets.to_mut().add_prepared(&post, &before);
            if post.url().origin() != self.base_url.origin() {
                self.key.withdraw(&self.endpoint, post.headers_mut());
            }
        }
        let url = post.url().clone();
        match self.client.execute(post).await {
            Ok(response) => self.read(Body { response, seen }, request, listener).await,
            Err(error) => Err(connection_error(error, &url)),
        }
    }

    /// Writes the HTTP request.
    fn post(&self, request: &Request<'_>) -> Result<reqwest::Request, TransportError> {
        if request.provider() != self.provider {
            return Err(TransportError::new(format_args!(
                "the request is written for {}, but this transport sends to {}",
                request.provider(),
                self.provider
            )));
        }
        request.check_tool_count().map_err(TransportError::new)?;
        let url = address::url(&self.base_url, &self.endpoint, request)?;
        let body = request
            .to_json()
            .map_err(|error| TransportError::new(&error).with_source(error))?;

        let mut headers = self.headers.clone();
        for (name, flags) in request.headers() {
            add_flags(&mut headers, name, &flags)?;
        }
        let post = self.client.post(url.clone());
        post.headers(headers)
            .body(body)
            .build()
            .map_err(|error| connection_error(error, &url))
    }
}

/// Adds flags to a header that lists them. Some servers read only one line of a header that is repeated.
fn add_flags(headers: &mut HeaderMap, name: &str, flags: &str) -> Result<(), TransportError> {
    let known = headers.get_all(name).iter();
    let mut lists: Vec<&str> = known.filter_map(|list| list.to_str().ok()).collect();
    lists.push(flags);
    let (name, value) = header(name, &lists.join(","))?;
    headers.insert(name, value);
    Ok(())
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), TransportError> {
    net::header(name, value).map_err(TransportError::new)
}

/// The error for a connection to `url` that failed.
fn connection_error(error: reqwest::Error, url: &Url) -> TransportError {
    let error = error.without_url();
    let retryable = !error.is_builder() && !error.is_redirect();
    TransportError::new(net::describe_failure(&error, url))
        .with_retryable(retryable)
        .with_source(error)
}

/// The message is logged, and the text of an error about a credential may hold one. So it is only the source.
fn not_prepared(error: BoxError) -> TransportError {
    match error.downcast::<TransportError>() {
        Ok(error) => *error,
        Err(error) => {
            TransportError::new("`prepare` failed, so the request was not sent").with_source(error)
        }
    }
}

/// The value of an environment variable, unless it is blank.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    let value = value.trim();
    (!value.is_empty()).then(|| value.to_owned())
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http")
            .field("provider", &self.0.provider)
            .field("origin", &origin(&self.0.base_url))
            .finish_non_exhaustive()
    }
}
