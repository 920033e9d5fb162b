//! Call ids that are legal, unique in a request, and the same at every rendering.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::provider::binding::Author;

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
    /// Whether an id that the model did not write must have the form `functions.NAME:N`.
    pub(crate) numbered: bool,
}

impl IdRule {
    /// Up to 64 characters, which must be plain unless the provider wrote them.
    pub(crate) const COMMON: Self = Self {
        is_legal: |id, is_own| (1..=64).contains(&id.len()) && (is_own || is_plain(id)),
        is_optional: false,
        numbered: false,
    };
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
    /// The ids whose unsalted hash is taken, so that it need not be worked out again.
    replaced: HashSet<&'a str>,
    keeps_all: bool,
    /// The lowest number that the next numbered id may have.
    next_number: usize,
}

impl<'a> Ids<'a> {
    /// Makes room for about this many calls.
    pub(crate) fn new(rule: IdRule, calls: usize) -> Self {
        Self {
            rule,
            taken: HashSet::with_capacity(calls),
            replaced: HashSet::new(),
            keeps_all: false,
            next_number: 0,
        }
    }

    /// Leaves every id unchanged from now on.
    pub(crate) fn keep_all(&mut self) {
        self.keeps_all = true;
    }

    /// Whether the call goes back without an id, as it came.
    pub(crate) fn is_omitted(&self, id: &str, author: Author) -> bool {
        self.rule.is_optional && author != Author::Other && is_made_up(id)
    }

    /// The id for the next call, which has this id and this name in the conversation.
    pub(crate) fn assign(&mut self, id: &'a str, name: &str, author: Author) -> Cow<'a, str> {
        if self.keeps_all || self.is_legal(id, name, author) && self.taken.insert(id.into()) {
            return id.into();
        }
        if self.rule.numbered {
            self.next_numbered(name).into()
        } else {
            self.next_hashed(id).into()
        }
    }

    fn is_legal(&self, id: &str, name: &str, author: Author) -> bool {
        if !self.rule.numbered {
            return (self.rule.is_legal)(id, author != Author::Other);
        }
        let number = id
            .strip_prefix("functions.")
            .and_then(|rest| rest.strip_prefix(name)?.strip_prefix(':'));
        let has_form = number.is_some_and(|number| number.parse::<u32>().is_ok());
        has_form || author == Author::Same && !is_made_up(id)
    }

    /// The number counts the calls of the whole history (sgl-project/sglang#10600).
    fn next_numbered(&mut self, name: &str) -> String {
        self.next_number = self.next_number.max(self.taken.len());
        loop {
            let id = format!("functions.{name}:{}", self.next_number);
            self.next_number += 1;
            if self.taken.insert(id.clone().into()) {
                return id;
            }
        }
    }

    fn next_hashed(&mut self, id: &'a str) -> String {
        // The second try is salted with the position, so that many calls with one id do not queue up.
        let by_position = (self.taken.len() as u64) << 32;
        let mut salt = if self.replaced.insert(id) {
            0
        } else {
            by_position
        };
        loop {
            let hashed = hashed(id, salt);
            if self.taken.insert(hashed.clone().into()) {
                return hashed;
            }
            salt = by_position.max(salt + 1);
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
