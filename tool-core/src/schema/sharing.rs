//! Which nodes are written once, under `$defs`, and which are written out at each use.

use super::{Kind, Model, NodeId, Others};

/// Past either of these, writing a shared node at each use could grow without bound.
const MAX_INLINED_BYTES: usize = 1 << 20;
const MAX_INLINED_HEIGHT: usize = 40;

#[derive(Clone, Copy, Default)]
struct Usage {
    uses: usize,
    is_open: bool,
    is_recursive: bool,
    /// About how large the node is when written out in full.
    bytes: usize,
    height: usize,
}

pub(super) struct Sharing {
    usage: Vec<Usage>,
    is_huge: bool,
}

impl Sharing {
    pub(super) fn of(model: &Model) -> Self {
        let mut usage = vec![Usage::default(); model.nodes.len()];
        let root = visit(model, model.root, &mut usage);
        Self {
            usage,
            is_huge: root.bytes > MAX_INLINED_BYTES || root.height > MAX_INLINED_HEIGHT,
        }
    }

    pub(super) fn is_recursive(&self, node: NodeId) -> bool {
        self.usage[node.0].is_recursive
    }

    pub(super) fn needs_definition(&self, node: NodeId) -> bool {
        let usage = self.usage.get(node.0).copied().unwrap_or_default();
        usage.is_recursive
            || (self.is_huge && usage.uses > 1 && (usage.height > 1 || usage.bytes > 128))
    }
}

fn visit(model: &Model, node: NodeId, all: &mut [Usage]) -> Usage {
    let usage = &mut all[node.0];
    usage.uses += 1;
    usage.is_recursive |= usage.is_open;
    if usage.uses > 1 {
        return *usage;
    }
    usage.is_open = true;
    let (mut bytes, mut height) = (own_bytes(model, node), 0);
    for child in model.children(node) {
        let child = visit(model, child, all);
        bytes = bytes.saturating_add(child.bytes);
        height = height.max(child.height);
    }
    all[node.0] = Usage {
        is_open: false,
        bytes,
        height: height + 1,
        ..all[node.0]
    };
    all[node.0]
}

fn own_bytes(model: &Model, node: NodeId) -> usize {
    let described = |slot| model.description(slot).map_or(0, str::len);
    let json = |value: &serde_json::Value| value.to_string().len();
    32 + match model.kind(node) {
        Kind::Number(rule) => 16 * rule.choices.as_ref().map_or(0, Vec::len),
        Kind::String(rule) => {
            let choices = rule
                .choices
                .iter()
                .flat_map(super::Names::iter)
                .map(|choice| 16 + choice.len());
            let meanings = rule.meanings.iter().map(|(_, meaning)| meaning.len());
            choices
                .chain(meanings)
                .chain(rule.patterns.iter().map(|pattern| pattern.source.len()))
                .sum()
        }
        Kind::Array(rule) => rule
            .prefix
            .iter()
            .chain([&rule.rest])
            .map(described)
            .chain(rule.choices.iter().flatten().map(json))
            .sum(),
        Kind::Object(rule) => {
            let fields = model.fields_of(rule).iter();
            let fields = fields.map(|field| {
                field.name.len() + described(&field.slot) + field.default.as_ref().map_or(0, json)
            });
            let others = if let Others::Allowed(slot) = &rule.others {
                described(slot)
            } else {
                0
            };
            others
                + fields
                    .chain(rule.choices.iter().flatten().map(json))
                    .sum::<usize>()
        }
        Kind::Union(union) => union.branches.iter().map(described).sum(),
        _ => 0,
    }
}
