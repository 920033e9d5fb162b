//! The words in a schema, for searching tools by their parameters.

use super::{Kind, Model};

impl Model {
    /// Visits every name, description and choice. A part that is used in several places is visited once.
    pub(crate) fn for_each_text(&self, mut visit: impl FnMut(&str)) {
        let mut is_seen = vec![false; self.nodes.len()];
        is_seen[self.root.0] = true;
        let mut pending = vec![self.root];
        while let Some(node) = pending.pop() {
            if let Some(description) = &self.nodes[node.0].description {
                visit(description);
            }
            match self.kind(node) {
                Kind::Object(rule) => {
                    for name in rule.names.iter() {
                        visit(name);
                    }
                }
                Kind::String(rule) => {
                    for choice in rule.choices.iter().flat_map(super::Names::iter) {
                        visit(choice);
                    }
                    for (_, meaning) in &rule.meanings {
                        visit(meaning);
                    }
                }
                _ => {}
            }
            for slot in self.slots(node) {
                if let Some(description) = &slot.description {
                    visit(description);
                }
                if !is_seen[slot.node.0] {
                    is_seen[slot.node.0] = true;
                    pending.push(slot.node);
                }
            }
        }
    }
}
