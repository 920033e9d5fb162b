//! A registry's tools as a model is told of them.
//!
//! They have no handlers, and so no type of context, which lets a request keep them.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Definition, Tool};
use crate::platform::{MaybeSend, MaybeSync};

#[derive(Default)]
pub(crate) struct Listing {
    /// In the registry's order.
    pub(crate) tools: Vec<Definition>,
    /// Whether the last tool is the one that finds the hidden ones.
    pub(crate) has_search: bool,
    /// What other modules have worked out from the tools, one value of each type.
    derived: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

/// Finds tools among those of a listing.
pub(crate) trait Finder: MaybeSend + MaybeSync {
    /// The names of the best matches among those in view, best first.
    fn find(
        &self,
        all: &Arc<Listing>,
        in_view: &dyn InView,
        query: &str,
        limit: usize,
    ) -> Vec<String>;

    /// The tool through which a model finds those with these names.
    fn tool(&self, all: &Arc<Listing>, hidden: &[&str]) -> Tool;
}

/// Says by its name whether a tool may be found.
pub(crate) trait InView: Fn(&str) -> bool + MaybeSync {}

impl<F: Fn(&str) -> bool + MaybeSync> InView for F {}

impl Listing {
    pub(super) fn new<C>(tools: &[Tool<C>]) -> Self {
        Self {
            tools: tools.iter().map(|tool| tool.definition.clone()).collect(),
            has_search: tools.last().is_some_and(Tool::is_search),
            derived: Mutex::default(),
        }
    }

    /// The tools that are not hidden.
    pub(crate) fn shown(&self) -> impl Iterator<Item = &Definition> {
        self.tools.iter().filter(|tool| !tool.is_hidden())
    }

    /// The one value of this type that is kept with these tools, such as an index of them.
    pub(crate) fn derived<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut values = self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = values
            .iter()
            .find_map(|value| value.clone().downcast().ok())
        {
            return value;
        }
        let value = Arc::<T>::default();
        values.push(value.clone());
        value
    }
}

impl fmt::Debug for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.tools.iter().map(|tool| &tool.name))
            .finish()
    }
}
