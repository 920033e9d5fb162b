//! Argument text to typed values, in two steps.
//!
//! The [`reader`] checks the text against the schema's model and writes a flat, normalised [`Tape`](tape::Tape). Only if it finds
//! no problem does serde build the typed arguments from that tape, so no user code sees unchecked input.
//! [`typed`] then makes sure that what serde built is what was checked, with what a [`survey`](mod@survey) of the
//! tool's types has found at its definition.

mod blanks;
mod cursor;
mod defaults;
#[cfg(feature = "runner")]
mod from_text;
mod normal;
mod outline;
mod problem;
mod reader;
mod reshape;
mod survey;
mod syntax;
mod tape;
mod typed;

pub(crate) use cursor::{Checked, OwnedChecked};
#[cfg(feature = "runner")]
pub(crate) use from_text::from_text;
pub use outline::{Outline, Writer};
pub use problem::{Problem, Repair, RepairKind};
pub(crate) use problem::{Refusal, pointer_step};
pub(crate) use reader::{ReadOptions, fits, read};
pub(crate) use reshape::reshape;
pub(crate) use survey::{Builder, hidden_default, survey};
pub(crate) use tape::PooledTape;
pub use typed::Arguments;
