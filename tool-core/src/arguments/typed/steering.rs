//! Copies of a value on which the wrong variants of an untagged enum fail at once.
//!
//! serde tries variants in turn, and reads an object's entries in the order in which it gets them. A variant that reads
//! a nested value before it fails makes the time exponential in the depth.

use crate::arguments::cursor::Cursor;
use crate::arguments::tape::Token;
use crate::schema::{FieldId, Kind, Model, NodeId, ObjectRule, Others};

/// The value, with the entries that tell variants apart first.
pub(super) fn sorted(value: Cursor, node: NodeId) -> Vec<Token> {
    Steering::copy_of(value, node, false)
}

/// Like [`sorted`], with a decoy for each other variant: one of its own fields, which holds poison.
/// That variant fails on it, and the right one ignores it as an unknown field.
pub(super) fn with_decoys(value: Cursor, node: NodeId) -> Vec<Token> {
    Steering::copy_of(value, node, true)
}

struct Steering {
    tokens: Vec<Token>,
    adds_decoys: bool,
}

impl Steering {
    fn copy_of(value: Cursor, node: NodeId, adds_decoys: bool) -> Vec<Token> {
        let mut steering = Self {
            tokens: Vec::with_capacity(value.token().size()),
            adds_decoys,
        };
        steering.copy(value, Some(node));
        steering.tokens
    }

    fn copy(&mut self, value: Cursor, node: Option<NodeId>) {
        let Some(node) = node.filter(|_| value.form().is_some()) else {
            self.tokens.extend_from_slice(value.tokens());
            return;
        };
        let start = self.tokens.len();
        self.tokens.push(Token::Null);
        let mut len = value.len();
        if let Some(rule) = value.object_rule() {
            let mut variants = Vec::new();
            untagged_objects(value.model(), node, false, &mut variants);
            if self.adds_decoys {
                len += self.add_decoys(value.model(), rule, &variants);
            }
            self.copy_entries(value, &variants);
        } else if value.is_object() {
            self.tokens.extend_from_slice(&value.tokens()[1..]);
        } else {
            for (item, node) in value.members() {
                self.copy(item, node);
            }
        }
        self.tokens[start] = value.token().resized(len, self.tokens.len() - start);
    }

    fn copy_entries(&mut self, object: Cursor, variants: &[&ObjectRule]) {
        let key_of = |value: Cursor| object.view.at(value.at - 1);
        let mut members: Vec<_> = object.members().collect();
        if variants.len() > 1 {
            // Scalars are cheap to read, and a field that few variants have makes many fail.
            // The keys of a map come last and keep their order, which an `IndexMap` shows.
            members.sort_by_cached_key(|&(value, _)| {
                let key = key_of(value);
                let name = key.key();
                let owners = variants
                    .iter()
                    .filter(|one| one.names.find(&name).is_some());
                match key.field() {
                    Some(_) => (value.form().is_some(), owners.count()),
                    None => (true, usize::MAX),
                }
            });
        }
        for (value, node) in members {
            self.tokens.push(key_of(value).token());
            self.copy(value, node);
        }
    }

    /// Gives the number of entries that it added.
    fn add_decoys(&mut self, model: &Model, own: &ObjectRule, variants: &[&ObjectRule]) -> usize {
        if !matches!(own.others, Others::Unlisted) {
            return 0;
        }
        let name = |field: FieldId| &*model.fields[field].name;
        let mut decoys: Vec<FieldId> = Vec::new();
        for variant in variants {
            let mut fields = variant.fields.clone();
            let foreign = fields.find(|&field| own.names.find(name(field)).is_none());
            if let Some(field) = foreign
                && decoys.iter().all(|&decoy| name(decoy) != name(field))
            {
                decoys.push(field);
                self.tokens.extend([Token::field(field), Token::Poison]);
            }
        }
        decoys.len()
    }
}

/// Collects the objects that are variants of the untagged enums at this node.
fn untagged_objects<'m>(
    model: &'m Model,
    node: NodeId,
    is_variant: bool,
    objects: &mut Vec<&'m ObjectRule>,
) {
    match model.kind(node) {
        Kind::Object(rule) if is_variant => objects.push(rule),
        Kind::Union(union) => {
            for branch in &union.branches {
                untagged_objects(model, branch.node, is_variant || union.is_any_of, objects);
            }
        }
        _ => {}
    }
}
