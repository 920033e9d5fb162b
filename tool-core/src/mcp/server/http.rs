//! Serving over Streamable HTTP.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::http::Request;
use axum::response::{IntoResponse as _, Response};
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use super::Server;
use super::call_message::CallMessage;
use super::flow::Ticket;
use super::upload::Uploads;
use crate::{BoxError, BoxFuture};

/// Half of the 1,024 open files that a process is commonly allowed.
const MAX_CONNECTIONS: usize = 512;

/// How long a client may take to send its next request's headers, or may leave a response unread.
const MAX_IDLE: Duration = Duration::from_secs(10);

/// How long a new connection has to begin its request before it may be closed to make room for another.
const MIN_CONNECTION_TIME: Duration = Duration::from_millis(500);

/// The buffer of one connection, which is also the limit on a request's headers.
const BUFFER_BYTES: usize = 32 << 10;

/// There are no sessions, so a client leaves nothing behind and any replica can answer it. rmcp checks `Host` by
/// default, but `Origin` only when asked to.
pub(super) fn config() -> StreamableHttpServerConfig {
    StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .enforce_origin_validation()
}

impl<C: Send + Sync + 'static> Server<C> {
    /// Also answers HTTP requests for this `Host`, such as `mcp.example.com`.
    ///
    /// By default only loopback names are answered, which stops DNS rebinding.
    #[must_use]
    pub fn allow_host(self, host: impl Into<String>) -> Self {
        self.set(|settings| settings.http.allowed_hosts.push(host.into()))
    }

    /// Also answers HTTP requests from this `Origin`, such as `https://app.example.com:443` or `http://localhost:*`.
    ///
    /// By default any request that has an `Origin` is refused, so no web page can call the tools.
    #[must_use]
    pub fn allow_origin(self, origin: impl Into<String>) -> Self {
        self.set(|settings| settings.http.allowed_origins.push(origin.into()))
    }

    /// Serves Streamable HTTP at `/mcp` until the future is dropped. Requests that have begun are still answered.
    ///
    /// It keeps no sessions, so any replica can answer any request. It answers 403 to a `Host` that is not loopback and
    /// to any `Origin`, unless they are allowed. There is no TLS, and no authentication except what
    /// [`per_request`](Self::per_request) does.
    ///
    /// # Errors
    ///
    /// It returns none at present, since errors in accepting a connection are waited out.
    pub async fn serve_http(self, mut listener: TcpListener) -> io::Result<()> {
        let router = Router::new().route_service("/mcp", self.http_service());
        let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        let room_needed = Arc::new(Notify::new());
        let stopped = CancellationToken::new();
        let _stop_when_dropped = stopped.clone().drop_guard();
        loop {
            // axum's `accept` waits out errors such as having too many open files.
            let (stream, _) = Listener::accept(&mut listener).await;
            let permit = make_room(&connections, &room_needed).await;
            let serving =
                serve_connection(stream, router.clone(), room_needed.clone(), stopped.clone());
            tokio::spawn(async move {
                serving.await;
                drop(permit);
            });
        }
    }

    /// The endpoint, to mount in an HTTP server of your own: `router.route_service("/mcp", server.http_service())`.
    ///
    /// It limits the time and the memory that request bodies take. Limits on connections are your server's to set.
    pub fn http_service(&self) -> HttpService<C> {
        let server = self.clone();
        let factory = move || Ok(server.clone());
        let inner = StreamableHttpService::new(factory, Arc::default(), self.0.http.clone());
        HttpService {
            inner: Arc::new(inner),
            uploads: Uploads::new(),
        }
    }
}

/// Waits until one more connection is allowed, and meanwhile asks the idle ones to close.
async fn make_room(connections: &Arc<Semaphore>, room_needed: &Notify) -> OwnedSemaphorePermit {
    loop {
        if connections.available_permits() == 0 {
            room_needed.notify_waiters();
        }
        let acquiring = connections.clone().acquire_owned();
        if let Ok(Ok(permit)) = timeout(MIN_CONNECTION_TIME, acquiring).await {
            return permit;
        }
    }
}

/// Uses hyper itself, because `axum::serve` sets no time limits.
async fn serve_connection(
    stream: TcpStream,
    router: Router,
    room_needed: Arc<Notify>,
    stopped: CancellationToken,
) {
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(MAX_IDLE));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(MAX_IDLE)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(
            TokioIo::new(Box::pin(stream)),
            TowerToHyperService::new(router),
        );
    let mut connection = pin!(connection);
    let asked_to_close = async {
        sleep(MIN_CONNECTION_TIME).await;
        room_needed.notified().await;
    };
    let ended = tokio::select! {
        ended = &mut connection => ended,
        _ = stopped.run_until_cancelled(asked_to_close) => {
            // A request that has begun is still answered.
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(target: "tool_core", %error, "a connection to the MCP server ended early");
    }
}

/// A tower service that speaks Streamable HTTP, from [`Server::http_service`].
pub struct HttpService<C = ()> {
    inner: Arc<StreamableHttpService<Server<C>, NeverSessionManager>>,
    uploads: Uploads,
}

impl<C: Send + Sync + 'static> HttpService<C> {
    async fn respond(self, request: Request<Body>) -> Response {
        let (mut parts, body) = request.into_parts();
        let upload = match self.uploads.read(body).await {
            Ok(upload) => upload,
            Err(status) => return status.into_response(),
        };
        if let Some(permit) = upload.permit {
            parts.extensions.insert(Ticket::new(permit, None));
        }
        let mut bytes = upload.bytes;
        if let Some(message) = CallMessage::parse(&bytes) {
            // rmcp looks at arguments only for a server that implements `get_tool`, which ours does not.
            parts.extensions.insert(message.call());
            bytes = message.with_empty_arguments().into_bytes();
        }
        let request = Request::from_parts(parts, Body::from(bytes));
        self.inner.handle(request).await.into_response()
    }
}

impl<C, B> tower_service::Service<Request<B>> for HttpService<C>
where
    C: Send + Sync + 'static,
    B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let service = self.clone();
        let request = request.map(Body::new);
        Box::pin(async { Ok(service.respond(request).await) })
    }
}

impl<C> Clone for HttpService<C> {
    fn clone(&self) -> Self {
        Self {
            inner: self.inner.clone(),
            uploads: self.uploads.clone(),
        }
    }
}

impl<C> fmt::Debug for HttpService<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpService").finish_non_exhaustive()
    }
}
