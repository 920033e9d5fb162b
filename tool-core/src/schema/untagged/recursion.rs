//! Where serde takes exponential time: two variants read the same member, and both find the enum again inside it.

use super::{Assumption, Assumptions};
use crate::schema::{FieldId, JsonType, Kind, Model, NodeId, ObjectRule, RouteStep};

impl Model {
    /// The tags that keep two variants of `union` from both recursing, or `None` if nothing does.
    pub(super) fn tags_against_recursion(
        &self,
        union: NodeId,
        earlier: NodeId,
        later: NodeId,
    ) -> Option<Assumptions> {
        let mut tags = Vec::new();
        for one in self.alternatives(vec![earlier]) {
            for other in self.alternatives(vec![later]) {
                let mut pairs = self.shared_members(one, other);
                pairs.extend(self.shared_members(other, one));
                if !pairs.into_iter().any(|pair| self.both_recurse(pair, union)) {
                    continue;
                }
                let fields = [
                    self.tag_of(self.object(one)?)?,
                    self.tag_of(self.object(other)?)?,
                ];
                let [own, others] = fields.map(|id| &self.fields[id]);
                if own.name != others.name
                    || self.only_choice(own.slot.node) == self.only_choice(others.slot.node)
                {
                    return None;
                }
                for (node, id) in [one, other].into_iter().zip(fields) {
                    let tag = Assumption::Tag(self.node_of(id));
                    tags.push((vec![RouteStep::Field(node, id)], tag));
                }
            }
        }
        Some(tags)
    }

    /// Whether two variants may both read some string, or some member of a value.
    pub(crate) fn read_alike(&self, earlier: NodeId, later: NodeId) -> bool {
        let others = self.alternatives(vec![later]);
        self.alternatives(vec![earlier]).into_iter().any(|one| {
            let shares = |&other: &NodeId| {
                let is_text = |node| self.takes(node, JsonType::String);
                (is_text(one) && is_text(other)) || !self.shared_members(one, other).is_empty()
            };
            others.iter().any(shares)
        })
    }

    /// The first required field that allows just one name.
    pub(super) fn tag_of(&self, rule: &ObjectRule) -> Option<FieldId> {
        let mut required = rule.fields.clone().filter(|&id| self.fields[id].required);
        required.find(|&id| self.only_choice(self.node_of(id)).is_some())
    }

    /// The nodes with which `one` and `other` would read the same member of a value.
    fn shared_members(&self, one: NodeId, other: NodeId) -> Vec<(NodeId, NodeId)> {
        let mut pairs = Vec::new();
        let is_one_type = one == other;
        match (self.kind(one), self.kind(other)) {
            (Kind::Array(one), Kind::Array(other)) => {
                pairs.extend(
                    (0..=one.prefix.len()).map(|index| (one.item(index), other.item(index))),
                );
            }
            (Kind::Object(one), Kind::Object(other)) => {
                for field in self.fields_of(one) {
                    let same = other.field(&field.name).map(|id| self.node_of(id));
                    // A field beside a flattened enum stands in each variant, and serde reads it only once.
                    // Any other node that two variants share is a definition.
                    if is_one_type
                        || same != Some(field.slot.node)
                        || self.nodes[field.slot.node.0].name.is_some()
                    {
                        pairs.extend(same.or(other.free()).map(|other| (field.slot.node, other)));
                    }
                }
                pairs.extend(one.free().zip(other.free()));
            }
            // serde reads a list as a struct's fields, for as long as the items fit.
            (Kind::Object(one), Kind::Array(other)) => {
                let fields = self.fields_of(one).iter().enumerate();
                let members = fields.map(|(index, field)| (field.slot.node, other.item(index)));
                pairs.extend(members.take_while(|&pair| self.share_a_type(pair)));
                if !pairs.is_empty() && !self.is_struct(one) {
                    pairs.clear();
                }
            }
            _ => {}
        }
        pairs
    }

    fn share_a_type(&self, (one, other): (NodeId, NodeId)) -> bool {
        self.types(one)
            .any(|of| of != JsonType::Null && self.takes(other, of))
    }

    fn both_recurse(&self, (one, other): (NodeId, NodeId), union: NodeId) -> bool {
        self.reachable(one).contains(&union) && self.reachable(other).contains(&union)
    }
}
