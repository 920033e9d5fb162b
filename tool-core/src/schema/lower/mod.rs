//! From JSON Schema to the model: references, `allOf`, `anyOf` and `oneOf`.
//!
//! The unit of work is a list of terms that must all hold. `$ref` and `allOf` add terms to the list, and `anyOf` or
//! `oneOf` splits it into one list a branch. What remains is plain keywords, which `facets` merges. Equal lists
//! become the same node, and that is what closes the cycle of a recursive type.

mod facets;
mod link;

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use serde_json::Value;

pub(super) use super::SchemaError;
use super::keywords::{self, Keywords, Types};
use super::model::{AnyRules, Node, Slot};
use super::pattern::Pattern;
use super::{JsonType, Kind, Model, NodeId, Origin, Union};
use crate::text::{Echo, shorten};

/// How deep schemas may nest, counting each `$ref` and each branch.
const MAX_NESTING: usize = 100;
/// Bounds the time and memory spent on one schema, in about a byte each. Branches multiply when they are merged.
const MAX_WORK: usize = 16 << 20;
const WORK_PER_NODE: usize = 128;

#[derive(Clone, Copy)]
enum Term<'s> {
    Keywords(&'s Keywords),
    Only(Types),
    AnyOf(&'s [Value]),
    OneOf(&'s [Value]),
    /// A schema with `nullable: true`.
    OrNull(&'s Keywords),
}

impl Term<'_> {
    fn identity(self) -> (u8, usize) {
        match self {
            Self::Keywords(keywords) => (0, ptr::from_ref(keywords).addr()),
            Self::Only(types) => (1, types.0.into()),
            Self::AnyOf(branches) => (2, branches.as_ptr().addr()),
            Self::OneOf(branches) => (3, branches.as_ptr().addr()),
            Self::OrNull(keywords) => (4, ptr::from_ref(keywords).addr()),
        }
    }
}

/// Terms that must all hold, with the outermost of each annotation.
#[derive(Default)]
struct Conjunction<'s> {
    terms: Vec<Term<'s>>,
    description: Option<&'s str>,
    examples: Option<&'s Value>,
    default: Option<&'s Value>,
    name: Option<&'s str>,
}

impl<'s> Conjunction<'s> {
    fn add(&mut self, term: Term<'s>) {
        if self
            .terms
            .iter()
            .all(|known| known.identity() != term.identity())
        {
            self.terms.push(term);
        }
    }
}

pub(super) struct Lowering<'s> {
    pub(super) model: Model,
    /// What references point into.
    document: &'s Value,
    known: HashMap<Vec<(u8, usize)>, NodeId>,
    patterns: HashMap<&'s str, Pattern>,
    pub(super) path: String,
    /// Where each union stands, for the checks that can run only at the end.
    pub(super) unions: Vec<(NodeId, String)>,
    nesting: usize,
    work: usize,
}

impl Model {
    /// The model of a schema that was written as JSON.
    pub(crate) fn from_json(schema: &Value) -> Result<Self, SchemaError> {
        let mut lowering = Lowering::new(schema, Origin::Json);
        lowering.path.push('#');
        let mut root = Conjunction::default();
        lowering.gather(schema, &mut root)?;
        let is_object = |term: &Term| matches!(term, Term::Keywords(k) if k.get("type").is_some_and(|t| t == "object"));
        if !root.terms.iter().any(is_object) {
            root.add(Term::Only(Types::of(JsonType::Object)));
        }
        let root = lowering.slot_of(&root)?;
        lowering.model.root = root.node;
        lowering.model.nodes[root.node.0].description = root.description;
        lowering.model.names_its_draft = schema.get("$schema").is_some();
        lowering.link()?;
        if !lowering.model.takes(root.node, JsonType::Object) {
            return Err(lowering.error(
                "a tool's arguments are an object, so the schema needs `\"type\": \"object\"`",
            ));
        }
        Ok(lowering.finish())
    }
}

impl<'s> Lowering<'s> {
    pub(super) fn new(document: &'s Value, origin: Origin) -> Self {
        let model = Model {
            origin,
            ..Model::default()
        };
        let (known, patterns, path, unions) = Default::default();
        Self {
            model,
            document,
            known,
            patterns,
            path,
            unions,
            nesting: 0,
            work: 0,
        }
    }

    pub(super) fn error(&self, message: impl Into<String>) -> SchemaError {
        SchemaError::new(&self.path, message)
    }

    fn over_limit(&self, message: &str) -> SchemaError {
        self.error(message)
    }

    /// The finished model, once its root is set.
    pub(super) fn finish(mut self) -> Model {
        self.model.assign_aliases();
        self.model
    }

    pub(super) fn spend(&mut self, work: usize) -> Result<(), SchemaError> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            Err(self.error("the schema is too large once its branches are merged"))
        } else {
            Ok(())
        }
    }

    /// Runs `lower` one level down. The step is named as a Rust user knows it, and as a JSON Schema spells it.
    pub(super) fn inside<T>(
        &mut self,
        [rust, json]: [&str; 2],
        lower: impl FnOnce(&mut Self) -> Result<T, SchemaError>,
    ) -> Result<T, SchemaError> {
        if self.nesting == MAX_NESTING {
            return Err(self.error("the schema nests too deeply, or a `$ref` leads back to itself"));
        }
        let outside = self.path.len();
        self.path.push_str(&shorten(
            if self.model.origin == Origin::Rust {
                rust
            } else {
                json
            },
            128,
        ));
        self.nesting += 1;
        let lowered = lower(self);
        self.nesting -= 1;
        self.path.truncate(outside);
        lowered
    }

    pub(super) fn add_node(&mut self, kind: Kind) -> NodeId {
        self.model.nodes.push(Node {
            kind,
            ..Node::default()
        });
        NodeId(self.model.nodes.len() - 1)
    }

    pub(super) fn pattern(&mut self, source: &'s str) -> Result<Pattern, SchemaError> {
        self.spend(source.len())?;
        if let Some(pattern) = self.patterns.get(source) {
            return Ok(pattern.clone());
        }
        let pattern = Pattern::new(source).map_err(|why| {
            self.error(format!(
                "the `pattern` {} cannot be enforced: {why}",
                Echo(source)
            ))
        })?;
        self.spend(pattern.size)?;
        self.patterns.insert(source, pattern.clone());
        Ok(pattern)
    }

    /// The slot for a value that must fit all of these schemas, and its default.
    pub(super) fn slot(
        &mut self,
        schemas: &[&'s Value],
    ) -> Result<(Slot, Option<&'s Value>), SchemaError> {
        let mut all = Conjunction::default();
        schemas
            .iter()
            .try_for_each(|schema| self.gather(schema, &mut all))?;
        Ok((self.slot_of(&all)?, all.default))
    }

    fn gather(&mut self, schema: &'s Value, all: &mut Conjunction<'s>) -> Result<(), SchemaError> {
        self.spend(8 + all.terms.len())?;
        match schema {
            Value::Bool(true) => {}
            Value::Bool(false) => all.add(Term::Only(Types::NONE)),
            Value::Object(keywords) => {
                let description = keywords.get("description").and_then(Value::as_str);
                all.description = all
                    .description
                    .or(description.filter(|text| !text.is_empty()));
                all.examples = all.examples.or(keywords.get("examples"));
                all.default = all.default.or(keywords.get("default"));
                if keywords.get("nullable") == Some(&Value::Bool(true)) {
                    all.add(Term::OrNull(keywords));
                } else if let Some((name, definition)) = self.unrolled_definition(keywords) {
                    all.name = all.name.or(Some(name));
                    self.gather_keywords(definition, all)?;
                } else {
                    self.gather_keywords(keywords, all)?;
                }
            }
            _ => return Err(self.error("a schema must be an object or a boolean")),
        }
        Ok(())
    }

    /// schemars writes a recursive type out once before it refers to it. This finds the definition that it copied.
    fn unrolled_definition(&self, keywords: &Keywords) -> Option<(&'s str, &'s Keywords)> {
        fn rules(keywords: &Keywords) -> impl Iterator<Item = (&String, &Value)> {
            keywords
                .iter()
                .filter(|(key, _)| !matches!(key.as_str(), "description" | "default"))
        }
        let definitions = self
            .document
            .get("$defs")
            .filter(|_| self.model.origin == Origin::Rust)?
            .as_object()?;
        definitions
            .iter()
            .filter_map(|(name, definition)| Some((name.as_str(), definition.as_object()?)))
            .find(|(_, definition)| rules(definition).eq(rules(keywords)))
    }

    fn gather_keywords(
        &mut self,
        keywords: &'s Keywords,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError> {
        let mut constrains = false;
        for (keyword, value) in keywords {
            self.spend(1 + value.as_array().map_or(0, Vec::len))?;
            constrains |= keywords::check(keyword, value, self.model.origin)
                .map_err(|why| self.error(why))?;
        }
        let is_root = self
            .document
            .as_object()
            .is_some_and(|root| ptr::eq(root, keywords));
        if !is_root
            && keywords
                .get("$id")
                .and_then(Value::as_str)
                .is_some_and(|id| !id.starts_with('#'))
        {
            return Err(self.error("a nested `$id` changes what references mean; remove it"));
        }
        if keywords.get("not").is_some_and(keywords::matches_anything) {
            all.add(Term::Only(Types::NONE));
        }
        if constrains {
            all.add(Term::Keywords(keywords));
        }
        if let Some(Value::String(reference)) = keywords.get("$ref") {
            let target = self.resolve(reference)?;
            if all.terms.is_empty() && all.name.is_none() {
                all.name = reference
                    .strip_prefix("#/$defs/")
                    .or(reference.strip_prefix("#/definitions/"));
            }
            self.inside(["", ""], |lowering| lowering.gather(target, all))?;
        }
        let list = |keyword| keywords.get(keyword).and_then(Value::as_array);
        for (index, part) in list("allOf").into_iter().flatten().enumerate() {
            self.inside(["", &format!("/allOf/{index}")], |lowering| {
                lowering.gather(part, all)
            })?;
        }
        let unions = [
            list("anyOf").map(|of| Term::AnyOf(of)),
            list("oneOf").map(|of| Term::OneOf(of)),
        ];
        unions
            .into_iter()
            .flatten()
            .for_each(|union| all.add(union));
        Ok(())
    }

    fn resolve(&self, reference: &str) -> Result<&'s Value, SchemaError> {
        let pointer = reference.strip_prefix('#').ok_or_else(|| {
            self.error(format!(
                "the `$ref` {} is not local, and nothing is fetched; copy it into `$defs`",
                Echo(reference)
            ))
        })?;
        percent_decode(pointer)
            .and_then(|pointer| self.document.pointer(&pointer))
            .ok_or_else(|| {
                self.error(format!(
                    "the `$ref` {} is not a JSON Pointer to a part of this schema",
                    Echo(reference)
                ))
            })
    }

    fn slot_of(&mut self, all: &Conjunction<'s>) -> Result<Slot, SchemaError> {
        let description: Option<Arc<str>> = match all.examples {
            Some(examples) => Some(
                format!("{} Examples: {examples}", all.description.unwrap_or(""))
                    .trim()
                    .into(),
            ),
            None => all.description.map(Into::into),
        };
        self.spend(
            WORK_PER_NODE
                + description.as_ref().map_or(0, |text| text.len())
                + all.name.map_or(0, str::len),
        )?;
        let identity: Vec<_> = all.terms.iter().map(|term| term.identity()).collect();
        if let Some(&node) = self.known.get(&identity) {
            return Ok(Slot {
                description,
                ..Slot::of(node)
            });
        }
        let node = self.add_node(Kind::Never);
        self.known.insert(identity, node);
        self.model.nodes[node.0].name = all.name.map(Into::into);
        let kind = self.kind_of(node, &all.terms)?;
        if matches!(kind, Kind::Union(_)) {
            self.unions.push((node, self.path.clone()));
        }
        self.model.nodes[node.0].kind = kind;
        Ok(Slot {
            description,
            ..Slot::of(node)
        })
    }

    fn kind_of(&mut self, node: NodeId, terms: &[Term<'s>]) -> Result<Kind, SchemaError> {
        let (mut types, mut plain) = (Types::ALL, Vec::new());
        for (position, &term) in terms.iter().enumerate() {
            match term {
                Term::Keywords(keywords) => plain.push(keywords),
                Term::Only(only) => types.0 &= only.0,
                _ => {
                    return self.split(
                        node,
                        term,
                        &[&terms[..position], &terms[position + 1..]].concat(),
                    );
                }
            }
        }
        if terms.is_empty() {
            Ok(Kind::Any(Box::new(AnyRules::new(node))))
        } else {
            self.merge(types, &plain)
        }
    }

    /// A union with `rest` merged into each branch.
    fn split(
        &mut self,
        node: NodeId,
        union: Term<'s>,
        rest: &[Term<'s>],
    ) -> Result<Kind, SchemaError> {
        let mut branches = Vec::new();
        let mut branch = |lowering: &mut Self,
                          step: &str,
                          fill: &dyn Fn(
            &mut Self,
            &mut Conjunction<'s>,
        ) -> Result<(), SchemaError>| {
            let mut all = Conjunction {
                terms: rest.to_vec(),
                ..Conjunction::default()
            };
            let slot = lowering.inside(["", step], |lowering| {
                fill(lowering, &mut all).and_then(|()| lowering.slot_of(&all))
            });
            slot.map(|slot| branches.push(slot))
        };
        let is_one_of = matches!(union, Term::OneOf(_));
        if let Term::AnyOf(schemas) | Term::OneOf(schemas) = union {
            for (index, schema) in schemas.iter().enumerate() {
                let step = format!("/{}/{index}", if is_one_of { "oneOf" } else { "anyOf" });
                branch(self, &step, &|lowering, all| lowering.gather(schema, all))?;
            }
        } else if let Term::OrNull(keywords) = union {
            branch(self, "", &|lowering, all| {
                lowering.gather_keywords(keywords, all)
            })?;
            branch(self, "", &|_, all| {
                all.add(Term::Only(Types::of(JsonType::Null)));
                Ok(())
            })?;
        }
        // An `Option` is described by what it holds.
        if let [held, null] = &mut branches[..]
            && matches!(self.model.kind(null.node), Kind::Null)
        {
            self.model.nodes[node.0].description = held.description.take();
        }
        // serde never asks that just one variant fits.
        Ok(Kind::Union(Box::new(Union {
            branches,
            exclusive: is_one_of && self.model.origin == Origin::Json,
            is_any_of: matches!(union, Term::AnyOf(_)),
            ..Union::default()
        })))
    }
}

fn percent_decode(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}
