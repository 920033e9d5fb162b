//! Whether the variants of an untagged enum are as far apart for serde as their schemas are.

use super::Survey;
use super::samples::{Sample, group};
use crate::arguments::tape::{GroupForm, Token};
use crate::arguments::typed::Until;
use crate::arguments::typed::failures::{ErrorCause, SerdeFailure};
use crate::schema::{Assumption, FieldId, JsonType, Kind, NodeId, RouteStep, SchemaError, Union};

/// No enum has this name, and no format allows it.
const NO_NAME: &str = "\u{1} <";

impl Survey<'_> {
    pub(super) fn check_variants(
        &mut self,
        node: NodeId,
        union: &Union,
    ) -> Result<(), SchemaError> {
        let why = match self.model.compare_variants(node, union) {
            Ok(assumptions) => assumptions.into_iter().find_map(|(steps, assumption)| {
                let route = [&self.route[..], &steps].concat();
                let holds = self.holds(&route, assumption);
                (!holds).then(|| self.model.advice(assumption))
            }),
            Err(why) => Some(why),
        };
        match why {
            Some(why) if !self.is_read_by_hand(node) => {
                Err(SchemaError::new(&self.model.path_of(&self.route), why))
            }
            _ => Ok(()),
        }
    }

    /// Whether one `Deserialize` reads all the scalars of a union, so that there are no variants to confuse.
    fn is_read_by_hand(&mut self, node: NodeId) -> bool {
        let groups = [JsonType::Object, JsonType::Array];
        if groups.iter().any(|&group| self.model.takes(node, group)) {
            return false;
        }
        let run = self
            .prober
            .run(&self.route, vec![Token::Poison], Until::End);
        run.causes().eq([ErrorCause::Poison])
    }

    fn holds(&mut self, route: &[RouteStep], assumption: Assumption) -> bool {
        match assumption {
            Assumption::Enforced(node) => self.is_enforced(route, node),
            Assumption::Tag(node) => self.is_tag(route, node),
            Assumption::Unknown {
                earlier,
                later,
                field,
            } => !self.is_misread(route, earlier, later, field),
        }
    }

    /// Whether a value outside the node causes an error that one inside it does not.
    fn is_enforced(&mut self, route: &[RouteStep], node: NodeId) -> bool {
        if let Kind::String(rule) = self.model.kind(node) {
            self.readings.has_variant_by_format |= !rule.formats.is_empty();
        }
        let Some(inside) = self.prober.samples.of(node) else {
            return false;
        };
        let inside = self.prober.run(route, inside, Until::End);
        let outside = self.outside(node);
        let outside = self.prober.run(route, outside, Until::End);
        let is_new = |new: &SerdeFailure| !inside.failures.iter().any(|old| is_alike(old, new));
        outside.failures.iter().any(is_new)
    }

    /// A value of the node's JSON type that it does not allow.
    fn outside(&mut self, node: NodeId) -> Sample {
        match self.model.kind(node) {
            Kind::Bool(only) => vec![Token::Bool(*only == Some(false))],
            Kind::Number(rule) => {
                let integer =
                    (0..=i64::from(u16::MAX)).find(|&integer| !rule.allows(integer.into()));
                vec![Token::Integer(integer.unwrap_or(-1))]
            }
            Kind::Array(_) => group(GroupForm::Array, node, 0, Vec::new()),
            _ => vec![self.prober.samples.text(NO_NAME)],
        }
    }

    /// Whether the one name that a node allows is read by an enum with others too. A mere field's enum has no others.
    fn is_tag(&mut self, route: &[RouteStep], node: NodeId) -> bool {
        let name = self.model.only_choice(node).unwrap_or_default();
        let outside = self.outside(node);
        let run = self.prober.run(route, outside, Until::End);
        let mut causes = run.causes();
        causes.any(|cause| matches!(cause, ErrorCause::UnknownVariant(known) if known.len() > 1 && known.contains(&name)))
    }

    /// Whether the struct `earlier` reads a field of `later` as one of its own, or is built in spite of it.
    fn is_misread(
        &mut self,
        route: &[RouteStep],
        earlier: NodeId,
        later: NodeId,
        field: FieldId,
    ) -> bool {
        let model = self.model;
        let is_own = |name| model.object(earlier).is_some_and(|rule| rule.has(name));
        let without = self.prober.samples.object(later, Vec::new(), Some(field));
        let without = self.prober.run(route, without, Until::End);
        let entries = self.repeated(field);
        let twice = self.prober.samples.object(later, entries, None);
        let twice = self.prober.run(route, twice, Until::End);

        let is_repeated = |cause| matches!(cause, ErrorCause::RepeatedField(name) if is_own(name));
        let is_missed = |cause| matches!(cause, ErrorCause::MissingField(name) if is_own(name));
        let is_unknown = |cause| matches!(cause, ErrorCause::UnknownField(known) if known.iter().any(|&name| is_own(name)));
        // The sample may be refused under the alias, which ends the struct before it can miss a field.
        let fails_for_keys = twice
            .causes()
            .any(|cause| is_missed(cause) || is_unknown(cause));
        let ends_early = without.causes().any(is_missed) && !fails_for_keys;
        let is_swallowed = twice.is_built && twice.causes().all(|cause| cause == ErrorCause::Shape);
        twice.causes().any(is_repeated) || ends_early || is_swallowed
    }
}

fn is_alike(one: &SerdeFailure, other: &SerdeFailure) -> bool {
    let is_about_a_name = matches!(one.cause, ErrorCause::UnknownVariant(_));
    one.cause == other.cause && (is_about_a_name || one.message == other.message)
}
