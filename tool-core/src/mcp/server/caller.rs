//! What a server knows about the sender of a request.

use std::fmt;

use axum::http::request::Parts;
use rmcp::RoleServer;
use rmcp::service::RequestContext;

/// The sender of one request, from which [`Server::per_request`](super::Server::per_request) builds a context.
pub struct Caller(pub(super) RequestContext<RoleServer>);

impl Caller {
    /// An HTTP header, if the request has exactly one of this name and it is ASCII. Over stdio there are none.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut values = self.http()?.headers.get_all(name).iter();
        let first = values.next()?;
        if values.next().is_some() {
            return None;
        }
        first.to_str().ok()
    }

    /// What a middleware put into the HTTP request's extensions, such as the user whom it authenticated.
    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.http()?.extensions.get()
    }

    /// All that rmcp knows: the request's id, its `_meta`, its cancellation token and the peer.
    pub fn request(&self) -> &RequestContext<RoleServer> {
        &self.0
    }

    fn http(&self) -> Option<&Parts> {
        self.0.extensions.get()
    }
}

/// Takes out what a transport of ours has put in a request. Over HTTP, that travels in the HTTP request.
pub(super) fn take_extension<T: Send + Sync + 'static>(
    request: &mut RequestContext<RoleServer>,
) -> Option<T> {
    match request.extensions.get_mut::<Parts>() {
        Some(http) => http.extensions.remove(),
        None => request.extensions.remove(),
    }
}

/// Leaves out the headers, which hold credentials.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller")
            .field("id", &self.0.id)
            .finish_non_exhaustive()
    }
}
