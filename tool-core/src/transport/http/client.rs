//! The HTTP client, and the errors of its connections.

use std::error::Error;
use std::sync::LazyLock;

use reqwest::{Client, ClientBuilder, StatusCode, Url, redirect};

use super::address::{is_loopback, origin};
use crate::transport::TransportError;

const MAX_REDIRECTS: usize = 5;

/// On Linux without CA certificates, reqwest builds no default client, even for plain HTTP.
static HAS_SYSTEM_ROOTS: LazyLock<bool> = LazyLock::new(|| Client::builder().build().is_ok());

/// Builds a client that takes a key nowhere but to `base_url`.
pub(super) fn build(client: ClientBuilder, base_url: &Url) -> Result<Client, TransportError> {
    let mut client = client.redirect(redirect::Policy::custom(within_origin));
    if is_loopback(base_url) {
        // A proxy would read the key, and would then reach its own machine's loopback instead of this one's.
        client = client.no_proxy();
    }
    if !*HAS_SYSTEM_ROOTS {
        // This keeps the certificates that the builder was given, and stops asking the system for more.
        client = client.tls_certs_only([]);
    }
    client.build().map_err(|error| {
        let message = format!("could not set up HTTP: {}", root_cause(&error));
        TransportError::new(message).with_source(error)
    })
}

/// Follows only a redirect that repeats the request at the same scheme, host and port.
fn within_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let repeats = matches!(
        attempt.status(),
        StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
    );
    let target = attempt.url().origin();
    let stays = attempt.previous().iter().all(|url| url.origin() == target);
    if repeats && stays && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// The error for a connection to `url` that failed.
pub(super) fn connection_error(error: reqwest::Error, url: &Url) -> TransportError {
    let error = error.without_url();
    let what = if error.is_connect() {
        "could not connect to"
    } else if error.is_timeout() {
        "timed out waiting for"
    } else {
        "the connection broke off with"
    };
    let mut message = format!("{what} {}: {}", origin(url), root_cause(&error));
    if error.is_connect() && url.scheme() == "https" && !*HAS_SYSTEM_ROOTS {
        message.push_str(
            "; this machine has no CA certificates, so install them or set SSL_CERT_FILE",
        );
    }
    let retryable = !error.is_builder() && !error.is_redirect();
    TransportError::new(message)
        .with_retryable(retryable)
        .with_source(error)
}

fn root_cause(error: &reqwest::Error) -> &dyn Error {
    let mut cause: &dyn Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause
}
