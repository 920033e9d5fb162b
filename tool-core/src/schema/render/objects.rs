//! Writing arrays and objects.

use serde_json::Value;

use super::subschema::{append, list, one_or_any, parsed};
use super::{Nullability, Renderer, Subschema};
use crate::json::quote;
use crate::schema::model::NodeSlot;
use crate::schema::{
    ArrayRule, Count, FieldId, Kind, NodeId, ObjectRule, Origin, Others, aliases, wording,
};

const ITEM_COUNT: [&str; 2] = ["minItems", "maxItems"];
/// How many levels of arrays and unions the outline of a tuple's items has.
const OUTLINE_LEVELS: usize = 4;

impl<'a> Renderer<'a> {
    pub(super) fn array(&mut self, rule: &ArrayRule) -> Subschema {
        if let Some(positional) = rule.positional
            && self.dialect.strict.is_some()
        {
            return self.inline(positional, Nullability::AsDeclared, None);
        }
        let mut schema = Subschema::typed("array");
        if let Some(choices) = &rule.choices {
            self.choices(&mut schema, choices.clone());
        }
        let mut count = rule.count;
        let mut prefix = Vec::new();
        for slot in &rule.prefix {
            self.not_strict("a strict schema cannot describe a tuple; use an object");
            prefix.push(self.item(slot));
        }
        if !prefix.is_empty() {
            schema.set("prefixItems", list(&prefix));
            if matches!(self.model.kind(rule.rest.node), Kind::Never) {
                count.max = count.max.min(rule.prefix.len());
            }
        }
        if rule.prefix.is_empty() || count.max > rule.prefix.len() {
            schema.set("items", self.item(&rule.rest));
        } else if !self.dialect.keeps_layout {
            // OpenAI refuses an array without `items`, strict or not (AnswerDotAI/fastcore#798). It applies to no item
            // here, but a server that reads it in place of `prefixItems` must find every item allowed.
            let items = outline_of_any(&parsed(&list(&prefix)), OUTLINE_LEVELS);
            schema.set("items", items);
        }

        let mut items = rule.prefix.iter().chain([&rule.rest]);
        if count.min > 0 && items.any(|item| self.must_be_optional(item.node)) {
            schema.note(&wording::count(count, "item"));
            count = Count::default();
        }
        self.count(&mut schema, count, ITEM_COUNT, "item");
        if rule.unique {
            let keyword = ("uniqueItems", "true".into());
            self.constrain(&mut schema, vec![keyword], "no repeated items");
        }
        schema
    }

    fn item(&mut self, slot: &NodeSlot) -> String {
        let outside = self.path.len();
        self.path.push_str("[]");
        let schema = self.slot(slot);
        self.path.truncate(outside);
        schema
    }

    /// Whether requiring this value could close a loop of references that the dialect refuses.
    fn must_be_optional(&self, node: NodeId) -> bool {
        !self.dialect.required_recursion && self.in_definition && self.sharing.can_recurse(node)
    }

    pub(super) fn object(&mut self, rule: &ObjectRule, tag: Option<&str>) -> Subschema {
        if let Some(pair) = rule.pair
            && self.dialect.strict.is_some()
        {
            let mut schema = Subschema::typed("array");
            schema.set("items", self.item(&NodeSlot::of(pair)));
            self.count(&mut schema, rule.count, ITEM_COUNT, "item");
            return schema;
        }
        let mut schema = Subschema::typed("object");
        if let Some(choices) = &rule.choices {
            self.choices(&mut schema, choices.clone());
        }
        self.totals.object_level += 1;
        self.totals.properties += rule.fields.len();
        for name in rule.names.iter() {
            self.totals.characters += name.chars().count();
        }
        self.check_limits();

        self.properties(&mut schema, rule, tag);
        schema.set("additionalProperties", self.other_values(&rule.others));
        if let Some(keys) = rule.keys {
            self.keys(&mut schema, keys);
        }
        let keywords = ["minProperties", "maxProperties"];
        self.count(&mut schema, rule.count, keywords, "key");
        self.totals.object_level -= 1;
        schema
    }

    fn properties(&mut self, schema: &mut Subschema, rule: &ObjectRule, tag: Option<&str>) {
        let model = self.model;
        let is_open = rule.free().is_some();
        let mut fields: Vec<FieldId> = rule.fields.clone().collect();
        fields.retain(|&id| is_open || !model.is_forbidden(id));
        // A model writes fields in order, and the tag decides which of the others it may write.
        fields.sort_by_key(|&id| Some(&*model.fields[id].name) != tag);

        let mut properties = String::from("{}");
        let mut required = Vec::new();
        for id in fields {
            let field = &model.fields[id];
            let key = quote(self.key(id));
            append(&mut properties, &[&key, ":", &self.field(id)]);
            let is_required = field.required && !self.must_be_optional(field.slot.node);
            if is_required || self.requires_all() {
                required.push(key);
            } else {
                self.totals.optionals += 1;
            }
        }
        if properties != "{}" || !is_open {
            schema.set("properties", properties);
        }
        if !required.is_empty() || self.requires_all() {
            schema.set("required", list(&required));
        }
    }

    pub(super) fn key(&self, field: FieldId) -> &'a str {
        self.model.key_in(self.dialect, field)
    }

    fn other_values(&mut self, others: &Others) -> String {
        let Others::Allowed(slot) = others else {
            return "false".into();
        };
        self.not_strict(
            "a strict schema cannot describe an object with free keys; list its fields, or make the map a field",
        );
        let is_described = slot.description.is_some() || !slot.notes.is_empty();
        if matches!(self.model.kind(slot.node), Kind::Any(_)) && !is_described {
            "true".into()
        } else {
            self.item(slot)
        }
    }

    fn keys(&mut self, schema: &mut Subschema, keys: NodeId) {
        self.not_strict("a strict schema cannot constrain an object's keys");
        if self.model.origin == Origin::Rust && matches!(self.model.kind(keys), Kind::Number(_)) {
            schema.note("keys are integers");
        } else {
            schema.set("propertyNames", self.slot(&NodeSlot::of(keys)));
        }
    }

    pub(super) fn field(&mut self, id: FieldId) -> String {
        let field = &self.model.fields[id];
        let outside = self.path.len();
        self.path.push('.');
        self.path.push_str(&field.name);
        let null = self.nullability(id);
        let mut schema = self.node(field.slot.node, null, None);
        self.path.truncate(outside);

        if let Some(default) = &field.shown_default
            && !default.is_null()
        {
            let words = format!("default: {default}");
            self.constrain(&mut schema, vec![("default", default.to_string())], &words);
        }
        if field.required && self.must_be_optional(field.slot.node) {
            schema.note("required");
        }
        let key = self.key(id);
        if key != &*field.name && !aliases::is_self_evident(&field.name, key) {
            schema.note(&format!("stands for {}", quote(&field.name)));
        }
        self.describe(schema, &field.slot)
    }

    fn nullability(&mut self, id: FieldId) -> Nullability {
        let field = &self.model.fields[id];
        let from_rust = self.model.origin == Origin::Rust;
        if field.required {
            return Nullability::AsDeclared;
        }
        if !self.requires_all() {
            let meaningful_nulls = &self.model.declared.readings.meaningful_nulls;
            return if from_rust && meaningful_nulls.iter().all(|(field, _)| *field != id) {
                Nullability::Removed
            } else {
                Nullability::AsDeclared
            };
        }
        // A model that has to send null for "leave it" would clear the value.
        let null_means_something =
            !from_rust && self.model.is_nullable(id) && field.default != Some(Value::Null);
        if null_means_something {
            self.not_strict(
                "this strict mode cannot tell a null from an absent field; make it required or not nullable",
            );
        }
        Nullability::Added
    }
}

/// A schema that allows all that any in this list does, and gives only types. A copy would double at each level.
fn outline_of_any(schemas: &Value, levels: usize) -> String {
    let mut outlines = Vec::new();
    for schema in schemas.as_array().into_iter().flatten() {
        outlines.push(outline(schema, levels));
    }
    one_or_any(&outlines)
}

fn outline(schema: &Value, levels: usize) -> String {
    let mut kept = Subschema::default();
    if let Some(below) = levels.checked_sub(1) {
        if let Some(branches) = schema.get("anyOf").or(schema.get("oneOf")) {
            return outline_of_any(branches, below);
        }
        if let Some(types) = schema.get("type") {
            kept.set("type", types.to_string());
        }
        if let Some(items) = schema.get("items") {
            kept.set("items", outline(items, below));
        }
    }
    kept.finish(None)
}
