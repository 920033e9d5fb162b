//! Keeping credentials out of errors.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use memchr::memmem;
use reqwest::header::AUTHORIZATION;
use reqwest::{Client, Url};

/// So many bytes in a row of a secret are hidden even without the rest, which may have been cut off or escaped.
const PIECE_BYTES: usize = 10;
/// Hiding a shorter key, such as a local server's placeholder, would garble the message and protect nothing.
const SHORTEST_KEY: usize = 4;
/// Likewise for a value that may not be a credential at all.
const SHORTEST_VALUE: usize = 8;
/// A shorter part of a path is a word, such as `deployments`.
const SHORTEST_SEGMENT: usize = 16;

pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// The key, and whatever else may be one: extra headers, and the URL's user, password, path and query.
    pub(super) fn new(
        key: Option<&str>,
        headers: &[(String, String)],
        url: &Url,
        client: &Client,
    ) -> Self {
        // The client decodes the URL's user and password, and sends them in base64.
        let request = client.post(url.clone()).build().ok();
        let basic = request
            .as_ref()
            .and_then(|request| request.headers().get(AUTHORIZATION)?.to_str().ok());
        let basic = basic.unwrap_or_default().trim_start_matches("Basic ");
        let login = String::from_utf8(BASE64_STANDARD.decode(basic).unwrap_or_default())
            .unwrap_or_default();
        let (user, password) = login.split_once(':').unwrap_or_default();

        let keys = key
            .into_iter()
            .chain([password])
            .filter(|key| key.len() >= SHORTEST_KEY);
        let segments = url
            .path()
            .split('/')
            .filter(|segment| segment.len() >= SHORTEST_SEGMENT);
        // Word by word, which leaves out a scheme such as `Bearer`.
        let values = headers
            .iter()
            .flat_map(|(_, value)| value.split_whitespace())
            .chain([user, basic]);
        let values = values
            .map(str::to_owned)
            .chain(url.query_pairs().map(|(_, value)| value.into_owned()));
        let values = values.filter(|value| value.len() >= SHORTEST_VALUE);
        Self(
            keys.chain(segments)
                .map(str::to_owned)
                .chain(values)
                .collect(),
        )
    }

    pub(super) fn hide(&self, message: &str) -> String {
        let mut is_secret = vec![false; message.len()];
        for piece in self
            .0
            .iter()
            .flat_map(|secret| secret.as_bytes().windows(secret.len().min(PIECE_BYTES)))
        {
            memmem::find_iter(message.as_bytes(), piece)
                .for_each(|at| is_secret[at..at + piece.len()].fill(true));
        }
        let mut shown = String::with_capacity(message.len());
        for (at, c) in message.char_indices() {
            if !is_secret[at] {
                shown.push(c);
            } else if at == 0 || !is_secret[at - 1] {
                shown.push_str("[hidden]");
            }
        }
        shown
    }
}
