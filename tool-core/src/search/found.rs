//! Which hidden tools a conversation has found.

use std::collections::HashSet;

use super::{Visibility, tool};
use crate::conversation::turn::Body;
use crate::conversation::{Conversation, ToolResult};
use crate::dispatch::{Call, Registry};

/// A hidden tool, and the call from whose result on it is offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub(crate) turn: usize,
    pub(crate) block: usize,
    /// The tool's position in the registry.
    pub(crate) tool: usize,
    /// Whether that call was a search. If not, the model called the hidden tool by its name.
    pub(crate) by_search: bool,
}

/// The registry's hidden tools that the conversation has found, in the order in which it found them.
///
/// A longer conversation only adds to the end of the list, so requests can keep their prefix. A tool is listed twice if
/// it was called by name before a search found it, since some formats can load a tool only in a search's result.
pub(crate) fn found<C>(registry: &Registry<C>, conversation: &Conversation) -> Vec<Found> {
    let mut found = Vec::new();
    if registry
        .tools()
        .last()
        .is_none_or(|last| last.visibility != Visibility::Search)
    {
        return found;
    }
    let mut called = HashSet::new();
    let mut searched = HashSet::new();
    for (turn, content) in conversation.turns.iter().enumerate() {
        for (block, content) in content.blocks.iter().enumerate() {
            let Body::Call(call, result) = &content.body else {
                continue;
            };
            let by_search = is_search(registry, call);
            for tool in hidden_tools_in(registry, call, result) {
                let is_new = if by_search {
                    searched.insert(tool)
                } else {
                    !searched.contains(&tool) && called.insert(tool)
                };
                if is_new {
                    found.push(Found {
                        turn,
                        block,
                        tool,
                        by_search,
                    });
                }
            }
        }
    }
    found
}

fn is_search<C>(registry: &Registry<C>, call: &Call) -> bool {
    let called = registry.find(call.name());
    called.is_some_and(|tool| tool.visibility == Visibility::Search)
}

/// The positions of the hidden tools that a search gave, or of the one that was called.
fn hidden_tools_in<C>(registry: &Registry<C>, call: &Call, result: &ToolResult) -> Vec<usize> {
    let mut names = Vec::new();
    if let Some(called) = registry.find(call.name()) {
        if called.is_hidden() {
            names.push(called.name());
        } else if called.visibility == Visibility::Search && !result.is_error() {
            names.extend(tool::names_in(result.text()));
        }
    }
    let positions = names.into_iter().filter_map(|name| registry.position(name));
    positions
        .filter(|&position| registry.tools()[position].is_hidden())
        .collect()
}
