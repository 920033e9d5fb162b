//! Checking that a build which succeeded used every value, and chose the variants that the validator chose.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use super::deserialize::UNREAD;
use super::failures::{Cause, Error, Failure};
use super::forecast::{Breach, Choice, Forecast};
use super::probe::{Build, Comparison, Extent, Prober};
use super::spellings;
use crate::arguments::cursor::Cursor;
use crate::arguments::problem::pointer_step;
use crate::arguments::{Problem, Refusal, reader};
use crate::schema::{FieldId, Kind, NodeId};
use crate::text::Echo;

/// How many values are probed to find the one that an error is about.
const MAX_SUSPECTS: usize = 256;

/// What probes have shown of how serde uses each of a model's fields. Most fields are probed once in a process.
#[derive(Debug, Default)]
pub(crate) struct FieldUses(Box<[AtomicU8]>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum FieldUse {
    Unknown,
    /// If its value is bad, the whole build fails.
    Essential,
    /// If its value is bad, serde goes on with `None` or with another variant.
    Dispensable,
}

impl FieldUses {
    pub(crate) fn new(fields: usize) -> Self {
        Self((0..fields).map(|_| AtomicU8::new(0)).collect())
    }

    fn get(&self, field: FieldId) -> FieldUse {
        let all = [
            FieldUse::Unknown,
            FieldUse::Essential,
            FieldUse::Dispensable,
        ];
        all[usize::from(self.0[field].load(Ordering::Relaxed))]
    }

    fn set(&self, field: FieldId, usage: FieldUse) {
        self.0[field].store(usage as u8, Ordering::Relaxed);
    }
}

pub(super) fn too_costly() -> Problem {
    let message = "these forms nest too deeply to be told apart; send fewer levels";
    Problem::new(String::new(), &message)
}

/// Checks a build that succeeded. A problem's path starts at `root`.
pub(super) fn check<'a>(
    root: Cursor<'_, 'a>,
    failures: &[Failure],
    forecast: &Forecast,
    build: Build<'_, 'a>,
) -> Result<(), Problem> {
    if root.view.progress.is_partial() {
        return Ok(());
    }
    let same_region = |one: &Failure, other: &Failure| one.region == other.region;
    let mut audit = Audit {
        root,
        regions: failures.chunk_by(same_region).map(Region::new).collect(),
        prober: Prober::new(root, forecast, build),
        untagged: None,
        probed_shapes: None,
    };
    audit.check_choices(&forecast.choices)?;
    for group in root.descendants().filter(|value| value.len() > 0) {
        if group.is_object() {
            audit.check_fields(group)?;
        }
        spellings::check(root, group, &mut audit.prober)?;
    }
    Ok(())
}

/// The problem for a build that failed, at the value that caused it if that can be found.
pub(super) fn explain<'a>(
    root: Cursor<'_, 'a>,
    error: &Error,
    failures: &[Failure],
    forecast: &Forecast,
    build: Build<'_, 'a>,
) -> Problem {
    let at = error.at().unwrap_or(root.at);
    let mut of_this_value = failures.iter().rev().take_while(|failure| {
        // A build that was broken off has no position.
        failure.region.contains(&at) || (error.at().is_none() && !failure.region.is_empty())
    });
    // Within a buffered value serde says neither where an error is nor, for an untagged enum, what it is.
    let last = failures.last().map(|last| &last.region);
    if let Some(failure) = of_this_value.find(|failure| failure.value_message().is_some())
        && Some(&failure.region) == last
        && !root.view.progress.is_partial()
    {
        let mut prober = Prober::new(root, forecast, build);
        if let Some(culprit) = find_culprit(root, failure, &mut prober) {
            let message = failure.value_message().unwrap_or_default();
            return Problem::new(root.path_to(culprit), &message);
        }
    }
    Problem::new(root.path_to(at), error)
}

/// The scalar without which the failure does not happen, or the parent of several such scalars.
fn find_culprit(root: Cursor, failure: &Failure, prober: &mut Prober) -> Option<usize> {
    let region = root.view.at(failure.region.start);
    let is_suspect = |value: &Cursor| value.form().is_none() && value.field().is_none();
    let mut culprit = None;
    for suspect in region.descendants().filter(is_suspect).take(MAX_SUSPECTS) {
        let Ok(comparison) = prober.compare(suspect.at, Extent::Pruned) else {
            break;
        };
        if comparison.vanished(is_value) != Some(&failure.cause) {
            continue;
        }
        let parent = prober.parent(suspect.at);
        match culprit {
            Some(first) if prober.parent(first) == parent => return Some(parent),
            // The tag of an enclosing enum is needed too, so the innermost one is the likeliest.
            Some(first) if !root.view.at(prober.parent(first)).contains(suspect.at) => {}
            _ => culprit = Some(suspect.at),
        }
    }
    culprit
}

fn count_refused(failures: &[Failure]) -> usize {
    failures.iter().filter_map(Failure::value_message).count()
}

fn is_value(cause: &Cause) -> bool {
    matches!(cause, Cause::Value(_))
}

/// A value that serde buffered, with the errors that it discarded there.
struct Region<'f> {
    tokens: Range<usize>,
    failures: &'f [Failure],
    /// How many more values were refused than constraints explain.
    surplus: usize,
}

impl<'f> Region<'f> {
    fn new(failures: &'f [Failure]) -> Self {
        Self {
            tokens: failures[0].region.clone(),
            failures,
            surplus: count_refused(failures),
        }
    }
}

struct Audit<'p, 'a> {
    root: Cursor<'p, 'a>,
    /// Only those with errors, in the order of the tape.
    regions: Vec<Region<'p>>,
    prober: Prober<'p, 'a>,
    /// Whether serde reads a union by trying its variants. Few audits need this map or the next one.
    untagged: Option<HashMap<NodeId, bool>>,
    /// The keys of each object whose dispensable fields were probed.
    probed_shapes: Option<HashSet<Vec<FieldId>>>,
}

impl Audit<'_, '_> {
    fn region_of(&self, at: usize) -> Option<usize> {
        let index = self
            .regions
            .partition_point(|region| region.tokens.end <= at);
        let region = self.regions.get(index)?;
        region.tokens.contains(&at).then_some(index)
    }

    fn check_choices(&mut self, mut choices: &[Choice]) -> Result<(), Problem> {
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

        let after_objects = choices.iter().filter(|choice| choice.follows_an_object);
        if failures.len() < after_objects.clone().count() {
            for choice in after_objects {
                if self.is_untagged(choice.union, choice.at)? {
                    let message = "the tool would take this for another of the allowed forms";
                    return Err(Problem::new(self.root.path_to(choice.at), &message));
                }
            }
        }
        Ok(())
    }

    /// Refuses a value that serde has given to a variant whose constraint it breaks.
    fn check_breaches(
        &mut self,
        breaches: &[(NodeId, Breach)],
        refused: usize,
    ) -> Result<(), Problem> {
        let mut tried = Vec::new();
        for &(union, breach) in breaches {
            if self.is_untagged(union, breach.at)? {
                tried.push(breach);
            }
        }
        if refused >= tried.len() {
            return Ok(());
        }
        // Some were refused as they should be. Poison takes away the errors of one value, which counts them.
        for same_value in tried.chunk_by(|one, other| one.at == other.at) {
            let comparison = self.prober.compare(same_value[0].at, Extent::Pruned)?;
            let with_it = count_refused(&comparison.plain.failures);
            let own = with_it.saturating_sub(count_refused(&comparison.poisoned.failures));
            if let Some(&breach) = same_value.get(own) {
                return Err(self.problem_of(breach));
            }
        }
        Err(self.problem_of(tried[0]))
    }

    /// Whether every enum whose names the breached node lists has refused the name that was sent.
    fn is_named(&self, breach: Breach, unknown_names: &HashSet<(&str, &str)>) -> bool {
        let sent = self.root.view.at(breach.at).text();
        if let (Kind::String(rule), Some(sent)) = (self.root.model().kind(breach.node), sent)
            && let Some(names) = &rule.choices
        {
            return names
                .iter()
                .all(|name| unknown_names.contains(&(sent, name)));
        }
        false
    }

    /// A `Deserialize` that was written by hand can have an `anyOf` as its schema, and read its value just once.
    fn is_untagged(&mut self, union: NodeId, at: usize) -> Result<bool, Problem> {
        let known = self.untagged.get_or_insert_default();
        if let Some(&is_untagged) = known.get(&union) {
            return Ok(is_untagged);
        }
        let is_untagged = self.prober.readers(at)?.len() > 1;
        known.insert(union, is_untagged);
        Ok(is_untagged)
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

    /// Makes sure that serde has used each field of an object.
    fn check_fields(&mut self, object: Cursor) -> Result<(), Problem> {
        let region = self.region_of(object.at);
        let has_surplus = region.is_some_and(|index| self.regions[index].surplus > 0);
        // Which fields serde can use depends on the keys alone, unless it has refused a value.
        let is_new_shape = region.is_some() && {
            let shape = object.children().filter_map(Cursor::field).collect();
            self.probed_shapes.get_or_insert_default().insert(shape)
        };
        let uses = &object.model().declared.field_uses;
        let mut unexplained = None;
        for (key, value) in object.entries() {
            // A null says nothing that could be lost, and poison is a decoy.
            let Some(field) = key
                .field()
                .filter(|_| !value.is_null() && !value.is_poison())
            else {
                continue;
            };
            let needs_probe = match uses.get(field) {
                FieldUse::Unknown => true,
                FieldUse::Essential => has_surplus,
                FieldUse::Dispensable => has_surplus || is_new_shape,
            };
            if !needs_probe {
                continue;
            }
            match self.use_of(value)? {
                Ok(FieldUse::Essential) if uses.get(field) == FieldUse::Dispensable => {}
                Ok(usage) => uses.set(field, usage),
                Err(loss) => match self.explain_loss(object, key, &loss) {
                    Some(problem) => return Err(problem),
                    None => unexplained = unexplained.or(Some(value.at)),
                },
            }
        }
        let Some(at) = unexplained else {
            return Ok(());
        };
        let failures = region.map_or(&[][..], |index| self.regions[index].failures);
        let refusal = failures.iter().rev().find_map(Failure::value_message);
        let message = refusal.filter(|_| has_surplus).unwrap_or(UNREAD);
        Err(Problem::new(self.root.path_to(at), &message))
    }

    /// How serde uses a value, or else the comparison which shows that it does not.
    fn use_of(&mut self, value: Cursor) -> Result<Result<FieldUse, Comparison>, Problem> {
        let mut comparison = self.prober.compare(value.at, Extent::Pruned)?;
        // Pruning can itself make a type fail, or change its variant.
        if comparison.plain.result.is_err() || use_shown_by(&comparison).is_none() {
            comparison = self.prober.compare(value.at, Extent::Whole)?;
        }
        Ok(use_shown_by(&comparison).ok_or(comparison))
    }

    /// Poison takes the place of the error that made serde drop the value, which shows what that error was.
    fn explain_loss(&self, object: Cursor, key: Cursor, loss: &Comparison) -> Option<Problem> {
        if let Some(Cause::Value(message)) = loss.vanished(is_value) {
            return Some(Problem::new(self.root.path_to(key.at), message));
        }
        let is_missing = |cause: &Cause| matches!(cause, Cause::MissingField(_));
        let Some(&Cause::MissingField(name)) = loss.vanished(is_missing) else {
            return None;
        };
        object.object_rule()?.names.find(name)?;
        let path = self.root.path_to(object.at) + &pointer_step(name);
        let message = format!(
            "missing field; it is needed together with {}",
            Echo(&key.key())
        );
        Some(Problem::new(path, &message))
    }
}

/// A value that is used turns a success into a failure when it is poisoned: of the build, or of a part of it.
fn use_shown_by(comparison: &Comparison) -> Option<FieldUse> {
    let Comparison { plain, poisoned } = comparison;
    if poisoned.result.is_err() {
        Some(FieldUse::Essential)
    } else if poisoned.failures.len() > plain.failures.len() {
        Some(FieldUse::Dispensable)
    } else {
        None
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
