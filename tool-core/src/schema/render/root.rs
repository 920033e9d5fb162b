//! Writing the root, which must be one object.
//!
//! No provider takes a union there. The properties of its branches are listed together, and the description says
//! which of them go together.

use serde_json::Value;

use super::subschema::{append, list, one_or_any, parsed};
use super::{Nullability, Renderer, Subschema};
use crate::json::quote;
use crate::schema::model::NodeSlot;
use crate::schema::{FieldId, Kind, Names, ObjectRule, wording};

/// One of the objects that a union at the root allows.
struct Branch<'a> {
    rule: &'a ObjectRule,
    slot: &'a NodeSlot,
}

impl<'a> Renderer<'a> {
    pub(super) fn root(&mut self) -> Subschema {
        let root = self.model.root;
        let mut schema = Subschema::typed("object");
        let is_union = matches!(self.model.kind(root), Kind::Union(_));
        if is_union && !self.dialect.keeps_layout {
            self.not_strict(
                "a strict schema cannot have a union at its root; move it into a field",
            );
            self.merge_branches(&mut schema);
        } else {
            schema.extend(self.inline(root, Nullability::AsDeclared, None));
        }
        // OpenAI refuses this keyword at the root, as it does a union.
        if !self.dialect.keeps_layout
            && let Some(choices) = schema.remove("enum")
        {
            schema.note(&wording::all_choices(&choices));
        }
        // Servers that check a tool's parameters expect this keyword, even of a free object.
        if !self.dialect.keeps_layout && !schema.has("properties") {
            schema.set("properties", "{}".into());
        }
        schema.prepend_notes(&self.model.root_notes);
        schema
    }

    fn merge_branches(&mut self, schema: &mut Subschema) {
        let branches = self.branches();
        let fields = branches
            .iter()
            .flat_map(|branch| branch.rule.fields.clone());
        let mut keys = Names::default();
        let mut fields_by_key: Vec<Vec<FieldId>> = Vec::new();
        for id in fields.filter(|&id| !self.model.is_forbidden(id)) {
            match keys.find(self.key(id)) {
                Some(position) => fields_by_key[position].push(id),
                None => fields_by_key.push(vec![id]),
            }
            keys.insert(self.key(id));
        }

        let mut merged = String::from("{}");
        let mut required = Vec::new();
        for (key, fields) in keys.iter().zip(fields_by_key) {
            let requiring = fields.iter().filter(|&&id| self.model.fields[id].required);
            if requiring.count() == branches.len() {
                required.push(quote(key));
            }
            let schemas: Vec<String> = fields.into_iter().map(|id| self.field(id)).collect();
            let schema = joined_choices(&schemas).unwrap_or_else(|| one_or_any(&schemas));
            append(&mut merged, &[&quote(key), ":", &schema]);
        }
        schema.set("properties", merged);
        if !required.is_empty() {
            schema.set("required", list(&required));
        }
        let is_open = |branch: &Branch| branch.rule.free().is_some();
        schema.set(
            "additionalProperties",
            branches.iter().any(is_open).to_string(),
        );
        self.describe_branches(schema, &branches);
    }

    /// The objects among the root's branches and theirs, in order.
    fn branches(&self) -> Vec<Branch<'a>> {
        let mut branches = Vec::new();
        let mut is_seen = vec![false; self.model.nodes.len()];
        let mut pending = self.model.slots(self.model.root);
        pending.reverse();
        while let Some(slot) = pending.pop() {
            if is_seen[slot.node.0] {
                continue;
            }
            is_seen[slot.node.0] = true;
            match self.model.kind(slot.node) {
                Kind::Union(union) => pending.extend(union.branches.iter().rev()),
                Kind::Object(rule) => branches.push(Branch { rule, slot }),
                _ => {}
            }
        }
        branches
    }

    fn describe_branches(&self, schema: &mut Subschema, branches: &[Branch<'a>]) {
        let mut sets = Vec::new();
        let mut descriptions = Vec::new();
        for branch in branches {
            let set = self.required_set(branch);
            let description = self.model.description(branch.slot).into_iter();
            let notes = branch.slot.notes.iter().map(String::as_str);
            let sentences: Vec<&str> = description.chain(notes).collect();
            if !sentences.is_empty() {
                descriptions.push(format!("{set}: {}", sentences.join(" ")));
            }
            sets.push(set);
        }
        let sets = Value::Array(sets);
        schema.note(&format!("send the fields of one of these sets: {sets}"));
        schema.notes.extend(descriptions);
    }

    /// The keys that a branch requires. A tag comes with its value, as in `["kind=circle", "radius"]`.
    fn required_set(&self, branch: &Branch<'a>) -> Value {
        let mut set = Vec::new();
        for id in branch.rule.fields.clone() {
            let key = self.key(id);
            match self.model.only_choice(self.model.node_of(id)) {
                _ if !self.model.fields[id].required => {}
                Some(tag) => set.push(format!("{key}={tag}")),
                None => set.push(key.to_owned()),
            }
        }
        set.into()
    }
}

/// One enum of all the choices, if each schema is a bare enum of strings, as a tag's are.
fn joined_choices(schemas: &[String]) -> Option<String> {
    let mut choices = Names::default();
    for schema in schemas {
        let schema = parsed(schema);
        if schema["type"] != "string" || schema.as_object()?.len() != 2 {
            return None;
        }
        choices.extend(schema["enum"].as_array()?.iter().filter_map(Value::as_str));
    }
    let choices: Value = choices.iter().collect();
    Some(format!(r#"{{"type":"string","enum":{choices}}}"#))
}
