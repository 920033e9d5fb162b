//! From JSON Schema to the model.
//!
//! The unit of work is a list of terms that must all hold. `$ref` and `allOf` add terms to the list (`gather`), and
//! `anyOf` or `oneOf` splits it into one list a branch. What remains is plain keywords, which `merge` makes one rule
//! of. Equal lists become the same node, and that is what closes the cycle of a recursive type.

mod constraints;
mod gather;
#[cfg(feature = "mcp")]
mod imported;
mod keywords;
mod link;
mod merge;
mod objects;
mod references;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use self::constraints::Constraints;
use self::gather::{Conjunction, Term, TermKey};
use self::keywords::Types;
use self::references::References;
use super::model::{AnyRules, Node, NodeSlot};
use super::{JsonType, Kind, Model, Names, NodeId, Origin, Pattern, SchemaError, Union};
use crate::text::shorten;

/// How deep schemas may nest, counting each `$ref` and each branch.
const MAX_NESTING: usize = 100;
/// Bounds the time and memory spent on one schema, in about a byte each. Branches multiply when they are merged.
const MAX_WORK: usize = 24 << 20;
const WORK_PER_NODE: usize = 128;
const WORK_PER_TERM: usize = 128;
const WORK_PER_CHOICE: usize = 16;
const MAX_STEP_BYTES: usize = 128;

/// Leaves what cannot be enforced to the server that wrote the schema, and that checks each call itself.
trait ImportRules<'s> {
    /// Settles which keywords of one schema object are enforced, and shows the model the others.
    fn relax(
        &self,
        lowering: &mut Lowering<'s>,
        read: &mut Constraints<'s>,
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError>;

    /// Shows the model these schemas, in whose place any value is taken.
    fn quote(
        &self,
        lowering: &mut Lowering<'s>,
        schemas: &[&'s Value],
        all: &mut Conjunction<'s>,
    ) -> Result<(), SchemaError>;

    /// Whether what is left to the server may allow an object a key that is not among `listed`.
    fn may_allow_other_keys(&self, part: &Constraints, listed: &Names) -> bool;
}

#[derive(Default)]
pub(super) struct Lowering<'s> {
    pub(super) model: Model,
    pub(super) path: String,
    /// Where each union stands, for the checks that can run only at the end.
    pub(super) unions: Vec<(NodeId, String)>,
    references: References<'s>,
    /// The node for each list of terms, and for each level if there is a `max_level`.
    known: HashMap<(Vec<TermKey>, usize), NodeId>,
    patterns: HashMap<&'s str, Result<Pattern, String>>,
    /// Without these, what cannot be enforced is an error.
    import: Option<&'s dyn ImportRules<'s>>,
    /// Whether something was left to the server, so that the model takes more than the schema does.
    is_relaxed: bool,
    /// How many arrays and objects are around the value that is being lowered.
    level: usize,
    /// Values below this level are left to the server.
    max_level: Option<usize>,
    nesting: usize,
    work: usize,
    /// Whether lowering failed over a limit of ours, and not over a mistake in the schema.
    is_over_limit: bool,
}

/// One step of a path, as the author of a Rust type knows it and as a JSON Schema spells it.
#[derive(Clone, Copy)]
struct PathStep<'a> {
    rust: &'a str,
    json: &'a str,
}

impl<'a> PathStep<'a> {
    /// A step that a Rust type does not show, such as into a branch.
    fn json(json: &'a str) -> Self {
        Self { rust: "", json }
    }
}

impl Model {
    /// The model of a schema that was written as JSON. Every standard assertion in it is enforced, or is an error.
    pub(crate) fn from_json(schema: &Value) -> Result<Self, SchemaError> {
        let mut lowering = Lowering::new(schema, Origin::Json);
        lowering.root(schema)?;
        Ok(lowering.finish())
    }
}

impl<'s> Lowering<'s> {
    /// `document` is what references point into.
    pub(super) fn new(document: &'s Value, origin: Origin) -> Self {
        let mut lowering = Self::default();
        lowering.model.origin = origin;
        lowering.references.document = document;
        lowering
    }

    /// Lowers the whole of a run-time schema.
    fn root(&mut self, schema: &'s Value) -> Result<(), SchemaError> {
        self.path.push('#');
        let mut all = Conjunction::default();
        self.gather(schema, false, &mut all)?;
        if !all.states_object() {
            all.add(Term::Only(Types::of(JsonType::Object)));
        }
        let root = self.slot_of(all)?;
        self.model.root = root.node;
        self.model.root_notes = root.notes;
        self.model.nodes[root.node.0].description = root.description;
        self.model.names_its_draft = schema.get("$schema").is_some();
        self.link()?;
        if !self.model.takes(root.node, JsonType::Object) {
            return Err(self.error(
                "a tool's arguments are an object, so the schema needs `\"type\": \"object\"`",
            ));
        }
        self.model.check_satisfiable()
    }

    /// The finished model, once its root is set.
    pub(super) fn finish(mut self) -> Model {
        self.model.assign_aliases();
        self.model
    }

    pub(super) fn error(&self, message: impl Into<String>) -> SchemaError {
        SchemaError::new(&self.path, message)
    }

    fn over_limit(&mut self, message: &str) -> SchemaError {
        self.is_over_limit = true;
        self.error(message)
    }

    fn spend(&mut self, work: usize) -> Result<(), SchemaError> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            return Err(self.over_limit("the schema is too large once its branches are merged"));
        }
        Ok(())
    }

    fn is_rust(&self) -> bool {
        self.model.origin == Origin::Rust
    }

    /// Runs `lower` one step down in the schema.
    fn inside<T>(
        &mut self,
        step: PathStep,
        lower: impl FnOnce(&mut Self) -> Result<T, SchemaError>,
    ) -> Result<T, SchemaError> {
        if self.nesting == MAX_NESTING {
            let message = "the schema nests too deeply, or a `$ref` leads back to itself";
            return Err(self.over_limit(message));
        }
        let outside = self.path.len();
        let step = if self.is_rust() { step.rust } else { step.json };
        self.path.push_str(&shorten(step, MAX_STEP_BYTES));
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

    /// The slot for a value that must fit all of these schemas, and its default.
    ///
    /// `in_all_of` says that the schemas come from the members of an `allOf`.
    pub(super) fn slot(
        &mut self,
        schemas: &[&'s Value],
        in_all_of: bool,
    ) -> Result<(NodeSlot, Option<&'s Value>), SchemaError> {
        let mut all = Conjunction::default();
        if let Some(import) = self.import
            && self.max_level.is_some_and(|max| self.level > max)
        {
            import.quote(self, schemas, &mut all)?;
        } else {
            for schema in schemas {
                self.gather(schema, in_all_of, &mut all)?;
            }
        }
        let default = all.default;
        Ok((self.slot_of(all)?, default))
    }

    /// The slot for an item, a property or a key of the value that is being lowered, and its default.
    fn member_slot(
        &mut self,
        step: PathStep,
        schemas: &[&'s Value],
        in_all_of: bool,
    ) -> Result<(NodeSlot, Option<&'s Value>), SchemaError> {
        self.level += 1;
        let member = self.inside(step, |lowering| lowering.slot(schemas, in_all_of));
        self.level -= 1;
        member
    }

    fn slot_of(&mut self, all: Conjunction<'s>) -> Result<NodeSlot, SchemaError> {
        let texts = all.description.iter().chain(&all.name);
        self.spend(WORK_PER_NODE + texts.map(|text| text.len()).sum::<usize>())?;
        Ok(NodeSlot {
            node: self.node_of(&all)?,
            description: all.description.map(Arc::from),
            example: all.example.map(Arc::from),
            notes: all.notes,
        })
    }

    fn node_of(&mut self, all: &Conjunction<'s>) -> Result<NodeId, SchemaError> {
        let level = self.max_level.map_or(0, |_| self.level);
        let identity = (all.terms.iter().map(Term::id).collect(), level);
        if let Some(&node) = self.known.get(&identity) {
            return Ok(node);
        }
        for term in &all.terms {
            self.spend(WORK_PER_TERM + term.work())?;
        }
        // The node is known before it is filled, since its own members may refer to it.
        let node = self.add_node(Kind::Never);
        self.known.insert(identity, node);
        self.model.nodes[node.0].name = all.name.map(Arc::from);
        let kind = self.kind_of(node, &all.terms)?;
        if matches!(kind, Kind::Union(_)) {
            self.spend(self.path.len())?;
            self.unions.push((node, self.path.clone()));
        }
        self.model.nodes[node.0].kind = kind;
        Ok(node)
    }

    fn kind_of(&mut self, node: NodeId, terms: &[Term<'s>]) -> Result<Kind, SchemaError> {
        let mut types = Types::ALL;
        let mut parts = Vec::new();
        for (position, term) in terms.iter().enumerate() {
            match term {
                Term::Plain(constraints) => parts.push(&**constraints),
                Term::Only(only) => types = types.and(*only),
                Term::Union { .. } | Term::OrNull { .. } => {
                    let mut rest = terms.to_vec();
                    rest.remove(position);
                    return self.split(node, term, &rest);
                }
            }
        }
        if types == Types::ALL && parts.iter().all(|part| part.enforced.is_empty()) {
            return Ok(Kind::Any(Box::new(AnyRules::new(node))));
        }
        self.merge(types, &parts)
    }

    /// A union with `rest` merged into each branch.
    fn split(
        &mut self,
        node: NodeId,
        term: &Term<'s>,
        rest: &[Term<'s>],
    ) -> Result<Kind, SchemaError> {
        let mut union = Union::default();
        match *term {
            Term::Union {
                keyword,
                branches,
                in_all_of,
            } => {
                union.branches = self.branches(keyword, branches, in_all_of, rest)?;
                union.is_any_of = keyword == "anyOf";
                // serde never asks that just one variant fits.
                union.exclusive = keyword == "oneOf" && !self.is_rust();
            }
            Term::OrNull { schema, in_all_of } => {
                let value = self.inside(PathStep::json(""), |lowering| {
                    let mut all = Conjunction::of(rest);
                    lowering.gather_keywords(schema, in_all_of, &mut all)?;
                    lowering.slot_of(all)
                })?;
                let mut null = Conjunction::of(rest);
                null.add(Term::Only(Types::of(JsonType::Null)));
                let null = self.inside(PathStep::json(""), |lowering| lowering.slot_of(null))?;
                union.branches = vec![value, null];
            }
            Term::Plain(_) | Term::Only(_) => {}
        }
        // An `Option` is described by what it holds.
        if let [held, null] = &mut union.branches[..]
            && matches!(self.model.kind(null.node), Kind::Null)
        {
            self.model.nodes[node.0].description = held.description.take();
        }
        Ok(Kind::Union(Box::new(union)))
    }

    fn branches(
        &mut self,
        keyword: &str,
        schemas: &'s [Value],
        in_all_of: bool,
        rest: &[Term<'s>],
    ) -> Result<Vec<NodeSlot>, SchemaError> {
        let values = schemas.iter().filter(|schema| schema["type"] != "null");
        let is_choice = values.count() > 1 && !self.is_rust();
        let mut branches = Vec::new();
        for (index, schema) in schemas.iter().enumerate() {
            let step = format!("/{keyword}/{index}");
            let branch = self.inside(PathStep::json(&step), |lowering| {
                let mut all = Conjunction::of(rest);
                lowering.gather(schema, in_all_of, &mut all)?;
                // Elsewhere a title only repeats a property's name, but it may be all that is said of a choice.
                let title = all.title.filter(|_| is_choice);
                lowering.spend(title.map_or(0, str::len))?;
                Ok(titled(lowering.slot_of(all)?, title))
            })?;
            branches.push(branch);
        }
        Ok(branches)
    }
}

fn titled(mut slot: NodeSlot, title: Option<&str>) -> NodeSlot {
    let Some(title) = title else {
        return slot;
    };
    slot.description = Some(match slot.description {
        Some(description) if description.contains(title) => description,
        Some(description) => format!("{title}: {description}").into(),
        None => title.into(),
    });
    slot
}
