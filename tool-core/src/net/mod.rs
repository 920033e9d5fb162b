//! What every HTTP client here has in common: credentials go only where they are meant to, and are in no error.

mod client;
mod headers;
mod secrets;
mod url;

pub(crate) use self::client::{build_client, describe_failure};
pub(crate) use self::headers::{header, retry_after};
pub(crate) use self::secrets::Secrets;
pub(crate) use self::url::{is_exposed, origin, parse_url};
