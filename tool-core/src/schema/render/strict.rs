//! Finding out, while a schema is written, whether a strict mode can take it.

use serde_json::Value;

use super::Renderer;
use crate::schema::SchemaError;

/// An enum with more values than this has a limit of its own on their characters.
const LONG_ENUM: usize = 250;

/// What strict modes set limits on.
#[derive(Default)]
pub(super) struct Totals {
    pub(super) properties: usize,
    pub(super) object_level: usize,
    pub(super) enum_values: usize,
    pub(super) characters: usize,
    pub(super) optionals: usize,
    pub(super) unions: usize,
}

impl Renderer<'_> {
    /// Notes that strict mode, if this is one, cannot take what is being written.
    pub(super) fn not_strict(&mut self, message: impl Into<String>) {
        if self.dialect.strict.is_some() && self.strict_error.is_none() {
            let path = self.path.trim_start_matches('.');
            self.strict_error = Some(SchemaError::new(path, message));
        }
    }

    pub(super) fn requires_all(&self) -> bool {
        self.dialect.strict.is_some_and(|mode| mode.requires_all)
    }

    pub(super) fn check_limits(&mut self) {
        let Some(strict) = self.dialect.strict else {
            return;
        };
        let totals = &self.totals;
        let (limit, what) = if totals.properties > strict.max_properties {
            (strict.max_properties, "properties; split the tool")
        } else if totals.object_level > strict.max_object_levels {
            (
                strict.max_object_levels,
                "levels of objects; flatten the type",
            )
        } else if totals.enum_values > strict.max_enum_values {
            (
                strict.max_enum_values,
                "enum values; take a string and check it",
            )
        } else if totals.characters > strict.max_characters {
            (
                strict.max_characters,
                "characters of names and enum values; shorten them",
            )
        } else {
            return;
        };
        self.not_strict(format!("a strict schema may have at most {limit} {what}"));
    }

    pub(super) fn check_enum(&mut self, choices: &[Value]) {
        let Some(strict) = self.dialect.strict else {
            return;
        };
        let texts = choices.iter().filter_map(Value::as_str);
        let characters: usize = texts.map(|text| text.chars().count()).sum();
        self.totals.enum_values += choices.len();
        self.totals.characters += characters;
        self.check_limits();

        let limit = strict.max_long_enum_characters;
        if choices.len() > LONG_ENUM && characters > limit {
            self.not_strict(format!(
                "a strict enum of over {LONG_ENUM} values may have at most {limit} characters; shorten them"
            ));
        }
        if choices.iter().any(|one| one.is_array() || one.is_object()) {
            self.not_strict("a strict enum can hold only strings, numbers and booleans");
        }
    }
}
