//! The transport for the providers' own APIs, and for servers compatible with them.

mod builder;
mod endpoint;
mod retry;
mod secrets;

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Client, Response, StatusCode, Url};

pub use self::builder::HttpBuilder;
use self::secrets::Secrets;
use super::{Listener, Transport, TransportError};
use crate::platform::BoxFuture;
use crate::text::shorten;
use crate::{Provider, Reply, ReplyErrorKind, ReplyStream, Request};

/// How much of the body of a failed response is read.
const ERROR_BODY_BYTES: usize = 64 << 10;
/// How much of an error page is shown.
const PAGE_BYTES: usize = 300;

/// Sends requests over HTTP, on a Tokio runtime. Clones share their connections.
///
/// A key is in no error and no `Debug` output, even if the server echoes it, and follows no redirect to another origin.
///
/// ```no_run
/// use tool_core::{Http, Provider};
///
/// let anthropic = Http::new(Provider::Anthropic)?; // reads ANTHROPIC_API_KEY
/// let local = Http::builder(Provider::OpenAiChat).base_url("http://127.0.0.1:8080/v1").build()?;
/// # Ok::<(), tool_core::TransportError>(())
/// ```
#[derive(Clone)]
pub struct Http(Arc<Inner>);

struct Inner {
    provider: Provider,
    client: Client,
    base_url: Url,
    headers: HeaderMap,
    secrets: Secrets,
    /// How to supply a key, if none is sent.
    key_advice: Option<String>,
    max_body_bytes: usize,
}

impl Http {
    /// The provider's own API, with the key from its usual environment variable.
    ///
    /// # Errors
    ///
    /// If there is no key. The error names the variable.
    pub fn new(provider: Provider) -> Result<Self, TransportError> {
        Self::builder(provider).build()
    }

    /// A transport with another address, key, headers or time-outs.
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

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let result = self.0.post(request, listener).await;
            result.map_err(|error| error.redact(|text| self.0.secrets.hide(text)))
        })
    }
}

impl Inner {
    async fn post(
        &self,
        request: &Request<'_>,
        listener: &mut dyn Listener,
    ) -> Result<Reply, TransportError> {
        let body = serde_json::to_vec(request).map_err(TransportError::new)?;
        let sending = self
            .client
            .post(endpoint::url(&self.base_url, request))
            .headers(self.headers.clone())
            .body(body);
        let mut response = sending.send().await.map_err(|error| self.broken(error))?;
        let result = if !response.status().is_success() {
            Err(self.refusal(&mut response).await)
        } else if request.is_streamed() {
            self.read_stream(&mut response, listener).await
        } else {
            self.read_whole(&mut response).await
        };
        result.map_err(|error| {
            retry::with_hints(error, response.headers()).with_status(response.status().as_u16())
        })
    }

    async fn read_whole(&self, response: &mut Response) -> Result<Reply, TransportError> {
        let mut body = Vec::new();
        self.read(response, self.max_body_bytes, &mut body).await?;
        Ok(Reply::parse(self.provider, &body)?)
    }

    async fn read(
        &self,
        response: &mut Response,
        max_bytes: usize,
        body: &mut Vec<u8>,
    ) -> Result<(), TransportError> {
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            body.extend_from_slice(&chunk);
            check_size(body.len(), max_bytes)?;
        }
        Ok(())
    }

    async fn read_stream(
        &self,
        response: &mut Response,
        listener: &mut dyn Listener,
    ) -> Result<Reply, TransportError> {
        let (mut stream, mut bytes) = (
            ReplyStream::new(self.provider).with_max_bytes(self.max_body_bytes),
            0_usize,
        );
        // A server may hold the connection open after its last event.
        while !stream.is_closed() {
            match response.chunk().await {
                Ok(Some(chunk)) => {
                    bytes = bytes.saturating_add(chunk.len());
                    check_size(bytes, self.max_body_bytes)?;
                    stream.push_with(&chunk, &mut *listener)?;
                }
                Ok(None) => break,
                // A reply that has its terminal signal is whole, however the connection ended.
                Err(error) => return stream.finish_with(listener).map_err(|_| self.broken(error)),
            }
        }
        Ok(stream.finish_with(listener)?)
    }

    /// The error for a status of failure.
    async fn refusal(&self, response: &mut Response) -> TransportError {
        let (status, mut body) = (response.status(), Vec::new());
        // The status is the news. A body that breaks off or never ends still gives its start.
        let _ = self.read(response, ERROR_BODY_BYTES, &mut body).await;
        let page = String::from_utf8_lossy(&body);
        let said = match Reply::parse(self.provider, &body) {
            Err(error) if error.kind() == ReplyErrorKind::Provider => {
                TransportError::from(error).message().to_owned()
            }
            _ if page.trim().is_empty() => {
                status.canonical_reason().unwrap_or("no message").to_owned()
            }
            _ => shorten(
                &page.split_whitespace().collect::<Vec<_>>().join(" "),
                PAGE_BYTES,
            )
            .into_owned(),
        };
        let message = self
            .advice(response)
            .map_or_else(|| said.clone(), |advice| format!("{said}; {advice}"));
        TransportError::new(message).with_retryable(retry::can_pass(status))
    }

    fn advice(&self, response: &Response) -> Option<String> {
        match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => self.key_advice.clone(),
            StatusCode::NOT_FOUND => Some(format!(
                "check the model's name, and that the base URL ends before /{}",
                endpoint::path(self.provider)
            )),
            status if status.is_redirection() => {
                let target = response
                    .url()
                    .join(response.headers().get(LOCATION)?.to_str().ok()?)
                    .ok()?;
                Some(format!(
                    "the redirect to {} was not followed; change the base URL if you trust it",
                    origin(&target)
                ))
            }
            _ => None,
        }
    }

    /// The error for a connection that failed.
    fn broken(&self, error: reqwest::Error) -> TransportError {
        let what = match error {
            _ if error.is_connect() => "could not connect to",
            _ if error.is_timeout() => "timed out waiting for",
            _ => "the connection broke off with",
        };
        let retryable = !error.is_builder() && !error.is_redirect();
        let cause = root_cause(error);
        TransportError::new(format_args!("{what} {}: {cause}", origin(&self.base_url)))
            .with_retryable(retryable)
    }
}

fn check_size(bytes: usize, max_bytes: usize) -> Result<(), TransportError> {
    if bytes > max_bytes {
        return Err(TransportError::new(format_args!(
            "the response is larger than {max_bytes} bytes"
        )));
    }
    Ok(())
}

/// All of a URL that is safe to show. Relays take credentials in its user, its path and its query.
fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http")
            .field("provider", &self.0.provider)
            .field("origin", &origin(&self.0.base_url))
            .finish_non_exhaustive()
    }
}
