//! An ordered list of names that can be searched: fields, enum values, tags and tools.

use std::collections::HashMap;

use crate::text::{ECHO_BYTES, prefix};

/// Up to this many names, comparing each is faster than hashing.
const SCAN_LIMIT: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    list: Vec<Box<str>>,
    /// Empty until the list outgrows [`SCAN_LIMIT`].
    index: HashMap<Box<str>, usize>,
    /// Second names that [`find`](Self::find) knows too.
    aliases: HashMap<Box<str>, usize>,
}

impl Names {
    /// Appends a name, unless it is there already.
    pub(crate) fn insert(&mut self, name: &str) -> bool {
        if self.find(name).is_some() {
            return false;
        }
        self.list.push(name.into());
        if self.list.len() > SCAN_LIMIT {
            for position in self.index.len()..self.list.len() {
                self.index.insert(self.list[position].clone(), position);
            }
        }
        true
    }

    /// Makes each name that has an alias findable by it.
    pub(super) fn add_aliases(&mut self, aliases: &HashMap<Box<str>, Box<str>>) {
        for (position, name) in self.list.iter().enumerate() {
            if let Some(alias) = aliases.get(name) {
                self.aliases.insert(alias.clone(), position);
            }
        }
    }

    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let position = if self.list.len() <= SCAN_LIMIT {
            self.list.iter().position(|known| **known == *name)
        } else {
            self.index.get(name).copied()
        };
        position.or_else(|| self.aliases.get(name).copied())
    }

    /// The position of the only name that differs from this one in letter case alone.
    pub(crate) fn find_ignoring_case(&self, name: &str) -> Option<usize> {
        fn lowercase(text: &str) -> impl Iterator<Item = char> {
            text.chars().flat_map(char::to_lowercase)
        }
        let is_same = |&position: &usize| lowercase(self.get(position)).eq(lowercase(name));
        let mut matches = (0..self.len()).filter(is_same);
        let first = matches.next()?;
        matches.next().is_none().then_some(first)
    }

    #[inline]
    pub(crate) fn get(&self, position: usize) -> &str {
        &self.list[position]
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.list.iter().map(|name| &**name)
    }

    /// The name that this one is probably a misspelling of.
    pub(crate) fn suggest(&self, name: &str) -> Option<&str> {
        let (distance, nearest) = self.nearest(name, 1).pop()?;
        let max_distance = nearest.len().div_ceil(3).min(name.len() / 2);
        (distance <= max_distance).then_some(nearest)
    }

    /// The `count` nearest names with their edit distances, nearest first. Case, `_` and `-` make no difference.
    pub(crate) fn nearest(&self, name: &str, count: usize) -> Vec<(usize, &str)> {
        fn fold(name: &str) -> Vec<u8> {
            prefix(name, ECHO_BYTES)
                .bytes()
                .filter(|b| !b"_- ".contains(b))
                .map(|b| b.to_ascii_lowercase())
                .collect()
        }
        let wanted = fold(name);
        let mut best: Vec<(usize, &str)> = Vec::new();
        for known in self.iter() {
            let folded = fold(known);
            let to_beat = best.get(count - 1).map_or(usize::MAX, |worst| worst.0);
            if folded.len().abs_diff(wanted.len()) < to_beat {
                let distance = strsim::generic_levenshtein(&wanted, &folded);
                let rank = best.partition_point(|better| better.0 <= distance);
                best.insert(rank, (distance, known));
                best.truncate(count);
            }
        }
        best
    }
}

impl<'a> Extend<&'a str> for Names {
    fn extend<I: IntoIterator<Item = &'a str>>(&mut self, names: I) {
        for name in names {
            self.insert(name);
        }
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let mut all = Self::default();
        all.extend(names);
        all
    }
}
