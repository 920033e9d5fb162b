//! Writing defaults into a call's arguments, so that whoever decides on the call sees what it will run with.

mod spelling;

use std::cell::LazyCell;

use serde_json::Value;

pub(super) use self::spelling::normalize;
use super::cursor::{Checked, Cursor, OwnedChecked};
use super::normal::Style;
use super::reader::{self, ReadOptions};
use super::tape::Tape;
use crate::schema::{FieldId, Model, NodeId, Origin};

/// How much text the default of one field may add, over all the objects that leave it out.
const MAX_ADDED_BYTES: usize = 16 << 20;

impl Checked<'_> {
    /// These arguments with every known default written in, or `None` if there is none to add.
    ///
    /// Defaults are worked out anew, since one can depend on the time. The handler must therefore be built from the
    /// result. `can_build` says whether the handler's parameters can be built from such arguments.
    pub(crate) fn with_defaults(
        self,
        options: ReadOptions,
        can_build: &dyn Fn(Checked) -> bool,
    ) -> Option<OwnedChecked> {
        let defaults = self.missing_defaults();
        if defaults.is_empty() {
            return None;
        }
        let fill = |defaults: &[(FieldId, String)]| {
            let filled = self.fill(defaults, options)?;
            can_build(filled.checked(self.model)).then_some(filled)
        };
        if let Some(filled) = fill(&defaults) {
            return Some(filled);
        }
        // Some default does not apply. The usual cause is that it belongs to a flattened `Option` that is `None`.
        let mut accepted = Vec::new();
        let mut best = None;
        for default in defaults {
            accepted.push(default);
            match fill(&accepted) {
                Some(filled) => best = Some(filled),
                None => drop(accepted.pop()),
            }
        }
        best
    }

    /// The default, as JSON text, of each field that some object leaves out. Sorted by field.
    fn missing_defaults(self) -> Vec<(FieldId, String)> {
        // A run-time tool's handler is not given defaults, so what it does without a value is unknown.
        if self.model.origin != Origin::Rust {
            return Vec::new();
        }
        let view = self.view();
        let mut absences = vec![0; self.model.fields.len()];
        for field in view.at(0).descendants().flat_map(Cursor::absent_fields) {
            if self.model.fields[field].default.is_some() {
                absences[field] += 1;
            }
        }
        let model = self.model;
        let changed = LazyCell::new(|| model.changed_defaults());
        let mut texts = Vec::new();
        for field in (0..absences.len()).filter(|&field| absences[field] > 0) {
            let default = match model.parameter_of(field) {
                Some(parameter) => parameter.current_default(),
                None => changed.as_ref().unwrap_or(&model.declared.defaults)[field].clone(),
            };
            if let Some(text) = default.and_then(|default| text_of(model, field, default))
                && text.len().saturating_mul(absences[field]) <= MAX_ADDED_BYTES
            {
                texts.push((field, text));
            }
        }
        texts
    }

    fn fill(self, defaults: &[(FieldId, String)], options: ReadOptions) -> Option<OwnedChecked> {
        let style = Style {
            defaults,
            ..Style::default()
        };
        let text = self.view().at(0).to_json(style);
        let mut tape = Tape::default();
        reader::read(self.model, &text, options, &mut tape).ok()?;
        let filled = OwnedChecked { text, tape };

        // An added field can make a value fit an earlier variant of an untagged enum.
        let mut new_nodes = filled.checked(self.model).nodes().into_iter();
        let mut old_nodes = self.nodes().into_iter();
        let keeps_variants = old_nodes.all(|old| new_nodes.any(|new| new == old));
        keeps_variants.then_some(filled)
    }

    /// The node of each array and object, in the order of the text.
    fn nodes(self) -> Vec<NodeId> {
        let view = self.view();
        view.at(0).descendants().filter_map(Cursor::node).collect()
    }
}

/// The text of a default, if a call that sends that text gets this very value.
fn text_of(model: &Model, field: FieldId, default: Value) -> Option<String> {
    let node = model.node_of(field);
    // Null says no more than absence does, and a type may tell the two apart.
    let default = spelling::exact(model, node, default).filter(|default| !default.is_null())?;
    let whole = reader::read_value(model, node, default.to_string()).ok()?;
    // A double `Option` writes `None` as null, and would read that as `Some(None)`.
    let style = Style {
        omits_default_nulls: true,
        ..Style::default()
    };
    let text = whole.checked(model).view().at(0).to_json(style);
    let short = reader::read_value(model, node, text).ok()?;
    // A null inside it may be read as absent, and so as another default.
    let is_same = short.checked(model).view().at(0).gives_same_as(&default);
    is_same.then_some(short.text)
}
