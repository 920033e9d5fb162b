//! One typed model of a tool's parameters.
//!
//! A JSON Schema, from schemars or from the user, is lowered once into a [`Model`]. The validator, each provider's
//! schema and the wording of problems all read that model.

mod aliases;
mod defaults;
mod dialect;
mod error;
mod format;
mod json;
mod lower;
mod model;
mod names;
mod number;
mod parameters;
mod pattern;
mod readings;
mod render;
mod satisfiable;
mod shortcuts;
mod texts;
mod union;
mod untagged;
pub(crate) mod wording;
mod writing;

pub(crate) use dialect::{Dialect, Patterns, Strict};
pub(crate) use error::{SchemaError, SchemaLintKind};
pub(crate) use model::{
    ArrayRule, Count, Field, FieldId, JsonType, Kind, Model, NodeId, ObjectRule, Origin, Others,
    StringRule,
};
pub(crate) use names::Names;
pub(crate) use number::{Number, NumberRule};
pub use parameters::{DefaultJson, Parameter};
pub(crate) use pattern::{Pattern, Search as PatternSearch};
pub(crate) use readings::{Readings, Spelling, Step};
pub(crate) use render::Rendered;
pub(crate) use shortcuts::{Label, Shortcut, Strings, StructReader};
pub(crate) use union::{Route, Table, Tag, Union};
pub(crate) use untagged::Assumption;
pub(crate) use writing::Writing;
