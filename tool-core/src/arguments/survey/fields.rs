//! How serde reads an optional field. A required one cannot be lost without an error.

use super::prober::ProbeRun;
use super::samples::SampleEntry;
use super::{Enclosing, Survey};
use crate::arguments::tape::Token;
use crate::arguments::typed::Until;
use crate::arguments::typed::failures::ErrorCause;
use crate::schema::{FieldId, NodeId, RouteStep, Writing};

impl Survey<'_> {
    /// Looks at one field of the object `node`.
    pub(super) fn read_field(&mut self, node: NodeId, id: FieldId, around: Enclosing) {
        let model = self.model;
        if !model.is_optional_field(id) {
            return;
        }
        let route = [&self.route[..], &[RouteStep::Field(node, id)]].concat();
        if model.fields[id].default.is_none() {
            self.readings.hidden_defaults.push((id, route.clone()));
        }
        // A derived type answers a repeated key by itself, so the user's code sees only a value that is valid.
        let mut entries = self.repeated(id);
        let mut run = self.probe(node, entries.clone(), id);
        if run.has(ErrorCause::Direct { is_option: true }) {
            self.readings.options.insert(id);
            return;
        }
        let is_direct = run.has(ErrorCause::Direct { is_option: false });
        if self.has_meaningful_null(node, id, is_direct) {
            self.readings
                .meaningful_nulls
                .push((id, model.path_of(&route)));
            self.readings.converted.extend(is_direct.then_some(id));
        }
        if is_direct {
            return;
        }
        if self.reads(&run, id) == 0 {
            entries = vec![(Token::field(id), vec![Token::Poison])];
            run = self.probe(node, entries.clone(), id);
        }
        let reads = self.reads(&run, id);
        if reads == 0 && self.is_flawless(&run, node) {
            self.readings.unread.insert(id);
            return;
        }
        let last = run.causes().last();
        if !run.is_built && last.is_some_and(|last| self.is_read(last, id)) {
            return;
        }

        // serde has dropped the error, or never came to the field. It needs each other field whose own error hides it.
        let mut companions = Vec::new();
        for other in model.fields_at(node) {
            // `deserialize_with` makes even an `Option` required, but a wrong variant may miss a field of its name.
            let may_be_required = !around.untagged && model.is_optional_field(other);
            if other == id || !(may_be_required || model.may_be_needed(other)) {
                continue;
            }
            let spoiled = [self.repeated(other), entries.clone()].concat();
            let run = self.probe(node, spoiled, id);
            if reads == 0 || self.reads(&run, id) < reads {
                companions.push(other);
            }
        }
        self.readings.droppable.insert(id, companions);
    }

    /// Whether null could mean something else than absence in a field that is no plain `Option`, or may be none.
    ///
    /// That takes `#[serde(default)]`. schemars hides a default that is skipped, and one whose type is not `Serialize`.
    fn has_meaningful_null(&mut self, node: NodeId, id: FieldId, is_direct: bool) -> bool {
        let model = self.model;
        if model.fields[id].null_is_absent || !model.is_nullable(id) {
            return false;
        }
        if model.fields[id].default.is_some() || model.writing(id) != Writing::Always {
            return true;
        }
        let owner = match self.route.first() {
            Some(&RouteStep::Field(_, outermost)) => model.owner(outermost),
            _ => model.owner(id),
        };
        if owner.unwrap_or(&model.declared.parameters[0]).is_serialize {
            false
        } else if is_direct {
            !self.is_missed(node, id)
        } else {
            model.has_own_type(id)
        }
    }

    /// Whether serde refuses the object without this field.
    fn is_missed(&mut self, node: NodeId, id: FieldId) -> bool {
        let object = self.prober.samples.object(node, Vec::new(), Some(id));
        let run = self.prober.run(&self.route, object, Until::End);
        let own = &*self.model.fields[id].name;
        run.causes()
            .any(|cause| matches!(cause, ErrorCause::MissingField(name) if name == own))
    }

    /// The field twice, which no struct takes.
    pub(super) fn repeated(&mut self, id: FieldId) -> Vec<SampleEntry> {
        let sample = self.prober.samples.of(self.model.node_of(id));
        let value = sample.unwrap_or_else(|| vec![Token::Null]);
        vec![(Token::field(id), value); 2]
    }

    fn probe(&mut self, node: NodeId, entries: Vec<SampleEntry>, id: FieldId) -> ProbeRun {
        let object = self.prober.samples.object(node, entries, None);
        self.prober.run(&self.route, object, Until::Field(id))
    }

    /// How often serde came to the field.
    fn reads(&self, run: &ProbeRun, id: FieldId) -> usize {
        run.causes()
            .filter(|&cause| self.is_read(cause, id))
            .count()
    }

    fn is_read(&self, cause: ErrorCause, id: FieldId) -> bool {
        match cause {
            ErrorCause::RepeatedField(name) => name == &*self.model.fields[id].name,
            cause => cause == ErrorCause::Poison,
        }
    }

    /// Whether the types took the whole sample, so that nothing kept serde from the object `node`.
    fn is_flawless(&self, run: &ProbeRun, node: NodeId) -> bool {
        let nodes = self.route.iter().map(|step| step.node()).chain([node]);
        let objects: Vec<_> = nodes.filter_map(|node| self.model.object(node)).collect();
        let is_flaw = |cause| match cause {
            ErrorCause::MissingField(name) => objects.iter().any(|rule| rule.has(name)),
            cause => cause == ErrorCause::Value,
        };
        run.is_built && !run.causes().any(is_flaw)
    }
}
