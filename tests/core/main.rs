//! Schemas, validation and dispatch, through the public API.

mod case_tools;
mod cases;
mod support;
