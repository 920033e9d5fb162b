//! The schema of another's server.
//!
//! Its user cannot change it, and the server checks each call anyway. So what cannot be enforced is shown to the model
//! and left to the server, and only something that is no schema is an error.

use serde_json::{Map, Value, json};

use super::gather::Conjunction;
use super::keywords::{self, Keywords};
use super::{Lowering, slips};
use crate::schema::{Model, Names, Origin, SchemaError, SchemaLintKind, wording};
use crate::text::{Echo, shorten};

/// How many levels of a schema to enforce, tried in turn while it is too large or too deep for the model.
const MAX_LEVELS: [Option<usize>; 4] = [None, Some(4), Some(1), Some(0)];
/// How much of one schema is quoted in a description.
const MAX_QUOTED_BYTES: usize = 4096;
/// How many of the definitions that a quoted schema refers to are quoted with it.
const MAX_QUOTED_DEFINITIONS: usize = 8;

impl Model {
    /// The model of a schema that a server lists for one of its tools.
    #[cfg_attr(
        not(feature = "mcp"),
        expect(dead_code, reason = "only the import over MCP calls it")
    )]
    pub(crate) fn from_imported(schema: &Value) -> Result<Self, SchemaError> {
        let mut schema = schema.clone();
        slips::repair(&mut schema);
        for max_level in MAX_LEVELS {
            let mut lowering = Lowering::new(&schema, Origin::Json);
            lowering.is_imported = true;
            lowering.max_level = max_level;
            match lowering.root(&schema) {
                Ok(()) => {
                    let model = lowering.finish();
                    if model.check_depth().is_ok() {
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

impl<'s> Lowering<'s> {
    /// Shows the model these keywords of one schema, since they will not be enforced.
    pub(super) fn leave_to_server(
        &mut self,
        unenforced: &[(&'s str, &'s Value)],
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let mut quoted = Map::new();
        for &(keyword, value) in unenforced {
            self.is_relaxed = true;
            let message = format!(
                "{} is not checked here, and is left to the server",
                Echo(keyword)
            );
            self.lint(SchemaLintKind::LeftToServer, message);
            match (keyword, value) {
                ("pattern", Value::String(source)) => {
                    self.note(all, wording::pattern_note(source))?;
                }
                _ => {
                    quoted.insert(keyword.to_owned(), value.clone());
                }
            }
        }
        if quoted.is_empty() {
            return Ok(());
        }
        let text = self.quote_with_definitions(&quoted.into())?;
        self.note(all, format!("Must also fit: {text}"))
    }

    /// Takes any value in place of these schemas, and shows them to the model.
    pub(super) fn leave_whole_to_server(
        &mut self,
        schemas: &[&'s Value],
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        self.is_relaxed = true;
        for schema in schemas {
            if let Some(keywords) = schema.as_object() {
                all.annotate(keywords);
            }
            self.lint(SchemaLintKind::LeftToServer, TOO_COMPLEX.into());
            let text = self.quote_with_definitions(schema)?;
            self.note(all, format!("Must fit: {text}"))?;
        }
        Ok(())
    }

    /// The model does not see the original `$defs`, so a reference alone would tell it nothing.
    fn quote_with_definitions(&mut self, schema: &Value) -> Result<String, SchemaError> {
        let mut text = quote(schema);
        self.spend(schema.to_string().len())?;
        let mut references = Names::default();
        for keywords in nested_keywords(schema) {
            if let Some(Value::String(reference)) = keywords.get("$ref")
                && references.len() < MAX_QUOTED_DEFINITIONS
                && references.insert(reference)
                && let Ok(target) = self.references.resolve(keywords, reference, true)
            {
                self.spend(target.to_string().len())?;
                text = format!("{text}, where {reference} is {}", quote(target));
            }
        }
        Ok(text)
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

/// Whether a keyword that is left to the server may allow an object a key that is not among `listed`.
pub(super) fn may_allow_other_keys(keyword: &str, value: &Value, listed: &Names) -> bool {
    let names_others = |schema: &Value| names_other_keys(schema, listed);
    match keyword {
        "patternProperties"
        | "$ref"
        | "$dynamicRef"
        | "$recursiveRef"
        | "extends"
        | "allOf"
        | "anyOf"
        | "oneOf"
        | "additionalProperties" => true,
        "unevaluatedProperties" => *value != false,
        "if" | "then" | "else" => names_others(value),
        "dependencies" | "dependentRequired" | "dependentSchemas" => {
            let mut dependencies = value.as_object().into_iter().flatten();
            dependencies.any(|(key, needs)| match needs {
                _ if listed.find(key).is_none() => true,
                Value::Array(_) => has_other_name(needs, listed),
                schema => names_others(schema),
            })
        }
        _ => false,
    }
}

fn names_other_keys(schema: &Value, listed: &Names) -> bool {
    nested_keywords(schema).into_iter().any(|keywords| {
        keywords.iter().any(|(keyword, value)| match &**keyword {
            "$ref" | "patternProperties" => true,
            "properties" | "required" => has_other_name(value, listed),
            _ => false,
        })
    })
}

/// Whether a list of names, or an object's keys, has one that is not among `listed`.
fn has_other_name(names: &Value, listed: &Names) -> bool {
    let is_other = |name: &str| listed.find(name).is_none();
    match names {
        Value::Array(names) => names.iter().filter_map(Value::as_str).any(is_other),
        Value::Object(map) => map.keys().map(String::as_str).any(is_other),
        _ => false,
    }
}
