//! Keeping credentials out of errors.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use memchr::memmem;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Url};

/// So many bytes in a row of a secret are hidden even without the rest, which may have been cut off or escaped.
const PIECE_BYTES: usize = 10;
/// Hiding a shorter key, such as a local server's placeholder, would garble the message and protect nothing.
const SHORTEST_KEY: usize = 4;
/// The same goes for a value that may not be a credential at all.
const SHORTEST_VALUE: usize = 8;
/// A shorter part of a path is a word, such as `deployments`.
const SHORTEST_SEGMENT: usize = 16;

/// The key, and whatever else may be one.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn add_key(&mut self, key: &str) {
        self.add(key, SHORTEST_KEY);
    }

    /// Adds a header's value word by word, which leaves out a scheme such as `Bearer`.
    pub(crate) fn add_header(&mut self, value: &str) {
        for word in value.split_whitespace() {
            self.add(word, SHORTEST_VALUE);
            self.add_assigned(word);
        }
    }

    /// Adds a base URL's user, password, path and query.
    pub(crate) fn add_url(&mut self, url: &Url, client: &Client) {
        for segment in url.path().split('/') {
            self.add(segment, SHORTEST_SEGMENT);
        }
        self.add_query(url);

        // The client decodes the URL's user and password, and sends them in base64.
        if let Ok(request) = client.post(url.clone()).build()
            && let Some(header) = request.headers().get(AUTHORIZATION)
            && let Some(encoded) = header.as_bytes().strip_prefix(b"Basic ")
        {
            self.add(&String::from_utf8_lossy(encoded), SHORTEST_VALUE);
            let login = BASE64_STANDARD.decode(encoded).unwrap_or_default();
            if let Some((user, password)) = String::from_utf8_lossy(&login).split_once(':') {
                self.add(user, SHORTEST_VALUE);
                self.add_key(password);
            }
        }
    }

    /// Adds what the `prepare` hook put in a request whose headers were `before`.
    pub(crate) fn add_prepared(&mut self, request: &reqwest::Request, before: &HeaderMap) {
        for (name, value) in request.headers() {
            if before.get(name) != Some(value) {
                self.add_header(&String::from_utf8_lossy(value.as_bytes()));
            }
        }
        self.add_query(request.url());
    }

    fn add_query(&mut self, url: &Url) {
        for (_, value) in url.query_pairs() {
            self.add(&value, SHORTEST_VALUE);
        }
        // A server may also repeat the query as it was written.
        for pair in url.query().unwrap_or_default().split('&') {
            self.add_assigned(pair);
        }
    }

    /// Adds the value of `name=value` or `name="value"`, or all of a word that has no name.
    fn add_assigned(&mut self, word: &str) {
        let value = word.split_once('=').map_or(word, |(_, value)| value);
        self.add(value.trim_matches(['"', ';', ',']), SHORTEST_VALUE);
    }

    fn add(&mut self, secret: &str, shortest: usize) {
        if secret.len() >= shortest && self.0.iter().all(|known| known != secret) {
            // The longest come first, so that hiding one that is part of another does not leave the rest.
            let position = self.0.partition_point(|known| known.len() > secret.len());
            self.0.insert(position, secret.to_owned());
        }
    }

    /// Hides only whole secrets, and none that could be an ordinary word, since this text must keep its meaning.
    pub(crate) fn hide_keys(&self, text: &str) -> String {
        let is_word = |secret: &str| {
            secret.len() < SHORTEST_SEGMENT && secret.chars().all(char::is_alphabetic)
        };
        let keys = self
            .0
            .iter()
            .filter(|secret| secret.len() >= SHORTEST_VALUE && !is_word(secret));
        replace(text, keys)
    }

    /// Hides only whole secrets, so that JSON stays valid.
    #[cfg(feature = "mcp")]
    pub(crate) fn hide_whole(&self, json: &str) -> String {
        replace(json, self.0.iter())
    }

    pub(crate) fn hide(&self, message: &str) -> String {
        let mut is_secret = vec![false; message.len()];
        for secret in &self.0 {
            for piece in secret.as_bytes().windows(secret.len().min(PIECE_BYTES)) {
                for at in memmem::find_iter(message.as_bytes(), piece) {
                    is_secret[at..at + piece.len()].fill(true);
                }
            }
        }
        let mut shown = String::with_capacity(message.len());
        for (at, character) in message.char_indices() {
            if !is_secret[at] {
                shown.push(character);
            } else if at == 0 || !is_secret[at - 1] {
                shown.push_str("[hidden]");
            }
        }
        shown
    }
}

fn replace<'a>(text: &str, secrets: impl Iterator<Item = &'a String>) -> String {
    secrets.fold(text.to_owned(), |text, secret| {
        text.replace(secret, "[hidden]")
    })
}
