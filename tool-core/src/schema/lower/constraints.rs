//! Sorting the keywords of one schema object into those that are enforced, only shown, or refused.

use serde_json::Value;

use super::Lowering;
use super::gather::Conjunction;
use super::keywords::{self, Keywords, Role, Types};
use crate::schema::format::{Format, HINTS};
use crate::schema::{Dialect, NumberRule, Pattern, SchemaError, SchemaLintKind, wording};
use crate::text::Echo;

type Entry<'s> = (&'s str, &'s Value);

/// The keywords of one schema object that restrict a value. Each value has the form that its keyword asks for.
pub(super) struct Constraints<'s> {
    pub(super) schema: &'s Keywords,
    pub(super) enforced: Vec<Entry<'s>>,
    /// What is left to the server of an imported tool.
    pub(super) unenforced: Vec<Entry<'s>>,
    combinators: Vec<Entry<'s>>,
    /// What its `$ref` leads to.
    pub(super) target: Option<&'s Value>,
    /// Whether it is a member of an `allOf`, or holds one.
    pub(super) in_all_of: bool,
}

impl<'s> Constraints<'s> {
    pub(super) fn get(&self, keyword: &str) -> Option<&'s Value> {
        find(&self.enforced, keyword)
    }

    pub(super) fn combinator(&self, keyword: &str) -> Option<&'s Value> {
        find(&self.combinators, keyword)
    }

    /// The schemas of an `allOf`, `anyOf` or `oneOf`.
    pub(super) fn list(&self, keyword: &str) -> Option<&'s [Value]> {
        self.combinator(keyword)?.as_array().map(Vec::as_slice)
    }

    pub(super) fn restricts(&self) -> bool {
        !self.enforced.is_empty() || !self.unenforced.is_empty()
    }

    fn stop_enforcing(&mut self, keyword: &str) {
        if let Some(position) = self.enforced.iter().position(|entry| entry.0 == keyword) {
            self.unenforced.push(self.enforced.remove(position));
        }
    }

    /// Whether no value of the `enum` has the stated type, as when it is written on a list and meant for its items.
    fn has_misplaced_enum(&self) -> bool {
        let types = self.get("type").and_then(Types::named);
        let choices = self.get("enum").and_then(Value::as_array);
        types
            .zip(choices)
            .is_some_and(|(types, choices)| !choices.iter().any(|one| types.has_value(one)))
    }
}

fn find<'s>(entries: &[Entry<'s>], keyword: &str) -> Option<&'s Value> {
    let entry = entries.iter().find(|entry| entry.0 == keyword)?;
    Some(entry.1)
}

impl<'s> Lowering<'s> {
    /// Checks each keyword. What the model is told in place of one is added to the notes of `all`.
    pub(super) fn read_constraints(
        &mut self,
        schema: &'s Keywords,
        all: &mut Conjunction<'s>,
    ) -> Result<Constraints<'s>, SchemaError> {
        let mut read = Constraints {
            schema,
            enforced: Vec::new(),
            unenforced: Vec::new(),
            combinators: Vec::new(),
            target: None,
            in_all_of: false,
        };
        for (keyword, value) in schema {
            self.read_keyword((keyword, value), &mut read, all)?;
        }
        if self.is_imported {
            if read.has_misplaced_enum() {
                read.stop_enforcing("enum");
            }
            // It speaks only of the keys that no pattern matches.
            if find(&read.unenforced, "patternProperties").is_some() {
                read.stop_enforcing("additionalProperties");
            }
            self.leave_to_server(&read.unenforced, all)?;
        }
        Ok(read)
    }

    fn read_keyword(
        &mut self,
        entry: Entry<'s>,
        read: &mut Constraints<'s>,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let (keyword, value) = entry;
        let text = value.as_str().unwrap_or_default();
        let obstacle = match keywords::role(keyword, value, self.model.origin) {
            Role::Annotation => return Ok(()),
            Role::Unknown if !self.is_rust() => {
                let message = format!("the keyword {} is unknown, and is ignored", Echo(keyword));
                self.lint(SchemaLintKind::Unknown, message);
                return Ok(());
            }
            Role::Constraint if keyword == "format" => return self.read_format(entry, read, all),
            Role::Constraint if keyword == "pattern" => match self.check_pattern(text) {
                Ok(_) => {
                    read.enforced.push(entry);
                    return Ok(());
                }
                Err(why) => why,
            },
            Role::Constraint => {
                read.enforced.push(entry);
                return Ok(());
            }
            Role::Combinator if keyword == "$ref" => {
                match self.references.resolve(read.schema, text, self.is_imported) {
                    Ok(target) => {
                        read.target = Some(target);
                        return Ok(());
                    }
                    Err(why) => why,
                }
            }
            Role::Combinator => {
                read.combinators.push(entry);
                return Ok(());
            }
            Role::Unsupported | Role::Unknown => format!(
                "the keyword {} cannot be enforced; remove it, and check this in the handler",
                Echo(keyword)
            ),
            Role::Malformed(form) => {
                let message = format!("`{keyword}` must be {form}");
                // Without these two, nothing is known of the arguments, so it is no schema at all.
                if keyword == "properties" || (keyword == "type" && self.level == 0) {
                    return Err(self.error(message));
                }
                if keyword == "default" {
                    all.default = None;
                }
                message
            }
        };
        if !self.is_imported {
            return Err(self.error(obstacle));
        }
        read.unenforced.push(entry);
        Ok(())
    }

    fn read_format(
        &mut self,
        entry: Entry<'s>,
        read: &mut Constraints<'s>,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let name = entry.1.as_str().unwrap_or_default();
        let can_enforce = Format::named(name).is_some() || NumberRule::width_of(name).is_some();
        let is_hint = HINTS.contains(&name);
        if !can_enforce && !is_hint {
            if self.is_rust() {
                return Err(self.error(format!(
                    "the `format` {} cannot be enforced; use a `pattern`, or one of {}",
                    Echo(name),
                    Format::all_names()
                )));
            }
            let message = format!("the `format` {} is unknown, and is not checked", Echo(name));
            self.lint(SchemaLintKind::Unknown, message);
        }

        if self.is_imported {
            self.is_relaxed |= !is_hint;
            // A standard one stays with the string's rule, which shows it as a keyword where a dialect takes that.
            if Dialect::PLAIN.formats.contains(&name) {
                read.enforced.push(entry);
                return Ok(());
            }
        } else if can_enforce {
            read.enforced.push(entry);
            return Ok(());
        } else if is_hint {
            return Ok(());
        }
        self.note(all, wording::format_note(name))
    }

    /// Parses a pattern, once however often it is used. The error is the whole message.
    pub(super) fn check_pattern(&mut self, source: &'s str) -> Result<Pattern, String> {
        if let Some(known) = self.patterns.get(source) {
            return known.clone();
        }
        let parsed = self.parse_pattern(source);
        let parsed = parsed
            .map_err(|why| format!("the `pattern` {} cannot be enforced: {why}", Echo(source)));
        self.patterns.insert(source, parsed.clone());
        parsed
    }

    fn parse_pattern(&mut self, source: &str) -> Result<Pattern, String> {
        let parsing = Pattern::parsing_work(source);
        self.spend(parsing).map_err(|error| error.message)?;
        let pattern = Pattern::new(source)?;
        self.work = self.work.saturating_add(pattern.size);
        Ok(pattern)
    }

    pub(super) fn lint(&mut self, kind: SchemaLintKind, message: String) {
        self.work = self.work.saturating_add(message.len());
        self.model.add_lint(kind, &self.path, message);
    }
}
