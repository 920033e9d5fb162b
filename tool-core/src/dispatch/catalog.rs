//! The tools that a registry offers, and finding one by name.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::{DefinitionError, ErrorKind, Tool, ToolError};
use crate::schema::{Names, wording};
use crate::text::Echo;

/// How many tools an `unknown_tool` error names.
const SUGGESTIONS: usize = 5;

pub(super) struct Catalog<C> {
    pub(super) tools: Vec<Tool<C>>,
    pub(super) names: Names,
    /// What later layers derive from these tools, such as one provider's tools array.
    pub(super) derived: [OnceLock<Arc<dyn Any + Send + Sync>>; 8],
}

impl<C> Catalog<C> {
    pub(super) fn new(tools: Vec<Tool<C>>) -> Result<Self, DefinitionError> {
        let mut names = Names::default();
        for tool in &tools {
            tool.check()?;
            if !names.insert(tool.name()) {
                return Err(DefinitionError::new(
                    tool.name(),
                    "two tools have this name; rename one with `name = \"..\"`",
                ));
            }
        }
        Ok(Self {
            tools,
            names,
            derived: Default::default(),
        })
    }

    pub(super) fn subset(&self, tools: impl Iterator<Item = usize>) -> Self {
        let tools: Vec<_> = tools.map(|position| self.tools[position].clone()).collect();
        Self {
            names: tools.iter().map(Tool::name).collect(),
            tools,
            derived: Default::default(),
        }
    }

    #[inline]
    pub(super) fn find(&self, name: &str, lenient: bool) -> Option<&Tool<C>> {
        let position = self
            .names
            .find(name)
            .or_else(|| lenient.then(|| repair(&self.names, name))?)?;
        self.tools.get(position)
    }
}

fn repair(names: &Names, name: &str) -> Option<usize> {
    let name = name.split_once("<|").map_or(name, |(name, _)| name).trim();
    let name = name.strip_prefix("functions.").unwrap_or(name);
    names.find(name).or_else(|| names.find_ignoring_case(name))
}

#[cold]
pub(super) fn unknown_tool(names: &Names, name: &str) -> ToolError {
    let nearest = wording::list(
        &mut names
            .nearest(name, SUGGESTIONS)
            .into_iter()
            .map(|(_, name)| name),
    );
    let hint = match names.len() {
        0 => "No tools are offered.".to_owned(),
        1..=SUGGESTIONS => format!("Call one of: {nearest}."),
        _ => format!("The nearest are: {nearest}."),
    };
    ToolError::new(
        ErrorKind::UnknownTool,
        format!("There is no tool named {}. {hint}", Echo(name)),
    )
}
