//! The schema of another's server.
//!
//! Its user cannot change it, and the server checks each call anyway. So what cannot be enforced is shown to the model
//! and left to the server, and only something that is no schema is an error.

mod other_keys;
mod slips;

use serde_json::{Map, Value, json};

use super::constraints::Constraints;
use super::gather::Conjunction;
use super::keywords::{self, Keywords, Types};
use super::references::{self, Lookup};
use super::{ImportRules, Lowering};
use crate::schema::format::HINTS;
use crate::schema::{Dialect, Model, Names, Origin, SchemaError, SchemaLintKind, wording};
use crate::text::{Echo, shorten};

/// How many levels of a schema to enforce, tried in turn while it is too large or too deep for the model.
const MAX_LEVELS: [Option<usize>; 4] = [None, Some(4), Some(1), Some(0)];
/// How much of one schema is quoted in a description.
const MAX_QUOTED_BYTES: usize = 4096;
/// How many of the definitions that a quoted schema refers to are quoted with it.
const MAX_QUOTED_DEFINITIONS: usize = 8;

impl Model {
    /// The model of a schema that a server lists for one of its tools.
    pub(crate) fn from_imported(schema: &Value) -> Result<Self, SchemaError> {
        let mut schema = schema.clone();
        slips::repair(&mut schema);
        let server = ServerSchema::new(&schema);
        for max_level in MAX_LEVELS {
            let mut lowering = Lowering::new(&schema, Origin::Json);
            lowering.import = Some(&server);
            lowering.max_level = max_level;
            match lowering.root(&schema) {
                Ok(()) => {
                    let model = lowering.finish();
                    if model.check_readable().is_ok() {
                        return Ok(model);
                    }
                }
                Err(_) if lowering.is_over_limit => {}
                Err(error) => return Err(error),
            }
        }
        let mut model = Self::from_json(&json!({ "type": "object" }))?;
        model
            .root_notes
            .push(format!("Must fit: {}", quote(&schema)));
        model.add_lint(SchemaLintKind::LeftToServer, "#", TOO_COMPLEX.into());
        Ok(model)
    }
}

const TOO_COMPLEX: &str = "this is too complex to check here, and is left to the server";

struct ServerSchema<'s> {
    /// The entries of every `$defs` and `definitions`, at any depth.
    definitions: Lookup<'s, &'s str>,
}

impl<'s> ImportRules<'s> for ServerSchema<'s> {
    fn relax(
        &self,
        lowering: &mut Lowering<'s>,
        read: &mut Constraints<'s>,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        if let Some(Value::String(format)) = read.schema.get("format") {
            lowering.is_relaxed |= !HINTS.contains(&format.as_str());
            // A standard one stays with the string's rule, which shows it as a keyword where a dialect takes that.
            if !Dialect::PLAIN.formats.contains(&format.as_str()) {
                read.enforced.retain(|&(keyword, _)| keyword != "format");
                lowering.note(all, wording::format_note(format))?;
            }
        }
        if read.target.is_none()
            && let Some(target) = self.target(lowering, read.schema)
        {
            read.target = Some(target);
            read.unenforced.retain(|&(keyword, _)| keyword != "$ref");
        }
        if read.has_misplaced_enum() {
            read.stop_enforcing("enum");
        }
        // It speaks only of the keys that no pattern matches.
        if read.schema.contains_key("patternProperties") {
            read.stop_enforcing("additionalProperties");
        }
        self.show_unenforced(lowering, read, all)
    }

    fn quote(
        &self,
        lowering: &mut Lowering<'s>,
        schemas: &[&'s Value],
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        lowering.is_relaxed = true;
        for schema in schemas {
            for (keyword, value) in schema.as_object().into_iter().flatten() {
                all.annotate(keyword, value);
            }
            lowering.lint(SchemaLintKind::LeftToServer, TOO_COMPLEX.into());
            let text = self.quote_with_definitions(lowering, schema)?;
            lowering.note(all, format!("Must fit: {text}"))?;
        }
        Ok(())
    }

    fn may_allow_other_keys(&self, part: &Constraints, listed: &Names) -> bool {
        let mut unenforced = part.unenforced.iter();
        unenforced.any(|(keyword, value)| other_keys::may_allow_other_keys(keyword, value, listed))
    }
}

impl<'s> ServerSchema<'s> {
    fn new(document: &'s Value) -> Self {
        let mut definitions = Lookup::new();
        for keywords in nested_keywords(document) {
            let maps = ["$defs", "definitions"].map(|keyword| keywords.get(keyword)?.as_object());
            for (name, definition) in maps.into_iter().flatten().flatten() {
                references::add(&mut definitions, name.as_str(), definition);
            }
        }
        Self { definitions }
    }

    /// What the `$ref` in `holder` leads to, if it has one.
    ///
    /// A schema that was pasted into another keeps its references and takes its definitions along. So a pointer that
    /// leads nowhere stands for the one definition whose name it ends in.
    fn target(&self, lowering: &mut Lowering<'s>, holder: &Keywords) -> Option<&'s Value> {
        let references = &mut lowering.references;
        let reference = holder.get("$ref")?.as_str()?;
        if let Ok(target) = references.resolve(holder, reference) {
            return Some(target);
        }
        let (_, fragment) = references.locate(holder, reference)?;
        let name = fragment.rsplit('/').next()?;
        let by_name = self.definitions.get(name).copied().flatten();
        let target = references.document.pointer(&fragment).or(by_name);
        target.filter(|target| keywords::is_schema(target))
    }

    /// Shows the model the keywords of one schema that will not be enforced.
    fn show_unenforced(
        &self,
        lowering: &mut Lowering<'s>,
        read: &Constraints<'s>,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let mut quoted = Map::new();
        for &(keyword, value) in &read.unenforced {
            lowering.is_relaxed = true;
            let message = format!(
                "{} is not checked here, and is left to the server",
                Echo(keyword)
            );
            lowering.lint(SchemaLintKind::LeftToServer, message);
            match (keyword, value) {
                ("pattern", Value::String(source)) => {
                    lowering.note(all, wording::pattern_note(source))?;
                }
                _ => {
                    quoted.insert(keyword.to_owned(), value.clone());
                }
            }
        }
        if quoted.is_empty() {
            return Ok(());
        }
        let text = self.quote_with_definitions(lowering, &quoted.into())?;
        lowering.note(all, format!("Must also fit: {text}"))
    }

    /// The model does not see the original `$defs`, so a reference alone would tell it nothing.
    fn quote_with_definitions(
        &self,
        lowering: &mut Lowering<'s>,
        schema: &Value,
    ) -> Result<String, SchemaError> {
        let mut text = quote(schema);
        lowering.spend(schema.to_string().len())?;
        let mut references = Names::default();
        for keywords in nested_keywords(schema) {
            if let Some(Value::String(reference)) = keywords.get("$ref")
                && references.len() < MAX_QUOTED_DEFINITIONS
                && references.insert(reference)
                && let Some(target) = self.target(lowering, keywords)
            {
                lowering.spend(target.to_string().len())?;
                text = format!("{text}, where {reference} is {}", quote(target));
            }
        }
        Ok(text)
    }
}

impl Constraints<'_> {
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

fn quote(schema: &Value) -> String {
    shorten(&schema.to_string(), MAX_QUOTED_BYTES).into_owned()
}

/// Every schema object in a schema, itself included.
fn nested_keywords(schema: &Value) -> Vec<&Keywords> {
    let mut found = Vec::new();
    let mut pending = vec![schema];
    while let Some(next) = pending.pop() {
        if let Value::Object(keywords) = next {
            found.push(keywords);
            pending.extend(keywords::subschemas(keywords));
        }
    }
    found
}
