//! What serde makes of a later variant's values when it tries an earlier variant first.

use std::fmt::Display;

use super::constraints::{covers_count, covers_names, covers_number, covers_text, is_char};
use super::{Assumption, Assumptions};
use crate::schema::{
    ArrayRule, JsonType, Kind, Model, NodeId, ObjectRule, Others, RouteStep, StringRule,
};
use crate::text::Echo;

/// How many pairs are compared for two variants. Types that hold each other can be paired in ever more ways.
const MAX_PAIRS: usize = 10_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Overlap {
    /// It can build none of them.
    None,
    /// Only those that the validator gives to the earlier variant too.
    Harmless,
    /// With what goes wrong, and a way to mend it.
    Misread(String),
}

impl Overlap {
    fn unless_skipped(is_covered: bool) -> Self {
        if is_covered {
            Self::Harmless
        } else {
            Self::Misread("skip a constraint of that one, which only the schema has; make the two one variant".into())
        }
    }
}

pub(super) struct Comparison<'m> {
    model: &'m Model,
    /// The pairs that are being compared, which a recursive type comes back to.
    open: Vec<(NodeId, NodeId)>,
    pairs_left: usize,
    /// The way to this pair, in the earlier variant and in the later one.
    steps: Vec<(RouteStep, RouteStep)>,
    /// What the overlaps so far rest on.
    pub(super) assumptions: Assumptions,
}

/// A node with its rule.
type Side<'m, Rule> = (NodeId, &'m Rule);

impl<'m> Comparison<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        Self {
            model,
            open: Vec::new(),
            pairs_left: MAX_PAIRS,
            steps: Vec::new(),
            assumptions: Vec::new(),
        }
    }

    pub(super) fn overlap(&mut self, earlier: NodeId, later: NodeId) -> Overlap {
        if earlier == later || self.open.contains(&(earlier, later)) {
            return Overlap::Harmless;
        }
        if self.open.is_empty() {
            self.pairs_left = MAX_PAIRS;
        }
        let Some(pairs_left) = self.pairs_left.checked_sub(1) else {
            return Overlap::Misread("the two are too entangled to compare; simplify them".into());
        };
        self.pairs_left = pairs_left;
        self.open.push((earlier, later));
        let mut worst = Overlap::None;
        for earlier in self.model.alternatives(vec![earlier]) {
            for later in self.model.alternatives(vec![later]) {
                worst = worst.max(self.alternatives(earlier, later));
            }
        }
        self.open.pop();
        worst
    }

    fn alternatives(&mut self, earlier: NodeId, later: NodeId) -> Overlap {
        let model = self.model;
        // A free value is one of each kind.
        let (string, number, array, object) = match model.kind(later) {
            Kind::Any(any) => (
                Some(&any.string),
                Some(&any.number),
                Some(&any.array),
                Some(&any.object),
            ),
            Kind::String(rule) => (Some(&**rule), None, None, None),
            Kind::Number(rule) => (None, Some(&**rule), None, None),
            Kind::Array(rule) => (None, None, Some(&**rule), None),
            Kind::Object(rule) => (None, None, None, Some(&**rule)),
            _ => (None, None, None, None),
        };
        let overlap = match model.kind(earlier) {
            Kind::Any(_) => Some(Overlap::Harmless),
            Kind::Null if model.takes(later, JsonType::Null) => Some(Overlap::Harmless),
            Kind::Bool(only) if model.takes(later, JsonType::Bool) => {
                self.assume_enforced(earlier, only.is_some());
                Some(Overlap::Harmless)
            }
            Kind::Number(own) => number.map(|other| {
                let has_own_choices = own.choices.is_some() && own.choices != other.choices;
                let is_nonzero = !own.allows(0.into()) && other.allows(0.into());
                self.assume_enforced(earlier, has_own_choices || is_nonzero);
                Overlap::unless_skipped(covers_number(own, other))
            }),
            Kind::String(own) => match model.object(later) {
                Some(other) => Some(self.name_from_object(own, other)),
                None => string.map(|other| self.strings(earlier, own, other)),
            },
            Kind::Array(own) => array.map(|other| self.arrays((earlier, own), (later, other))),
            Kind::Object(own) => {
                let from_list = array.map(|other| self.object_from_list(own, other));
                from_list.max(object.map(|other| self.objects((earlier, own), (later, other))))
            }
            _ => None,
        };
        overlap.unwrap_or(Overlap::None)
    }

    fn members(&mut self, earlier: (RouteStep, NodeId), later: (RouteStep, NodeId)) -> Overlap {
        self.steps.push((earlier.0, later.0));
        let overlap = self.overlap(earlier.1, later.1);
        self.steps.pop();
        overlap
    }

    fn assume_enforced(&mut self, node: NodeId, is_needed: bool) {
        if is_needed {
            let steps = self.steps.iter().map(|&(earlier, _)| earlier).collect();
            self.assumptions.push((steps, Assumption::Enforced(node)));
        }
    }

    fn strings(&mut self, node: NodeId, earlier: &StringRule, later: &StringRule) -> Overlap {
        let is_narrower_char = is_char(earlier) && !is_char(later);
        self.assume_enforced(node, is_narrower_char || !covers_names(earlier, later));
        if let (Some(own), Some(others)) = (&earlier.choices, &later.choices)
            && others.iter().all(|name| own.find(name).is_none())
        {
            return Overlap::None;
        }
        Overlap::unless_skipped(covers_text(earlier, later))
    }

    fn objects(&mut self, earlier: Side<ObjectRule>, later: Side<ObjectRule>) -> Overlap {
        let model = self.model;
        let start = self.assumptions.len();
        let mut worst = Overlap::Harmless;
        let mut lacks_a_field = false;
        for id in earlier.1.fields.clone() {
            let wanted = &model.fields[id];
            let given = later.1.field(&wanted.name);
            let member = match (given, later.1.free()) {
                (Some(given), _) => (RouteStep::Field(later.0, given), model.node_of(given)),
                (None, Some(free)) => (RouteStep::Value(later.0), free),
                (None, _) => {
                    lacks_a_field |= wanted.required;
                    continue;
                }
            };
            let own = self.assumptions.len();
            let overlap = self.members((RouteStep::Field(earlier.0, id), wanted.slot.node), member);
            let is_needed =
                wanted.required || given.is_some_and(|given| model.fields[given].required);
            if overlap == Overlap::None && is_needed {
                // This field keeps them apart by itself.
                self.assumptions.drain(start..own);
                return Overlap::None;
            }
            worst = worst.max(overlap);
        }
        let rest = self.other_keys(earlier, later);
        if lacks_a_field || rest == Overlap::None {
            self.assumptions.truncate(start);
            worst = Overlap::None;
        } else {
            worst = worst.max(rest);
        }
        self.assume_no_alias(earlier, later);
        worst
    }

    fn assume_no_alias(&mut self, earlier: Side<ObjectRule>, later: Side<ObjectRule>) {
        if earlier.1.fields.is_empty() {
            return;
        }
        for field in later.1.fields.clone() {
            if !earlier.1.has(&self.model.fields[field].name) {
                let steps = self.steps.iter().map(|&(_, later)| later).collect();
                let unknown = Assumption::Unknown {
                    earlier: earlier.0,
                    later: later.0,
                    field,
                };
                self.assumptions.push((steps, unknown));
            }
        }
    }

    /// What the earlier object makes of the later one's keys that are none of its fields.
    fn other_keys(&mut self, earlier: Side<ObjectRule>, later: Side<ObjectRule>) -> Overlap {
        let model = self.model;
        let covers_keys = match earlier.1.keys.map(|keys| (keys, model.kind(keys))) {
            Some((own, Kind::String(_))) => later
                .1
                .keys
                .is_some_and(|keys| self.overlap(own, keys) <= Overlap::Harmless),
            _ => true,
        };
        let mut worst =
            Overlap::unless_skipped(covers_keys && covers_count(earlier.1.count, later.1.count));
        for id in later.1.fields.clone() {
            let given = &model.fields[id];
            if earlier.1.has(&given.name) {
                continue;
            }
            let member = (RouteStep::Field(later.0, id), given.slot.node);
            let overlap = self.other_key(earlier, &Echo(&given.name), member);
            if overlap == Overlap::None && given.required {
                return Overlap::None;
            }
            worst = worst.max(overlap);
        }
        if let Some(free) = later.1.free() {
            let member = (RouteStep::Value(later.0), free);
            worst = worst.max(self.other_key(earlier, &"a map's entries", member));
        }
        worst
    }

    fn other_key(
        &mut self,
        earlier: Side<ObjectRule>,
        name: &dyn Display,
        member: (RouteStep, NodeId),
    ) -> Overlap {
        match &earlier.1.others {
            Others::Unlisted => Overlap::Misread(format!(
                "drop {name}, for want of `#[serde(deny_unknown_fields)]`; put the later one first"
            )),
            Others::Refused => Overlap::None,
            Others::Allowed(slot) => self.members((RouteStep::Value(earlier.0), slot.node), member),
        }
    }

    fn arrays(&mut self, earlier: Side<ArrayRule>, later: Side<ArrayRule>) -> Overlap {
        let (own, other) = (earlier.1, later.1);
        let covers_length = covers_count(own.count, other.count);
        // serde enforces a length only where it is the type's own, as a tuple's is.
        let is_fixed = own.count.min == own.count.max && own.count.min > 0;
        self.assume_enforced(earlier.0, is_fixed && !covers_length);
        if is_fixed && !other.count.allows(own.count.min) {
            return Overlap::None;
        }
        let mut worst = Overlap::unless_skipped(is_fixed || covers_length);
        for index in 0..own.prefix.len().max(other.prefix.len()).max(1) {
            let item =
                |(node, rule): Side<ArrayRule>| (RouteStep::Item(node, index), rule.item(index));
            match self.members(item(earlier), item(later)) {
                Overlap::None if is_fixed || index < other.count.min => return Overlap::None,
                Overlap::None => {}
                overlap => {
                    let repeats = Overlap::unless_skipped(!own.unique || other.unique);
                    worst = worst.max(overlap).max(repeats);
                }
            }
        }
        worst
    }

    /// serde reads `{"Name": null}` as an enum's unit variant.
    fn name_from_object(&self, earlier: &StringRule, later: &ObjectRule) -> Overlap {
        let model = self.model;
        let is_sole_null = |name| {
            let is_required = later
                .field(name)
                .is_some_and(|id| model.fields[id].required);
            let takes_null = |node| model.takes(node, JsonType::Null);
            later.required == usize::from(is_required)
                && model.member(later, name).is_some_and(takes_null)
        };
        let names = earlier.choices.as_ref();
        if names.is_some_and(|names| names.iter().any(is_sole_null)) {
            Overlap::Misread("take an object for a name; put the later one first".into())
        } else {
            Overlap::None
        }
    }

    /// serde reads a list as a struct's fields in order, or as an enum's tag and then its fields.
    fn object_from_list(&mut self, earlier: &ObjectRule, later: &ArrayRule) -> Overlap {
        let model = self.model;
        let fields = model.fields_of(earlier);
        // A tag can be given by its position too.
        let mut tag_types = [JsonType::String, JsonType::Number].into_iter();
        if model.tag_of(earlier).is_some() && tag_types.any(|one| model.takes(later.item(0), one)) {
            return Overlap::Misread(
                "take a list for a tag and its fields; put the later one first".into(),
            );
        }
        // A list may stop before the fields that have defaults.
        let last_needed = fields.iter().rposition(|field| field.default.is_none());
        let needed = last_needed.map_or(0, |last| last + 1);
        let assumed = self.assumptions.len();
        let is_built = needed <= later.count.max
            && later.count.min <= fields.len()
            && (0..needed).all(|index| {
                self.overlap(fields[index].slot.node, later.item(index)) != Overlap::None
            });
        self.assumptions.truncate(assumed);
        if is_built && !fields.is_empty() && model.is_struct(earlier) {
            Overlap::Misread("take a list for a struct's fields; put the later one first".into())
        } else {
            Overlap::None
        }
    }
}
