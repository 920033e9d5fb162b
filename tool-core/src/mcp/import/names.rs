//! Giving each imported tool a name that every provider takes.

use std::collections::HashSet;

use serde_json::Value;

use crate::dispatch::name::{MAX_BYTES, is_legal, is_legal_char, is_legal_start};

/// Hands out each name once. A name that is legal as it is can go only to the tool that has it.
pub(super) struct Namer<'a> {
    listed: HashSet<&'a str>,
    asked: HashSet<&'a str>,
    made: HashSet<String>,
    /// It is never reset, so that thousands of like names take linear time.
    last_number: usize,
}

impl<'a> Namer<'a> {
    pub(super) fn new(entries: &'a [Value]) -> Self {
        let names = entries.iter().filter_map(|entry| entry["name"].as_str());
        Self {
            listed: names.collect(),
            asked: HashSet::new(),
            made: HashSet::new(),
            last_number: 1,
        }
    }

    /// `None` if the server listed this name before.
    pub(super) fn name(&mut self, remote: &'a str) -> Option<String> {
        if !self.asked.insert(remote) {
            return None;
        }
        if is_legal(remote) {
            return Some(remote.to_owned());
        }
        let mut name = made_legal(remote, "");
        while self.listed.contains(name.as_str()) || self.made.contains(&name) {
            self.last_number += 1;
            name = made_legal(remote, &format!("_{}", self.last_number));
        }
        self.made.insert(name.clone());
        Some(name)
    }
}

fn made_legal(remote: &str, suffix: &str) -> String {
    let replace = |c| if is_legal_char(c) { c } else { '_' };
    let mut name: String = remote.chars().take(MAX_BYTES).map(replace).collect();
    if !name.starts_with(is_legal_start) {
        name.insert(0, '_');
    }
    name.truncate(MAX_BYTES - suffix.len());
    name + suffix
}
