//! Keeping a run's list of tools as it was, when the application offers other tools.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::late::{AddedTool, ToolChange};
use crate::dispatch::Listing;
use crate::offer::Definitions;
use crate::provider::Request;

/// Each set of tools that a run has offered, in order.
#[derive(Default)]
pub(crate) struct OfferedTools(Vec<ToolSet>);

#[derive(Clone, Debug)]
pub(super) struct ToolSet {
    listing: Arc<Listing>,
    /// How many turns the conversation had when it was first offered.
    position: usize,
}

impl OfferedTools {
    /// Notes the tools of a run's next request. If the model can be told of changes in the history, the request keeps
    /// the list that the run began with.
    pub(crate) fn continue_with<'a>(&mut self, mut request: Request<'a>) -> Request<'a> {
        // The application's own tools and choice would have to follow each change too.
        let has_extras = request
            .extra
            .iter()
            .any(|(field, _)| field.starts_with("tool"));
        if !request.features().tool_changes || has_extras {
            return request;
        }
        if self
            .0
            .last()
            .is_none_or(|last| !Arc::ptr_eq(&last.listing, &request.listing))
        {
            self.0.push(ToolSet {
                listing: request.listing.clone(),
                position: request.conversation.turns.len(),
            });
        }
        request.tool_sets.clone_from(&self.0);
        if request.continued_tools().is_none() {
            // The request has a new list, from which later changes count.
            self.0.drain(..self.0.len() - 1);
        }
        request.settled()
    }
}

impl Request<'_> {
    /// The run's first list and the changes that lead from it to these tools, unless only a new list can express them.
    pub(super) fn continued_tools(&self) -> Option<(Definitions, Vec<ToolChange>)> {
        let sets = &self.tool_sets;
        if sets.len() < 2 || !self.features().tool_changes || !sets.iter().all(ToolSet::is_plain) {
            return None;
        }
        let first = &sets[0].listing;
        let mut planner = self.planner().after(first.shown());
        let mut defined: HashMap<_, _> = first.shown().map(|tool| (&tool.name, tool)).collect();
        let mut changes = Vec::new();
        for (before, after) in sets.iter().zip(&sets[1..]) {
            let mut change = ToolChange {
                position: after.position,
                ..ToolChange::default()
            };
            let remaining = after.names();
            for tool in before
                .listing
                .shown()
                .filter(|tool| !remaining.contains(&*tool.name))
            {
                change.removed.push(tool.name.clone());
            }
            let present = before.names();
            for tool in after.listing.shown() {
                match defined.insert(&tool.name, tool) {
                    None if !self.rules.inline_tools => return None,
                    None => change.added.push(AddedTool::defined(tool, &mut planner)),
                    Some(known) if !known.reads_the_same_as(tool) => return None,
                    Some(_) if present.contains(&*tool.name) => {}
                    Some(_) => change.added.push(AddedTool {
                        name: tool.name.clone(),
                        entry: None,
                    }),
                }
            }
            if !change.added.is_empty() || !change.removed.is_empty() {
                changes.push(change);
            }
        }
        Some((self.planner().list(first), changes))
    }
}

impl ToolSet {
    /// Whether it has tools, and hides none. The search tool's description changes with the tools that it finds.
    fn is_plain(&self) -> bool {
        let tools = &self.listing.tools;
        !tools.is_empty() && tools.iter().all(|tool| !tool.is_hidden())
    }

    fn names(&self) -> HashSet<&str> {
        self.listing.shown().map(|tool| &*tool.name).collect()
    }
}
