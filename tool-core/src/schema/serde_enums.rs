//! Where serde reads a tagged or untagged enum differently from the validator.
//!
//! serde gives an untagged value to the first variant that it can build. It ignores unknown keys, and builds a struct
//! from a list, so that may not be the variant which the validator checked.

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
        if let (Some(field), Route::Tagged(..) | Route::Try(_)) = (wide, route) {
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
        let harmless_if = |overlaps: bool| {
            if overlaps {
                Overlap::Harmless
            } else {
                Overlap::None
            }
        };
        let overlap = match (model.kind(earlier), model.kind(later)) {
            (_, Kind::Union(later)) => {
                later.branches.iter().fold(Overlap::None, |worst, branch| {
                    worst.max(self.overlap(earlier, branch.node))
                })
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
            _ => harmless_if(match model.choices(earlier).zip(model.choices(later)) {
                Some(((_, earlier), (_, later))) => {
                    later.iter().any(|choice| earlier.find(choice).is_some())
                }
                None => JsonType::ALL
                    .into_iter()
                    .any(|of| model.takes(earlier, of) && model.takes(later, of)),
            }),
        };
        self.open.pop();
        overlap
    }

    fn objects(&mut self, earlier: &ObjectRule, later: &ObjectRule) -> Overlap {
        let model = self.model;
        let free = |object: &ObjectRule| {
            if let Others::Allowed(slot) = &object.others {
                Some(slot.node)
            } else {
                None
            }
        };
        let mut worst = Overlap::Harmless;
        for wanted in model.fields_of(earlier) {
            let given = later
                .names
                .find(&wanted.name)
                .map(|position| &model.fields_of(later)[position]);
            let node = given.map(|given| given.slot.node).or(free(later));
            match node.map_or(Overlap::None, |node| self.overlap(wanted.slot.node, node)) {
                Overlap::None if wanted.required || given.is_some_and(|given| given.required) => {
                    return Overlap::None;
                }
                overlap => worst = worst.max(overlap),
            }
        }
        let extras = model
            .fields_of(later)
            .iter()
            .filter(|given| earlier.names.find(&given.name).is_none());
        let extras = extras.map(|given| {
            (
                Echo(&given.name).to_string(),
                given.slot.node,
                given.required,
            )
        });
        for (name, node, required) in
            extras.chain(free(later).map(|node| ("a map's entries".into(), node, false)))
        {
            let overlap = match &earlier.others {
                Others::Unlisted => Overlap::Misread(format!(
                    "drop {name}, for want of `#[serde(deny_unknown_fields)]`"
                )),
                Others::Refused => Overlap::None,
                Others::Allowed(slot) => self.overlap(slot.node, node),
            };
            if overlap == Overlap::None && required {
                return overlap;
            }
            worst = worst.max(overlap);
        }
        worst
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
