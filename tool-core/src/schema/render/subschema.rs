//! A part of a schema while it is being written.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

/// A schema whose description is not written yet.
#[derive(Default)]
pub(super) struct Subschema {
    pub(super) keywords: Map<String, Value>,
    /// Sentences for the end of the description.
    pub(super) notes: Vec<String>,
}

impl Subschema {
    pub(super) fn typed(name: &str) -> Self {
        Self::with("type", name)
    }

    pub(super) fn with(keyword: &str, value: impl Into<Value>) -> Self {
        let mut schema = Self::default();
        schema.set(keyword, value);
        schema
    }

    pub(super) fn has(&self, keyword: &str) -> bool {
        self.keywords.contains_key(keyword)
    }

    pub(super) fn set(&mut self, keyword: &str, value: impl Into<Value>) {
        self.keywords.insert(keyword.to_owned(), value.into());
    }

    /// Adds the words as a sentence, with a capital and a full stop.
    pub(super) fn note(&mut self, words: &str) {
        let mut sentence = format!("{words}.");
        if let Some(first) = sentence.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        self.notes.push(sentence);
    }

    pub(super) fn prepend_notes(&mut self, notes: &[String]) {
        self.notes.splice(..0, notes.iter().cloned());
    }

    pub(super) fn finish(mut self, description: Option<&str>) -> Map<String, Value> {
        let mut text = description.unwrap_or_default().trim().to_owned();
        for note in &self.notes {
            if text.ends_with(['.', '!', '?']) {
                text.push(' ');
            } else if !text.is_empty() {
                text.push('\n');
            }
            text.push_str(note);
        }
        if !text.is_empty() {
            self.set("description", text);
        }
        self.keywords
    }
}

/// These schemas without repeats, in order.
pub(super) fn distinct(schemas: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut seen = HashSet::new();
    schemas.filter(|one| seen.insert(one.to_string())).collect()
}

pub(super) fn one_or_any(mut schemas: Vec<Value>) -> Value {
    match schemas.len() {
        1 => schemas.remove(0),
        _ => json!({ "anyOf": schemas }),
    }
}
