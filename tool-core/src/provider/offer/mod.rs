//! What a provider is told about the tools.

mod definitions;
mod late;
mod lint;
mod offered;
mod planner;
mod strict;

pub use definitions::Definitions;
pub(crate) use late::{LateTools, ToolChange};
pub use lint::{Lint, LintKind, LintReport};
pub(crate) use offered::OfferedTools;
pub(crate) use planner::{Offer, Planner};
pub(crate) use strict::{StrictLimits, StrictMode, ToolRules};
