//! Collecting the members that only their provider understands.

use std::mem::take;

use crate::json::raw::{compact, is_blank, push_compact};

/// A JSON object under construction. Values are given and kept as JSON text.
#[derive(Debug, Default)]
pub(crate) struct Native {
    /// The members that come once, in an object that is not closed yet.
    fixed: String,
    /// The members that a stream can extend or replace, sorted by key.
    open: Vec<(&'static str, String)>,
}

impl Native {
    /// Starts from a whole object.
    pub(crate) fn whole(object: &str) -> Self {
        let mut fixed = String::with_capacity(object.len());
        push_compact(&mut fixed, object);
        fixed.pop();
        Self {
            fixed,
            open: Vec::new(),
        }
    }

    /// Adds a member that comes once. The key is still escaped.
    pub(crate) fn keep(&mut self, key: &str, value: &str) {
        self.begin_member(key, value.len());
        push_compact(&mut self.fixed, value);
    }

    fn begin_member(&mut self, key: &str, value_length: usize) {
        // The spare room is for the short members that usually follow.
        self.fixed.reserve(key.len() + value_length + 48);
        let separator = if self.fixed.is_empty() { '{' } else { ',' };
        self.fixed.push(separator);
        self.fixed.push('"');
        self.fixed.push_str(key);
        self.fixed.push_str("\":");
    }

    /// Replaces a member, though never with a blank.
    pub(crate) fn set(&mut self, key: &'static str, value: &str) {
        let slot = self.slot(key);
        if slot.is_empty() || !is_blank(value) {
            slot.clear();
            push_compact(slot, value);
        }
    }

    /// Extends a string or a list by another one.
    pub(crate) fn grow(&mut self, key: &'static str, more: &str) {
        let slot = self.slot(key);
        let is_list = match (slot.as_bytes().first(), more.as_bytes().first()) {
            _ if is_blank(slot) || is_blank(more) => return self.set(key, more),
            (Some(b'"'), Some(b'"')) => false,
            (Some(b'['), Some(b'[')) => true,
            _ => return self.set(key, more),
        };
        slot.pop();
        if is_list {
            slot.push(',');
            slot.push_str(&compact(more)[1..]);
        } else {
            slot.push_str(&more[1..]);
        }
    }

    /// Adds an element to a list.
    pub(crate) fn push(&mut self, key: &'static str, item: &str) {
        self.grow(key, &["[", item, "]"].concat());
    }

    fn slot(&mut self, key: &'static str) -> &mut String {
        let position = self.open.partition_point(|(known, _)| *known < key);
        if self
            .open
            .get(position)
            .is_none_or(|(known, _)| *known != key)
        {
            self.open.insert(position, (key, String::new()));
        }
        &mut self.open[position].1
    }

    /// Whether a member that was set or grown says something.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.open
            .iter()
            .any(|(known, value)| *known == key && !is_blank(value))
    }

    pub(crate) fn len(&self) -> usize {
        let open: usize = self.open.iter().map(|(_, value)| value.len()).sum();
        self.fixed.len() + open
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.fixed.is_empty() && self.open.is_empty()
    }

    /// The object's text, or nothing if it has no members. It does not depend on the order of a stream's events.
    pub(crate) fn finish(mut self) -> String {
        for (key, value) in take(&mut self.open) {
            self.begin_member(key, value.len());
            self.fixed.push_str(&value);
        }
        if !self.fixed.is_empty() {
            self.fixed.push('}');
        }
        self.fixed
    }
}
