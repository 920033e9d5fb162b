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
