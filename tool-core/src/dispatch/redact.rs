//! Changing an outcome's text on its way to the model.

use serde_json::Value;

use super::Outcome;

impl Outcome {
    /// Replaces the text that the model reads. To take out a secret, use [`redact`](Self::redact).
    ///
    /// For an error, `map` gets its JSON, and the error's message and problems follow the new text.
    #[must_use]
    pub fn map_text(mut self, map: impl FnOnce(&str) -> String) -> Self {
        let text = map(&self.content.text);
        if text == self.content.text {
            return self;
        }
        if let Some(error) = &mut self.details_mut().error {
            error.reword(&text);
        }
        self.content.text = text;
        self.content.json = false;
        self
    }

    /// Applies `redact` to the text, and to each string and key of the [data](Self::data). Files are left as they are.
    ///
    /// Where the text has a JSON string with escapes, as a key with line breaks has, `redact` also gets that string
    /// without them.
    ///
    /// ```
    /// use tool_core::{Call, Content, Outcome, serde_json::json};
    ///
    /// let card = Content::text("Visa 4242.").with_data(json!({ "number": "4242" }));
    /// let outcome = Outcome::new(&Call::new("1", "card", "{}"), Ok(card));
    /// let outcome = outcome.redact(|text| text.replace("4242", "****"));
    /// assert_eq!(outcome.content(), "Visa ****.");
    /// assert_eq!(outcome.data(), Some(&json!({ "number": "****" })));
    /// ```
    #[must_use]
    pub fn redact(mut self, redact: impl Fn(&str) -> String) -> Self {
        if let Some(data) = self.content.data_mut() {
            redact_value(data, &redact);
        }
        self.map_text(|text| redact(&redact_escaped(text, &redact)))
    }
}

fn redact_value(value: &mut Value, redact: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_value(item, redact)),
        Value::Object(members) => {
            for (key, mut member) in std::mem::take(members) {
                redact_value(&mut member, redact);
                members.insert(redact(&key), member);
            }
        }
        _ => {}
    }
}

/// Redacts what each JSON string with an escape stands for, since a secret is spelled differently there.
fn redact_escaped(text: &str, redact: &dyn Fn(&str) -> String) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find('"')
        && let Some(length) = string_length(&rest[start..])
    {
        let (before, string) = rest[..start + length].split_at(start);
        redacted += before;
        redacted += redact_string(string, redact).as_deref().unwrap_or(string);
        rest = &rest[start + length..];
    }
    redacted + rest
}

/// The length of the JSON string at the start of `text`, with its quotes.
fn string_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    Some(text.bytes().skip(1).position(is_end)? + 2)
}

/// Gives `None` if the string can stay as it is written.
fn redact_string(json: &str, redact: &dyn Fn(&str) -> String) -> Option<String> {
    if !json.contains('\\') {
        return None;
    }
    let plain: String = serde_json::from_str(json).ok()?;
    let redacted = redact(&plain);
    (redacted != plain).then(|| Value::from(redacted).to_string())
}
