//! Where OpenAI Responses listens.

use crate::provider::wire::common::endpoint::{Endpoint, Route};

pub(super) const ENDPOINT: Endpoint = Endpoint {
    base_url: "https://api.openai.com/v1",
    path: "responses",
    route: |_| Route::default(),
    key_variables: &["OPENAI_API_KEY"],
    key_header: "authorization",
    key_prefix: "Bearer ",
    headers: &[],
};
