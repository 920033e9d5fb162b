//! Where a provider listens, and how it takes a key.

use crate::provider::Request;
use crate::provider::host::Host;

/// Gives a format's endpoint at its provider or at a cloud, or says why it has none.
pub(crate) type FindEndpoint = fn(Option<&Host>, Variables) -> Result<Endpoint, String>;

/// Gives the value of an environment variable.
pub(crate) type Variables = fn(&str) -> Option<String>;

pub(crate) struct Endpoint {
    /// The API's own URL, or what must be set for it to be known.
    pub(crate) base_url: Result<String, &'static str>,
    /// The variable in which the provider's SDK takes another base URL.
    pub(crate) base_url_variable: Option<&'static str>,
    /// The API's version, if that SDK adds it to the variable's URL.
    pub(crate) version: Option<&'static str>,
    /// The start of the path that follows the base URL in every request.
    pub(crate) path: &'static str,
    /// The rest of the URL, for a format that takes the model or streaming there.
    pub(crate) route: for<'a> fn(&'a Request<'_>) -> Route<'a>,
    /// The variables for the key, in the order in which the provider's SDK reads them.
    pub(crate) key_variables: &'static [&'static str],
    pub(crate) key_header: KeyHeader,
    /// The headers that every request has.
    pub(crate) headers: &'static [(&'static str, &'static str)],
}

#[derive(Clone, Copy)]
pub(crate) enum KeyHeader {
    /// The key follows the word `Bearer` in `authorization`.
    Bearer,
    /// The key is the whole value of this header.
    Named(&'static str),
}

impl KeyHeader {
    /// The header's name and value.
    pub(crate) fn with(self, key: &str) -> (&'static str, String) {
        match self {
            Self::Bearer => ("authorization", format!("Bearer {key}")),
            Self::Named(name) => (name, key.to_owned()),
        }
    }
}

/// The part of a URL that depends on the request. Nothing in it is escaped yet.
#[derive(Default)]
pub(crate) struct Route<'a> {
    pub(crate) segments: Vec<&'a str>,
    /// A verb that follows the last segment after a colon.
    pub(crate) method: Option<&'static str>,
    pub(crate) query: Option<(&'static str, &'static str)>,
}

/// The error for a host that does not serve a format.
pub(crate) fn not_served(host: &Host) -> Result<Endpoint, String> {
    let constructor = host.cloud_name();
    Err(format!(
        "`Host::{constructor}` does not serve this provider's format"
    ))
}

/// Checks a name that becomes part of a host's name. A dot or a slash in it would send the key elsewhere.
pub(crate) fn host_label<'a>(what: &str, name: &'a str) -> Result<&'a str, String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    if name.is_empty() || !name.bytes().all(is_allowed) {
        return Err(format!(
            "the {what} must be a name of letters, digits and hyphens"
        ));
    }
    Ok(name)
}
