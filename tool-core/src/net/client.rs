//! The HTTP client, and the errors of its connections.

use std::error::Error;
use std::sync::LazyLock;

use reqwest::{Client, ClientBuilder, StatusCode, Url, redirect};

use super::url::{is_loopback, origin};

const MAX_REDIRECTS: usize = 5;

/// On Linux without CA certificates, reqwest builds no default client, even for plain HTTP.
static HAS_SYSTEM_ROOTS: LazyLock<bool> = LazyLock::new(|| Client::builder().build().is_ok());

/// Builds a client that takes a key nowhere but to `base_url`.
pub(crate) fn build_client(client: ClientBuilder, base_url: &Url) -> Result<Client, String> {
    let mut client = client.redirect(redirect::Policy::custom(within_origin));
    if is_loopback(base_url) {
        // A proxy would read the key, and would then reach its own machine's loopback instead of this one's.
        client = client.no_proxy();
    }
    if !*HAS_SYSTEM_ROOTS {
        // This keeps the certificates that the builder was given, and stops asking the system for more.
        client = client.tls_certs_only([]);
    }
    let built = client.build();
    built.map_err(|error| format!("could not set up HTTP: {}", root_cause(&error)))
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

/// What became of a connection to `url`. The error must be without its own URL, which may hold a key.
pub(crate) fn describe_failure(error: &reqwest::Error, url: &Url) -> String {
    let what = if error.is_connect() {
        "could not connect to"
    } else if error.is_timeout() {
        "timed out waiting for"
    } else {
        "the connection broke off with"
    };
    let mut message = format!("{what} {}: {}", origin(url), root_cause(error));
    if error.is_connect() && url.scheme() == "https" && !*HAS_SYSTEM_ROOTS {
        message.push_str(
            "; this machine has no CA certificates, so install them or set SSL_CERT_FILE",
        );
    }
    message
}

fn root_cause(error: &reqwest::Error) -> &dyn Error {
    let mut cause: &dyn Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause
}
