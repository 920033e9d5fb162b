//! The keys under which calls and approvals are claimed.

use std::fmt::Write as _;
use std::hash::{BuildHasher, RandomState};

use crate::arguments::Document;
use crate::platform::SystemTime;

/// The same for equal arguments to one tool in one scope.
pub(super) fn of_call(scope: &str, tool: &str, arguments: Document) -> String {
    digest(&["call", scope, tool, &arguments.canonical()])
}

/// Different every time. Each `RandomState` has new keys, and the clock covers a target with no entropy.
pub(crate) fn fresh() -> String {
    let random = [0, 1].map(|half| RandomState::new().hash_one(half));
    digest(&["fresh", &format!("{random:?} {:?}", SystemTime::now())])
}

/// A model chooses part of the input, so the hash must resist collisions.
pub(super) fn digest(parts: &[&str]) -> String {
    let mut hash = hmac_sha256::Hash::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize()
        .iter()
        .fold(String::with_capacity(64), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
}
