//! Telling whether two texts hold the same value.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{JsonIndex, JsonNode};

/// Objects and arrays that nest deeper are compared as text.
const MAX_DEPTH: usize = 32;

/// A hash that does not depend on spacing, escapes or the order of keys, if the text is one JSON value.
pub(crate) fn fingerprint(text: &str) -> Option<u64> {
    let json = JsonIndex::new(text).ok()?;
    let is_whole = json.rest().trim_ascii().is_empty();
    is_whole.then(|| hash(json.root(), MAX_DEPTH))
}

fn hash(value: JsonNode<'_>, depth: usize) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let inner = |part| hash(part, depth - 1);
    if value.is_object() && depth > 0 {
        let members = value.members();
        let members = members.map(|(key, member)| hasher.hash_one((key, inner(member))));
        members.fold(0, u64::wrapping_add)
    } else if value.is_list() && depth > 0 {
        let items = value.items().map(inner);
        items.fold(1, |before, item| hasher.hash_one((before, item)))
    } else if value.is_string() {
        hasher.hash_one(('"', value.str()))
    } else if value.raw().contains(['.', 'e', 'E'])
        && let Ok(float) = value.raw().parse::<f64>()
    {
        // A float has many spellings, whereas a long integer must keep every digit.
        hasher.hash_one(float.to_bits())
    } else {
        hasher.hash_one(value.raw())
    }
}
