//! The tools of one request: those in its list, and those that reach the model through the history.
//!
//! The list comes first in a prompt, so any change to it costs the whole cache and all bound reasoning. Where a format
//! has the means, it stays as it was.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::value::RawValue;

use crate::dispatch::Definition;
use crate::offer::{Definitions, Planner, ToolStyle};
use crate::provider::wire::common::features::FoundTools;
use crate::provider::{Request, ToolChoice};

/// The tools that reach the model through the history.
#[derive(Clone, Debug, Default)]
pub(crate) struct LateTools {
    /// In the order of their positions.
    pub(crate) changes: Vec<ToolChange>,
    /// The deferred tools that each search found, by the positions of its turn and its block.
    references: HashMap<(usize, usize), Vec<Arc<str>>>,
}

impl LateTools {
    pub(crate) fn found_by(&self, turn: usize, block: usize) -> &[Arc<str>] {
        self.references
            .get(&(turn, block))
            .map_or(&[], Vec::as_slice)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolChange {
    /// How many of the conversation's turns came before it.
    pub(crate) position: usize,
    pub(crate) added: Vec<AddedTool>,
    pub(crate) removed: Vec<Arc<str>>,
}

#[derive(Clone, Debug)]
pub(crate) struct AddedTool {
    pub(crate) name: Arc<str>,
    /// Its definition, unless the request has that already.
    pub(crate) entry: Option<Box<RawValue>>,
}

impl Request<'_> {
    /// Whether the body has a list of tools, apart from any that the application adds as an extra field.
    pub(crate) fn has_tools(&self) -> bool {
        self.tools.names().len() > 0
    }

    /// The names of the tools that the model may call, hidden ones included.
    pub(crate) fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.listing.tools.iter().map(|tool| &*tool.name)
    }

    /// Works out the list of tools, and those that come later.
    pub(super) fn with_planned_tools(mut self) -> Self {
        if let Some((tools, changes)) = self.continued_tools() {
            self.tools = tools;
            self.late_tools = LateTools {
                changes,
                ..LateTools::default()
            };
            return self;
        }
        let mut means = self.features().found_tools;
        let mut found: Vec<usize> = self.found.iter().map(|found| found.tool).collect();
        // A choice can name only a tool of the list.
        if let Some(chosen) = self.chosen_hidden_tool() {
            means = FoundTools::Appended;
            found.push(chosen);
        }
        let mut seen = HashSet::new();
        found.retain(|&tool| seen.insert(tool));

        let mut late = LateTools::default();
        self.tools = match means {
            FoundTools::Deferred => {
                late.references = self.references();
                self.planner().deferring_hidden().list(&self.listing)
            }
            FoundTools::InHistory => {
                late.changes = self.found_as_changes();
                self.planner().list(&self.listing)
            }
            FoundTools::Appended if found.is_empty() => self.planner().list(&self.listing),
            FoundTools::Appended => self.list_with_appended(&found),
        };
        self.late_tools = late;
        self
    }

    pub(crate) fn planner(&self) -> Planner {
        self.planner_with(self.profile.strict_tools)
    }

    pub(super) fn planner_with(&self, strict: bool) -> Planner {
        let style = self.features().tool_style;
        let style = ToolStyle {
            strict,
            describes_examples: !self.profile.tool_examples,
            streams_arguments: style.streams_arguments
                && self.stream
                && self.profile.stream_arguments,
            ..style
        };
        Planner::new(self.provider, style)
    }

    fn chosen_hidden_tool(&self) -> Option<usize> {
        let Some(ToolChoice::Named(name)) = &self.tool_choice else {
            return None;
        };
        self.listing
            .tools
            .iter()
            .position(|tool| tool.is_hidden() && *tool.name == **name)
    }

    fn references(&self) -> HashMap<(usize, usize), Vec<Arc<str>>> {
        let mut references: HashMap<_, Vec<_>> = HashMap::new();
        for found in self.found.iter().filter(|found| found.by_search) {
            let name = self.listing.tools[found.tool].name.clone();
            references
                .entry((found.turn, found.block))
                .or_default()
                .push(name);
        }
        references
    }

    fn found_as_changes(&self) -> Vec<ToolChange> {
        if self.found.is_empty() {
            return Vec::new();
        }
        let mut planner = self.planner().after(self.listing.shown());
        let mut seen = HashSet::new();
        let first_finds = self.found.iter().filter(|found| seen.insert(found.tool));
        let additions = first_finds.map(|found| ToolChange {
            position: found.turn + 1,
            added: vec![AddedTool::defined(
                &self.listing.tools[found.tool],
                &mut planner,
            )],
            removed: Vec::new(),
        });
        additions.collect()
    }

    /// If the list would grow too long, the tools that were found first leave it. They still run if they are called.
    fn list_with_appended(&self, found: &[usize]) -> Definitions {
        let room = self
            .features()
            .max_tools
            .saturating_sub(self.listing.shown().count());
        let newest = &found[found.len().saturating_sub(room)..];
        let appended = newest.iter().map(|&tool| &self.listing.tools[tool]);
        self.planner()
            .write(self.listing.shown().chain(appended).collect())
    }
}

impl AddedTool {
    pub(super) fn defined(tool: &Definition, planner: &mut Planner) -> Self {
        let entry = RawValue::from_string(planner.entry(tool)).expect("made of JSON");
        Self {
            name: tool.name.clone(),
            entry: Some(entry),
        }
    }
}
