//! The words in a schema, for searching tools by their parameters.

use super::{Kind, Model, Names};

impl Model {
    /// Visits every name, description and choice. A part that is used in several places is visited once.
    pub(crate) fn for_each_text(&self, mut visit: impl FnMut(&str)) {
        for node in self.reachable(self.root) {
            let mut texts = Vec::from_iter(self.nodes[node.0].description.as_deref());
            match self.kind(node) {
                Kind::Object(rule) => texts.extend(rule.names.iter()),
                Kind::String(rule) => {
                    texts.extend(rule.choices.iter().flat_map(Names::iter));
                    texts.extend(rule.meanings.iter().map(|(_, meaning)| &**meaning));
                }
                _ => {}
            }
            let slots = self.slots(node);
            texts.extend(slots.iter().filter_map(|slot| slot.description.as_deref()));
            texts.into_iter().for_each(&mut visit);
        }
    }
}
