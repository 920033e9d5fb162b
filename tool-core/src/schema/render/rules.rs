//! Writing numbers, strings, arrays and objects.

use serde_json::{Map, Value};

use super::{Draft, Null, Renderer};
use crate::schema::model::{Count, Slot};
use crate::schema::{
    ArrayRule, Field, JsonType, Kind, Number, NumberRule, ObjectRule, Origin, Others, StringRule,
    wording,
};

impl Renderer<'_> {
    pub(super) fn choices(&mut self, draft: &mut Draft, choices: Option<Vec<Value>>) {
        let Some(choices) = choices else { return };
        let characters: usize = choices
            .iter()
            .filter_map(Value::as_str)
            .map(|text| text.chars().count())
            .sum();
        self.tally.enum_values += choices.len();
        self.tally.characters += characters;
        self.check_limits();
        let limit = self
            .strict()
            .map_or(usize::MAX, |strict| strict.max_long_enum_characters);
        if choices.len() > 250 && characters > limit {
            self.not_strict(format!(
                "a strict enum of over 250 values may have at most {limit} characters; shorten them"
            ));
        }
        if choices
            .iter()
            .any(|choice| choice.is_array() || choice.is_object())
        {
            self.not_strict("a strict enum can hold only strings, numbers and booleans");
        }
        // Some servers drop `const`, and all of them read `enum`.
        draft.set("enum", choices.into());
    }

    fn count(&self, draft: &mut Draft, count: Count, [min, max]: [&str; 2], unit: &str) {
        let mut keywords = Vec::new();
        keywords.extend((count.min > 0).then(|| (min, count.min.into())));
        keywords.extend((count.max < usize::MAX).then(|| (max, count.max.into())));
        self.constrain(draft, keywords, &wording::count(count, unit));
    }

    pub(super) fn number(&mut self, rule: &NumberRule) -> Draft {
        let mut draft = Draft::typed(if rule.integer { "integer" } else { "number" });
        self.choices(
            &mut draft,
            rule.choices
                .as_ref()
                .map(|all| all.iter().map(|one| one.to_json()).collect()),
        );
        let restates_type = |value: Number| {
            self.model.origin == Origin::Rust && rule.max.is_none() && value == *rule.width.start()
        };
        let min = rule
            .min
            .filter(|min| min.exclusive || !restates_type(min.value));
        let mut bounds = Vec::new();
        bounds.extend(min.map(|min| {
            (
                if min.exclusive {
                    "exclusiveMinimum"
                } else {
                    "minimum"
                },
                min.value.to_json(),
            )
        }));
        bounds.extend(rule.max.map(|max| {
            (
                if max.exclusive {
                    "exclusiveMaximum"
                } else {
                    "maximum"
                },
                max.value.to_json(),
            )
        }));
        self.constrain(
            &mut draft,
            bounds,
            &wording::range(min, rule.max).unwrap_or_default(),
        );
        for &step in &rule.steps {
            self.constrain(
                &mut draft,
                vec![("multipleOf", step.to_json())],
                &wording::multiple_of(step),
            );
        }
        if rule.nonzero {
            draft.note("not 0");
        }
        draft
    }

    pub(super) fn string(&mut self, rule: &StringRule) -> Draft {
        let mut draft = Draft::typed("string");
        self.choices(
            &mut draft,
            rule.choices
                .as_ref()
                .map(|all| all.iter().map(Into::into).collect()),
        );
        draft.notes.extend(
            rule.meanings
                .iter()
                .map(|(choice, meaning)| format!("{choice}: {meaning}")),
        );
        self.count(
            &mut draft,
            rule.length,
            ["minLength", "maxLength"],
            "character",
        );
        for format in &rule.formats {
            if self.dialect.formats.contains(&format.name) && !draft.keywords.contains_key("format")
            {
                draft.set("format", format.name.into());
            } else {
                draft.note(format.wording);
            }
        }
        for pattern in &rule.patterns {
            let allowed = self.dialect.keywords.contains(&"pattern")
                && (self.strict().is_none() || pattern.is_simple());
            if allowed && !draft.keywords.contains_key("pattern") {
                draft.set("pattern", (*pattern.source).into());
            } else {
                // A full stop would read as part of the pattern.
                draft.notes.push(format!("Pattern: {}", pattern.source));
            }
        }
        draft
    }

    pub(super) fn array(&mut self, rule: &ArrayRule) -> Draft {
        if let (Some(positional), Some(_)) = (rule.positional, self.strict()) {
            return self.inline(positional, Null::AsDeclared, None);
        }
        let mut draft = Draft::typed("array");
        self.choices(&mut draft, rule.choices.clone());
        if !rule.prefix.is_empty() {
            self.not_strict("a strict schema cannot describe a tuple; use an object");
            draft.set(
                "prefixItems",
                rule.prefix.iter().map(|slot| self.item(slot)).collect(),
            );
        }
        if rule.prefix.is_empty() || rule.count.max > rule.prefix.len() {
            draft.set("items", self.item(&rule.rest));
        }
        self.count(&mut draft, rule.count, ["minItems", "maxItems"], "item");
        if rule.unique {
            self.constrain(
                &mut draft,
                vec![("uniqueItems", true.into())],
                "no repeated items",
            );
        }
        draft
    }

    fn item(&mut self, slot: &Slot) -> Value {
        self.path.push_str("[]");
        let schema = self.schema(slot);
        self.path.truncate(self.path.len() - 2);
        schema
    }

    pub(super) fn object(&mut self, rule: &ObjectRule, tag: Option<&str>) -> Draft {
        if let (Some(pair), Some(_)) = (rule.pair, self.strict()) {
            let mut draft = Draft::typed("array");
            draft.set(
                "items",
                self.item(&Slot {
                    node: pair,
                    description: None,
                }),
            );
            self.count(&mut draft, rule.count, ["minItems", "maxItems"], "item");
            return draft;
        }
        let mut draft = Draft::typed("object");
        self.choices(&mut draft, rule.choices.clone());
        self.tally.object_level += 1;
        self.tally.properties += rule.fields.len();
        self.tally.characters += rule
            .names
            .iter()
            .map(|name| name.chars().count())
            .sum::<usize>();
        self.check_limits();

        let mut fields: Vec<&Field> = self.model.fields_of(rule).iter().collect();
        if let Some(position) = tag.and_then(|tag| rule.names.find(tag)) {
            let tag = fields.remove(position);
            fields.insert(0, tag);
        }
        let requires_all = self.strict().is_some_and(|strict| strict.requires_all);
        let required: Vec<_> = fields
            .iter()
            .filter(|field| field.required || requires_all)
            .map(|field| &*field.name)
            .collect();
        self.tally.optionals += fields.len() - required.len();
        if !fields.is_empty() || !matches!(rule.others, Others::Allowed(_)) {
            let properties: Map<_, _> = fields
                .iter()
                .map(|field| (field.name.to_string(), self.field(field)))
                .collect();
            draft.set("properties", properties.into());
        }
        if !required.is_empty() || requires_all {
            draft.set("required", required.into());
        }
        let others = if let Others::Allowed(slot) = &rule.others {
            self.not_strict(
                "a strict schema cannot describe an object with free keys; list its fields, or make the map a field",
            );
            if matches!(self.model.kind(slot.node), Kind::Any(_)) {
                true.into()
            } else {
                self.item(slot)
            }
        } else {
            false.into()
        };
        draft.set("additionalProperties", others);
        self.keys(&mut draft, rule);
        self.count(
            &mut draft,
            rule.count,
            ["minProperties", "maxProperties"],
            "key",
        );
        self.tally.object_level -= 1;
        draft
    }

    fn keys(&mut self, draft: &mut Draft, rule: &ObjectRule) {
        let Some(node) = rule.keys else { return };
        self.not_strict("a strict schema cannot constrain an object's keys");
        if self.model.origin == Origin::Rust && matches!(self.model.kind(node), Kind::Number(_)) {
            draft.note("keys are integers");
        } else {
            draft.set(
                "propertyNames",
                self.schema(&Slot {
                    node,
                    description: None,
                }),
            );
        }
    }

    fn field(&mut self, field: &Field) -> Value {
        let outside = self.path.len();
        self.path.extend([".", &field.name]);
        let from_rust = self.model.origin == Origin::Rust;
        let null = if field.required {
            Null::AsDeclared
        } else if self.strict().is_some_and(|strict| strict.requires_all) {
            // A model that has to send null for "leave it" would clear the value.
            if !from_rust
                && self.model.takes(field.slot.node, JsonType::Null)
                && field.default != Some(Value::Null)
            {
                self.not_strict(
                    "this strict mode cannot tell a null from an absent field; make it required or not nullable",
                );
            }
            Null::Added
        } else if from_rust {
            Null::Removed
        } else {
            Null::AsDeclared
        };
        let mut draft = self.draft(field.slot.node, null, None);
        if let Some(default) = field.default.as_ref().filter(|default| !default.is_null()) {
            self.constrain(
                &mut draft,
                vec![("default", default.clone())],
                &format!("default: {default}"),
            );
        }
        self.path.truncate(outside);
        self.described(draft, &field.slot)
    }
}
