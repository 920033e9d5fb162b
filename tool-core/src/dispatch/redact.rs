//! Changing an outcome's text on its way to the model.

use std::borrow::Cow;

use serde_json::Value;

use super::Outcome;

/// How many times JSON inside a JSON string is unescaped.
const MAX_NESTING: usize = 4;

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
        self.map_text(|text| redact_text(text, &redact, MAX_NESTING))
    }
}

fn redact_value(value: &mut Value, redact: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = redact_text(text, redact, MAX_NESTING),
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

/// Also redacts what each JSON string with an escape stands for, since a secret is spelled differently there.
fn redact_text(text: &str, redact: &dyn Fn(&str) -> String, nesting: usize) -> String {
    if nesting == 0 || !text.contains('\\') {
        return redact(text);
    }
    // Each stretch between two quotes is tried, so that a stray quote does not turn the strings inside out.
    let mut is_escaped = false;
    let is_quote = |character| {
        let is_quote = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_quote
    };
    let redact_stretch = |stretch: &str| {
        let plain: String = serde_json::from_str(&format!("\"{stretch}\"")).ok()?;
        let redacted = redact_text(&plain, redact, nesting - 1);
        let json = (redacted != plain).then(|| Value::from(redacted).to_string())?;
        Some(json[1..json.len() - 1].to_owned())
    };
    let stretches = text.split(is_quote).map(|stretch| {
        let redacted = Some(stretch)
            .filter(|stretch| stretch.contains('\\'))
            .and_then(redact_stretch);
        redacted.map_or(Cow::Borrowed(stretch), Cow::Owned)
    });
    redact(&stretches.collect::<Vec<_>>().join("\""))
}
