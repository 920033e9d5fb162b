//! One typed model of a tool's parameters.
//!
//! A JSON Schema, from schemars or from the user, is lowered once into a [`Model`]. The validator, each provider's
//! schema and the wording of problems all read that model.

mod aliases;
mod declared;
mod dialect;
mod error;
mod format;
mod generated;
mod json;
mod lower;
mod model;
mod names;
mod number;
mod parameters;
mod pattern;
mod render;
mod satisfiable;
mod shortcuts;
#[cfg(feature = "search")]
mod texts;
mod union;
mod untagged;
pub(crate) mod wording;

pub(crate) use declared::{Readings, RouteStep, Spelling};
pub(crate) use dialect::{Dialect, Patterns, Strict};
pub(crate) use error::{SchemaError, SchemaLintKind};
pub(crate) use generated::Writing;
pub(crate) use json::same_value;
pub(crate) use model::{
    ArrayRule, Count, Field, FieldId, JsonType, Kind, Model, NodeId, ObjectRule, Origin, Others,
    StringRule,
};
pub(crate) use names::Names;
pub(crate) use number::{Number, NumberRule};
pub use parameters::{DefaultJson, Parameter};
pub(crate) use pattern::{Pattern, PatternSearch};
pub(crate) use render::Rendered;
pub(crate) use shortcuts::{Label, Shortcut, Shortcuts, Strings};
pub(crate) use union::{Routing, Table, Union};
pub(crate) use untagged::Assumption;
