//! Where serde reads a tagged or untagged enum differently from the validator.

use super::{Field, JsonType, Kind, Model, NodeId, Number, ObjectRule, Origin, Others, Route, Union};
use crate::text::Echo;

impl Model {
    /// How many branches before `winner` serde may follow deep into one of its values before it gives up on them.
    pub(crate) fn serde_detours(&self, branches: &[NodeId], winner: NodeId) -> usize {
        let can_nest = |node| self.takes(node, JsonType::Object) || self.takes(node, JsonType::Array);
        let is_detour = |earlier: &&NodeId| match (self.object(**earlier), self.object(winner)) {
            (Some(earlier), Some(winner)) if earlier.pair.is_none() && winner.pair.is_none() => self
                .fields_of(earlier)
                .iter()
                .any(|field| can_nest(field.slot.node) && winner.names.find(&field.name).is_some()),
            _ => can_nest(winner),
        };
        if self.origin == Origin::Json {
            return 0;
        }
        branches.iter().take_while(|&&branch| branch != winner).filter(is_detour).count()
    }

    /// Refuses an enum that serde would read differently from the validator.
    pub(super) fn check_for_serde(&self, union: &Union) -> Result<(), String> {
        let route = union.route(JsonType::Object);
        if matches!(route, Route::Tagged(..) | Route::Try(_)) {
            for field in
                union.branches.iter().filter_map(|branch| self.object(branch.node)).flat_map(|o| self.fields_of(o))
            {
                if self.is_128_bits(field.slot.node) {
                    return Err(format!(
                        "serde cannot read the 128-bit integer {} inside an enum with `tag` or `untagged`; \
                         use a narrower integer or a string",
                        Echo(&field.name)
                    ));
                }
            }
        }
        let Route::Try(candidates) = route else { return Ok(()) };
        let objects: Vec<_> = candidates.iter().filter_map(|&node| self.object(node)).collect();
        for (position, later) in objects.iter().enumerate() {
            if let Some(lost) = objects[..position].iter().find_map(|earlier| self.lost_field(earlier, later)) {
                return Err(format!(
                    "serde would read a later variant of this untagged enum as an earlier one, and drop {}; \
                     put the variant with more fields first, or add `#[serde(deny_unknown_fields)]`",
                    Echo(lost)
                ));
            }
        }
        Ok(())
    }

    fn is_128_bits(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Number(rule) => rule.integer && *rule.width.end() > Number::Natural(u64::MAX.into()),
            Kind::Union(union) => {
                union.is_type_list && union.branches.iter().any(|branch| self.is_128_bits(branch.node))
            }
            _ => false,
        }
    }

    /// A field of `later` that is lost if serde, which ignores unknown keys, takes a value of it for `earlier`.
    fn lost_field<'a>(&'a self, earlier: &ObjectRule, later: &'a ObjectRule) -> Option<&'a str> {
        let can_fill = |wanted: &Field| {
            later.names.find(&wanted.name).is_some_and(|position| {
                let (wanted, given) = (wanted.slot.node, self.fields_of(later)[position].slot.node);
                match (self.kind(wanted), self.kind(given), self.choices(wanted), self.choices(given)) {
                    (.., Some((_, wanted)), Some((_, given))) => {
                        given.iter().any(|choice| wanted.find(choice).is_some())
                    }
                    // A union may not be linked yet, so its routes cannot be asked.
                    (Kind::Union(_), ..) | (_, Kind::Union(_), ..) => true,
                    _ => JsonType::ALL
                        .into_iter()
                        .any(|json_type| self.takes(wanted, json_type) && self.takes(given, json_type)),
                }
            })
        };
        let swallows = matches!(earlier.others, Others::Unlisted)
            && self.fields_of(earlier).iter().filter(|field| field.required).all(can_fill);
        later.names.iter().find(|name| swallows && earlier.names.find(name).is_none())
    }
}
