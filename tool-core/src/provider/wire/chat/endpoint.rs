//! Where Chat Completions and Mistral listen.

use crate::provider::wire::common::endpoint::{Endpoint, Route};

pub(super) const OPENAI: Endpoint = Endpoint {
    base_url: "https://api.openai.com/v1",
    path: "chat/completions",
    route: |_| Route::default(),
    key_variables: &["OPENAI_API_KEY"],
    key_header: "authorization",
    key_prefix: "Bearer ",
    headers: &[],
};

pub(super) const MISTRAL: Endpoint = Endpoint {
    base_url: "https://api.mistral.ai/v1",
    path: "chat/completions",
    route: |_| Route::default(),
    key_variables: &["MISTRAL_API_KEY"],
    key_header: "authorization",
    key_prefix: "Bearer ",
    headers: &[],
};
