//! Where a URL leads.

use std::net::IpAddr;

use reqwest::Url;

pub(crate) fn parse_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// Whether what is sent to the URL leaves this machine unencrypted.
pub(crate) fn is_exposed(url: &Url) -> bool {
    url.scheme() == "http" && !is_loopback(url)
}

/// Whether the URL names this machine. Servers print `0.0.0.0` as their address, and connecting to it is loopback.
pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        // RFC 6761, section 6.3, reserves these names for loopback.
        Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}

/// All of a URL that is safe to show. Relays take credentials in its user, its path and its query.
pub(crate) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_http_to_another_machine_is_exposed() {
        let is_exposed = |url: &str| is_exposed(&parse_url(url).unwrap());
        let local = [
            "127.0.0.1",
            "127.8.0.2",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "0.0.0.0",
            "LOCALHOST",
            "localhost.",
            "model.localhost",
        ];
        for host in local {
            assert!(!is_exposed(&format!("http://{host}")), "{host}");
        }
        for host in ["localhost.test", "notlocalhost", "192.0.2.1"] {
            assert!(is_exposed(&format!("http://{host}")), "{host}");
            assert!(!is_exposed(&format!("https://{host}")), "{host}");
        }
    }
}
