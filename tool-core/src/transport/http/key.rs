//! Which key a transport sends.

use reqwest::Url;
use reqwest::header::HeaderMap;

use super::{address, variable};
use crate::provider::wire::common::endpoint::Endpoint;
use crate::{Provider, net};

pub(super) enum Key {
    Given(String),
    FromEnvironment(String),
    /// No key is sent. The text says why, and how to supply one.
    Missing(String),
}

impl Key {
    pub(super) fn given(key: &str) -> Self {
        match key.trim() {
            "" => Self::Missing("the key that was given is blank, so none was sent".to_owned()),
            key => Self::Given(key.to_owned()),
        }
    }

    /// The environment's key, if it is meant for `base_url`.
    pub(super) fn from_environment(
        provider: Provider,
        endpoint: &Endpoint,
        base_url: &Url,
    ) -> Self {
        let names = endpoint.key_variables.join(" or ");
        if names.is_empty() {
            return Self::Missing(
                "this host needs a token: set it with `.key(..)`, or renew it in `.prepare(..)`"
                    .to_owned(),
            );
        }
        if !is_meant_for(endpoint, base_url) {
            let beside = match endpoint.base_url_variable {
                Some(name) => format!(" and to the URL in {name}"),
                None => String::new(),
            };
            return Self::Missing(format!(
                "{names} goes only to the provider's own API{beside}, so give this host its key with `.key(..)`"
            ));
        }
        if net::is_exposed(base_url) {
            return Self::Missing(format!(
                "{names} is not sent unencrypted to another machine: use https, or `.key(..)`"
            ));
        }
        match endpoint.key_variables.iter().copied().find_map(variable) {
            Some(key) => Self::FromEnvironment(key),
            None => Self::Missing(format!("there is no key for {provider}: set {names}")),
        }
    }

    pub(super) fn value(&self) -> Option<&str> {
        match self {
            Self::Given(key) | Self::FromEnvironment(key) => Some(key),
            Self::Missing(_) => None,
        }
    }

    /// Takes the environment's key out of a request that is now bound for another origin.
    pub(super) fn withdraw(&self, endpoint: &Endpoint, headers: &mut HeaderMap) {
        if let Self::FromEnvironment(key) = self {
            let (name, value) = endpoint.key_header.with(key);
            if headers.get_all(name).iter().any(|sent| *sent == value) {
                headers.remove(name);
            }
        }
    }
}

fn is_meant_for(endpoint: &Endpoint, base_url: &Url) -> bool {
    let is_own = address::own_url(endpoint).is_ok_and(|own| own.origin() == base_url.origin());
    match address::from_environment(endpoint) {
        Some(Ok(beside)) => is_own || address::is_within(base_url, &beside),
        _ => is_own,
    }
}
