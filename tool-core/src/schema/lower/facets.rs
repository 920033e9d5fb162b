//! Merging plain keywords, from any number of schemas, into one rule a JSON type.

use serde_json::Value;

use super::{Lowering, SchemaError};
use crate::schema::format::Format;
use crate::schema::keywords::{self, Keywords, Types, same_value};
use crate::schema::model::{Count, Slot};
use crate::schema::number::Bound;
use crate::schema::{
    ArrayRule, Field, JsonType, Kind, Names, NodeId, Number, NumberRule, ObjectRule, Origin,
    Others, StringRule, Union,
};

/// Every value that the schemas give a keyword.
fn each<'s>(schemas: &[&'s Keywords], keyword: &str) -> Vec<&'s Value> {
    schemas
        .iter()
        .filter_map(|keywords| keywords.get(keyword))
        .collect()
}

impl<'s> Lowering<'s> {
    pub(super) fn merge(
        &mut self,
        mut types: Types,
        schemas: &[&'s Keywords],
    ) -> Result<Kind, SchemaError> {
        for stated in each(schemas, "type").into_iter().filter_map(Types::named) {
            types.0 &= stated.0;
        }
        let mut choices = self.choices(schemas)?;
        if let Some(choices) = &mut choices {
            choices.retain(|choice| types.0 & Types::of_value(choice).0 != 0);
            types.0 &= choices
                .iter()
                .fold(0, |all, choice| all | Types::of_value(choice).0);
        }
        let mut kinds = Vec::new();
        for json_type in JsonType::ALL
            .into_iter()
            .filter(|&json_type| types.has(json_type))
        {
            let choices: Option<Vec<Value>> = choices.as_ref().map(|all| {
                all.iter()
                    .filter(|choice| JsonType::of(choice) == json_type)
                    .map(|&choice| choice.clone())
                    .collect()
            });
            kinds.push(match json_type {
                JsonType::Null => Kind::Null,
                JsonType::Bool => Kind::Bool(
                    choices
                        .filter(|all| all.iter().all(|one| *one == all[0]))
                        .and_then(|all| all[0].as_bool()),
                ),
                JsonType::Number => self.number(!types.has_fractions(), schemas, choices)?,
                JsonType::String => self.string(schemas, choices)?,
                JsonType::Array => self.array(schemas, choices)?,
                JsonType::Object => self.object(schemas, choices)?,
            });
        }
        if kinds.len() <= 1 {
            return Ok(kinds.pop().unwrap_or(Kind::Never));
        }
        let branches = kinds
            .into_iter()
            .map(|kind| Slot {
                node: self.add_node(kind),
                ..Slot::default()
            })
            .collect();
        Ok(Kind::Union(Box::new(Union {
            branches,
            is_type_list: true,
            ..Union::default()
        })))
    }

    /// The values that every `enum` and `const` allows.
    fn choices(&mut self, schemas: &[&'s Keywords]) -> Result<Option<Vec<&'s Value>>, SchemaError> {
        let enums = each(schemas, "enum")
            .into_iter()
            .filter_map(Value::as_array)
            .map(Vec::as_slice);
        let mut choices: Option<Vec<&Value>> = None;
        for allowed in enums.chain(each(schemas, "const").into_iter().map(std::slice::from_ref)) {
            let size: usize = allowed
                .iter()
                .map(|choice| 16 + choice.to_string().len())
                .sum();
            self.spend(size.saturating_mul(choices.as_ref().map_or(1, Vec::len)))?;
            match &mut choices {
                Some(choices) => {
                    choices.retain(|choice| allowed.iter().any(|other| same_value(choice, other)));
                }
                None => choices = Some(allowed.iter().collect()),
            }
        }
        Ok(choices)
    }

    /// A rule that nothing can meet is legal JSON Schema, but in a Rust type it is a mistake.
    fn require_order(&self, in_order: bool) -> Result<(), SchemaError> {
        if in_order || self.model.origin == Origin::Json {
            return Ok(());
        }
        Err(self.error("no value can fit, since the minimum is above the maximum; check the bounds against the type"))
    }

    fn count(&self, schemas: &[&Keywords], min: &str, max: &str) -> Result<Count, SchemaError> {
        let count = Count {
            min: each(schemas, min)
                .into_iter()
                .filter_map(keywords::count)
                .max()
                .unwrap_or(0),
            max: each(schemas, max)
                .into_iter()
                .filter_map(keywords::count)
                .min()
                .unwrap_or(usize::MAX),
        };
        self.require_order(count.min <= count.max).map(|()| count)
    }

    fn number(
        &self,
        integer: bool,
        schemas: &[&Keywords],
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let mut rule = NumberRule::new(integer);
        let widths = each(schemas, "format")
            .into_iter()
            .filter_map(Value::as_str)
            .filter_map(NumberRule::width_of);
        for (index, width) in widths.enumerate() {
            let replaces_default = index == 0 && self.model.origin == Origin::Rust;
            let narrowed =
                *width.start().max(rule.width.start())..=*width.end().min(rule.width.end());
            rule.width = if replaces_default { width } else { narrowed };
        }
        for keywords in schemas {
            let bounds = |inclusive: &str, exclusive: &str| {
                // Draft 4 and OpenAPI 3.0 write `"exclusiveMinimum": true` beside `minimum`.
                let flagged = keywords.get(exclusive) == Some(&Value::Bool(true));
                let bound = |key, exclusive| {
                    let value = Number::from_json(keywords.get(key)?)?;
                    Some(Bound {
                        value: if self.model.origin == Origin::Rust {
                            value.as_written()
                        } else {
                            value
                        },
                        exclusive,
                    })
                };
                [bound(inclusive, flagged), bound(exclusive, true)]
                    .into_iter()
                    .flatten()
            };
            bounds("minimum", "exclusiveMinimum").for_each(|bound| rule.raise_min(bound));
            bounds("maximum", "exclusiveMaximum").for_each(|bound| rule.lower_max(bound));
        }
        rule.steps = each(schemas, "multipleOf")
            .into_iter()
            .filter_map(Number::from_json)
            .collect();
        rule.nonzero = !each(schemas, "not").is_empty();
        rule.choices = choices.map(|choices| {
            let mut sorted: Vec<_> = choices.iter().filter_map(Number::from_json).collect();
            sorted.sort();
            sorted.dedup();
            sorted
        });
        rule.finish();
        let low = rule.min.map_or(*rule.width.start(), |min| min.value);
        self.require_order(low <= rule.max.map_or(*rule.width.end(), |max| max.value))?;
        Ok(Kind::Number(Box::new(rule)))
    }

    fn string(
        &mut self,
        schemas: &[&'s Keywords],
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let texts = |keyword| each(schemas, keyword).into_iter().filter_map(Value::as_str);
        Ok(Kind::String(Box::new(StringRule {
            length: self.count(schemas, "minLength", "maxLength")?,
            patterns: texts("pattern")
                .map(|source| self.pattern(source))
                .collect::<Result<_, _>>()?,
            formats: texts("format").filter_map(Format::named).collect(),
            choices: choices.map(|choices| choices.iter().filter_map(Value::as_str).collect()),
            meanings: Vec::new(),
        })))
    }

    fn array(
        &mut self,
        schemas: &[&'s Keywords],
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let layouts: Vec<(&[Value], Option<&Value>)> = schemas
            .iter()
            .map(
                |keywords| match (keywords.get("prefixItems"), keywords.get("items")) {
                    (None, Some(Value::Array(prefix))) => {
                        (&prefix[..], keywords.get("additionalItems"))
                    }
                    (Some(Value::Array(prefix)), rest) => (&prefix[..], rest),
                    (_, rest) => (&[][..], rest),
                },
            )
            .collect();
        let mut item = |index: usize, step: [&str; 2]| {
            let schemas: Vec<_> = layouts
                .iter()
                .filter_map(|(prefix, rest)| prefix.get(index).or(*rest))
                .collect();
            self.inside(step, |lowering| lowering.slot(&schemas))
                .map(|(slot, _)| slot)
        };
        let length = layouts
            .iter()
            .map(|(prefix, _)| prefix.len())
            .max()
            .unwrap_or(0);
        let prefix: Vec<_> = (0..length)
            .map(|index| {
                item(
                    index,
                    [&format!(".{index}"), &format!("/prefixItems/{index}")],
                )
            })
            .collect::<Result<_, _>>()?;
        let rest = item(length, ["[]", "/items"])?;
        let count = self.count(schemas, "minItems", "maxItems")?;
        let is_tuple = self.model.origin == Origin::Rust
            && length > 0
            && count
                == Count {
                    min: length,
                    max: length,
                };
        let positional = is_tuple.then(|| {
            self.stand_in(
                prefix
                    .iter()
                    .cloned()
                    .enumerate()
                    .map(|(i, s)| (i.to_string(), s)),
            )
        });
        let unique = each(schemas, "uniqueItems").contains(&&Value::Bool(true));
        Ok(Kind::Array(Box::new(ArrayRule {
            prefix,
            rest,
            count,
            unique,
            choices,
            positional,
        })))
    }

    fn object(
        &mut self,
        schemas: &[&'s Keywords],
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let properties = each(schemas, "properties");
        let (mut required, mut names) = (Names::default(), Names::default());
        for list in each(schemas, "required") {
            required.extend(
                list.as_array()
                    .map_or(&[][..], Vec::as_slice)
                    .iter()
                    .filter_map(Value::as_str),
            );
        }
        // Without `preserve_order`, only `required` still has the order of declaration.
        if !cfg!(feature = "preserve_order") {
            names.extend(required.iter());
        }
        for listed in properties.iter().filter_map(|listed| listed.as_object()) {
            names.extend(listed.keys().map(String::as_str));
        }
        names.extend(required.iter());
        // In a Rust type, `additionalProperties` speaks of what is left once flattened fields are merged.
        let parts_close_separately = self.model.origin == Origin::Json;
        let mut fields = Vec::new();
        for name in names.iter() {
            let own = |keywords: &&'s Keywords| {
                let other = || {
                    keywords
                        .get("additionalProperties")
                        .filter(|_| parts_close_separately)
                };
                keywords
                    .get("properties")
                    .and_then(|listed| listed.get(name))
                    .or_else(other)
            };
            let own: Vec<_> = schemas.iter().filter_map(own).collect();
            let step = [format!(".{name}"), format!("/properties/{name}")];
            let (slot, default) =
                self.inside([&step[0], &step[1]], |lowering| lowering.slot(&own))?;
            self.spend(
                name.len() + schemas.len() + default.map_or(0, |default| default.to_string().len()),
            )?;
            let required = required.find(name).is_some();
            fields.push(Field::new(name, slot, required, default.cloned()));
        }
        let (others, keys) = self.others(schemas, !properties.is_empty() && choices.is_none())?;
        let mut rule = self.closed_object(fields);
        if let (Others::Allowed(value), Origin::Rust, true) =
            (&others, self.model.origin, rule.fields.is_empty())
        {
            let key = Slot {
                node: keys.unwrap_or_else(|| self.add_node(Kind::String(Box::default()))),
                ..Slot::default()
            };
            rule.pair = Some(
                self.stand_in([("key".into(), key), ("value".into(), value.clone())].into_iter()),
            );
        }
        let count = self.count(schemas, "minProperties", "maxProperties")?;
        Ok(Kind::Object(Box::new(ObjectRule {
            others,
            keys,
            count,
            choices,
            ..rule
        })))
    }

    /// What keys that are not fields may hold, and the rule for keys.
    fn others(
        &mut self,
        schemas: &[&'s Keywords],
        lists_fields: bool,
    ) -> Result<(Others, Option<NodeId>), SchemaError> {
        let mut values = [
            each(schemas, "additionalProperties"),
            each(schemas, "unevaluatedProperties"),
        ]
        .concat();
        let key_schemas = each(schemas, "propertyNames");
        let mut keys = None;
        if !key_schemas.is_empty() {
            keys = Some(
                self.inside([" (keys)", "/propertyNames"], |lowering| {
                    lowering.slot(&key_schemas)
                })?
                .0
                .node,
            );
        }
        let refused = values.contains(&&Value::Bool(false));
        if self.model.origin == Origin::Rust {
            values.retain(|value| **value != false);
            for (pattern, value) in each(schemas, "patternProperties")
                .into_iter()
                .filter_map(Value::as_object)
                .flatten()
            {
                if lists_fields {
                    return Err(
                        self.error("named fields and patterned keys cannot be mixed; make the map a field of its own")
                    );
                }
                keys = Some(self.patterned_key(pattern)?);
                values.push(value);
            }
        }
        let others = match (self.model.origin, values.is_empty()) {
            (Origin::Json, false) | (Origin::Rust, true) if refused => Others::Refused,
            (Origin::Rust, true) => Others::Unlisted,
            (Origin::Json, true) if lists_fields => Others::Unlisted,
            _ => Others::Allowed(
                self.inside(["[]", "/additionalProperties"], |lowering| {
                    lowering.slot(&values)
                })?
                .0,
            ),
        };
        Ok((others, keys))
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
            Kind::String(Box::new(StringRule {
                patterns: vec![self.pattern(pattern)?],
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
    fn stand_in(&mut self, parts: impl Iterator<Item = (String, Slot)>) -> NodeId {
        let fields = parts.map(|(name, slot)| Field::new(&name, slot, true, None));
        let rule = self.closed_object(fields.collect());
        self.add_node(Kind::Object(Box::new(rule)))
    }
}
