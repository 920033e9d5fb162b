//! Where Anthropic Messages listens.

use crate::provider::wire::common::endpoint::{Endpoint, Route};

/// The newest version refuses a temperature, and compatible servers know only this one.
const VERSION: &str = "2023-06-01";

pub(super) const ENDPOINT: Endpoint = Endpoint {
    base_url: "https://api.anthropic.com/v1",
    path: "messages",
    route: |_| Route::default(),
    key_variables: &["ANTHROPIC_API_KEY"],
    key_header: "x-api-key",
    key_prefix: "",
    headers: &[("anthropic-version", VERSION)],
};
