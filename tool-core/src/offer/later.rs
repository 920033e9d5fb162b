//! Offering tools beside those that a request has listed already.

use super::Planner;
use crate::dispatch::Definition;
use crate::schema::Dialect;

impl Planner {
    pub(crate) fn deferring_hidden(mut self) -> Self {
        self.style.defers_hidden = true;
        self
    }

    /// Goes on after these tools, which have taken their share of strict mode.
    pub(crate) fn after<'t>(mut self, tools: impl Iterator<Item = &'t Definition>) -> Self {
        for tool in tools {
            self.offer(tool);
        }
        self
    }
}

impl Definition {
    /// Whether a model would be told the same about both.
    pub(crate) fn reads_the_same_as(&self, other: &Self) -> bool {
        fn schema(tool: &Definition) -> &str {
            &tool.model().rendered(&Dialect::PLAIN).schema
        }
        self.description() == other.description()
            && self.examples == other.examples
            && schema(self) == schema(other)
    }
}
