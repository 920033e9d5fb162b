//! Merging what any number of schemas say of an object.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::merge::{Conjuncts, each};
use super::{ImportRules, Lowering, PathStep};
use crate::schema::model::NodeSlot;
use crate::schema::{
    Field, Kind, Names, NodeId, NumberRule, ObjectRule, Others, SchemaError, SchemaLintKind,
    StringRule,
};
use crate::text::Echo;

const OTHER_VALUES: PathStep = PathStep {
    rust: "[]",
    json: "/additionalProperties",
};
const KEYS: PathStep = PathStep {
    rust: " (keys)",
    json: "/propertyNames",
};

static ANY_STRING: LazyLock<Value> = LazyLock::new(|| json!({ "type": "string" }));

impl<'s> Lowering<'s> {
    pub(super) fn object(
        &mut self,
        parts: Conjuncts<'_, 's>,
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let mut required = Names::default();
        for list in each(parts, "required") {
            let list = list.as_array().into_iter().flatten();
            required.extend(list.filter_map(Value::as_str));
        }
        let mut names = Names::default();
        // Without `preserve_order`, only `required` still has the order of declaration.
        if !cfg!(feature = "preserve_order") {
            names.extend(required.iter());
        }
        for listed in each(parts, "properties") {
            let listed = listed.as_object().into_iter().flatten();
            names.extend(listed.map(|(name, _)| name.as_str()));
        }
        names.extend(required.iter());

        let mut fields = Vec::new();
        for name in names.iter() {
            fields.push(self.field(parts, name, required.find(name).is_some())?);
        }
        let count = self.count(parts, "minProperties", "maxProperties")?;
        let needs_other_keys = choices.is_some() || count.min > names.len();
        let lists_all = !needs_other_keys && self.lists_all_keys(parts, &names);
        let mut keys = self.keys(parts)?;
        let others = if self.is_rust() {
            self.rust_others(parts, lists_all, &mut keys)?
        } else {
            self.json_others(parts, lists_all)?
        };

        let mut rule = self.closed_object(fields);
        if let Others::Allowed(value) = &others
            && self.is_rust()
            && rule.fields.is_empty()
        {
            let key = keys.unwrap_or_else(|| self.add_node(Kind::String(Box::default())));
            let entry = [
                ("key".into(), NodeSlot::of(key)),
                ("value".into(), value.clone()),
            ];
            rule.pair = Some(self.stand_in(entry.into_iter()));
        }
        rule.others = others;
        rule.keys = keys;
        rule.count = count;
        rule.choices = choices;
        Ok(Kind::Object(Box::new(rule)))
    }

    fn field(
        &mut self,
        parts: Conjuncts<'_, 's>,
        name: &str,
        required: bool,
    ) -> Result<Field, SchemaError> {
        self.spend(parts.len().saturating_mul(1 + name.len()))?;
        let declared_by = |part: usize| parts[part].get("properties")?.get(name);
        let declaring = (0..parts.len()).filter(|&part| declared_by(part).is_some());
        let is_declared = declaring.clone().next().is_some();
        let members = declaring.filter(|&part| parts[part].in_all_of).count();

        let mut schemas = Vec::new();
        for (position, part) in parts.iter().enumerate() {
            let other = part.get("additionalProperties");
            let closes = other.is_some_and(|other| *other == false);
            match declared_by(position) {
                Some(schema) => schemas.push(schema),
                // In a Rust type, `additionalProperties` speaks of what is left once flattened fields are merged.
                None if self.is_rust() => {}
                // Generators close each member of an `allOf`, and mean that the whole is closed.
                None if closes && part.in_all_of && members > 0 => {}
                None if closes && self.import.is_some() && !is_declared => {
                    self.allow_unlisted(name);
                }
                None => schemas.extend(other),
            }
        }

        let step = PathStep {
            rust: &format!(".{name}"),
            json: &format!("/properties/{name}"),
        };
        let (slot, default) = self.member_slot(step, &schemas, members > 1)?;
        let default_bytes = default.map_or(0, |default| default.to_string().len());
        self.spend(default_bytes)?;
        Ok(Field::new(name, slot, required, default.cloned()))
    }

    /// Notes that a closed object requires a key that it does not list, which as written no call could send.
    fn allow_unlisted(&mut self, name: &str) {
        self.is_relaxed = true;
        let name = Echo(name);
        let message = format!("{name} is required but not listed, so it is left to the server");
        self.lint(SchemaLintKind::LeftToServer, message);
    }

    /// Whether the listed properties are all that the author meant the object to have.
    fn lists_all_keys(&self, parts: Conjuncts, names: &Names) -> bool {
        let listings = each(parts, "properties");
        if self.is_rust() {
            return !listings.is_empty();
        }
        // At the root, `"properties": {}` is a tool without parameters. Below it, generators write that for a map.
        let counts = |listing: &&Value| {
            self.level == 0 || listing.as_object().is_some_and(|all| !all.is_empty())
        };
        let is_opened = |import: &dyn ImportRules| {
            parts
                .iter()
                .any(|part| import.may_allow_other_keys(part, names))
        };
        listings.iter().any(counts) && !self.import.is_some_and(is_opened)
    }

    fn keys(&mut self, parts: Conjuncts<'_, 's>) -> Result<Option<NodeId>, SchemaError> {
        let mut schemas = each(parts, "propertyNames");
        // zod writes this on every record, and it says nothing.
        schemas.retain(|schema| **schema != *ANY_STRING);
        if schemas.is_empty() {
            return Ok(None);
        }
        // A key is a string, so what the schemas say of other types is neither lowered nor shown.
        schemas.push(&ANY_STRING);
        let (slot, _) = self.member_slot(KEYS, &schemas, false)?;
        Ok(Some(slot.node))
    }

    fn json_others(
        &mut self,
        parts: Conjuncts<'_, 's>,
        lists_all: bool,
    ) -> Result<Others, SchemaError> {
        let schemas = each(parts, "additionalProperties");
        if schemas.contains(&&Value::Bool(false)) {
            Ok(Others::Refused)
        } else if schemas.is_empty() && lists_all {
            Ok(Others::Unlisted)
        } else {
            self.allowed_others(&schemas)
        }
    }

    /// A map's keys may have a pattern, which then becomes the rule for `keys`.
    fn rust_others(
        &mut self,
        parts: Conjuncts<'_, 's>,
        lists_all: bool,
        keys: &mut Option<NodeId>,
    ) -> Result<Others, SchemaError> {
        let mut schemas = each(parts, "additionalProperties");
        schemas.extend(each(parts, "unevaluatedProperties"));
        let is_closed = schemas.contains(&&Value::Bool(false));
        schemas.retain(|schema| **schema != false);

        let patterned = each(parts, "patternProperties").into_iter();
        for (pattern, schema) in patterned.filter_map(Value::as_object).flatten() {
            if lists_all {
                return Err(self.error(
                    "named fields and patterned keys cannot be mixed; make the map a field of its own",
                ));
            }
            *keys = Some(self.patterned_key(pattern)?);
            schemas.push(schema);
        }
        if !schemas.is_empty() {
            self.allowed_others(&schemas)
        } else if is_closed {
            Ok(Others::Refused)
        } else {
            Ok(Others::Unlisted)
        }
    }

    fn allowed_others(&mut self, schemas: &[&'s Value]) -> Result<Others, SchemaError> {
        let (slot, _) = self.member_slot(OTHER_VALUES, schemas, false)?;
        Ok(Others::Allowed(slot))
    }

    /// schemars marks a map's integer keys with one of two patterns.
    fn patterned_key(&mut self, pattern: &'s str) -> Result<NodeId, SchemaError> {
        let width = match pattern {
            r"^\d+$" => NumberRule::width_of("uint128"),
            r"^-?\d+$" => NumberRule::width_of("int128"),
            _ => None,
        };
        let kind = if let Some(width) = width {
            let mut rule = NumberRule::new(true);
            rule.width = width;
            Kind::Number(Box::new(rule))
        } else {
            let pattern = self.check_pattern(pattern).map_err(|why| self.error(why))?;
            Kind::String(Box::new(StringRule {
                patterns: vec![pattern],
                ..StringRule::default()
            }))
        };
        Ok(self.add_node(kind))
    }

    pub(in crate::schema) fn closed_object(&mut self, fields: Vec<Field>) -> ObjectRule {
        let first = self.model.fields.len();
        let names = fields.iter().map(|field| &*field.name).collect();
        let required = fields.iter().filter(|field| field.required).count();
        self.model.fields.extend(fields);
        ObjectRule {
            fields: first..self.model.fields.len(),
            names,
            required,
            ..ObjectRule::default()
        }
    }

    /// The object that stands for a tuple, or for one entry of a map, where a provider cannot take those.
    pub(super) fn stand_in(&mut self, parts: impl Iterator<Item = (String, NodeSlot)>) -> NodeId {
        let fields = parts.map(|(name, slot)| Field::new(&name, slot, true, None));
        let rule = self.closed_object(fields.collect());
        self.add_node(Kind::Object(Box::new(rule)))
    }
}
