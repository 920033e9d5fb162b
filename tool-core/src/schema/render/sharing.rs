//! Which nodes are written once, under `$defs`, and which are written out at each use.

use serde_json::Value;

use crate::schema::{Kind, Model, Names, NodeId};

/// Past either of these, writing a shared node at each use could grow without bound.
const MAX_INLINED_BYTES: usize = 1 << 20;
const MAX_INLINED_HEIGHT: usize = 40;
/// Some servers and models never see `$defs`, so up to this size a schema is written out however much that repeats.
const ALWAYS_INLINED_BYTES: usize = 32 << 10;
/// A leaf up to this size is no longer than a reference to it would be.
const SMALL_BYTES: usize = 128;

#[derive(Clone, Copy, Default)]
struct NodeStats {
    uses: usize,
    is_being_visited: bool,
    is_recursive: bool,
    /// Whether it is a union that has a recursive node among its branches, or theirs.
    has_recursive_branch: bool,
    /// About how large the node is without its children.
    own_bytes: usize,
    /// About how large the node is when written out in full.
    bytes: usize,
    height: usize,
}

pub(super) struct Sharing {
    stats: Vec<NodeStats>,
    is_huge: bool,
}

impl Sharing {
    pub(super) fn of(model: &Model) -> Self {
        let mut stats = vec![NodeStats::default(); model.nodes.len()];
        let root = visit(model, model.root, &mut stats);
        let distinct_bytes: usize = stats.iter().map(|node| node.own_bytes).sum();
        let max_bytes = (2 * distinct_bytes).clamp(ALWAYS_INLINED_BYTES, MAX_INLINED_BYTES);
        Self {
            stats,
            is_huge: root.bytes > max_bytes || root.height > MAX_INLINED_HEIGHT,
        }
    }

    /// Every loop in the model runs through at least one node for which this is true.
    pub(super) fn is_recursive(&self, node: NodeId) -> bool {
        self.stats[node.0].is_recursive
    }

    /// Whether a value here may be that of a recursive node.
    pub(super) fn can_recurse(&self, node: NodeId) -> bool {
        self.stats[node.0].can_recurse()
    }

    pub(super) fn needs_definition(&self, node: NodeId) -> bool {
        let stats = self.stats[node.0];
        let is_small = stats.height <= 1 && stats.bytes <= SMALL_BYTES;
        stats.is_recursive || (self.is_huge && stats.uses > 1 && !is_small)
    }
}

impl NodeStats {
    fn can_recurse(self) -> bool {
        self.is_recursive || self.has_recursive_branch
    }
}

fn visit(model: &Model, node: NodeId, all: &mut [NodeStats]) -> NodeStats {
    let stats = &mut all[node.0];
    stats.uses += 1;
    stats.is_recursive |= stats.is_being_visited;
    if stats.uses > 1 {
        return *stats;
    }
    stats.is_being_visited = true;
    stats.own_bytes = own_bytes(model, node);

    let mut bytes = stats.own_bytes;
    let mut height = 0;
    let mut child_can_recurse = false;
    for child in model.children(node) {
        let child = visit(model, child, all);
        bytes = bytes.saturating_add(child.bytes);
        height = height.max(child.height);
        child_can_recurse |= child.can_recurse();
    }

    let is_union = matches!(model.kind(node), Kind::Union(_));
    let stats = &mut all[node.0];
    stats.is_being_visited = false;
    stats.bytes = bytes;
    stats.height = height + 1;
    stats.has_recursive_branch = is_union && child_can_recurse;
    *stats
}

/// About how many bytes a node takes without its children.
fn own_bytes(model: &Model, node: NodeId) -> usize {
    const PER_NODE: usize = 32;
    const PER_CHOICE: usize = 16;
    let json_bytes = |value: &Value| value.to_string().len();

    let mut bytes = PER_NODE;
    for slot in model.slots(node) {
        bytes += model.description(slot).map_or(0, str::len);
        bytes += slot.notes.iter().map(String::len).sum::<usize>();
    }
    match model.kind(node) {
        Kind::Number(rule) => {
            bytes += PER_CHOICE * rule.choices.as_ref().map_or(0, Vec::len);
            bytes += PER_CHOICE * rule.steps.len();
        }
        Kind::String(rule) => {
            bytes += PER_CHOICE * (rule.formats.len() + rule.unchecked_formats.len());
            for choice in rule.choices.iter().flat_map(Names::iter) {
                bytes += PER_CHOICE + choice.len();
            }
            for (_, meaning) in &rule.meanings {
                bytes += meaning.len();
            }
            for pattern in &rule.patterns {
                bytes += pattern.source.len();
            }
        }
        Kind::Array(rule) => bytes += rule.choices.iter().flatten().map(json_bytes).sum::<usize>(),
        Kind::Object(rule) => {
            for field in model.fields_of(rule) {
                bytes += field.name.len() + field.default.as_ref().map_or(0, json_bytes);
            }
            bytes += rule.choices.iter().flatten().map(json_bytes).sum::<usize>();
        }
        _ => {}
    }
    bytes
}
