//! The tools that a registry offers, and finding one by name.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::dispatch::{DefinitionError, ErrorKind, Listing, Tool, ToolError};
use crate::schema::{Names, wording};
use crate::search::{SearchState, remove_search_tool};
use crate::text::Echo;

/// How many tools an `unknown_tool` error names.
const SUGGESTIONS: usize = 5;

pub(in crate::dispatch) struct Catalog<C> {
    /// A merged catalog builds this when it is first used, so that merging many times over takes linear time.
    table: OnceLock<Table<C>>,
    merged: Option<Merged<C>>,
    pub(super) listing: OnceLock<Arc<Listing>>,
    pub(super) search: SearchState,
}

struct Table<C> {
    tools: Vec<Tool<C>>,
    /// The name of each tool, at its position.
    names: Names,
}

impl<C> Table<C> {
    /// The tools have been checked, and have different names.
    fn new(mut tools: Vec<Tool<C>>, search: &SearchState) -> Self {
        search.renew_search_tool(&mut tools);
        let names = tools.iter().map(Tool::name).collect();
        Self { tools, names }
    }
}

impl<C> Catalog<C> {
    pub(super) fn new(mut tools: Vec<Tool<C>>) -> Result<Self, DefinitionError> {
        remove_search_tool(&mut tools);
        add_names(&mut HashSet::new(), &tools)?;
        Ok(Self::of_checked(tools, SearchState::default()))
    }

    /// A catalog of some of another's tools.
    pub(super) fn of_checked(tools: Vec<Tool<C>>, search: SearchState) -> Self {
        Self {
            table: Table::new(tools, &search).into(),
            merged: None,
            listing: OnceLock::new(),
            search,
        }
    }

    /// A catalog with `added` after these tools.
    pub(super) fn merge(
        &self,
        mut added: Vec<Tool<C>>,
        search: SearchState,
    ) -> Result<Self, DefinitionError> {
        remove_search_tool(&mut added);
        let merged = match &self.merged {
            Some(merged) => merged.extended(added)?,
            None => Merged::new(self.tools().to_vec()).extended(added)?,
        };
        Ok(Self {
            table: OnceLock::new(),
            merged: Some(merged),
            listing: OnceLock::new(),
            search,
        })
    }

    #[inline]
    pub(super) fn tools(&self) -> &[Tool<C>] {
        &self.table().tools
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.table().names.find(name)
    }

    #[inline]
    pub(super) fn find(&self, name: &str, lenient: bool) -> Option<&Tool<C>> {
        let table = self.table();
        let position = match table.names.find(name) {
            None if lenient => find_misspelt(&table.names, name),
            found => found,
        };
        table.tools.get(position?)
    }

    #[cold]
    pub(in crate::dispatch) fn unknown_tool(&self, name: &str) -> ToolError {
        let names = &self.table().names;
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

    #[inline]
    fn table(&self) -> &Table<C> {
        self.table.get_or_init(|| {
            let tools = self.merged.as_ref().map(Merged::tools);
            Table::new(tools.unwrap_or_default(), &self.search)
        })
    }
}

/// Finds a name that has a chat template's tokens or prefix on it, or the wrong letter case.
fn find_misspelt(names: &Names, name: &str) -> Option<usize> {
    let name = name.split_once("<|").map_or(name, |(name, _)| name).trim();
    let name = name.strip_prefix("functions.").unwrap_or(name);
    names.find(name).or_else(|| names.find_ignoring_case(name))
}

/// Checks the tools and adds their names. On an error, `names` is unchanged.
fn add_names<C>(names: &mut HashSet<Arc<str>>, tools: &[Tool<C>]) -> Result<(), DefinitionError> {
    let mut added = HashSet::with_capacity(tools.len());
    let mut errors = Vec::new();
    for tool in tools {
        let is_repeated = names.contains(&tool.name) || !added.insert(tool.name.clone());
        if let Err(error) = tool.check() {
            errors.push(error);
        } else if is_repeated {
            let message = "two tools have this name; rename one with `name = \"..\"`";
            errors.push(DefinitionError::new(tool.name(), message));
        }
    }
    if let Some(error) = DefinitionError::joined(errors) {
        return Err(error);
    }
    names.extend(added);
    Ok(())
}

/// The tools of a merged catalog, as a list that shares its start with the catalog that it was merged from.
struct Merged<C> {
    last: Arc<Segment<C>>,
    len: usize,
    /// Shared along one line of merges. It holds just this catalog's names for as long as it has `len` of them.
    names: Arc<Mutex<HashSet<Arc<str>>>>,
}

struct Segment<C> {
    previous: Option<Arc<Segment<C>>>,
    tools: Vec<Tool<C>>,
}

impl<C> Merged<C> {
    fn new(mut tools: Vec<Tool<C>>) -> Self {
        remove_search_tool(&mut tools);
        let names = tools.iter().map(|tool| tool.name.clone()).collect();
        Self {
            len: tools.len(),
            names: Arc::new(Mutex::new(names)),
            last: Arc::new(Segment {
                previous: None,
                tools,
            }),
        }
    }

    fn extended(&self, tools: Vec<Tool<C>>) -> Result<Self, DefinitionError> {
        let mut names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        if names.len() != self.len {
            // Another merge has gone on from here, so this one starts a line of its own.
            drop(names);
            return Self::new(self.tools()).extended(tools);
        }
        add_names(&mut names, &tools)?;
        Ok(Self {
            len: names.len(),
            names: self.names.clone(),
            last: Arc::new(Segment {
                previous: Some(self.last.clone()),
                tools,
            }),
        })
    }

    fn tools(&self) -> Vec<Tool<C>> {
        let mut tools = Vec::with_capacity(self.len);
        let mut next = Some(&self.last);
        while let Some(segment) = next {
            tools.extend(segment.tools.iter().rev().cloned());
            next = segment.previous.as_ref();
        }
        tools.reverse();
        tools
    }
}

/// Drops the list in a loop, since a long one would overflow the stack.
impl<C> Drop for Segment<C> {
    fn drop(&mut self) {
        let mut previous = self.previous.take();
        while let Some(mut segment) = previous.and_then(Arc::into_inner) {
            previous = segment.previous.take();
        }
    }
}
