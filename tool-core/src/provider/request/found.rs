//! Which hidden tools a conversation has found.

use std::collections::HashSet;

use crate::conversation::turn::Body;
use crate::conversation::{Conversation, ToolResult};
use crate::dispatch::{Call, Registry, Tool};

/// A hidden tool, and the call from whose result on it is offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FoundTool {
    pub(super) turn: usize,
    pub(super) block: usize,
    /// The tool's position in the registry.
    pub(super) tool: usize,
    /// Whether that call was a search. If not, the model called the hidden tool by its name.
    pub(super) by_search: bool,
}

/// The registry's hidden tools that the conversation has found, in the order in which it found them.
///
/// A longer conversation only adds to the end of the list, so requests can keep their prefix. A tool is listed twice if
/// it was called by name before a search found it, since some formats can load a tool only in a search's result.
pub(super) fn found_tools<C>(
    registry: &Registry<C>,
    conversation: &Conversation,
) -> Vec<FoundTool> {
    let mut found = Vec::new();
    if !registry.tools().last().is_some_and(Tool::is_search) {
        return found;
    }
    let mut called = HashSet::new();
    let mut searched = HashSet::new();
    for (turn, content) in conversation.turns.iter().enumerate() {
        for (block, content) in content.blocks.iter().enumerate() {
            let Body::Call(call, result) = &content.body else {
                continue;
            };
            let by_search = registry.find(call.name()).is_some_and(Tool::is_search);
            for tool in hidden_tools_in(registry, call, result) {
                let is_new = if by_search {
                    searched.insert(tool)
                } else {
                    !searched.contains(&tool) && called.insert(tool)
                };
                if is_new {
                    found.push(FoundTool {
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

/// The positions of the hidden tools that a search gave, or of the one that was called.
fn hidden_tools_in<C>(registry: &Registry<C>, call: &Call, result: &ToolResult) -> Vec<usize> {
    let mut names = Vec::new();
    if let Some(called) = registry.find(call.name()) {
        if called.is_hidden() {
            names.push(called.name());
        } else if called.is_search() && !result.is_error() {
            // The list of names is not read as JSON, since middleware may have added to the text.
            names.extend(result.text().split('"'));
        }
    }
    let positions = names.into_iter().filter_map(|name| registry.position(name));
    positions
        .filter(|&position| registry.tools()[position].is_hidden())
        .collect()
}
