//! The last step of lowering, for what needs the whole graph.

use super::{Lowering, WORK_PER_CHOICE};
use crate::schema::model::NodeSlot;
use crate::schema::{JsonType, Kind, Names, NodeId, Origin, SchemaError, StringRule, Union};

/// How deep unions may stand directly inside one another. It bounds the validator's stack.
const MAX_HEIGHT: usize = 8;

impl Lowering<'_> {
    /// Plans each union's routes, and settles what null means in each field.
    pub(in crate::schema) fn link(&mut self) -> Result<(), SchemaError> {
        let mut heights = vec![None; self.model.nodes.len()];
        let outside = std::mem::take(&mut self.path);
        for (union, path) in self.unions.clone() {
            self.path = path;
            self.link_union(union, 0, &mut heights)?;
        }
        self.path = outside;
        self.spend(self.repeated_description_bytes())?;

        for index in 0..self.model.fields.len() {
            let field = &self.model.fields[index];
            let has_default = field.default.as_ref().is_some_and(|one| !one.is_null());
            let has_rust_default = self.model.origin == Origin::Rust && has_default;
            let is_nullable = self.model.is_nullable(index);
            if !field.required && (has_rust_default || !is_nullable) {
                self.model.fields[index].null_is_absent = true;
            }
        }
        Ok(())
    }

    /// A node is lowered once, but its description is written at each use that has none of its own.
    fn repeated_description_bytes(&self) -> usize {
        let model = &self.model;
        let slots = (0..model.nodes.len()).flat_map(|index| model.slots(NodeId(index)));
        slots
            .filter(|slot| slot.description.is_none())
            .filter_map(|slot| model.description(slot))
            .map(str::len)
            .fold(0, usize::saturating_add)
    }

    /// Links a union after those among its branches, and gives the number of unions in its longest such chain.
    fn link_union(
        &mut self,
        node: NodeId,
        depth: usize,
        heights: &mut [Option<usize>],
    ) -> Result<usize, SchemaError> {
        let Kind::Union(union) = self.model.kind(node) else {
            return Ok(0);
        };
        let known_height = heights[node.0];
        if depth + known_height.unwrap_or(1) > MAX_HEIGHT {
            return Err(self.over_limit(
                "unions nest too deeply, or one is its own branch; put a named field between them",
            ));
        }
        if let Some(height) = known_height {
            return Ok(height);
        }

        let mut union = union.clone();
        // A branch that takes more than it says could make a valid value seem to fit two.
        union.exclusive &= !self.is_relaxed;
        let mut height = 1;
        for branch in &union.branches {
            let below = self.link_union(branch.node, depth + 1, heights)?;
            height = height.max(below + 1);
        }
        let is_possible = |branch: &NodeSlot| !matches!(self.model.kind(branch.node), Kind::Never);
        union.branches.retain(is_possible);
        self.join_choices(&mut union)?;
        for branch in &union.branches {
            self.spend(1 + self.model.children(branch.node).len())?;
        }
        union.routes = JsonType::ALL.map(|of| self.model.plan_route(&union.branches, of));
        union.exclusive &= union.has_trials();

        self.model.nodes[node.0].kind = if union.branches.is_empty() {
            Kind::Never
        } else {
            Kind::Union(union)
        };
        heights[node.0] = Some(height);
        Ok(height)
    }

    /// Makes one enum of the branches that are fixed strings, which is how schemars writes documented variants.
    fn join_choices(&mut self, union: &mut Union) -> Result<(), SchemaError> {
        let is_choice = |branch: &NodeSlot| self.model.choices(branch.node).is_some();
        let Some(first) = union.branches.iter().position(is_choice) else {
            return Ok(());
        };
        let (fixed, mut others): (Vec<NodeSlot>, Vec<NodeSlot>) =
            union.branches.iter().cloned().partition(is_choice);
        if fixed.len() == 1 {
            return Ok(());
        }

        let mut names = Names::default();
        let mut meanings = Vec::new();
        let mut notes = Vec::new();
        for branch in fixed {
            let Some((rule, choices)) = self.model.choices(branch.node) else {
                continue;
            };
            let listed: Vec<&str> = choices.iter().collect();
            let expected_len = names.len() + listed.len();
            names.extend(choices.iter());
            let has_repeat = names.len() < expected_len;
            meanings.extend(rule.meanings.iter().cloned());
            let label = listed.join(", ");
            self.spend(label.len() + WORK_PER_CHOICE * listed.len())?;
            if has_repeat && union.exclusive {
                // A value in two branches must be refused, which one enum would not do.
                return Ok(());
            }
            if let Some(meaning) = branch.description {
                meanings.push((label.into(), meaning));
            }
            notes.extend(branch.notes);
        }

        let rule = StringRule {
            choices: Some(names),
            meanings,
            ..StringRule::default()
        };
        let mut joined = NodeSlot::of(self.add_node(Kind::String(Box::new(rule))));
        joined.notes = notes;
        others.insert(first, joined);
        union.branches = others;
        Ok(())
    }
}
