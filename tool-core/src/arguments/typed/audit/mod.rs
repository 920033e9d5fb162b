//! Checking that a build which succeeded used every value, and chose the variants that the validator chose.

mod fields;
mod spellings;
mod variants;

use std::collections::HashSet;
use std::ops::Range;

pub(crate) use self::fields::FieldUses;
use super::failures::{Failure, Recording};
use super::forecast::Forecast;
use super::probe::{Builder, Prober};
use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::tape::{Form, Token};
use crate::schema::{FieldId, NodeId, ObjectRule, Others};

pub(super) fn too_costly() -> Problem {
    let message = "these forms nest too deeply to be told apart; send fewer levels";
    Problem::new(String::new(), &message)
}

/// Checks a build that succeeded. A problem's path starts at `root`.
pub(super) fn check<'a>(
    root: Cursor<'_, 'a>,
    recording: &Recording,
    forecast: &Forecast,
    builder: Builder<'_, 'a>,
) -> Result<(), Problem> {
    if root.view.progress.is_partial() {
        return Ok(());
    }
    let same_region = |one: &Failure, other: &Failure| one.region == other.region;
    let mut audit = Audit {
        root,
        regions: recording
            .failures
            .chunk_by(same_region)
            .map(Region::new)
            .collect(),
        prober: Prober::new(root, forecast, builder),
        probed_rivals: None,
        probed_shapes: None,
    };
    audit.check_choices(&forecast.choices)?;
    for at in recording.tokens.clone() {
        let value = root.view.at(at);
        if value.len() > 0 && value.object_rule().is_some() {
            audit.check_fields(value)?;
        }
        if value.len() > 1 {
            audit.check_members(value)?;
        }
    }
    Ok(())
}

/// Whether [`check`] would have nothing to look into in a build without variants to choose from: serde discarded no
/// error, each field has been probed before, and there is no map or set.
///
/// Most values with a `tag` are like that, and skipping their audit saves about 300 instructions.
#[inline]
pub(super) fn is_routine(root: Cursor, recording: &Recording) -> bool {
    if !recording.failures.is_empty() {
        return false;
    }
    let uses = &root.model().declared.field_uses;
    recording.tokens.clone().all(|at| {
        let value = root.view.at(at);
        match value.token() {
            Token::Field(field) => uses.is_known(field as usize),
            Token::Group {
                is_complete: false, ..
            } => member_noun(value).is_none(),
            _ => true,
        }
    })
}

/// What the members of a set or a map are called. serde merges the members of no other group.
fn member_noun(group: Cursor) -> Option<&'static str> {
    let has_free_keys = |rule: &ObjectRule| matches!(rule.others, Others::Allowed(_));
    if group.form() == Some(Form::Set) {
        Some("item")
    } else if group.object_rule().is_some_and(has_free_keys) {
        Some("key")
    } else {
        None
    }
}

fn count_refused(failures: &[Failure]) -> usize {
    failures.iter().filter_map(Failure::value_message).count()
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
    /// The union and the keys of each value whose rivals were probed. Few audits need this set or the next one.
    probed_rivals: Option<HashSet<(NodeId, Vec<FieldId>)>>,
    /// The keys of each object whose dispensable fields were probed, and how many errors its region has.
    probed_shapes: Option<HashSet<(Vec<FieldId>, usize)>>,
}

impl Audit<'_, '_> {
    fn region_of(&self, at: usize) -> Option<usize> {
        let index = self
            .regions
            .partition_point(|region| region.tokens.end <= at);
        let region = self.regions.get(index)?;
        region.tokens.contains(&at).then_some(index)
    }

    /// Refuses a map or a set that would keep only one of two members.
    fn check_members(&mut self, group: Cursor) -> Result<(), Problem> {
        let Some(noun) = member_noun(group) else {
            return Ok(());
        };
        let Some(repeat) = spellings::find_repeat(group.heads(), &mut self.prober)? else {
            return Ok(());
        };
        let message = format!("counts as the same as an earlier {noun}; send each once");
        Err(Problem::new(self.root.path_to(repeat), &message))
    }
}
