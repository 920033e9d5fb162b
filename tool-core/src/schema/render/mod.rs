//! From the model to the JSON Schema that one dialect accepts.

mod objects;
mod root;
mod scalars;
mod sharing;
mod strict;
mod subschema;
mod unions;

use std::sync::OnceLock;

use self::sharing::Sharing;
use self::strict::Totals;
use self::subschema::{Subschema, append};
use super::json::is_deeper_than;
use super::model::{Count, NodeSlot};
use super::{Dialect, Kind, Model, Names, NodeId, Origin, SchemaError, wording};
use crate::json::{RESERVED_PREFIX, quote};

/// serde_json reads 127 levels, and a request adds some to a schema's own.
const MAX_LEVELS: usize = 100;
/// A node takes at most 6 levels and a default 16, so a schema with no more nodes than this is within the limit.
const FEW_NODES: usize = 13;
/// The form in which a tool is checked. Chat Completions sends it, and so need not write another.
const CHECKED: Dialect = Dialect::STRICT.for_grammar();

#[derive(Debug)]
pub(crate) struct Rendered {
    /// Compact JSON.
    pub(crate) schema: String,
    /// The first reason why the dialect's strict mode cannot take the schema.
    pub(crate) strict_error: Option<SchemaError>,
    /// How many properties are not required.
    pub(crate) optionals: usize,
    /// How many `anyOf` there are.
    pub(crate) unions: usize,
}

/// What a model has rendered so far: a list that only grows, so that its entries can be borrowed without a lock.
#[derive(Debug, Default)]
pub(super) struct RenderCache(OnceLock<Box<CacheEntry>>);

#[derive(Debug)]
struct CacheEntry {
    dialect: Dialect,
    rendered: Rendered,
    next: RenderCache,
}

impl Model {
    pub(crate) fn rendered(&self, dialect: &Dialect) -> &Rendered {
        let mut cache = &self.rendered;
        loop {
            let entry = cache.0.get_or_init(|| {
                Box::new(CacheEntry {
                    dialect: *dialect,
                    rendered: Renderer::new(self, dialect).document(),
                    next: RenderCache::default(),
                })
            });
            if entry.dialect == *dialect {
                return &entry.rendered;
            }
            cache = &entry.next;
        }
    }

    /// Checks that the schema is strict in the library's own sense.
    pub(crate) fn check_strict(&self) -> Result<(), SchemaError> {
        let Some(mut error) = self.rendered(&CHECKED).strict_error.clone() else {
            return Ok(());
        };
        error.message += ", or write `#[tool(strict = false)]`";
        Err(error)
    }

    /// Checks that serde_json can read a request that holds the schema.
    pub(crate) fn check_readable(&self) -> Result<(), SchemaError> {
        // The strict form wraps the most values in an `anyOf`, so it is the deepest.
        let schema = &self.rendered(&CHECKED).schema;
        let is_too_deep = || match serde_json::from_str(schema) {
            Ok(schema) => is_deeper_than(&schema, MAX_LEVELS),
            Err(_) => true,
        };
        let message = if schema.contains(RESERVED_PREFIX) {
            "the schema has a name that serde_json keeps for itself; rename it"
        } else if self.nodes.len() > FEW_NODES && is_too_deep() {
            "the schema nests too deeply; flatten it"
        } else {
            return Ok(());
        };
        Err(SchemaError::new("", message))
    }
}

struct Renderer<'a> {
    model: &'a Model,
    dialect: &'a Dialect,
    sharing: Sharing,
    /// The nodes under `$defs`, in the order of `definition_names`.
    defined: Vec<NodeId>,
    definition_names: Names,
    /// For each node, its position in `defined`.
    definition_positions: Vec<Option<usize>>,
    /// Whether the root is done, and `$defs` is being written.
    in_definition: bool,
    path: String,
    totals: Totals,
    strict_error: Option<SchemaError>,
}

/// Whether to write that a value may be null.
#[derive(Clone, Copy, PartialEq)]
enum Nullability {
    AsDeclared,
    /// The field must be sent, so null is how it is left out.
    Added,
    /// The field can be left out, so null need not be mentioned.
    Removed,
}

impl<'a> Renderer<'a> {
    fn new(model: &'a Model, dialect: &'a Dialect) -> Self {
        Self {
            model,
            dialect,
            sharing: Sharing::of(model),
            defined: Vec::new(),
            definition_names: Names::default(),
            definition_positions: vec![None; model.nodes.len()],
            in_definition: false,
            path: String::new(),
            totals: Totals::default(),
            strict_error: None,
        }
    }

    fn document(mut self) -> Rendered {
        let mut document = Subschema::default();
        if self.dialect.keeps_layout && self.model.names_its_draft {
            let draft = "https://json-schema.org/draft/2020-12/schema";
            document.set("$schema", quote(draft));
        }
        document.extend(self.root());
        let mut schema =
            document.finish(self.model.nodes[self.model.root.0].description.as_deref());
        if !self.defined.is_empty() {
            append(&mut schema, &[r#""$defs":"#, &self.definitions()]);
        }
        Rendered {
            schema,
            strict_error: self.strict_error,
            optionals: self.totals.optionals,
            unions: self.totals.unions,
        }
    }

    fn definitions(&mut self) -> String {
        self.in_definition = true;
        let mut definitions = String::from("{}");
        let mut position = 0;
        // Writing one definition may call for another.
        while let Some(&node) = self.defined.get(position) {
            let name = self.definition_names.get(position).to_owned();
            self.path.clone_from(&name);
            let schema = self.inline(node, Nullability::AsDeclared, None);
            append(
                &mut definitions,
                &[&quote(&name), ":", &schema.finish(None)],
            );
            position += 1;
        }
        definitions
    }

    /// Writes the keywords if the dialect takes them all, and the words otherwise.
    fn constrain(
        &self,
        schema: &mut Subschema,
        keywords: Vec<(&'static str, String)>,
        words: &str,
    ) {
        if keywords.iter().all(|(name, _)| self.can_set(schema, name)) {
            for (name, value) in keywords {
                schema.set(name, value);
            }
        } else {
            schema.note(words);
        }
    }

    fn can_set(&self, schema: &Subschema, keyword: &str) -> bool {
        self.dialect.keywords.contains(&keyword) && !schema.has(keyword)
    }

    fn count(
        &self,
        schema: &mut Subschema,
        count: Count,
        [min, max]: [&'static str; 2],
        unit: &str,
    ) {
        if count == Count::default() {
            return;
        }
        let mut keywords = Vec::new();
        let mut largest = 0;
        if count.min > 0 {
            keywords.push((min, count.min.to_string()));
            largest = count.min;
        }
        if count.max < usize::MAX {
            keywords.push((max, count.max.to_string()));
            largest = largest.max(count.max);
        }
        let words = wording::count(count, unit);
        if largest > self.dialect.max_count {
            schema.note(&words);
        } else {
            self.constrain(schema, keywords, &words);
        }
    }

    fn slot(&mut self, slot: &NodeSlot) -> String {
        let schema = self.node(slot.node, Nullability::AsDeclared, None);
        self.describe(schema, slot)
    }

    fn describe(&mut self, mut schema: Subschema, slot: &NodeSlot) -> String {
        schema.prepend_notes(&slot.notes);
        let description = self.model.description(slot);
        let has_siblings = description.is_some() || !schema.notes.is_empty();
        // In strict mode a `$ref` must stand alone.
        if self.dialect.strict.is_some() && schema.has("$ref") && has_siblings {
            schema = self.wrap_in_any_of(schema);
        }
        schema.finish(description)
    }

    /// A reference to the node, or the node itself. `tag` is the field that tells it from its sibling branches.
    fn node(&mut self, node: NodeId, null: Nullability, tag: Option<&str>) -> Subschema {
        let keeps_name = self.dialect.keeps_layout
            && self.model.origin == Origin::Json
            && self.model.nodes[node.0].name.is_some();
        if !keeps_name && !self.sharing.needs_definition(node) {
            return self.inline(node, null, tag);
        }
        let refuses_recursion = self.dialect.strict.is_some_and(|strict| !strict.recursion);
        if refuses_recursion && self.sharing.is_recursive(node) {
            self.not_strict("this provider's strict mode cannot take a recursive type");
        }
        let position = match self.definition_positions[node.0] {
            Some(position) => position,
            None => self.define(node),
        };
        let target = format!("#/$defs/{}", self.definition_names.get(position));
        self.with_null(Subschema::with("$ref", quote(&target)), null)
    }

    /// Gives the node a place and a name under `$defs`.
    fn define(&mut self, node: NodeId) -> usize {
        let position = self.defined.len();
        let wanted = self.model.nodes[node.0].name.as_deref().unwrap_or("Node");
        let mut name: String = wanted
            .chars()
            .filter(|&c| c.is_ascii_alphanumeric() || c == '_')
            .take(64)
            .collect();
        while name.is_empty() || !self.definition_names.insert(&name) {
            name += &position.to_string();
        }
        self.totals.characters += name.len();
        self.defined.push(node);
        self.definition_positions[node.0] = Some(position);
        position
    }

    fn inline(&mut self, node: NodeId, null: Nullability, tag: Option<&str>) -> Subschema {
        let schema = match self.model.kind(node) {
            Kind::Union(union) => return self.union(union, null),
            Kind::Null => return Subschema::typed("null"),
            Kind::Any(_) => {
                self.not_strict(
                    "a strict schema cannot describe a value of any type; use a struct or an enum",
                );
                return Subschema::default();
            }
            Kind::Never => {
                self.not_strict("a strict schema cannot describe a type without values; remove it");
                Subschema::with("not", "{}".into())
            }
            Kind::Bool(only) => self.boolean(*only),
            Kind::Number(rule) => self.number(rule),
            Kind::String(rule) => self.string(rule),
            Kind::Array(rule) => self.array(rule),
            Kind::Object(rule) => self.object(rule, tag),
        };
        self.with_null(schema, null)
    }
}
