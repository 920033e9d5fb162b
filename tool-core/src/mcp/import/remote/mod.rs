//! A server at a URL, over Streamable HTTP.

mod client;
mod credentials;
mod endpoint;

use std::sync::Arc;

use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};

pub(super) use self::credentials::Credentials;
use self::endpoint::Endpoint;
use super::connection::Open;
use super::session::{Failure, Session, not_run};
use super::{ConnectError, Import, Imported};
use crate::{BoxError, ToolError, net};

type HttpError = StreamableHttpError<reqwest::Error>;

/// How many calls may wait for their response's headers at once. rmcp's own limit is 16.
const MAX_REQUESTS: usize = 256;

impl Import {
    /// Sends this token with each request of [`connect_url`](Self::connect_url), as `Authorization: Bearer`.
    #[must_use]
    pub fn bearer(mut self, token: impl Into<String>) -> Self {
        self.credentials.token = Some(token.into());
        self
    }

    /// Asks `renew` for a token when there is none yet, and when the server answers 401. The refused request is then
    /// sent once more. Requests that are refused together share one renewal.
    ///
    /// If it fails, or takes half of the `timeout`, the call is `unavailable`, and only your program sees why.
    #[must_use]
    pub fn renew_bearer<F, R>(mut self, renew: F) -> Self
    where
        F: Fn() -> R + Send + Sync + 'static,
        R: Future<Output = Result<String, BoxError>> + Send + 'static,
    {
        self.credentials.renew = Some(Arc::new(move || Box::pin(renew())));
        self
    }

    /// Sends this header with each request of [`connect_url`](Self::connect_url). Its value is kept as secret as a token.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.credentials.headers.push((name.into(), value.into()));
        self
    }

    /// Imports the tools of a server that speaks Streamable HTTP. This needs the feature `http`. The session is closed
    /// when the last tool is dropped, and is [opened again](Self#when-the-connection-ends) if the server ends it.
    ///
    /// A token, a header's value and the URL's credentials are in no error and no `Debug` output. If the server's error
    /// repeats one word for word, it is hidden, unless it is too short to be a key. Only a 307 or 308 within the URL's
    /// origin is followed.
    ///
    /// | If a call meets | Then |
    /// |---|---|
    /// | 400 or 404, in a session | It did not run, and is sent once more in a new session. But a result, or JSON-RPC error -32602 or -32603, is the call's answer. |
    /// | 401 | `unavailable` and not retryable, unless [`renew_bearer`](Self::renew_bearer) gives a token that works. |
    /// | 403 | `denied`. |
    /// | 429, a bare 400 or 404 outside a session, or a server that is not reached in half of the `timeout` | `unavailable`. |
    /// | 503, any other status without a JSON-RPC error, a broken connection, or a response over 16 MiB | `interrupted`, since a gateway may have passed the call on. |
    /// | `Retry-After` | It is the error's [`retry_after`](ToolError::retry_after). |
    ///
    /// # Errors
    ///
    /// If the URL or a header is malformed, or the server does not give its whole list in time. Also if a token, a
    /// header or a password would go over plain `http` to another machine.
    pub async fn connect_url<C>(self, url: impl AsRef<str>) -> Result<Imported<C>, ConnectError> {
        let endpoint = Endpoint::new(url.as_ref(), &self.credentials, self.timeout / 2);
        let client = client::Client(Arc::new(endpoint.map_err(ConnectError::failed)?));
        let starts_with_initialize = self.starts_with_initialize;
        let mut open: Open = Box::new(move || {
            // The URL can hold a key, so rmcp never sees it. Its own new sessions would cut off calls under way.
            let config = StreamableHttpClientTransportConfig::default()
                .reinit_on_expired_session(false)
                .max_concurrent_requests(MAX_REQUESTS);
            let transport = StreamableHttpClientTransport::with_client(client.clone(), config);
            Box::pin(Session::open(transport, starts_with_initialize))
        });
        self.in_time(async {
            let session = open().await?;
            self.import(session, |_| Some(open)).await
        })
        .await
    }
}

/// Whether a request that failed over HTTP may have run.
pub(super) fn to_failure(cause: HttpError) -> Failure {
    let (status, delay) = match &cause {
        HttpError::SessionExpired => return Failure::Stale,
        HttpError::HttpStatus(error) => (Some(error.status), error.retry_after.as_deref()),
        // rmcp's own client has these two.
        HttpError::AuthRequired(_) => (Some(401), None),
        HttpError::InsufficientScope(_) => (Some(403), None),
        _ => (None, None),
    };
    let mut error = match (status, &cause) {
        (Some(401), _) => not_run("needs a new sign-in").with_retryable(false),
        (Some(403), _) => {
            ToolError::denied("This tool's server does not allow this, so the call did not run.")
        }
        (Some(429), _) => not_run("has had too many requests"),
        (Some(400 | 404), _) => not_run("refused the request"),
        (_, HttpError::Client(error)) if error.is_connect() => not_run("cannot be reached"),
        _ => match ToolError::find_in(&cause) {
            Some(error) => return error.into(),
            None => ToolError::unknown_outcome(),
        },
    };
    if let Some(delay) = delay.and_then(net::retry_after) {
        error = error.with_retry_after(delay);
    }
    match cause {
        // reqwest's own text can hold the URL.
        HttpError::Client(cause) => error.with_source(cause.without_url()).into(),
        cause => error.with_source(cause).into(),
    }
}
