//! Whether serde has given each value of an untagged enum to the variant that the validator chose.

use std::collections::{BTreeMap, HashSet};

use super::{Audit, count_refused};
use crate::arguments::cursor::Cursor;
use crate::arguments::typed::failures::{Cause, Failure};
use crate::arguments::typed::forecast::{Breach, Choice};
use crate::arguments::typed::probe::Reading;
use crate::arguments::{Problem, Refusal, reader};
use crate::schema::{Kind, NodeId};

/// What serde's buffered deserializer says that an externally tagged enum expects.
const KEYED_ENUM: &str = "string or map";

impl Audit<'_, '_> {
    pub(super) fn check_choices(&mut self, mut choices: &[Choice]) -> Result<(), Problem> {
        while let Some(first) = choices.first() {
            let region = self.region_of(first.at);
            let is_inside = |choice: &&Choice| self.region_of(choice.at) == region;
            let (inside, rest) = choices.split_at(choices.iter().take_while(is_inside).count());
            self.check_region(region, inside)?;
            choices = rest;
        }
        Ok(())
    }

    /// Each earlier variant must have left an error, and the right variant none.
    fn check_region(&mut self, index: Option<usize>, choices: &[Choice]) -> Result<(), Problem> {
        let failures = index.map_or(&[][..], |index| self.regions[index].failures);
        let refused_values = count_refused(failures);
        let unknown_names = unknown_names(failures);

        // For each value, the breaches that its own errors must account for.
        let mut breaches: BTreeMap<usize, Vec<Breach>> = BTreeMap::new();
        for choice in choices {
            for &breach in &choice.earlier {
                if !self.is_named(breach, &unknown_names) {
                    let at = if choice.is_judged_whole {
                        choice.at
                    } else {
                        breach.at
                    };
                    breaches.entry(at).or_default().push(breach);
                }
            }
        }
        let expected = breaches.values().map(Vec::len).sum();
        // The errors of a lone scalar are all its own, so counting them is enough.
        let is_scalar = index.is_some_and(|index| self.regions[index].tokens.len() == 1);
        if refused_values < expected || !is_scalar {
            for (&at, breaches) in &breaches {
                self.check_breaches(at, breaches)?;
            }
        }
        let surplus = refused_values.saturating_sub(expected);
        if let Some(index) = index {
            self.regions[index].surplus = surplus;
        }
        if surplus > 0 {
            for choice in choices {
                self.check_later(choice, &unknown_names)?;
            }
        }

        let rivalled = choices.iter().filter(|choice| choice.has_rival);
        let lacks_errors = failures.len() < rivalled.clone().count();
        for choice in rivalled {
            // Which variant takes an object depends on its keys, so one object stands for all with the same keys.
            let value = self.root.view.at(choice.at);
            let keys = value.heads().filter_map(Cursor::field).collect();
            let is_new_shape = self
                .probed_rivals
                .get_or_insert_default()
                .insert((choice.union, keys));
            if is_new_shape || lacks_errors || !value.is_object() {
                self.check_rival(choice)?;
            }
        }
        Ok(())
    }

    /// Refuses a value that the right variant has refused, and that a later one may have taken against its constraint.
    fn check_later(
        &mut self,
        choice: &Choice,
        unknown_names: &HashSet<(&str, &str)>,
    ) -> Result<(), Problem> {
        let Some(later) = choice.later else {
            return Ok(());
        };
        let earlier = choice.earlier.iter();
        let expected = earlier
            .filter(|&&breach| !self.is_named(breach, unknown_names))
            .count();
        let failures = self.prober.reading(choice.at)?.failures;
        let messages = failures.iter().filter_map(Failure::value_message);
        match messages.skip(expected).last() {
            Some(message) => Err(Problem::new(self.root.path_to(later.at), &message)),
            None => Ok(()),
        }
    }

    /// Refuses a value that an earlier variant has taken, since it has caused no error.
    fn check_rival(&mut self, choice: &Choice) -> Result<(), Problem> {
        let value = self.root.view.at(choice.at);
        let Reading { readers, failures } = self.prober.reading(value.at)?;
        // An object's key names its variant, unless the enum is untagged throughout.
        let is_keyed =
            value.is_object() && readers.first().is_some_and(|first| first == KEYED_ENUM);
        let has_failed = |&rival: &NodeId| {
            let mut causes = failures.iter().map(|failure| &failure.cause);
            causes.any(|cause| is_about_keys(cause, rival, value))
        };
        let all_failed = !failures.is_empty() && choice.key_rivals.iter().all(has_failed);
        if readers.len() <= 1 || is_keyed || all_failed {
            return Ok(());
        }
        let message = "the tool would take this for another of the allowed forms";
        Err(Problem::new(self.root.path_to(value.at), &message))
    }

    /// Refuses a value that serde has given to a variant whose constraint it breaks.
    fn check_breaches(&mut self, at: usize, breaches: &[Breach]) -> Result<(), Problem> {
        let Reading { readers, failures } = self.prober.reading(at)?;
        // A `Deserialize` that was written by hand can have an `anyOf` as its schema, and read its value just once.
        match breaches.get(count_refused(&failures)) {
            Some(&breach) if readers.len() > 1 => Err(self.problem_of(breach)),
            _ => Ok(()),
        }
    }

    /// Whether every enum whose names the breached node lists has refused the name that was sent.
    fn is_named(&self, breach: Breach, unknown_names: &HashSet<(&str, &str)>) -> bool {
        let sent = self.root.view.at(breach.at).text();
        if let Kind::String(rule) = self.root.model().kind(breach.node)
            && let Some(sent) = sent
            && let Some(names) = &rule.choices
        {
            return names
                .iter()
                .all(|name| unknown_names.contains(&(sent, name)));
        }
        false
    }

    /// What the validator says of a breach.
    fn problem_of(&self, breach: Breach) -> Problem {
        let path = self.root.path_to(breach.at);
        let text = self.root.view.at(breach.at).normalized();
        match reader::read_value(self.root.model(), breach.node, &text) {
            Err(Refusal::Problems(problems)) if !problems.is_empty() => {
                Problem::new(path + problems[0].path(), &problems[0].message())
            }
            _ => Problem::new(path, &"the tool cannot take this value"),
        }
    }
}

/// Whether an error shows that this variant has refused the object's keys.
fn is_about_keys(cause: &Cause, variant: NodeId, object: Cursor) -> bool {
    let Kind::Object(rule) = object.model().kind(variant) else {
        return false;
    };
    match cause {
        Cause::MissingField(name) => rule.names.find(name).is_some(),
        Cause::UnknownField(known) => rule.names.iter().all(|name| known.contains(&name)),
        // The variant has met a decoy, or one of its fields under two names.
        Cause::Poison(_) | Cause::RepeatedField => true,
        // serde words these itself for a struct with flattened fields, as does a `Deserialize` that wraps another.
        Cause::Value(message) => {
            message.contains("unknown field") || message.contains("missing field")
        }
        Cause::Shape | Cause::UnknownVariant(..) => false,
    }
}

/// Each name that an enum refused, paired with each name that this enum has.
fn unknown_names(failures: &[Failure]) -> HashSet<(&str, &str)> {
    let mut pairs = HashSet::new();
    for failure in failures {
        if let Cause::UnknownVariant(sent, known) = &failure.cause {
            pairs.extend(known.iter().map(|&name| (sent.as_str(), name)));
        }
    }
    pairs
}
