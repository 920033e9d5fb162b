//! Plain names for properties such as `$top` or `filter[name]`, for dialects that refuse those.
//!
//! A call may use either name. The validator knows a field by its position, so everything after it sees the original.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Kind, Model};
use crate::text::{crc32, prefix};

const MAX_KEY_BYTES: usize = 64;

impl Model {
    /// The plain name of a property whose own name is not plain.
    #[inline]
    pub(crate) fn alias(&self, name: &str) -> Option<&str> {
        self.aliases.get(name).map(|alias| &**alias)
    }

    /// Gives each name the same alias wherever it stands, so that the branches of a union agree.
    pub(super) fn assign_aliases(&mut self) {
        if self.fields.iter().all(|field| is_plain(&field.name)) {
            return;
        }
        self.aliases = self.choose_aliases();
        for node in &mut self.nodes {
            let names = match &mut node.kind {
                Kind::Object(rule) => Some(&mut rule.names),
                Kind::Union(union) => union.only_keys_mut(),
                _ => None,
            };
            if let Some(names) = names {
                names.add_aliases(&self.aliases);
            }
        }
    }

    fn choose_aliases(&self) -> HashMap<Box<str>, Box<str>> {
        let beside_free_keys = self.names_beside_free_keys();
        let mut taken: HashSet<Box<str>> = HashSet::new();
        taken.extend(self.fields.iter().map(|field| field.name.clone()));

        // A server may list its properties in another order each time, and an alias must keep its meaning.
        let names = self.fields.iter().map(|field| &*field.name);
        let names: BTreeSet<&str> = names.filter(|name| !is_plain(name)).collect();
        let mut stem_uses: HashMap<String, usize> = HashMap::new();
        for name in &names {
            *stem_uses.entry(stem(name)).or_default() += 1;
        }

        let mut aliases = HashMap::new();
        for name in names {
            let stem = stem(name);
            // The bare stem could be a free key that the caller means as itself.
            let stem_will_do =
                is_plain(&stem) && stem_uses[&stem] == 1 && !beside_free_keys.contains(name);
            let mut checksum = crc32(name);
            let mut alias = if stem_will_do {
                stem.as_str().into()
            } else {
                with_checksum(&stem, checksum)
            };
            while !taken.insert(alias.clone()) {
                alias = with_checksum(&stem, checksum);
                checksum = crc32(&format!("{name}{checksum}"));
            }
            aliases.insert(name.into(), alias);
        }
        aliases
    }

    fn names_beside_free_keys(&self) -> HashSet<&str> {
        let mut names = HashSet::new();
        for node in &self.nodes {
            if let Kind::Object(rule) = &node.kind
                && rule.free().is_some()
            {
                names.extend(rule.names.iter());
            }
        }
        names
    }
}

fn is_plain_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}

fn is_plain(name: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&name.len()) && name.chars().all(is_plain_char)
}

/// Whether a reader can tell from the alias which name it stands for. A sign such as the `<` of `date<` has a meaning.
pub(super) fn is_self_evident(name: &str, alias: &str) -> bool {
    let keeps_meaning = |c| is_plain_char(c) || "$@[]:/ ".contains(c);
    name.chars().all(keeps_meaning) && stem(name) == alias
}

/// The plain parts of a name, joined by `_`.
fn stem(name: &str) -> String {
    let parts: Vec<&str> = name
        .split(|c| !is_plain_char(c))
        .filter(|part| !part.is_empty())
        .collect();
    parts.join("_")
}

fn with_checksum(stem: &str, checksum: u32) -> Box<str> {
    let suffix = format!("_{checksum:08x}");
    let start = prefix(stem, MAX_KEY_BYTES - suffix.len());
    format!("{start}{suffix}").into()
}
