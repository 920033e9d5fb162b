//! Asking a tool's types, once, what their schema does not say.
//!
//! A schema shows no alias, no `#[serde(other)]` and no `deserialize_with`, nor which fields make up a flattened
//! `Option`. Where one of these would matter, a [`Prober`] builds the type from a sample with one thing changed, and the
//! errors tell. So a call needs only one build.

mod defaults;
mod fields;
mod prober;
mod samples;
mod strings;
mod variants;

use std::collections::HashSet;

pub(crate) use self::defaults::hidden_default;
pub(crate) use self::prober::Builder;
use self::prober::Prober;
use crate::schema::{Kind, Model, NodeId, Readings, RouteStep, SchemaError};

/// Completes the model of a Rust tool with its defaults and with how its types read it. Refuses an untagged enum that
/// serde would misread.
pub(crate) fn survey(model: &mut Model, builder: &dyn Builder) -> Result<(), SchemaError> {
    super::defaults::normalize(model);
    let mut survey = Survey {
        model,
        prober: Prober::new(model, builder),
        route: Vec::new(),
        visited: HashSet::new(),
        readings: Readings::default(),
    };
    survey.node(model.root, Enclosing::default())?;
    model.declared.readings = survey.readings;
    Ok(())
}

struct Survey<'m> {
    model: &'m Model,
    prober: Prober<'m>,
    /// The way from the root to the node that is being looked at.
    route: Vec<RouteStep>,
    visited: HashSet<(NodeId, bool)>,
    readings: Readings,
}

/// What a node stands inside.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    set: bool,
    untagged: bool,
    /// Whether an earlier variant of an untagged enum may read the same value.
    rival: bool,
}

impl Survey<'_> {
    fn node(&mut self, node: NodeId, mut around: Enclosing) -> Result<(), SchemaError> {
        if !self.visited.insert((node, around.set)) {
            return Ok(());
        }
        let model = self.model;
        match model.kind(node) {
            Kind::String(rule) if around.set && rule.choices.is_none() => {
                self.read_string(node, around);
            }
            Kind::Array(rule) => {
                around.set |= rule.unique;
                for index in 0..=rule.prefix.len() {
                    self.member(RouteStep::Item(node, index), rule.item(index), around)?;
                }
            }
            Kind::Object(rule) => {
                for id in rule.fields.clone() {
                    self.read_field(node, id, around);
                    self.member(RouteStep::Field(node, id), model.node_of(id), around)?;
                }
                if let Some(free) = rule.free() {
                    self.read_keys(node, around);
                    self.member(RouteStep::Value(node), free, around)?;
                }
            }
            Kind::Union(union) => {
                self.check_variants(node, union)?;
                around.untagged |= model.is_untagged(union);
                for (position, branch) in union.branches.iter().enumerate() {
                    let mut earlier = union.branches[..position].iter();
                    let has_rival = model.is_untagged(union)
                        && earlier.any(|one| model.read_alike(one.node, branch.node));
                    let rival = around.rival || has_rival;
                    self.node(branch.node, Enclosing { rival, ..around })?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn member(
        &mut self,
        step: RouteStep,
        node: NodeId,
        around: Enclosing,
    ) -> Result<(), SchemaError> {
        self.route.push(step);
        self.node(node, around)?;
        self.route.pop();
        Ok(())
    }
}
