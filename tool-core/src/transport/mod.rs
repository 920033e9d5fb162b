//! How a request reaches a model.

#[cfg(feature = "http")]
mod http;
mod script;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "http")]
pub use self::http::{Http, HttpBuilder};
pub use self::script::Script;
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};
use crate::text::OneLine;
use crate::{Progress, Provider, Reply, ReplyError, Request};

/// Sends one request and reads its reply. It makes one attempt: the runner retries, so that the ledger misses none.
///
/// [`Script`](crate::Script) is one for tests, and the feature `http` adds `Http`.
///
/// ```
/// use tool_core::{BoxFuture, Listener, Provider, Reply, Request, Transport, TransportError, serde_json};
///
/// # async fn post(_: Vec<u8>) -> std::io::Result<Vec<u8>> { Ok(Vec::new()) }
/// struct Gateway;
///
/// impl Transport for Gateway {
///     fn provider(&self) -> Provider {
///         Provider::OpenAiChat
///     }
///
///     fn send<'a>(
///         &'a self,
///         request: &'a Request<'a>,
///         _: &'a mut dyn Listener,
///     ) -> BoxFuture<'a, Result<Reply, TransportError>> {
///         Box::pin(async move {
///             let body = serde_json::to_vec(request).map_err(TransportError::new)?;
///             let response = post(body).await.map_err(|error| TransportError::new(error).with_retryable(true))?;
///             Ok(Reply::parse(self.provider(), &response)?)
///         })
///     }
/// }
/// ```
pub trait Transport: MaybeSend + MaybeSync {
    /// The format in which requests are written.
    fn provider(&self) -> Provider;

    /// Sends the request. If the reply is streamed, `listener` hears of each piece.
    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>>;
}

impl<T: Transport + ?Sized> Transport for Arc<T> {
    fn provider(&self) -> Provider {
        T::provider(self)
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        T::send(self, request, listener)
    }
}

/// A closure that hears of a stream's [`Progress`]. Hand it to [`ReplyStream::push_with`](crate::ReplyStream::push_with).
pub trait Listener: FnMut(Progress<'_>) + MaybeSend {}

impl<F: FnMut(Progress<'_>) + MaybeSend> Listener for F {}

/// A request that got no reply, or a transport that could not be set up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TransportError {
    message: String,
    status: Option<u16>,
    retryable: bool,
    retry_after: Option<Duration>,
}

impl TransportError {
    /// An error that is not retried. The message is logged, so it must hold no credential.
    #[expect(
        clippy::needless_pass_by_value,
        reason = "so that it can be handed to `map_err`"
    )]
    pub fn new(message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            status: None,
            retryable: false,
            retry_after: None,
        }
    }

    /// Notes the response's HTTP status.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self {
            status: Some(status),
            ..self
        }
    }

    /// Says whether the same request can succeed later.
    #[must_use]
    pub fn with_retryable(self, retryable: bool) -> Self {
        Self { retryable, ..self }
    }

    /// Says how long to wait before a retry, in place of the runner's own backoff.
    #[must_use]
    pub fn with_retry_after(self, delay: Duration) -> Self {
        Self {
            retry_after: Some(delay),
            ..self
        }
    }

    #[cfg(feature = "http")]
    fn map_message(self, change: impl FnOnce(&str) -> String) -> Self {
        Self {
            message: change(&self.message),
            ..self
        }
    }

    /// What went wrong, in the provider's words if it sent any. It is not escaped; the error's `Display` is.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The HTTP status, if a response began. It is 200 for an error inside a reply.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// Whether the same request can succeed later.
    pub fn retryable(&self) -> bool {
        self.retryable
    }

    /// How long the server asked its client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

impl From<ReplyError> for TransportError {
    fn from(error: ReplyError) -> Self {
        let message = error.message();
        let message = error
            .code()
            .map_or_else(|| message.to_owned(), |code| format!("{message} ({code})"));
        Self::new(message).with_retryable(error.retryable())
    }
}

impl fmt::Display for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.status
            .iter()
            .try_for_each(|status| write!(f, "HTTP {status}: "))?;
        OneLine(&self.message).fmt(f)
    }
}

impl std::error::Error for TransportError {}
