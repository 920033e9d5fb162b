//! Where Chat Completions and Mistral listen.

use crate::provider::host::{Cloud, Host};
use crate::provider::wire::common::endpoint::{Endpoint, KeyHeader, Route, host_label, not_served};

pub(super) const PATH: &str = "chat/completions";

/// OpenAI's API at `path`, on its own servers (openai-python, `_client.py`) or on Azure (`lib/azure.py`).
pub(crate) fn openai(path: &'static str, host: Option<&Host>) -> Result<Endpoint, String> {
    let own = Endpoint {
        base_url: Ok("https://api.openai.com/v1".to_owned()),
        base_url_variable: Some("OPENAI_BASE_URL"),
        version: None,
        path,
        route: |_| Route::default(),
        key_variables: &["OPENAI_API_KEY"],
        key_header: KeyHeader::Bearer,
        headers: &[],
    };
    match host {
        None => Ok(own),
        Some(Host(Cloud::Azure { resource })) => {
            let resource = host_label("resource", resource)?;
            Ok(Endpoint {
                base_url: Ok(format!("https://{resource}.openai.azure.com/openai/v1")),
                base_url_variable: None,
                key_variables: &["AZURE_OPENAI_API_KEY"],
                key_header: KeyHeader::Named("api-key"),
                ..own
            })
        }
        Some(other) => not_served(other),
    }
}

/// Mistral's SDK reads no base URL from the environment (mistralai, `client/sdk.py`).
pub(super) fn mistral(host: Option<&Host>) -> Result<Endpoint, String> {
    if let Some(host) = host {
        return not_served(host);
    }
    Ok(Endpoint {
        base_url: Ok("https://api.mistral.ai/v1".to_owned()),
        base_url_variable: None,
        key_variables: &["MISTRAL_API_KEY"],
        ..openai(PATH, None)?
    })
}
