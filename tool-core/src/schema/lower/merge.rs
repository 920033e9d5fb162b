//! Merging plain keywords, from any number of schemas, into one rule a JSON type.

use serde_json::Value;

use super::constraints::Constraints;
use super::keywords::{self, Types};
use super::{Lowering, PathStep, WORK_PER_CHOICE, WORK_PER_TERM};
use crate::schema::format::Format;
use crate::schema::json::same_value;
use crate::schema::model::NodeSlot;
use crate::schema::number::NumberBound;
use crate::schema::{
    ArrayRule, Count, JsonType, Kind, Number, NumberRule, SchemaError, StringRule, Union,
};

/// The schemas that a value must all fit.
pub(super) type Conjuncts<'p, 's> = &'p [&'p Constraints<'s>];

/// Every value that the parts give a keyword.
pub(super) fn each<'s>(parts: Conjuncts<'_, 's>, keyword: &str) -> Vec<&'s Value> {
    parts.iter().filter_map(|part| part.get(keyword)).collect()
}

fn each_text<'s>(
    parts: Conjuncts<'_, 's>,
    keyword: &str,
) -> impl Iterator<Item = &'s str> + use<'s> {
    each(parts, keyword).into_iter().filter_map(Value::as_str)
}

impl<'s> Lowering<'s> {
    pub(super) fn merge(
        &mut self,
        mut types: Types,
        parts: Conjuncts<'_, 's>,
    ) -> Result<Kind, SchemaError> {
        for stated in each(parts, "type").into_iter().filter_map(Types::named) {
            types = types.and(stated);
        }
        let mut choices = self.choices(parts)?;
        if let Some(choices) = &mut choices {
            choices.retain(|choice| types.has_value(choice));
            types = Types::of_values(choices.iter().copied());
        }

        let mut kinds = Vec::new();
        for json_type in JsonType::ALL {
            if !types.has(json_type) {
                continue;
            }
            let choices = choices.as_ref().map(|all| of_type(all, json_type));
            kinds.push(match json_type {
                JsonType::Null => Kind::Null,
                JsonType::Bool => Kind::Bool(choices.and_then(|all| only_boolean(&all))),
                JsonType::Number => self.number(!types.has_fractions(), parts, choices)?,
                JsonType::String => self.string(parts, choices)?,
                JsonType::Array => self.array(parts, choices)?,
                JsonType::Object => self.object(parts, choices)?,
            });
        }
        if kinds.len() <= 1 {
            return Ok(kinds.pop().unwrap_or(Kind::Never));
        }
        let branches = kinds
            .into_iter()
            .map(|kind| NodeSlot::of(self.add_node(kind)));
        Ok(Kind::Union(Box::new(Union {
            branches: branches.collect(),
            is_type_list: true,
            ..Union::default()
        })))
    }

    /// The values that every `enum` and `const` allows.
    fn choices(&mut self, parts: Conjuncts<'_, 's>) -> Result<Option<Vec<&'s Value>>, SchemaError> {
        let mut lists: Vec<&[Value]> = Vec::new();
        for list in each(parts, "enum") {
            lists.push(list.as_array().map_or(&[], Vec::as_slice));
        }
        lists.extend(each(parts, "const").into_iter().map(std::slice::from_ref));

        let mut choices: Option<Vec<&Value>> = None;
        for allowed in lists {
            let sizes = allowed
                .iter()
                .map(|one| WORK_PER_CHOICE + one.to_string().len());
            let comparisons = choices.as_ref().map_or(1, Vec::len);
            self.spend(sizes.sum::<usize>().saturating_mul(comparisons))?;
            match &mut choices {
                Some(choices) => {
                    choices.retain(|choice| allowed.iter().any(|other| same_value(choice, other)));
                }
                None => choices = Some(allowed.iter().collect()),
            }
        }
        Ok(choices)
    }

    /// Bounds that nothing can meet are legal JSON Schema, but in a Rust type they are a mistake.
    fn require_order(&self, is_in_order: bool) -> Result<(), SchemaError> {
        if is_in_order || !self.is_rust() {
            return Ok(());
        }
        Err(self.error(
            "no value can fit, since the minimum is above the maximum; check the bounds against the type",
        ))
    }

    pub(super) fn count(
        &self,
        parts: Conjuncts,
        min: &str,
        max: &str,
    ) -> Result<Count, SchemaError> {
        let stated = |keyword| each(parts, keyword).into_iter().filter_map(keywords::count);
        let count = Count {
            min: stated(min).max().unwrap_or(0),
            max: stated(max).min().unwrap_or(usize::MAX),
        };
        self.require_order(count.min <= count.max)?;
        Ok(count)
    }

    fn number(
        &mut self,
        integer: bool,
        parts: Conjuncts,
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let mut rule = NumberRule::new(integer);
        let mut widths = each_text(parts, "format").filter_map(NumberRule::width_of);
        // A Rust type's own width may be above the default, which is that of a `serde_json::Value`.
        if self.is_rust()
            && let Some(own) = widths.next()
        {
            rule.width = own;
        }
        for width in widths {
            rule.narrow_width(&width);
        }
        let is_widened = self.is_rust() && rule.is_f32();
        for part in parts {
            for bound in Self::bounds(part, "minimum", "exclusiveMinimum", is_widened) {
                rule.raise_min(bound);
            }
            for bound in Self::bounds(part, "maximum", "exclusiveMaximum", is_widened) {
                rule.lower_max(bound);
            }
        }
        if !self.is_rust() {
            rule.hide_safe_integer_bounds();
        }
        let steps = each(parts, "multipleOf").into_iter();
        rule.steps = steps.filter_map(Number::from_json).collect();
        rule.nonzero = !each(parts, "not").is_empty();
        if let Some(choices) = choices {
            let mut sorted: Vec<Number> = choices.iter().filter_map(Number::from_json).collect();
            sorted.sort_unstable();
            sorted.dedup();
            // Each choice is divided by each step, to see whether any number fits.
            let divisions = sorted.len().saturating_mul(rule.steps.len());
            self.spend(divisions.saturating_mul(WORK_PER_TERM))?;
            rule.choices = Some(sorted);
        }
        rule.finish();
        self.require_order(rule.lowest().value <= rule.highest().value)?;
        Ok(Kind::Number(Box::new(rule)))
    }

    /// The bounds that one schema sets on one side. `is_widened` says that they were `f32`s.
    fn bounds(
        part: &Constraints,
        inclusive: &str,
        exclusive: &str,
        is_widened: bool,
    ) -> Vec<NumberBound> {
        let is_flagged = part.get(exclusive) == Some(&Value::Bool(true));
        let mut bounds = Vec::new();
        for (keyword, exclusive) in [(inclusive, is_flagged), (exclusive, true)] {
            let Some(mut value) = part.get(keyword).and_then(Number::from_json) else {
                continue;
            };
            if is_widened {
                value = value.as_written();
            }
            bounds.push(NumberBound { value, exclusive });
        }
        bounds
    }

    fn string(
        &mut self,
        parts: Conjuncts<'_, 's>,
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let mut rule = StringRule {
            length: self.count(parts, "minLength", "maxLength")?,
            choices: choices.map(|all| all.iter().filter_map(Value::as_str).collect()),
            ..StringRule::default()
        };
        for source in each_text(parts, "pattern") {
            let pattern = self.check_pattern(source).map_err(|why| self.error(why))?;
            rule.patterns.push(pattern);
        }
        let formats = each_text(parts, "format").filter_map(Format::named);
        if self.import.is_some() {
            // Servers take more than the standard does, such as a time without an offset or a URL with a space.
            rule.unchecked_formats = formats.map(|format| format.name).collect();
        } else {
            rule.formats = formats.collect();
        }
        Ok(Kind::String(Box::new(rule)))
    }

    fn array(
        &mut self,
        parts: Conjuncts<'_, 's>,
        choices: Option<Vec<Value>>,
    ) -> Result<Kind, SchemaError> {
        let layouts: Vec<Layout> = parts.iter().map(|part| Layout::of(part)).collect();
        let length = layouts.iter().map(|one| one.prefix.len()).max();
        let length = length.unwrap_or(0);
        let mut prefix = Vec::new();
        for index in 0..length {
            let step = PathStep {
                rust: &format!(".{index}"),
                json: &format!("/prefixItems/{index}"),
            };
            prefix.push(self.item(&layouts, index, step)?);
        }
        let step = PathStep {
            rust: "[]",
            json: "/items",
        };
        let rest = self.item(&layouts, length, step)?;

        let count = self.count(parts, "minItems", "maxItems")?;
        let mut positional = None;
        if self.is_rust() && length > 0 && count.min == length && count.max == length {
            let keys = (0..length).map(|index| index.to_string());
            positional = Some(self.stand_in(keys.zip(prefix.iter().cloned())));
        }
        Ok(Kind::Array(Box::new(ArrayRule {
            prefix,
            rest,
            count,
            unique: each(parts, "uniqueItems").contains(&&Value::Bool(true)),
            choices,
            positional,
        })))
    }

    fn item(
        &mut self,
        layouts: &[Layout<'s>],
        index: usize,
        step: PathStep,
    ) -> Result<NodeSlot, SchemaError> {
        self.spend(layouts.len())?;
        let mut schemas = Vec::new();
        let mut members = 0;
        for layout in layouts {
            if let Some(schema) = layout.prefix.get(index).or(layout.rest) {
                schemas.push(schema);
                members += usize::from(layout.in_all_of);
            }
        }
        let (slot, _) = self.member_slot(step, &schemas, members > 1)?;
        Ok(slot)
    }
}

/// What one schema says of an array's items, in draft 7's spelling or in 2020-12's.
struct Layout<'s> {
    prefix: &'s [Value],
    rest: Option<&'s Value>,
    in_all_of: bool,
}

impl<'s> Layout<'s> {
    fn of(part: &Constraints<'s>) -> Self {
        let mut layout = Self {
            prefix: &[],
            rest: part.get("items"),
            in_all_of: part.in_all_of,
        };
        if let Some(Value::Array(prefix)) = part.get("prefixItems") {
            layout.prefix = prefix;
        } else if let Some(Value::Array(prefix)) = layout.rest {
            layout.prefix = prefix;
            layout.rest = part.get("additionalItems");
        }
        layout
    }
}

fn of_type(values: &[&Value], json_type: JsonType) -> Vec<Value> {
    let own = values.iter().filter(|one| JsonType::of(one) == json_type);
    own.map(|&one| one.clone()).collect()
}

fn only_boolean(choices: &[Value]) -> Option<bool> {
    let first = choices.first()?;
    if choices.iter().all(|choice| choice == first) {
        first.as_bool()
    } else {
        None
    }
}
