//! Where serde reads a tagged or untagged enum differently from the validator.
//!
//! serde gives an untagged value to the first variant that it can build. It ignores unknown keys, and builds a struct
//! from a list, so that may not be the variant which the validator checked. What the schema shows of this is
//! refused here, when the tool is defined. The rest is caught for each call, in `arguments::typed`.

use std::fmt::Display;

use super::{ArrayRule, JsonType, Kind, Model, NodeId, Number, ObjectRule, Others, Route, Union};
use crate::text::Echo;

/// What serde makes of a later variant's values when it tries an earlier variant first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Overlap {
    /// It can build none of them.
    None,
    /// Only those that the validator gives to the earlier variant too.
    Harmless,
    /// With what goes wrong.
    Misread(String),
}

struct Comparison<'a> {
    model: &'a Model,
    is_struct: &'a dyn Fn(&ObjectRule) -> bool,
    /// The pairs that are being compared, which a recursive type comes back to.
    open: Vec<(NodeId, NodeId)>,
}

impl Model {
    /// Refuses an enum that serde would misread. `is_struct` tells a struct from a variant with named fields.
    pub(super) fn check_for_serde(
        &self,
        union: &Union,
        is_struct: &dyn Fn(&ObjectRule) -> bool,
    ) -> Result<(), String> {
        let route = union.route(JsonType::Object);
        let objects = union
            .branches
            .iter()
            .filter_map(|branch| self.object(branch.node));
        let wide = objects
            .flat_map(|object| self.fields_of(object))
            .find(|field| self.is_128_bits(field.slot.node));
        if let Some(field) = wide
            && matches!(route, Route::Tagged(..) | Route::Try(_))
        {
            let name = Echo(&field.name);
            return Err(format!(
                "serde cannot read the 128-bit integer {name} in an enum with `tag` or `untagged`; use a narrower one or a string"
            ));
        }
        if matches!(route, Route::Tagged(..)) {
            return Ok(());
        }
        let mut comparison = Comparison {
            model: self,
            is_struct,
            open: Vec::new(),
        };
        for (position, later) in union.branches.iter().enumerate() {
            for earlier in &union.branches[..position] {
                if let Overlap::Misread(how) = comparison.overlap(earlier.node, later.node) {
                    return Err(format!(
                        "serde would read a later variant of this untagged enum as an earlier one, and {how}; \
                         put the later one first, or give the enum a tag"
                    ));
                }
            }
        }
        Ok(())
    }

    fn is_128_bits(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Number(rule) => {
                rule.integer && *rule.width.end() > Number::Natural(u64::MAX.into())
            }
            Kind::Union(union) => {
                union.is_type_list
                    && union
                        .branches
                        .iter()
                        .any(|branch| self.is_128_bits(branch.node))
            }
            _ => false,
        }
    }
}

impl Comparison<'_> {
    fn overlap(&mut self, earlier: NodeId, later: NodeId) -> Overlap {
        if earlier == later || self.open.contains(&(earlier, later)) {
            return Overlap::Harmless;
        }
        self.open.push((earlier, later));
        let model = self.model;
        let overlap = match (model.kind(earlier), model.kind(later)) {
            (_, Kind::Union(later)) => {
                let branches = later.branches.iter();
                let overlaps = branches.map(|branch| self.overlap(earlier, branch.node));
                overlaps.max().unwrap_or(Overlap::None)
            }
            (Kind::Union(earlier), _) => {
                let mut overlaps = earlier
                    .branches
                    .iter()
                    .map(|branch| self.overlap(branch.node, later));
                overlaps
                    .find(|overlap| *overlap != Overlap::None)
                    .unwrap_or(Overlap::None)
            }
            (Kind::Object(earlier), Kind::Object(later)) => self.objects(earlier, later),
            (Kind::Object(earlier), Kind::Array(later)) => self.struct_from_list(earlier, later),
            (Kind::Array(earlier), Kind::Array(later)) => self.arrays(earlier, later),
            _ if self.share_a_value(earlier, later) => Overlap::Harmless,
            _ => Overlap::None,
        };
        self.open.pop();
        overlap
    }

    /// This goes by JSON types and fixed strings alone, as serde does.
    fn share_a_value(&self, earlier: NodeId, later: NodeId) -> bool {
        let model = self.model;
        if let Some((_, earlier)) = model.choices(earlier)
            && let Some((_, later)) = model.choices(later)
        {
            return later.iter().any(|choice| earlier.find(choice).is_some());
        }
        let both_take =
            |json_type| model.takes(earlier, json_type) && model.takes(later, json_type);
        JsonType::ALL.into_iter().any(both_take)
    }

    fn objects(&mut self, earlier: &ObjectRule, later: &ObjectRule) -> Overlap {
        let model = self.model;
        let free_values = match &later.others {
            Others::Allowed(slot) => Some(slot.node),
            _ => None,
        };
        let mut worst = Overlap::Harmless;
        for wanted in model.fields_of(earlier) {
            let position = later.names.find(&wanted.name);
            let given = position.map(|position| &model.fields_of(later)[position]);
            let overlap = match given.map(|given| given.slot.node).or(free_values) {
                Some(node) => self.overlap(wanted.slot.node, node),
                None => Overlap::None,
            };
            let is_needed = wanted.required || given.is_some_and(|given| given.required);
            if overlap == Overlap::None && is_needed {
                return Overlap::None;
            }
            worst = worst.max(overlap);
        }
        for given in model.fields_of(later) {
            if earlier.names.find(&given.name).is_some() {
                continue;
            }
            let overlap = self.unknown_key(earlier, &Echo(&given.name), given.slot.node);
            if overlap == Overlap::None && given.required {
                return Overlap::None;
            }
            worst = worst.max(overlap);
        }
        if let Some(node) = free_values {
            worst = worst.max(self.unknown_key(earlier, &"a map's entries", node));
        }
        worst
    }

    /// What an earlier variant makes of a key that is none of its fields.
    fn unknown_key(&mut self, earlier: &ObjectRule, name: &dyn Display, value: NodeId) -> Overlap {
        match &earlier.others {
            Others::Unlisted => Overlap::Misread(format!(
                "drop {name}, for want of `#[serde(deny_unknown_fields)]`"
            )),
            Others::Refused => Overlap::None,
            Others::Allowed(slot) => self.overlap(slot.node, value),
        }
    }

    fn arrays(&mut self, earlier: &ArrayRule, later: &ArrayRule) -> Overlap {
        let positions = earlier.prefix.len().max(later.prefix.len());
        // serde enforces a length only where it is the type's own.
        let is_fixed = earlier.count.min == earlier.count.max;
        if is_fixed && !later.count.allows(earlier.count.min) {
            return Overlap::None;
        }
        let mut worst = Overlap::Harmless;
        for index in 0..positions.max(1) {
            match self.overlap(earlier.item(index), later.item(index)) {
                Overlap::None if is_fixed || index < later.count.min => return Overlap::None,
                overlap => worst = worst.max(overlap),
            }
        }
        worst
    }

    fn struct_from_list(&mut self, earlier: &ObjectRule, later: &ArrayRule) -> Overlap {
        let fields = self.model.fields_of(earlier);
        // A list may stop before the fields that have defaults.
        let needed = fields
            .iter()
            .rposition(|field| field.default.is_none())
            .map_or(0, |last| last + 1);
        let is_built = needed <= later.count.max
            && later.count.min <= fields.len()
            && (0..needed).all(|index| {
                self.overlap(fields[index].slot.node, later.item(index)) != Overlap::None
            });
        if is_built && !fields.is_empty() && (self.is_struct)(earlier) {
            Overlap::Misread("take a list for a struct's fields".into())
        } else {
            Overlap::None
        }
    }
}
