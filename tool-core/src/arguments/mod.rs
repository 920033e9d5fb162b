//! Argument text to typed values, in two steps.
//!
//! The [`reader`] checks the text against the schema's model and writes a flat, normalised [`Tape`]. Only if it finds
//! no problem does serde build the typed arguments from that tape, so no user code sees unchecked input.

mod deserialize;
mod normal;
mod problem;
mod reader;
mod syntax;
mod tape;
mod typed;

pub(crate) use problem::Refusal;
pub use problem::{Problem, Repair, RepairKind};
pub(crate) use reader::{Settings, fits, read};
pub(crate) use syntax::{check as check_syntax, is_reserved_key};
pub(crate) use tape::{Document, PooledTape};
pub use typed::Arguments;
