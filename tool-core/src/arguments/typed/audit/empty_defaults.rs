//! Checking what a `once` key assumes: that a list or a map whose default the schema hides is empty when left out.

use std::collections::HashSet;
use std::ops::Range;

use crate::arguments::Problem;
use crate::arguments::cursor::Cursor;
use crate::arguments::problem::pointer_step;
use crate::arguments::tape::{Form, Token};
use crate::arguments::typed::probe::{Change, Extent, Prober};
use crate::schema::{FieldId, JsonType, wording};

/// Refuses a call that leaves out such a field, unless the value prints the same as with the field empty.
///
/// `flattened` are the root's fields that this value stands for, if it is a flattened parameter.
pub(super) fn check(
    root: Cursor,
    flattened: &Range<FieldId>,
    prober: &mut Prober,
) -> Result<(), Problem> {
    let model = root.model();
    let mut checked = HashSet::new();
    // The root's fields come last in the model, and the others of them belong to other parameters.
    let root_fields = model
        .parameters
        .first()
        .map_or(usize::MAX, |first| first.start);
    let is_own = |&id: &FieldId| id < root_fields || flattened.contains(&id);
    for object in root.descendants() {
        for id in object.absent_fields().filter(is_own) {
            let field = &model.fields[id];
            let is_assumed = field.default.is_none() && model.defaults_to_empty(id);
            if is_assumed && checked.insert(id) && !starts_empty(object, id, prober)? {
                let path = root.path_to(object.at) + &pointer_step(&field.name);
                let expected = wording::expected(model, field.slot.node);
                let message = format!("missing field; this tool needs it, so send {expected}");
                return Err(Problem::new(path, &message));
            }
        }
    }
    Ok(())
}

fn starts_empty(object: Cursor, field: FieldId, prober: &mut Prober) -> Result<bool, Problem> {
    if !prober.can_measure() {
        return Ok(false);
    }
    let model = object.model();
    let node = model.fields[field].slot.node;
    let form = if model.takes(node, JsonType::Array) {
        Form::Array
    } else {
        Form::Object
    };
    let empty = Change::Entry([Token::field(field), Token::group(form, node, 0, 1)]);
    for extent in [Extent::Pruned, Extent::Whole] {
        if let Some(left_out) = prober.printed_length(object.at, extent, Change::None)? {
            return Ok(prober.printed_length(object.at, extent, empty)? == Some(left_out));
        }
    }
    Ok(false)
}
