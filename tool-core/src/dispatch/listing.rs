//! A registry's tools as a model is told of them.
//!
//! They have no handlers, and so no type of context, which lets a request keep them.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Definition, Tool};
use crate::schema::{Dialect, Model};

pub(crate) struct Listing {
    /// In the registry's order.
    pub(crate) tools: Vec<ListedTool>,
    /// Each list that has been written, by a key that its writer chose.
    rendered: Mutex<Vec<(Box<str>, Arc<RenderedTools>)>>,
}

pub(crate) struct ListedTool {
    pub(crate) name: Arc<str>,
    definition: Definition,
    /// Examples of its arguments, as the host wrote them.
    pub(crate) examples: Vec<Value>,
    pub(crate) wants_strict: bool,
    /// It is offered only once a search has found it.
    pub(crate) is_hidden: bool,
}

/// A list of tools in one wire format.
#[derive(Debug)]
pub(crate) struct RenderedTools {
    pub(crate) names: Vec<Box<str>>,
    pub(crate) json: Box<RawValue>,
    /// `json` parsed, if somebody has looked into it.
    pub(crate) value: OnceLock<Value>,
}

impl Listing {
    pub(super) fn new<C>(tools: &[Tool<C>]) -> Self {
        Self {
            tools: tools.iter().map(ListedTool::new).collect(),
            rendered: Mutex::default(),
        }
    }

    /// The tools that are not hidden.
    pub(crate) fn shown(&self) -> impl Iterator<Item = &ListedTool> {
        self.tools.iter().filter(|tool| !tool.is_hidden)
    }

    /// The list with this key, which is rendered only the first time.
    pub(crate) fn rendered(
        &self,
        key: &str,
        render: impl FnOnce() -> RenderedTools,
    ) -> Arc<RenderedTools> {
        let mut lists = self.rendered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, list)) = lists.iter().find(|(known, _)| **known == *key) {
            return list.clone();
        }
        let list = Arc::new(render());
        lists.push((key.into(), list.clone()));
        list
    }
}

impl fmt::Debug for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.tools.iter().map(|tool| &tool.name))
            .finish()
    }
}

impl ListedTool {
    pub(crate) fn new<C>(tool: &Tool<C>) -> Self {
        Self {
            name: tool.name.clone(),
            definition: tool.definition.clone(),
            examples: tool.examples().to_vec(),
            wants_strict: tool.wants_strict(),
            is_hidden: tool.is_hidden(),
        }
    }

    pub(crate) fn description(&self) -> &str {
        &self.definition.description
    }

    pub(crate) fn model(&self) -> &Model {
        &self.definition.model
    }

    /// Whether a model would be told the same about both.
    pub(crate) fn reads_the_same_as(&self, other: &Self) -> bool {
        fn schema(tool: &ListedTool) -> &str {
            &tool.model().rendered(&Dialect::PLAIN).schema
        }
        self.description() == other.description()
            && self.examples == other.examples
            && schema(self) == schema(other)
    }
}
