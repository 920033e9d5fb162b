//! Collecting everything that one value must fit: a schema's own keywords, its `$ref` and the members of its `allOf`.

use std::ptr;
use std::rc::Rc;

use serde_json::Value;

use super::constraints::Constraints;
use super::keywords::{self, Keywords, Types};
use super::{Lowering, PathStep};
use crate::schema::{SchemaError, json};

/// The keywords under which forms, editors and OpenAPI generators name each value of an `enum`.
const CHOICE_TITLES: &[&str] = &[
    "enumNames",
    "enumDescriptions",
    "x-enumNames",
    "x-enumDescriptions",
    "x-enum-varnames",
    "x-enum-descriptions",
];

/// One thing that a value must fit. `in_all_of` says that it comes from a member of an `allOf`.
#[derive(Clone)]
pub(super) enum Term<'s> {
    Plain(Rc<Constraints<'s>>),
    Only(Types),
    /// `keyword` is `anyOf` or `oneOf`.
    Union {
        keyword: &'static str,
        branches: &'s [Value],
        in_all_of: bool,
    },
    /// A schema with OpenAPI's `nullable: true`.
    OrNull {
        schema: &'s Keywords,
        in_all_of: bool,
    },
}

/// Tells terms apart by where they stand in the document, which is quicker than comparing them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum TermKey {
    Plain(*const Keywords, bool),
    Only(Types),
    Union(*const Value, bool),
    OrNull(*const Keywords, bool),
}

impl Term<'_> {
    pub(super) fn id(&self) -> TermKey {
        match *self {
            Self::Plain(ref plain) => TermKey::Plain(ptr::from_ref(plain.schema), plain.in_all_of),
            Self::Only(types) => TermKey::Only(types),
            Self::Union {
                branches,
                in_all_of,
                ..
            } => TermKey::Union(branches.as_ptr(), in_all_of),
            Self::OrNull { schema, in_all_of } => TermKey::OrNull(ptr::from_ref(schema), in_all_of),
        }
    }

    /// The work of merging it into one node. Each branch of a union beside it does that again.
    pub(super) fn work(&self) -> usize {
        match self {
            Self::Plain(plain) => {
                let unenforced = plain.unenforced.iter().map(|(_, value)| json::size(value));
                keywords::work(plain.schema) + unenforced.sum::<usize>()
            }
            Self::OrNull { schema, .. } => keywords::work(schema),
            Self::Only(_) | Self::Union { .. } => 0,
        }
    }
}

/// Terms that must all hold, with the outermost of each annotation.
#[derive(Default)]
pub(super) struct Conjunction<'s> {
    pub(super) terms: Vec<Term<'s>>,
    pub(super) title: Option<&'s str>,
    pub(super) description: Option<&'s str>,
    pub(super) default: Option<&'s Value>,
    pub(super) example: Option<&'s str>,
    /// The name of the definition that it refers to.
    pub(super) name: Option<&'s str>,
    /// Sentences for the end of the description.
    pub(super) notes: Vec<String>,
}

impl<'s> Conjunction<'s> {
    pub(super) fn of(terms: &[Term<'s>]) -> Self {
        Self {
            terms: terms.to_vec(),
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, term: Term<'s>) {
        if self.terms.iter().all(|known| known.id() != term.id()) {
            self.terms.push(term);
        }
    }

    pub(super) fn states_object(&self) -> bool {
        self.terms.iter().any(|term| match term {
            Term::Plain(plain) => plain.get("type").is_some_and(|name| name == "object"),
            _ => false,
        })
    }

    pub(super) fn annotate(&mut self, keyword: &str, value: &'s Value) {
        let text = || value.as_str().filter(|text| !text.is_empty());
        match keyword {
            "title" => self.title = self.title.or_else(text),
            "description" => self.description = self.description.or_else(text),
            _ => {}
        }
    }
}

impl<'s> Lowering<'s> {
    pub(super) fn gather(
        &mut self,
        schema: &'s Value,
        in_all_of: bool,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        self.spend(8 + all.terms.len())?;
        let schema = match schema {
            Value::Object(schema) if !schema.is_empty() => schema,
            Value::Object(_) | Value::Bool(true) => return Ok(()),
            Value::Bool(false) => {
                all.add(Term::Only(Types::NONE));
                return Ok(());
            }
            _ => return Err(self.error("a schema must be an object or a boolean")),
        };
        self.spend(keywords::work(schema))?;
        // One pass takes less time than looking each of these up.
        let mut is_nullable = false;
        let mut has_notes = false;
        for (keyword, value) in schema {
            all.annotate(keyword, value);
            match keyword.as_str() {
                "default" => all.default = all.default.or(Some(value)),
                "nullable" => is_nullable = *value == true,
                "examples" | "example" | "enum" => has_notes = true,
                _ => {}
            }
        }
        if has_notes {
            all.example = all.example.or_else(|| schema.get("examples")?[0].as_str());
            for note in annotation_notes(schema) {
                self.note(all, note)?;
            }
        }

        if is_nullable {
            all.add(Term::OrNull { schema, in_all_of });
            Ok(())
        } else if let Some((name, definition)) = self.unrolled_definition(schema) {
            all.name = all.name.or(Some(name));
            self.gather_keywords(definition, in_all_of, all)
        } else {
            self.gather_keywords(schema, in_all_of, all)
        }
    }

    pub(super) fn note(&mut self, all: &mut Conjunction, note: String) -> Result<(), SchemaError> {
        self.spend(note.len() + all.notes.len())?;
        if !all.notes.contains(&note) {
            all.notes.push(note);
        }
        Ok(())
    }

    /// schemars writes a recursive type out once before it refers to it. This finds the definition that it copied.
    fn unrolled_definition(&self, schema: &Keywords) -> Option<(&'s str, &'s Keywords)> {
        fn rules(schema: &Keywords) -> impl Iterator<Item = (&String, &Value)> {
            let is_annotation = |key: &str| matches!(key, "description" | "default");
            schema.iter().filter(move |(key, _)| !is_annotation(key))
        }
        if !self.is_rust() {
            return None;
        }
        let definitions = self.references.document.get("$defs")?.as_object()?;
        definitions
            .iter()
            .filter_map(|(name, definition)| Some((name.as_str(), definition.as_object()?)))
            .find(|(_, definition)| rules(definition).eq(rules(schema)))
    }

    pub(super) fn gather_keywords(
        &mut self,
        schema: &'s Keywords,
        in_all_of: bool,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let mut constraints = self.read_constraints(schema, all)?;
        let members = constraints.list("allOf").unwrap_or_default();
        // A lone member is only a way to put a description beside a `$ref`.
        let joins_members = members.len() + usize::from(constraints.restricts()) > 1;
        let in_all_of = in_all_of || (joins_members && !self.is_rust());
        constraints.in_all_of = in_all_of;

        let constraints = Rc::new(constraints);
        if constraints.combinator("not").is_some() {
            all.add(Term::Only(Types::NONE));
        }
        if constraints.restricts() {
            all.add(Term::Plain(constraints.clone()));
        }
        if let Some(target) = constraints.target {
            if all.terms.is_empty() && all.name.is_none() {
                all.name = schema.get("$ref").and_then(definition_name);
            }
            let step = PathStep::json("");
            self.inside(step, |lowering| lowering.gather(target, in_all_of, all))?;
        }
        for (index, member) in members.iter().enumerate() {
            let step = format!("/allOf/{index}");
            let step = PathStep::json(&step);
            self.inside(step, |lowering| lowering.gather(member, in_all_of, all))?;
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(branches) = constraints.list(keyword) {
                all.add(Term::Union {
                    keyword,
                    branches,
                    in_all_of,
                });
            }
        }
        Ok(())
    }
}

fn definition_name(reference: &Value) -> Option<&str> {
    let reference = reference.as_str()?;
    let name = reference.strip_prefix("#/$defs/");
    name.or(reference.strip_prefix("#/definitions/"))
}

/// The examples and the titles of choices. Few providers take those keywords, so they go into the description.
fn annotation_notes(schema: &Keywords) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(examples) = schema.get("examples") {
        notes.push(format!("Examples: {examples}"));
    }
    if let Some(example) = schema.get("example") {
        notes.push(format!("Example: {example}"));
    }
    let Some(Value::Array(choices)) = schema.get("enum") else {
        return notes;
    };
    for (keyword, titles) in schema {
        if let Value::Array(titles) = titles
            && CHOICE_TITLES.contains(&keyword.as_str())
        {
            let lines: Vec<String> = choices.iter().zip(titles).filter_map(title_line).collect();
            if !lines.is_empty() {
                notes.push(lines.join("\n"));
            }
        }
    }
    notes
}

fn title_line((choice, title): (&Value, &Value)) -> Option<String> {
    let title = title.as_str().filter(|title| !title.is_empty())?;
    match choice {
        Value::String(choice) if choice.eq_ignore_ascii_case(title) => None,
        Value::String(choice) => Some(format!("{choice}: {title}")),
        other => Some(format!("{other}: {title}")),
    }
}
