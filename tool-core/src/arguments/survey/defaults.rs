//! Whether a default that `skip_serializing_if` hides is the null or the empty list that it is taken for.

use super::prober::{Builder, Prober};
use super::samples::group;
use crate::arguments::tape::{Form, Token};
use crate::arguments::typed::Until;
use crate::schema::{Kind, Model, Step, Writing};

/// The path of a field whose hidden default is something else. The default is skipped, so a blank that is written is
/// not the default.
pub(crate) fn unblank_default(model: &Model, builder: &dyn Builder) -> Option<String> {
    let mut prober = Prober::new(model, builder);
    for route in &model.declared.readings.blank_defaults {
        let Some(&Step::Field(_, id)) = route.last() else {
            continue;
        };
        if model.writing(id) != Writing::Sometimes {
            continue;
        }
        let node = model.fields[id].slot.node;
        let blank = match model.kind(node) {
            Kind::Array(_) => group(Form::Array, node, 0, Vec::new()),
            Kind::Object(_) => group(Form::Object, node, 0, Vec::new()),
            _ => vec![Token::Null],
        };
        let run = prober.run(route, blank, Until::Written);
        if run.is_built && prober.samples.tape.distinct_blanks().contains(&id) {
            return Some(model.path_of(route));
        }
    }
    None
}
