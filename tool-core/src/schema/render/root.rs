//! Writing the root, which must be one object.
//!
//! No provider takes a union there. The properties of its branches are listed together, and the description says
//! which of them go together.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::{Nullability, Renderer, Subschema};
use crate::schema::model::Slot;
use crate::schema::{Field, Kind, Names, ObjectRule, Others, wording};

/// One of the objects that a union at the root allows.
struct Branch<'a> {
    rule: &'a ObjectRule,
    slot: &'a Slot,
}

/// The different schemas that the branches give one property.
#[derive(Default)]
struct Property {
    schemas: Vec<Value>,
    /// The text of each schema, to find a repeat without comparing it to all the others.
    seen: HashSet<String>,
    /// How many branches require it.
    required_by: usize,
}

impl<'a> Renderer<'a> {
    pub(super) fn root(&mut self) -> Map<String, Value> {
        let root = self.model.root;
        let mut schema = Subschema::typed("object");
        let is_union = matches!(self.model.kind(root), Kind::Union(_));
        if is_union && !self.dialect.keeps_layout {
            self.not_strict(
                "a strict schema cannot have a union at its root; move it into a field",
            );
            self.merge_branches(&mut schema);
        } else {
            let written = self.inline(root, Nullability::AsDeclared, None);
            schema.keywords.extend(written.keywords);
            schema.notes = written.notes;
        }
        // OpenAI refuses this keyword at the root, as it does a union.
        if !self.dialect.keeps_layout
            && let Some(choices) = schema.keywords.remove("enum")
        {
            schema.note(&wording::all_choices(&choices));
        }
        // Servers that check a tool's parameters expect this keyword, even of a free object.
        if !self.dialect.keeps_layout && schema.keywords["type"] == "object" {
            schema.keywords.entry("properties").or_insert(json!({}));
        }
        schema.prepend_notes(&self.model.root_notes);
        schema.finish(self.model.nodes[root.0].description.as_deref())
    }

    fn merge_branches(&mut self, schema: &mut Subschema) {
        let branches = self.branches();
        let mut keys = Names::default();
        let mut properties: Vec<Property> = Vec::new();
        for branch in &branches {
            for field in self.usable_fields(branch) {
                let key = self.key(field);
                let position = keys.find(key).unwrap_or(keys.len());
                if keys.insert(key) {
                    properties.push(Property::default());
                }
                properties[position].add(self.field(field), field.required);
            }
        }

        let mut merged = Map::new();
        let mut required = Vec::new();
        for (key, property) in keys.iter().zip(properties) {
            if property.required_by == branches.len() {
                required.push(key);
            }
            merged.insert(key.to_owned(), property.into_schema());
        }
        schema.set("properties", merged);
        if !required.is_empty() {
            schema.set("required", required);
        }
        let is_open = |branch: &Branch| matches!(branch.rule.others, Others::Allowed(_));
        schema.set("additionalProperties", branches.iter().any(is_open));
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

    fn usable_fields(&self, branch: &Branch<'a>) -> Vec<&'a Field> {
        let fields = self.model.fields_of(branch.rule).iter();
        fields.filter(|one| !self.model.is_forbidden(one)).collect()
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
        for field in self.model.fields_of(branch.rule) {
            let key = self.key(field);
            match self.model.only_choice(field.slot.node) {
                _ if !field.required => {}
                Some(tag) => set.push(format!("{key}={tag}")),
                None => set.push(key.to_owned()),
            }
        }
        set.into()
    }
}

impl Property {
    fn add(&mut self, schema: Value, is_required: bool) {
        if self.seen.insert(schema.to_string()) {
            self.schemas.push(schema);
        }
        self.required_by += usize::from(is_required);
    }

    fn into_schema(mut self) -> Value {
        if self.schemas.len() == 1 {
            return self.schemas.remove(0);
        }
        match joined_choices(&self.schemas) {
            Some(choices) => json!({ "type": "string", "enum": choices.iter().collect::<Value>() }),
            None => json!({ "anyOf": self.schemas }),
        }
    }
}

/// All the choices, if each schema is a bare enum of strings, as a tag's are.
fn joined_choices(schemas: &[Value]) -> Option<Names> {
    let mut choices = Names::default();
    for schema in schemas {
        if schema["type"] != "string" || schema.as_object()?.len() != 2 {
            return None;
        }
        choices.extend(schema["enum"].as_array()?.iter().filter_map(Value::as_str));
    }
    Some(choices)
}
