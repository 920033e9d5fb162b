//! Where a request first differs from a recorded one.

use std::fmt;

use serde_json::Value;

use crate::text::{Echo, OneLine, prefix};

/// How much of two long strings is shown before the place where they part.
const CONTEXT_BYTES: usize = 20;

pub(super) struct Difference {
    /// How many values are the same in both, at any place.
    pub(super) likeness: usize,
    first: Option<String>,
}

impl Difference {
    pub(super) fn between(sent: &Value, recorded: &Value) -> Self {
        let mut difference = Self {
            likeness: 0,
            first: None,
        };
        difference.compare("", Some(sent), Some(recorded));
        difference
    }

    fn compare(&mut self, path: &str, sent: Option<&Value>, recorded: Option<&Value>) {
        match (sent, recorded) {
            (Some(Value::Object(sent)), Some(Value::Object(recorded))) => {
                let only_recorded = recorded.keys().filter(|key| !sent.contains_key(*key));
                for key in sent.keys().chain(only_recorded) {
                    self.compare(&format!("{path}/{key}"), sent.get(key), recorded.get(key));
                }
            }
            (Some(Value::Array(sent)), Some(Value::Array(recorded))) => {
                for index in 0..sent.len().max(recorded.len()) {
                    self.compare(
                        &format!("{path}/{index}"),
                        sent.get(index),
                        recorded.get(index),
                    );
                }
            }
            _ if sent == recorded => self.likeness += 2,
            _ => {
                self.likeness = self.likeness.saturating_sub(1);
                self.first
                    .get_or_insert_with(|| describe(path, sent, recorded));
            }
        }
    }
}

fn describe(path: &str, sent: Option<&Value>, recorded: Option<&Value>) -> String {
    let [sent, recorded] = [sent, recorded].map(|value| match value {
        None => "nothing".to_owned(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    });
    let same = sent
        .bytes()
        .zip(recorded.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let start = prefix(&sent, same.saturating_sub(CONTEXT_BYTES)).len();
    let [sent, recorded] = [&sent, &recorded].map(|text| Echo(&text[start..]));
    format!(
        "at {} it has {sent}, and the nearest recorded one has {recorded}",
        OneLine(path)
    )
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.first.as_deref().unwrap_or_default())
    }
}
