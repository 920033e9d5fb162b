//! What a provider is told about the tools. Its public types are documented in `provider`.

mod definitions;
mod formats;
#[cfg(feature = "conversation")]
mod later;
mod lint;
mod planner;
mod provider;
mod strict;

pub use self::definitions::Definitions;
pub(crate) use self::definitions::ListEntry;
pub use self::lint::{Lint, LintKind, LintReport};
pub(crate) use self::planner::{Planner, ToolStyle};
pub use self::provider::{Provider, UnknownProvider};
