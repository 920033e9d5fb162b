//! What a search reads of one tool.

use crate::dispatch::{Definition, Tool};

/// A tool without its handler, so that one index serves every view and context.
pub(super) struct Entry {
    pub(super) name: Box<str>,
    definition: Definition,
}

/// The texts of a tool that are weighed apart.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Name,
    Description,
    Parameters,
}

impl Field {
    pub(super) const ALL: [Self; 3] = [Self::Name, Self::Description, Self::Parameters];
}

impl Entry {
    pub(super) fn new<C>(tool: &Tool<C>) -> Self {
        Self {
            name: tool.name().into(),
            definition: tool.definition.clone(),
        }
    }

    pub(super) fn description(&self) -> &str {
        &self.definition.description
    }

    pub(super) fn for_each_text(&self, field: Field, mut visit: impl FnMut(&str)) {
        match field {
            Field::Name => visit(&self.name),
            Field::Description => visit(self.description()),
            Field::Parameters => self.definition.model.for_each_text(visit),
        }
    }
}
