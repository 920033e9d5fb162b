//! Whether serde has given each value of an untagged enum to the variant that the validator chose.

use std::collections::HashSet;
use std::collections::hash_map::Entry;

use super::{Audit, count_refused};
use crate::arguments::typed::failures::{Cause, Failure};
use crate::arguments::typed::forecast::{Breach, Choice};
use crate::arguments::typed::probe::Extent;
use crate::arguments::{Problem, Refusal, reader};
use crate::schema::{Kind, NodeId};

/// What serde's buffered deserializer says that an externally tagged enum expects.
const KEYED_ENUM: &str = "string or map";

/// The part of a union's value that is probed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Whole,
    Breach,
}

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
        let mut messages = failures.iter().filter_map(Failure::value_message);
        let refused_values = count_refused(failures);
        let unknown_names = unknown_names(failures);

        let mut breaches = Vec::new();
        for choice in choices {
            for &breach in &choice.earlier {
                if !self.is_named(breach, &unknown_names) {
                    breaches.push((choice.union, breach));
                }
            }
        }
        if refused_values < breaches.len() {
            self.check_breaches(&breaches, refused_values)?;
        }
        let surplus = refused_values.saturating_sub(breaches.len());
        if let Some(index) = index {
            self.regions[index].surplus = surplus;
        }
        if surplus > 0
            && let Some(later) = choices.iter().find_map(|choice| choice.later)
            && let Some(message) = messages.next_back()
        {
            return Err(Problem::new(self.root.path_to(later.at), &message));
        }

        self.check_rivals(choices, failures.len())
    }

    /// Refuses a value that an earlier variant has taken, since there is not one error for each value with a rival.
    fn check_rivals(&mut self, choices: &[Choice], failures: usize) -> Result<(), Problem> {
        let rivalled = choices.iter().filter(|choice| choice.has_rival);
        if failures >= rivalled.clone().count() {
            return Ok(());
        }
        let mut tried = Vec::new();
        for choice in rivalled {
            let is_object = self.root.view.at(choice.at).is_object();
            let readers = self.readers(choice.union, choice.at, Part::Whole)?;
            // An object's key names its variant, unless the enum is untagged throughout.
            let is_keyed = is_object && readers.first().is_some_and(|first| first == KEYED_ENUM);
            if readers.len() > 1 && !is_keyed {
                tried.push(choice.at);
            }
        }
        if failures >= tried.len() {
            return Ok(());
        }
        let message = "the tool would take this for another of the allowed forms";
        Err(Problem::new(self.root.path_to(tried[0]), &message))
    }

    /// Refuses a value that serde has given to a variant whose constraint it breaks.
    fn check_breaches(
        &mut self,
        breaches: &[(NodeId, Breach)],
        refused: usize,
    ) -> Result<(), Problem> {
        let mut tried = Vec::new();
        for &(union, breach) in breaches {
            if self.readers(union, breach.at, Part::Breach)?.len() > 1 {
                tried.push(breach);
            }
        }
        if refused >= tried.len() {
            return Ok(());
        }
        // Some were refused as they should be. Poison takes away the errors of one value, which counts them.
        for same_value in tried.chunk_by(|one, other| one.at == other.at) {
            let comparison = self.prober.compare(same_value[0].at, Extent::Pruned)?;
            let with_it = count_refused(comparison.plain.failures());
            let own = with_it.saturating_sub(count_refused(comparison.poisoned.failures()));
            if let Some(&breach) = same_value.get(own) {
                return Err(self.problem_of(breach));
            }
        }
        Err(self.problem_of(tried[0]))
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

    /// What reads this part of a union's value. serde tries variants only if there are several readers:
    /// a `Deserialize` that was written by hand can have an `anyOf` as its schema, and read its value just once.
    fn readers(&mut self, union: NodeId, at: usize, part: Part) -> Result<&[String], Problem> {
        let known = self.readers.get_or_insert_default();
        Ok(match known.entry((union, part)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.prober.readers(at)?),
        })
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
