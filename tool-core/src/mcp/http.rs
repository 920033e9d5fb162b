//! Serving over Streamable HTTP.

use std::io;
use std::sync::Arc;

use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use super::Server;

/// A tower service that speaks Streamable HTTP, from [`Server::http_service`].
pub type HttpService<C = ()> = StreamableHttpService<Server<C>, NeverSessionManager>;

/// No sessions, so a client leaves nothing behind and any replica can answer it. rmcp checks `Host` by default, but
/// `Origin` only when asked to.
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

    /// Serves Streamable HTTP at `/mcp` until the future is dropped.
    ///
    /// There is no TLS, and no authentication except what [`per_request`](Self::per_request) does.
    ///
    /// # Errors
    ///
    /// If the listener fails for good.
    pub async fn serve_http(self, listener: TcpListener) -> io::Result<()> {
        axum::serve(
            listener,
            axum::Router::new().route_service("/mcp", self.http_service()),
        )
        .await
    }

    /// The endpoint, to mount in an HTTP server of your own: `router.route_service("/mcp", server.http_service())`.
    pub fn http_service(&self) -> HttpService<C> {
        let server = self.clone();
        StreamableHttpService::new(
            move || Ok(server.clone()),
            Arc::default(),
            self.0.http.clone(),
        )
    }
}
