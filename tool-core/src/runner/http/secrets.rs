//! Keeping credentials out of errors.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use memchr::memmem;
use reqwest::Url;

/// So many bytes in a row of a secret are hidden even without the rest, which may have been cut off or escaped.
const PIECE_BYTES: usize = 10;
/// Hiding a shorter key, such as a local server's placeholder, would garble the message and protect nothing.
const SHORTEST_KEY: usize = 4;
/// Likewise for a value that may not be a credential at all.
const SHORTEST_VALUE: usize = 8;

pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// The key, and whatever else may be one: extra headers, and the URL's user, password and query.
    pub(super) fn new(key: Option<&str>, headers: &[(String, String)], url: &Url) -> Self {
        let keys = key.into_iter().chain(url.password()).filter(|key| key.len() >= SHORTEST_KEY);
        // The last word leaves out a scheme such as `Bearer`.
        let values =
            headers.iter().filter_map(|(_, value)| value.split_whitespace().next_back()).chain([url.username()]);
        let values = values.map(str::to_owned).chain(url.query_pairs().map(|(_, value)| value.into_owned()));
        // This is how the URL's user and password travel.
        let values = values.chain(url.password().map(|word| BASE64_STANDARD.encode([url.username(), word].join(":"))));
        Self(keys.map(str::to_owned).chain(values.filter(|value| value.len() >= SHORTEST_VALUE)).collect())
    }

    pub(super) fn hide(&self, message: &str) -> String {
        let mut is_secret = vec![false; message.len()];
        for piece in self.0.iter().flat_map(|secret| secret.as_bytes().windows(secret.len().min(PIECE_BYTES))) {
            memmem::find_iter(message.as_bytes(), piece).for_each(|at| is_secret[at..at + piece.len()].fill(true));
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
