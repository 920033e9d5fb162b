//! From the model to the JSON Schema that one dialect accepts.

mod rules;
mod unions;

use serde_json::{Map, Value};

use super::dialect::Strict;
use super::model::Slot;
use super::sharing::Sharing;
use super::{Dialect, Kind, Model, Names, NodeId, Origin, SchemaError};
use crate::text::{OneLine, shorten};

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

impl Model {
    pub(crate) fn rendered(&self, dialect: &Dialect) -> &Rendered {
        self.rendered[dialect.index].get_or_init(|| self.render(dialect))
    }

    fn render(&self, dialect: &Dialect) -> Rendered {
        let mut renderer = Renderer {
            model: self,
            dialect,
            sharing: Sharing::of(self),
            defined: Vec::new(),
            definition_names: Names::default(),
            positions: vec![None; self.nodes.len()],
            path: String::new(),
            tally: Tally::default(),
            strict_error: None,
        };
        let mut schema = Map::new();
        if dialect.keeps_layout && self.names_its_draft {
            schema.insert(
                "$schema".into(),
                "https://json-schema.org/draft/2020-12/schema".into(),
            );
        }
        schema.extend(
            renderer
                .root()
                .finish(self.nodes[self.root.0].description.as_deref()),
        );
        // Writing one definition may call for another.
        let mut definitions = Map::new();
        while let Some(&node) = renderer.defined.get(definitions.len()) {
            let name = renderer.definition_names.get(definitions.len()).to_owned();
            renderer.path.clone_from(&name);
            definitions.insert(
                name,
                renderer
                    .inline(node, Null::AsDeclared, None)
                    .finish(None)
                    .into(),
            );
        }
        if !definitions.is_empty() {
            schema.insert("$defs".into(), definitions.into());
        }
        let Renderer {
            strict_error,
            tally: Tally {
                optionals, unions, ..
            },
            ..
        } = renderer;
        Rendered {
            schema: Value::from(schema).to_string(),
            strict_error,
            optionals,
            unions,
        }
    }
}

struct Renderer<'a> {
    model: &'a Model,
    dialect: &'a Dialect,
    sharing: Sharing,
    /// The nodes under `$defs`, with their names in the same order, and their positions in both.
    defined: Vec<NodeId>,
    definition_names: Names,
    positions: Vec<Option<usize>>,
    path: String,
    tally: Tally,
    strict_error: Option<SchemaError>,
}

/// What providers set limits on.
#[derive(Default)]
struct Tally {
    properties: usize,
    object_level: usize,
    enum_values: usize,
    characters: usize,
    optionals: usize,
    unions: usize,
}

/// Whether to write that a value may be null.
#[derive(Clone, Copy, PartialEq)]
enum Null {
    AsDeclared,
    /// The field must be sent, so null is how it is left out.
    Added,
    /// The field can be left out, so null need not be mentioned.
    Removed,
}

/// A schema whose description is not written yet.
#[derive(Default)]
struct Draft {
    keywords: Map<String, Value>,
    /// Sentences for the end of the description.
    notes: Vec<String>,
}

impl Draft {
    fn typed(name: &str) -> Self {
        Self::with("type", name.into())
    }

    fn with(keyword: &str, value: Value) -> Self {
        let mut draft = Self::default();
        draft.set(keyword, value);
        draft
    }

    fn set(&mut self, keyword: &str, value: Value) {
        self.keywords.insert(keyword.to_owned(), value);
    }

    fn note(&mut self, words: &str) {
        let (first, rest) = words.split_at_checked(1).unwrap_or(("", words));
        self.notes
            .push(format!("{}{rest}.", first.to_ascii_uppercase()));
    }

    fn finish(mut self, description: Option<&str>) -> Map<String, Value> {
        let mut text = description.unwrap_or_default().trim().to_owned();
        for note in self.notes.drain(..) {
            if !text.is_empty() {
                text.push_str(if text.ends_with(['.', '!', '?']) {
                    " "
                } else {
                    "\n"
                });
            }
            text.push_str(&note);
        }
        if !text.is_empty() {
            self.set("description", text.into());
        }
        self.keywords
    }
}

impl Renderer<'_> {
    fn strict(&self) -> Option<&Strict> {
        self.dialect.strict.as_ref()
    }

    /// Notes that strict mode, if this is one, cannot take what is being written.
    fn not_strict(&mut self, message: impl Into<String>) {
        if self.strict().is_some() && self.strict_error.is_none() {
            let path = OneLine(&shorten(self.path.trim_start_matches('.'), 512)).to_string();
            self.strict_error = Some(SchemaError {
                path,
                message: message.into(),
            });
        }
    }

    fn check_limits(&mut self) {
        let Some(strict) = self.strict() else { return };
        let limits = [
            (
                self.tally.properties,
                strict.max_properties,
                "properties; split the tool",
            ),
            (
                self.tally.object_level,
                strict.max_object_levels,
                "levels of objects; flatten the type",
            ),
            (
                self.tally.enum_values,
                strict.max_enum_values,
                "enum values; take a string and check it",
            ),
            (
                self.tally.characters,
                strict.max_characters,
                "characters of names and enum values; shorten them",
            ),
        ];
        if let Some((_, limit, what)) = limits.into_iter().find(|(used, limit, _)| used > limit) {
            self.not_strict(format!("a strict schema may have at most {limit} {what}"));
        }
    }

    /// Writes the keywords if the dialect takes them all, and the words otherwise.
    fn constrain(&self, draft: &mut Draft, keywords: Vec<(&str, Value)>, words: &str) {
        let fits = |keyword: &str| {
            self.dialect.keywords.contains(&keyword) && !draft.keywords.contains_key(keyword)
        };
        if keywords.iter().all(|(keyword, _)| fits(keyword)) {
            draft.keywords.extend(
                keywords
                    .into_iter()
                    .map(|(keyword, value)| (keyword.to_owned(), value)),
            );
        } else {
            draft.note(words);
        }
    }

    fn schema(&mut self, slot: &Slot) -> Value {
        let draft = self.draft(slot.node, Null::AsDeclared, None);
        self.described(draft, slot)
    }

    fn described(&mut self, mut draft: Draft, slot: &Slot) -> Value {
        let description = self.model.description(slot);
        let has_siblings = description.is_some() || !draft.notes.is_empty();
        // In strict mode a `$ref` must stand alone.
        if self.strict().is_some() && draft.keywords.contains_key("$ref") && has_siblings {
            draft = Draft {
                notes: draft.notes,
                ..self.any_of(vec![draft.keywords.into()])
            };
        }
        draft.finish(description).into()
    }

    /// A reference to the node, or the node itself. `tag` is the field that tells it from its sibling branches.
    fn draft(&mut self, node: NodeId, null: Null, tag: Option<&str>) -> Draft {
        let name = self.model.nodes[node.0].name.as_deref();
        let keeps_name =
            self.dialect.keeps_layout && self.model.origin == Origin::Json && name.is_some();
        if !keeps_name && !self.sharing.needs_definition(node) {
            return self.inline(node, null, tag);
        }
        if self.strict().is_some_and(|strict| !strict.recursion) && self.sharing.is_recursive(node)
        {
            self.not_strict("this provider's strict mode cannot take a recursive type");
        }
        let position = *self.positions[node.0].get_or_insert(self.defined.len());
        if position == self.defined.len() {
            let legal = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
            let mut name: String = name
                .unwrap_or("Node")
                .chars()
                .filter(legal)
                .take(64)
                .collect();
            while name.is_empty() || !self.definition_names.insert(&name) {
                name += &position.to_string();
            }
            self.tally.characters += name.len();
            self.defined.push(node);
        }
        let reference = Draft::with(
            "$ref",
            format!("#/$defs/{}", self.definition_names.get(position)).into(),
        );
        if null == Null::Added {
            self.or_null(reference)
        } else {
            reference
        }
    }

    fn inline(&mut self, node: NodeId, null: Null, tag: Option<&str>) -> Draft {
        let draft = match self.model.kind(node) {
            Kind::Union(union) => return self.union(union, null),
            Kind::Null => return Draft::typed("null"),
            Kind::Any(_) => {
                self.not_strict(
                    "a strict schema cannot describe a value of any type; use a struct or an enum",
                );
                return Draft::default();
            }
            Kind::Never => {
                self.not_strict("a strict schema cannot describe a type without values; remove it");
                Draft::with("not", Map::new().into())
            }
            Kind::Bool(only) => {
                let mut draft = Draft::typed("boolean");
                self.choices(&mut draft, only.map(|only| vec![only.into()]));
                draft
            }
            Kind::Number(rule) => self.number(rule),
            Kind::String(rule) => self.string(rule),
            Kind::Array(rule) => self.array(rule),
            Kind::Object(rule) => self.object(rule, tag),
        };
        if null == Null::Added {
            self.or_null(draft)
        } else {
            draft
        }
    }
}
