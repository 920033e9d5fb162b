//! Sorting the keywords of one schema object into those that are enforced, only shown, or refused.

use serde_json::Value;

use super::Lowering;
use super::gather::Conjunction;
use super::keywords::{self, KeywordRole, Keywords};
use crate::schema::format::{Format, HINTS};
use crate::schema::{NumberRule, Pattern, SchemaError, SchemaLintKind, wording};
use crate::text::Echo;

pub(super) type Keyword<'s> = (&'s str, &'s Value);

/// The keywords of one schema object that restrict a value. Each value has the form that its keyword asks for.
pub(super) struct Constraints<'s> {
    pub(super) schema: &'s Keywords,
    pub(super) enforced: Vec<Keyword<'s>>,
    /// What is left to the server of an imported tool.
    pub(super) unenforced: Vec<Keyword<'s>>,
    combinators: Vec<Keyword<'s>>,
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
}

fn find<'s>(entries: &[Keyword<'s>], keyword: &str) -> Option<&'s Value> {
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
        if let Some(import) = self.import {
            import.relax(self, &mut read, all)?;
        }
        Ok(read)
    }

    fn read_keyword(
        &mut self,
        entry: Keyword<'s>,
        read: &mut Constraints<'s>,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let (keyword, value) = entry;
        let text = value.as_str().unwrap_or_default();
        let accepted = match keywords::role(keyword, value, self.model.origin) {
            KeywordRole::Annotation => Ok(()),
            KeywordRole::Unknown if !self.is_rust() => {
                let message = format!("the keyword {} is unknown, and is ignored", Echo(keyword));
                self.lint(SchemaLintKind::Unknown, message);
                Ok(())
            }
            KeywordRole::Constraint if keyword == "format" => {
                return self.read_format(entry, read, all);
            }
            KeywordRole::Constraint if keyword == "pattern" => {
                self.check_pattern(text).map(|_| read.enforced.push(entry))
            }
            KeywordRole::Constraint => {
                read.enforced.push(entry);
                Ok(())
            }
            KeywordRole::Combinator if keyword == "$ref" => {
                let target = self.references.resolve(read.schema, text);
                target.map(|target| read.target = Some(target))
            }
            KeywordRole::Combinator => {
                read.combinators.push(entry);
                Ok(())
            }
            KeywordRole::Unsupported | KeywordRole::Unknown => Err(format!(
                "the keyword {} cannot be enforced; remove it, and check this in the handler",
                Echo(keyword)
            )),
            KeywordRole::Malformed(form) => {
                let message = format!("`{keyword}` must be {form}");
                // Without these two, nothing is known of the arguments, so it is no schema at all.
                if keyword == "properties" || (keyword == "type" && self.level == 0) {
                    return Err(self.error(message));
                }
                if keyword == "default" {
                    all.default = None;
                }
                Err(message)
            }
        };
        match accepted {
            Ok(()) => {}
            Err(_) if self.import.is_some() => read.unenforced.push(entry),
            Err(obstacle) => return Err(self.error(obstacle)),
        }
        Ok(())
    }

    fn read_format(
        &mut self,
        entry: Keyword<'s>,
        read: &mut Constraints<'s>,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let name = entry.1.as_str().unwrap_or_default();
        if Format::named(name).is_some() || NumberRule::width_of(name).is_some() {
            read.enforced.push(entry);
            return Ok(());
        }
        if HINTS.contains(&name) {
            return Ok(());
        }
        if self.is_rust() {
            return Err(self.error(format!(
                "the `format` {} cannot be enforced; use a `pattern`, or one of {}",
                Echo(name),
                Format::all_names()
            )));
        }
        let message = format!("the `format` {} is unknown, and is not checked", Echo(name));
        self.lint(SchemaLintKind::Unknown, message);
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
