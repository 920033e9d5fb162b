//! The tools that a registry offers, and finding one by name.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use crate::dispatch::{DefinitionError, ErrorKind, Finder, Listing, Purpose, Tool, ToolError};
use crate::schema::{Names, wording};
use crate::text::Echo;

/// How many tools an `unknown_tool` error names.
const SUGGESTIONS: usize = 5;

pub(in crate::dispatch) struct Catalog<C> {
    pub(super) tools: Vec<Tool<C>>,
    /// The name of each tool, at its position.
    pub(super) names: Names,
    listing: OnceLock<Arc<Listing>>,
    /// The tools that these were taken from. Views share them, and so build no index of their own.
    source: Option<Arc<Listing>>,
    /// The finder that the application has set.
    pub(super) finder: Option<Arc<dyn Finder>>,
}

impl<C> Catalog<C> {
    /// A catalog of `checked`, which have different names, and then `added`.
    pub(in crate::dispatch) fn new(
        checked: &[Tool<C>],
        added: Vec<Tool<C>>,
        finder: Option<Arc<dyn Finder>>,
    ) -> Result<Self, DefinitionError> {
        let mut tools = checked.to_vec();
        tools.retain(|tool| !tool.is_search());
        let mut names: HashSet<_> = tools.iter().map(|tool| tool.name.clone()).collect();
        let mut errors = Vec::new();
        for tool in added.into_iter().filter(|tool| !tool.is_search()) {
            let is_new = names.insert(tool.name.clone());
            if let Err(error) = tool.check() {
                errors.push(error);
            } else if !is_new {
                let message = "two tools have this name; rename one with `name = \"..\"`";
                errors.push(DefinitionError::new(tool.name(), message));
            }
            tools.push(tool);
        }
        match DefinitionError::joined(errors) {
            Some(error) => Err(error),
            None => Ok(Self::view(tools, None, finder)),
        }
    }

    /// A catalog of tools that have been checked. It gets a search tool of its own if it hides any.
    pub(super) fn view(
        mut tools: Vec<Tool<C>>,
        mut source: Option<Arc<Listing>>,
        finder: Option<Arc<dyn Finder>>,
    ) -> Self {
        tools.retain(|tool| !tool.is_search());
        let hidden: Vec<_> = tools.iter().filter(|tool| tool.is_hidden()).collect();
        if let Some(Purpose::Hidden(default)) = hidden.first().map(|tool| &tool.purpose) {
            let all = source.get_or_insert_with(|| Arc::new(Listing::new(&tools)));
            let names: Vec<_> = hidden.into_iter().map(Tool::name).collect();
            let search = finder.as_ref().unwrap_or(default).tool(all, &names);
            tools.push(search.for_context());
        }
        Self {
            names: tools.iter().map(Tool::name).collect(),
            tools,
            listing: OnceLock::new(),
            source,
            finder,
        }
    }

    pub(super) fn listing(&self) -> &Arc<Listing> {
        self.listing
            .get_or_init(|| Arc::new(Listing::new(&self.tools)))
    }

    pub(super) fn source(&self) -> &Arc<Listing> {
        self.source.as_ref().unwrap_or_else(|| self.listing())
    }

    #[inline]
    pub(super) fn find(&self, name: &str, lenient: bool) -> Option<&Tool<C>> {
        let position = match self.names.find(name) {
            None if lenient => find_misspelt(&self.names, name),
            found => found,
        };
        self.tools.get(position?)
    }

    #[cold]
    pub(in crate::dispatch) fn unknown_tool(&self, name: &str) -> ToolError {
        let names = &self.names;
        let nearest = names.nearest(name, SUGGESTIONS);
        let nearest = wording::list(&mut nearest.into_iter().map(|(_, name)| name));
        let hint = match names.len() {
            0 => "No tools are offered.".to_owned(),
            1..=SUGGESTIONS => format!("Call one of: {nearest}."),
            _ => format!("The nearest are: {nearest}."),
        };
        let message = format!("There is no tool named {}. {hint}", Echo(name));
        ToolError::new(ErrorKind::UnknownTool, message)
    }
}

/// Finds a name that has a chat template's tokens or prefix on it, or the wrong letter case.
fn find_misspelt(names: &Names, name: &str) -> Option<usize> {
    let name = name.split_once("<|").map_or(name, |(name, _)| name).trim();
    let name = name.strip_prefix("functions.").unwrap_or(name);
    names.find(name).or_else(|| names.find_ignoring_case(name))
}
