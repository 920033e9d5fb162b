//! Finding a field whose value is unknown when it is left out. A `confirm` or `once` tool must have none.

use std::ops::Range;

use super::prober::{Builder, Prober};
use super::samples::group;
use crate::arguments::tape::{GroupForm, Token};
use crate::arguments::typed::Until;
use crate::schema::{FieldId, Kind, Model, RouteStep, Writing};

const DERIVE_SERIALIZE: &str = "a `confirm` or `once` tool must know what leaving a value out means, \
    to show a call and to compare it; derive `Serialize` on this parameter's type";
const SHOW_DEFAULT: &str = "a `confirm` or `once` tool must know what leaving this out means, \
    and the schema hides it; if it has `skip_serializing_if`, add `#[schemars(!skip_serializing_if)]`; \
    if it has `skip_serializing`, remove that; if it is part of a flattened `Option`, remove `flatten`";

/// The path of such a field, and what its author can do about it.
pub(crate) fn hidden_default(
    model: &Model,
    builder: &dyn Builder,
) -> Option<(String, &'static str)> {
    for (parameter, fields) in model.declared.parameters.iter().zip(&model.parameters) {
        if parameter.hides_default()
            || (!parameter.is_serialize && has_optional_field(model, fields))
        {
            return Some((parameter.name.to_owned(), DERIVE_SERIALIZE));
        }
    }
    // The calls of a `once` tool read these, and no call may change the model.
    model.writings();
    let mut prober = Prober::new(model, builder);
    let mut hidden = model.declared.readings.hidden_defaults.iter();
    let (_, route) = hidden.find(|(id, route)| !is_blank(&mut prober, *id, route))?;
    Some((model.path_of(route), SHOW_DEFAULT))
}

/// Whether the parameter that takes these fields of the root has an optional field, at any depth.
fn has_optional_field(model: &Model, fields: &Range<FieldId>) -> bool {
    let nodes = match model.parameters.len() {
        // A sole parameter has all of the root.
        1 => vec![model.root],
        _ => fields.clone().map(|id| model.node_of(id)).collect(),
    };
    let inside = nodes.into_iter().flat_map(|node| model.reachable(node));
    let mut all = fields
        .clone()
        .chain(inside.flat_map(|node| model.fields_at(node)));
    all.any(|id| model.is_optional_field(id))
}

/// Whether a default that the schema does not show is the null or the empty collection that it is taken for.
fn is_blank(prober: &mut Prober, id: FieldId, route: &[RouteStep]) -> bool {
    let model = prober.model;
    let node = model.node_of(id);
    let is_nullable = model.is_nullable(id);
    match model.writing(id) {
        Writing::Always => return is_nullable,
        Writing::Never => return is_nullable && !model.is_write_only(id),
        Writing::Sometimes => {}
    }
    let blank = match model.kind(node) {
        _ if is_nullable && model.declared.readings.options.contains(&id) => vec![Token::Null],
        _ if !model.is_collection(node) => return is_nullable,
        Kind::Array(_) => group(GroupForm::Array, node, 0, Vec::new()),
        _ => group(GroupForm::Object, node, 0, Vec::new()),
    };
    // The default is skipped, so a blank that is written is not the default.
    let run = prober.run(route, blank, Until::Written);
    !(run.is_built && prober.samples.tape.distinct_blanks().contains(&id))
}
