//! An ordered list of names that can be searched: fields, enum values, tags and tools.

use std::collections::HashMap;

use crate::text::{ECHO_BYTES, prefix};

/// Up to this many names, comparing each is faster than hashing.
const SCAN_LIMIT: usize = 12;

#[derive(Debug, Default)]
pub(crate) struct Names {
    list: Vec<Box<str>>,
    /// Empty until the list outgrows [`SCAN_LIMIT`].
    index: HashMap<Box<str>, usize>,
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

    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        if self.list.len() <= SCAN_LIMIT {
            self.list.iter().position(|known| **known == *name)
        } else {
            self.index.get(name).copied()
        }
    }

    /// The position of the only name that differs from this one in letter case alone.
    pub(crate) fn find_ignoring_case(&self, name: &str) -> Option<usize> {
        let same = |known: &str| {
            known
                .chars()
                .flat_map(char::to_lowercase)
                .eq(name.chars().flat_map(char::to_lowercase))
        };
        let mut matches = (0..self.len()).filter(|&position| same(self.get(position)));
        matches.next().filter(|_| matches.next().is_none())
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
        (distance <= nearest.len().div_ceil(3).min(name.len() / 2)).then_some(nearest)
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
                best.insert(
                    best.partition_point(|better| better.0 <= distance),
                    (distance, known),
                );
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
