//! Call ids that are legal, unique in a request, and the same at every rendering.

use std::borrow::Cow;
use std::collections::HashSet;

use super::Target;
use crate::provider::Provider;

const MADE_UP: &str = "noid";
const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The id of a call that came without one. Nine letters and digits are legal everywhere.
pub(in crate::provider) fn made_up_id(number: usize) -> String {
    format!("{MADE_UP}{number:05}")
}

pub(in crate::provider) fn is_made_up(id: &str) -> bool {
    id.strip_prefix(MADE_UP)
        .is_some_and(|number| number.len() == 5 && number.bytes().all(|b| b.is_ascii_digit()))
}

/// The id as its provider wrote it. Gemini pairs calls that it gave no id by their order, so there it stays empty.
pub(super) fn unchanged(provider: Provider, id: &str) -> &str {
    if provider == Provider::Gemini && is_made_up(id) {
        ""
    } else {
        id
    }
}

/// Hands out the ids of one request. Each depends only on the calls before it, so a longer history keeps them.
#[derive(Default)]
pub(super) struct Ids<'a> {
    taken: HashSet<Cow<'a, str>>,
}

impl<'a> Ids<'a> {
    pub(super) fn assign(&mut self, target: Target<'_>, id: &'a str, is_own: bool) -> Cow<'a, str> {
        if is_own && unchanged(target.provider, id) != id {
            return "".into();
        }
        if is_legal(target, id, is_own) && self.taken.insert(id.into()) {
            return id.into();
        }
        // The second try is salted with the position, so that many calls with one id do not queue up.
        let mut salt = 0;
        loop {
            let mapped = mapped(id, salt);
            if self.taken.insert(mapped.clone().into()) {
                return mapped.into();
            }
            salt = (salt + 1).max((self.taken.len() as u64) << 32);
        }
    }
}

fn is_legal(target: Target<'_>, id: &str, is_own: bool) -> bool {
    if target.mistral_rules {
        return id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    }
    let max = if target.provider == Provider::OpenAiChat {
        40
    } else {
        64
    };
    let is_plain = || {
        id.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
    };
    // Some models read their own ids back, such as `functions.search:0`.
    (1..=max).contains(&id.len())
        && (is_own && target.provider != Provider::Anthropic || is_plain())
}

/// Nine letters and digits from the whole id. A change here would break users' prompt caches.
fn mapped(id: &str, salt: u64) -> String {
    let mut hash = hmac_sha256::Hash::new();
    hash.update(salt.to_le_bytes());
    hash.update(id);
    hash.finalize()[..9]
        .iter()
        .map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]))
        .collect()
}
