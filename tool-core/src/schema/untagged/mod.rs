//! Which untagged enums serde reads as the validator does.
//!
//! serde gives a value to the first variant that it can build. It ignores unknown keys, knows no constraint, and builds
//! a struct from a list, so that may not be the variant which the validator checked. Such an enum is refused when its
//! tool is defined, and so is one on which serde can take exponential time.

mod constraints;
mod overlap;
mod recursion;

use std::collections::HashSet;

use self::overlap::{Comparison, Overlap};
use super::{FieldId, JsonType, Kind, Model, NodeId, Number, RouteStep, Routing, Union};
use crate::text::Echo;

/// Something that keeps two variants apart in the schema, and that their types may not live up to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Assumption {
    /// The type refuses what the node does not allow, as an enum does unless it has `#[serde(other)]`.
    Enforced(NodeId),
    /// The node is the tag of an enum, so that serde reads it before the other fields.
    Tag(NodeId),
    /// A struct has no alias for a field of a later one.
    Unknown {
        earlier: NodeId,
        later: NodeId,
        field: FieldId,
    },
}

/// Assumptions, each with the way from the union to the place that it is about.
pub(crate) type Assumptions = Vec<(Vec<RouteStep>, Assumption)>;

const EXPONENTIAL: &str = "two variants of this untagged enum hold it again in the same place, \
    so serde can take exponential time on it; give the enum a tag, or name those fields differently";

const MISREAD: &str =
    "serde would read a later variant of this untagged enum as an earlier one, and";

impl Model {
    /// What must hold for serde to read a union rightly, or why it cannot.
    pub(crate) fn compare_variants(
        &self,
        node: NodeId,
        union: &Union,
    ) -> Result<Assumptions, String> {
        // A schema may also call such an enum a `oneOf`, but so does that of one which is flattened.
        let is_untagged = self.is_untagged(union);
        if !is_untagged && !union.has_trials() {
            return Ok(Vec::new());
        }
        let mut comparison = Comparison::new(self);
        let mut tags = Vec::new();
        for (position, later) in union.branches.iter().enumerate() {
            for earlier in &union.branches[..position] {
                if let Overlap::Misread(how) = comparison.overlap(earlier.node, later.node) {
                    return Err(format!("{MISREAD} {how}, or give the enum a tag"));
                }
                tags.push(self.tags_against_recursion(node, earlier.node, later.node));
            }
        }
        if !is_untagged {
            return Ok(Vec::new());
        }
        let tags: Vec<Assumptions> = tags.into_iter().collect::<Option<_>>().ok_or(EXPONENTIAL)?;
        let mut assumptions = [comparison.assumptions, tags.concat()].concat();
        let mut seen = HashSet::new();
        assumptions.retain(|&(_, assumption)| seen.insert(assumption));
        Ok(assumptions)
    }

    /// What to tell the author of a type for which an assumption does not hold.
    pub(crate) fn advice(&self, assumption: Assumption) -> String {
        match assumption {
            Assumption::Enforced(_) => format!(
                "{MISREAD} take a value that its schema does not allow; remove `#[serde(other)]`, \
                 use a type that checks the value itself, or give the enum a tag. \
                 If a required field near it refuses most texts, give that one `#[schemars(example = ..)]`"
            ),
            Assumption::Tag(_) => EXPONENTIAL.to_owned(),
            Assumption::Unknown { field, .. } => {
                let name = Echo(&self.fields[field].name);
                format!(
                    "{MISREAD} drop {name} or take it through an `alias`; remove that, or give the enum a tag"
                )
            }
        }
    }

    /// Refuses a variant whose field serde cannot read from its buffer.
    pub(super) fn check_buffered(&self, union: &Union) -> Result<(), String> {
        let objects = union.nodes().filter_map(|branch| self.object(branch));
        let mut fields = objects.flat_map(|object| self.fields_of(object));
        if let Some(field) = fields.find(|field| self.is_128_bits(field.slot.node))
            && matches!(
                union.route(JsonType::Object),
                Routing::Tagged(..) | Routing::Try(_)
            )
        {
            let name = Echo(&field.name);
            return Err(format!(
                "serde cannot read the 128-bit integer {name} in an enum with `tag` or `untagged`; use a narrower one or a string"
            ));
        }
        Ok(())
    }

    fn is_128_bits(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Number(rule) => {
                rule.integer && *rule.width.end() > Number::Natural(u64::MAX.into())
            }
            Kind::Union(union) => {
                union.is_type_list && union.nodes().any(|branch| self.is_128_bits(branch))
            }
            _ => false,
        }
    }
}
