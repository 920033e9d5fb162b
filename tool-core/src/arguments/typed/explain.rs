//! Finding the value that made a build fail, which serde does not say of a value that it has buffered.

use super::failures::{Cause, Error, Failure};
use super::forecast::Forecast;
use super::probe::{Builder, Extent, Prober};
use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;

/// How many values are probed to find the one that an error is about.
const MAX_SUSPECTS: usize = 256;

/// The problem for a build that failed, at the value that caused it if that can be found.
pub(super) fn explain<'a>(
    root: Cursor<'_, 'a>,
    error: &Error,
    failures: &[Failure],
    forecast: &Forecast,
    builder: Builder<'_, 'a>,
) -> Problem {
    let at = error.at().unwrap_or(root.at);
    // An untagged enum says only that no variant fits, and the cause is an earlier error.
    let is_own_cause = failures
        .last()
        .is_some_and(|last| !matches!(last.cause, Cause::Shape | Cause::UnknownField(_)));
    let count = if is_own_cause { 1 } else { failures.len() };
    let suspects = failures.iter().rev().take(count);
    let mut of_this_value = suspects.take_while(|failure| failure.region.contains(&at));
    if let Some(failure) = of_this_value.find(|failure| failure.cause.is_value())
        && !root.view.progress.is_partial()
    {
        let mut prober = Prober::new(root, forecast, builder);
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
        if comparison.vanished(Cause::is_value) != Some(&failure.cause) {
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
