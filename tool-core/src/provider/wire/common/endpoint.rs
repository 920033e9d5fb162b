//! Where a provider listens, and how it takes a key.

use crate::provider::Request;

pub(crate) struct Endpoint {
    /// The provider's own API.
    pub(crate) base_url: &'static str,
    /// The part of the path that follows the base URL in every request.
    pub(crate) path: &'static str,
    /// The rest of the URL, for a format that takes the model or streaming there.
    pub(crate) route: fn(&Request<'_>) -> Route,
    /// The environment variables for the key, in the order in which the provider's SDK reads them.
    pub(crate) key_variables: &'static [&'static str],
    pub(crate) key_header: &'static str,
    /// What stands before the key in its header.
    pub(crate) key_prefix: &'static str,
    /// The headers that every request has.
    pub(crate) headers: &'static [(&'static str, &'static str)],
}

/// The part of a URL that depends on the request. Nothing in it is escaped yet.
#[derive(Default)]
pub(crate) struct Route {
    pub(crate) segments: Vec<String>,
    pub(crate) query: Option<(&'static str, &'static str)>,
}
