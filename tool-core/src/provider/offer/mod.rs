//! What a provider is told about the tools.

mod definitions;
mod lint;
mod plan;

pub use definitions::Definitions;
pub use lint::{Lint, LintKind, LintReport};
pub(crate) use plan::{Offer, StrictLimits, StrictMode, ToolRules};
