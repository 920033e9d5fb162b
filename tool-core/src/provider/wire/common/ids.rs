//! Call ids that are legal, unique in a request, and the same at every rendering.

use std::borrow::Cow;
use std::collections::HashSet;

const MADE_UP: &str = "noid";
const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The id of a call that came without one. Nine letters and digits are legal everywhere.
pub(crate) fn made_up_id(number: usize) -> String {
    format!("{MADE_UP}{number:05}")
}

pub(crate) fn is_made_up(id: &str) -> bool {
    id.strip_prefix(MADE_UP)
        .is_some_and(|number| number.len() == 5 && number.bytes().all(|b| b.is_ascii_digit()))
}

/// The ids that a provider takes.
#[derive(Clone, Copy)]
pub(crate) struct IdRule {
    /// Whether an id may be sent unchanged. The flag says whether this provider wrote it.
    pub(crate) is_legal: fn(&str, bool) -> bool,
    /// Whether a call that came without an id goes back without one.
    pub(crate) is_optional: bool,
}

impl IdRule {
    /// The id as the provider wrote it, which is empty if it was made up here and need not be sent.
    pub(crate) fn original(self, id: &str) -> &str {
        if self.is_optional && is_made_up(id) {
            ""
        } else {
            id
        }
    }
}

/// Whether an id has only ASCII letters, digits, `_` and `-`.
pub(crate) fn is_plain(id: &str) -> bool {
    id.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// Hands out the ids of one request. Each depends only on the calls before it, so a longer history keeps them.
pub(crate) struct Ids<'a> {
    rule: IdRule,
    taken: HashSet<Cow<'a, str>>,
}

impl<'a> Ids<'a> {
    pub(crate) fn new(rule: IdRule) -> Self {
        Self {
            rule,
            taken: HashSet::new(),
        }
    }

    pub(crate) fn assign(&mut self, id: &'a str, is_own: bool) -> Cow<'a, str> {
        if is_own && self.rule.original(id) != id {
            return "".into();
        }
        if (self.rule.is_legal)(id, is_own) && self.taken.insert(id.into()) {
            return id.into();
        }
        // The second try is salted with the position, so that many calls with one id do not queue up.
        let mut salt = 0;
        loop {
            let hashed = hashed(id, salt);
            if self.taken.insert(hashed.clone().into()) {
                return hashed.into();
            }
            salt = (salt + 1).max((self.taken.len() as u64) << 32);
        }
    }
}

/// Nine letters and digits from the whole id. A change here would break users' prompt caches.
fn hashed(id: &str, salt: u64) -> String {
    let mut hash = hmac_sha256::Hash::new();
    hash.update(salt.to_le_bytes());
    hash.update(id);
    hash.finalize()[..9]
        .iter()
        .map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]))
        .collect()
}
