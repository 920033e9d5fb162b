//! A part of a schema while it is being written.
//!
//! What is finished is JSON text. That keeps its keys in order whatever serde_json's features are, and takes a quarter
//! of the time of a `Value`.

use serde_json::Value;

use crate::json::quote;
use crate::schema::Names;

/// A schema whose description is not written yet.
#[derive(Default)]
pub(super) struct Subschema {
    /// Each with its value as JSON.
    keywords: Vec<(&'static str, String)>,
    /// Sentences for the end of the description.
    pub(super) notes: Vec<String>,
}

impl Subschema {
    pub(super) fn typed(name: &str) -> Self {
        Self::with("type", format!("\"{name}\""))
    }

    pub(super) fn with(keyword: &'static str, json: String) -> Self {
        Self {
            keywords: vec![(keyword, json)],
            notes: Vec::new(),
        }
    }

    fn position(&self, keyword: &str) -> Option<usize> {
        self.keywords.iter().position(|(name, _)| *name == keyword)
    }

    pub(super) fn has(&self, keyword: &str) -> bool {
        self.position(keyword).is_some()
    }

    pub(super) fn get_mut(&mut self, keyword: &str) -> Option<&mut String> {
        let position = self.position(keyword)?;
        Some(&mut self.keywords[position].1)
    }

    pub(super) fn remove(&mut self, keyword: &str) -> Option<String> {
        Some(self.keywords.remove(self.position(keyword)?).1)
    }

    pub(super) fn set(&mut self, keyword: &'static str, json: String) {
        match self.get_mut(keyword) {
            Some(old) => *old = json,
            None => self.keywords.push((keyword, json)),
        }
    }

    pub(super) fn extend(&mut self, other: Self) {
        for (keyword, json) in other.keywords {
            self.set(keyword, json);
        }
        self.notes.extend(other.notes);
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

    pub(super) fn finish(mut self, description: Option<&str>) -> String {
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
            self.set("description", quote(&text));
        }
        let mut json = String::from("{}");
        for (keyword, value) in &self.keywords {
            append(&mut json, &["\"", keyword, "\":", value]);
        }
        json
    }
}

pub(super) fn list(items: &[String]) -> String {
    format!("[{}]", items.join(","))
}

/// Adds a member, which is made of these pieces, to a list or an object.
pub(super) fn append(json: &mut String, pieces: &[&str]) {
    let close = json.pop();
    if json.len() > 1 {
        json.push(',');
    }
    for piece in pieces {
        json.push_str(piece);
    }
    json.extend(close);
}

/// Reads a finished schema again. One that is too deep for that is refused when its tool is defined.
pub(super) fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_default()
}

/// A schema that allows what any of these does.
pub(super) fn one_or_any(schemas: &[String]) -> String {
    let distinct: Names = schemas.iter().map(String::as_str).collect();
    match distinct.iter().collect::<Vec<_>>()[..] {
        [only] => only.to_owned(),
        ref all => format!(r#"{{"anyOf":[{}]}}"#, all.join(",")),
    }
}
