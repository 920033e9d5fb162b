//! The keys under which calls and approvals are claimed. Stores and payment APIs hold them, so they must never change.

/// What makes two calls equal, whatever their scope.
#[derive(Clone, Copy)]
pub(super) struct CallKey<'a> {
    pub(super) tool: &'a str,
    /// In their canonical form.
    pub(super) arguments: &'a str,
    /// A digest of the caller's identity, if the application gives one.
    pub(super) owner: Option<&'a str>,
}

impl CallKey<'_> {
    pub(super) fn in_scope(&self, scope: &str) -> String {
        match self.owner {
            None => digest(&["call", scope, self.tool, self.arguments]),
            Some(owner) => digest(&["call", scope, self.tool, self.arguments, owner]),
        }
    }
}

/// The key that follows `first` once `count` keys are used up.
pub(super) fn counted(first: String, count: u64) -> String {
    match count {
        0 => first,
        _ => digest(&["counted", &first, &count.to_string()]),
    }
}

/// 128 random bits, as 32 hexadecimal digits.
pub(super) fn random() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the platform has a source of random numbers");
    hex(&bytes)
}

/// A model chooses part of the input, so the hash must resist collisions.
pub(super) fn digest(parts: &[&str]) -> String {
    let mut hash = hmac_sha256::Hash::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex(&hash.finalize())
}

fn hex(bytes: &[u8]) -> String {
    let mut hex = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        for digit in [byte >> 4, byte & 0xF] {
            hex.extend(char::from_digit(digit.into(), 16));
        }
    }
    hex
}
