//! Which blanks of a `once` call mean something else than absence, so that its key must keep them.
//!
//! A blank is a null, or an empty list or map whose default the schema hides. The value that was built is serialized,
//! and a field's blanks count as absent only if that shows the field as it would be when left out.

use std::collections::BTreeMap;

use super::cursor::{Checked, Cursor};
use super::outline::Outline;
use crate::schema::{FieldId, Kind, Model, NodeId, ObjectRule, Writing};

/// What is known of one field, over all the objects that have it. The items of a set cannot be paired one by one.
#[derive(Default)]
struct Tally {
    /// How many objects were sent with the field blank or left out.
    sent_without: usize,
    /// How many objects were built with the field as it is when left out.
    built_without: usize,
    /// Whether one was built with a blank that absence does not give, such as `Some(None)`.
    has_own_blank: bool,
}

/// Notes in the tape which blanks of a parameter are distinct. `write` serializes what was built from `sent`.
pub(super) fn settle(sent: Cursor, write: &dyn Fn() -> Outline) {
    let mut fields: BTreeMap<FieldId, Tally> = BTreeMap::new();
    for field in sent.descendants().filter_map(Cursor::blank_field) {
        fields.entry(field).or_default().sent_without += 1;
    }
    let Some(node) = sent.node().filter(|_| !fields.is_empty()) else {
        return;
    };
    for field in sent.descendants().flat_map(Cursor::absent_fields) {
        if let Some(tally) = fields.get_mut(&field) {
            tally.sent_without += 1;
        }
    }
    let mut walk = Walk {
        model: sent.model(),
        fields,
    };
    walk.value(&write(), vec![node]);
    // A field's own `serialize_with` may write both of its nulls alike.
    let converted = &sent.model().declared.readings.converted;
    walk.fields.retain(|field, tally| {
        converted.contains(field) || tally.has_own_blank || tally.built_without < tally.sent_without
    });
    let mut distinct = sent.view.checked.tape.distinct_blanks();
    distinct.extend(walk.fields.into_keys());
}

impl Checked<'_> {
    /// Takes over what was settled for the same arguments with their defaults written in.
    pub(crate) fn keep_blanks_of(self, built: Self) {
        let distinct = built.tape.distinct_blanks().clone();
        *self.tape.distinct_blanks() = distinct;
    }
}

struct Walk<'m> {
    model: &'m Model,
    fields: BTreeMap<FieldId, Tally>,
}

impl Walk<'_> {
    /// `nodes` are all that the value may stand for. Taking them together keeps the time linear.
    fn value(&mut self, value: &Outline, nodes: Vec<NodeId>) {
        let model = self.model;
        let nodes = model.alternatives(nodes);
        match value {
            Outline::Items(items) => {
                for (index, item) in items.iter().enumerate() {
                    let inner = nodes.iter().filter_map(|&node| match model.kind(node) {
                        Kind::Array(rule) => Some(rule.item(index)),
                        _ => None,
                    });
                    self.value(item, inner.collect());
                }
            }
            Outline::Entries(entries) => {
                let mut rules = Vec::new();
                for node in nodes {
                    if let Some(rule) = model.object(node)
                        && (node == model.root || self.is_variant_of(rule, value))
                    {
                        self.tally(rule, value);
                        rules.push(rule);
                    }
                }
                for (key, member) in entries {
                    let inner = rules.iter().filter_map(|rule| model.member(rule, key));
                    self.value(member, inner.collect());
                }
            }
            _ => {}
        }
    }

    /// Whether the object has the tag and the required fields of this rule.
    fn is_variant_of(&self, rule: &ObjectRule, object: &Outline) -> bool {
        let model = self.model;
        let mut required = rule.fields.clone().filter(|&id| model.fields[id].required);
        required.all(|id| {
            let field = &model.fields[id];
            match (object.get(&field.name), model.only_choice(field.slot.node)) {
                (Some(Outline::Text(text)), Some(tag)) => text == tag,
                (Some(_), _) => true,
                (None, _) => model.writing(id) != Writing::Always,
            }
        })
    }

    fn tally(&mut self, rule: &ObjectRule, object: &Outline) {
        for (&id, tally) in self.fields.range_mut(rule.fields.clone()) {
            let field = &self.model.fields[id];
            let written = object.get(&field.name);
            let is_as_if_absent = match self.model.writing(id) {
                Writing::Never => false,
                // schemars hides just those defaults that `skip_serializing_if` skips.
                Writing::Sometimes if field.default.is_none() => written.is_none(),
                _ => matches!(written, Some(Outline::Null)),
            };
            if is_as_if_absent {
                tally.built_without += 1;
            } else if written.is_some_and(Outline::is_blank) {
                tally.has_own_blank = true;
            }
        }
    }
}
