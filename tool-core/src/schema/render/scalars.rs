//! Writing booleans, numbers and strings.

use serde_json::Value;

use super::{Renderer, Subschema};
use crate::json::quote;
use crate::schema::number::NumberBound;
use crate::schema::{NumberRule, Origin, Pattern, StringRule, wording};

impl Renderer<'_> {
    pub(super) fn choices(&mut self, schema: &mut Subschema, choices: Vec<Value>) {
        let refused = self.dialect.strict.map(|mode| mode.refused_in_choices);
        let mut texts = choices.iter().filter_map(Value::as_str);
        if refused.is_some_and(|refused| texts.any(|text| text.contains(refused))) {
            schema.note(&wording::all_choices(&Value::from(choices).to_string()));
            return;
        }
        self.check_enum(&choices);
        // Some servers drop `const`, and all of them read `enum`.
        schema.set("enum", Value::from(choices).to_string());
    }

    pub(super) fn boolean(&mut self, only: Option<bool>) -> Subschema {
        let mut schema = Subschema::typed("boolean");
        if let Some(only) = only {
            self.choices(&mut schema, vec![only.into()]);
        }
        schema
    }

    pub(super) fn number(&mut self, rule: &NumberRule) -> Subschema {
        let mut schema = Subschema::typed(if rule.integer { "integer" } else { "number" });
        if let Some(choices) = &rule.choices {
            let choices = choices.iter().map(|choice| choice.to_json()).collect();
            self.choices(&mut schema, choices);
        }

        let min = rule.min.filter(|&min| !self.restates_type(rule, min));
        let mut bounds = Vec::new();
        if let Some(min) = min {
            bounds.push(bound_keyword(min, "minimum", "exclusiveMinimum"));
        }
        if let Some(max) = rule.max {
            bounds.push(bound_keyword(max, "maximum", "exclusiveMaximum"));
        }
        if let Some(words) = wording::range(min, rule.max) {
            self.constrain(&mut schema, bounds, &words);
        }

        for &step in &rule.steps {
            let keyword = ("multipleOf", step.to_json().to_string());
            self.constrain(&mut schema, vec![keyword], &wording::multiple_of(step));
        }
        if rule.nonzero {
            schema.note("not 0");
        }
        schema
    }

    /// Whether a lone minimum says only that a Rust integer is unsigned, which is not worth its tokens.
    fn restates_type(&self, rule: &NumberRule, min: NumberBound) -> bool {
        self.model.origin == Origin::Rust
            && rule.max.is_none()
            && !min.exclusive
            && min.value == *rule.width.start()
    }

    pub(super) fn string(&mut self, rule: &StringRule) -> Subschema {
        let mut schema = Subschema::typed("string");
        if let Some(choices) = &rule.choices {
            self.choices(&mut schema, choices.iter().map(Value::from).collect());
        }
        for (choice, meaning) in &rule.meanings {
            schema.notes.push(format!("{choice}: {meaning}"));
        }
        let keywords = ["minLength", "maxLength"];
        self.count(&mut schema, rule.length, keywords, "character");
        for format in &rule.formats {
            if !self.set_format(&mut schema, format.name) {
                schema.note(format.wording);
            }
        }
        for name in &rule.unchecked_formats {
            if !self.set_format(&mut schema, name) {
                schema.notes.push(wording::format_note(name));
            }
        }
        for pattern in &rule.patterns {
            self.pattern(&mut schema, pattern);
        }
        schema
    }

    /// Writes the keyword `format` if the dialect takes this one, and says whether it did.
    fn set_format(&self, schema: &mut Subschema, name: &str) -> bool {
        let can_set = self.dialect.formats.contains(&name) && !schema.has("format");
        if can_set {
            schema.set("format", quote(name));
        }
        can_set
    }

    fn pattern(&self, schema: &mut Subschema, pattern: &Pattern) {
        if self.can_set(schema, "pattern")
            && let Some(written) = pattern.written_for(self.dialect.patterns)
        {
            schema.set("pattern", quote(&written));
        } else {
            schema.notes.push(wording::pattern_note(&pattern.source));
        }
    }
}

fn bound_keyword(
    bound: NumberBound,
    inclusive: &'static str,
    exclusive: &'static str,
) -> (&'static str, String) {
    let keyword = if bound.exclusive {
        exclusive
    } else {
        inclusive
    };
    (keyword, bound.value.to_json().to_string())
}
