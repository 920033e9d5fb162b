//! Whether an error that serde built and dropped has cost the handler a part of the call.
//!
//! serde drops the errors of a flattened `Option`, which becomes `None`, and those of each untagged variant that it
//! tries in vain. Most are harmless: a group was left out whole, or the variant is the wrong one.

use std::collections::HashSet;

use super::deserialize::UNREAD;
use super::failures::{Error, ErrorCause, SerdeFailure};
use super::replay::Replay;
use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::problem::pointer_step;
use crate::schema::NodeId;
use crate::text::Echo;

/// How many messages are shown when it is not known which one is the cause.
const MAX_SUSPECTS: usize = 3;

/// Checks a build that succeeded. `root` was validated against `node`, and a problem's path starts there.
pub(super) fn check(root: Cursor, node: NodeId, failures: &[SerdeFailure]) -> Result<(), Problem> {
    check_unread(root)?;
    check_tolerated(root, node, failures)?;
    if failures.is_empty() {
        return Ok(());
    }
    let nodes = root.nodes_from(node);
    for failures in failures.chunk_by(|one, other| one.region == other.region) {
        let region = root.view.at(failures[0].region);
        check_groups(root, region, failures)?;
        if let Some(&Some(node)) = nodes.get(region.at - root.at) {
            check_refusals(root, region, node, failures)?;
        }
    }
    Ok(())
}

/// The problem for a build that failed.
pub(super) fn explain(
    root: Cursor,
    node: NodeId,
    error: &Error,
    failures: &[SerdeFailure],
) -> Problem {
    let at = error.at().unwrap_or(root.at);
    let path = root.path_to(at);
    // An untagged enum says only that no variant fits, and the cause is an earlier error.
    let mut regions = failures.chunk_by(|one, other| one.region == other.region);
    if let Some(failures) = regions.next_back()
        && failures[0].region == at
        && let Some(&Some(node)) = root.nodes_from(node).get(at - root.at)
    {
        let replay = Replay::of(root.view.at(at), node);
        if replay.has_untagged
            && let Some(message) = surplus(failures, &replay)
        {
            return Problem::new(path, &message);
        }
    }
    Problem::new(path, error)
}

/// Refuses a field that serde would skip inside its buffer. Anywhere else, the deserializer sees that happen.
fn check_unread(root: Cursor) -> Result<(), Problem> {
    let unread = &root.model().declared.readings.unread;
    if unread.is_empty() {
        return Ok(());
    }
    let is_lost = |key: &Cursor| {
        key.field().is_some_and(|field| unread.contains(&field)) && !key.next().is_null()
    };
    match root.descendants().find(is_lost) {
        Some(key) => Err(Problem::new(root.path_to(key.at), &UNREAD)),
        None => Ok(()),
    }
}

/// Refuses a text that a wrong variant took, as `Url` takes `Note: milk` although the schema gives it to a `String`.
fn check_tolerated(root: Cursor, node: NodeId, failures: &[SerdeFailure]) -> Result<(), Problem> {
    if !root.model().declared.readings.has_variant_by_format {
        return Ok(());
    }
    let replay = Replay::of(root, node);
    let refusals = failures.iter().filter(|one| one.cause == ErrorCause::Value);
    match replay.doubt {
        Some((at, wording)) if refusals.count() < replay.refusals => {
            let message = format!("would be read as {wording}; send that, or a different text");
            Err(Problem::new(root.path_to(at), &message))
        }
        _ => Ok(()),
    }
}

/// Refuses a flattened `Option` that was sent in part.
fn check_groups(root: Cursor, region: Cursor, failures: &[SerdeFailure]) -> Result<(), Problem> {
    let model = root.model();
    let mut missing = HashSet::new();
    for failure in failures {
        if let ErrorCause::MissingField(name) = failure.cause {
            missing.insert(name);
        }
    }
    for object in region.descendants().filter(|value| value.is_object()) {
        for (key, value) in object.entries() {
            let Some(companions) = key.companions().filter(|_| !value.is_null()) else {
                continue;
            };
            for &companion in companions {
                let name = &*model.fields[companion].name;
                if missing.contains(name) && !object.has_field(companion) {
                    let path = root.path_to(object.at) + &pointer_step(name);
                    let sent = key.key();
                    let message =
                        format!("missing field; it is needed together with {}", Echo(&sent));
                    return Err(Problem::new(path, &message));
                }
            }
        }
    }
    Ok(())
}

/// Refuses a value that its type has refused, if serde could then go on with less than was sent.
fn check_refusals(
    root: Cursor,
    region: Cursor,
    node: NodeId,
    failures: &[SerdeFailure],
) -> Result<(), Problem> {
    let is_missing = |failure: &SerdeFailure| matches!(failure.cause, ErrorCause::MissingField(_));
    if failures.iter().all(is_missing) {
        return Ok(());
    }
    let replay = Replay::of(region, node);
    if replay.can_lose
        && let Some(message) = surplus(failures, &replay)
    {
        return Err(Problem::new(root.path_to(region.at), &message));
    }
    Ok(())
}

/// The cause to show, if more values were refused than the schema explains.
fn surplus(failures: &[SerdeFailure], replay: &Replay) -> Option<String> {
    let is_refusal = |failure: &&SerdeFailure| match failure.cause {
        ErrorCause::Value => true,
        ErrorCause::MissingField(_) => false,
        // The wrong variants of an untagged enum fail in these ways all the time.
        _ => !replay.has_untagged,
    };
    let refusals = failures.iter().filter(is_refusal);
    let messages: Vec<&str> = refusals.map(|failure| &*failure.message).collect();
    // If all that come before are explained, the cause is the next one.
    let mut suspects = messages.get(..=replay.harmless_refusals())?.to_vec();
    suspects.reverse();
    suspects.dedup();
    suspects.truncate(MAX_SUSPECTS);
    Some(suspects.join("; or: "))
}
