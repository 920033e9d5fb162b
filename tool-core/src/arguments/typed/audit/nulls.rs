//! Finding the fields whose null means something else than their absence, which a `once` key must keep.
//!
//! A double `Option` is one, and so is a nullable field with a default that the schema does not show.

use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::typed::failures::Recording;
use crate::arguments::typed::probe::{Change, Extent, Prober};

/// Another field's default may be random or the time, so one difference in length proves nothing.
const SAMPLES: usize = 8;

/// Settles for each optional field that was sent as null whether leaving it out gives the handler the same.
pub(super) fn check(
    root: Cursor,
    recording: &Recording,
    prober: &mut Prober,
) -> Result<(), Problem> {
    if !prober.can_measure() {
        let Some(at) = recording.converted_null else {
            return Ok(());
        };
        let message = "this tool cannot take null here; send a value, or leave the field out";
        return Err(Problem::new(root.path_to(at), &message));
    }
    for object in root.descendants().filter(|value| value.is_object()) {
        for key in object.heads() {
            let Some(field) = key.optional_null() else {
                continue;
            };
            let known = &root.model().declared.distinct_nulls[field];
            if known.get().is_none()
                && let Some(is_distinct) = differs_from_absence(object, key, prober)?
            {
                known.get_or_init(|| is_distinct);
            }
        }
    }
    Ok(())
}

/// Gives `None` if the value cannot be built without the key.
fn differs_from_absence(
    object: Cursor,
    key: Cursor,
    prober: &mut Prober,
) -> Result<Option<bool>, Problem> {
    let keys = object.heads().map(|head| head.at);
    let others: Vec<usize> = keys.filter(|&at| at != key.at).collect();
    let extent = match prober.printed_length(object.at, Extent::Pruned, Change::None)? {
        Some(_) => Extent::Pruned,
        None => Extent::Whole,
    };
    let mut with_null = Vec::new();
    let mut without = Vec::new();
    for _ in 0..SAMPLES {
        let Some(length) = prober.printed_length(object.at, extent, Change::Members(&others))?
        else {
            return Ok(None);
        };
        without.push(length);
        with_null.extend(prober.printed_length(object.at, extent, Change::None)?);
        if with_null.iter().any(|length| without.contains(length)) {
            return Ok(Some(false));
        }
    }
    Ok(Some(true))
}
