//! Schemas, validation and dispatch, through the public API.

mod approval;
mod attribute;
mod batch;
mod case_tools;
mod cases;
mod deadlines;
mod definitions;
mod dynamic;
mod errors;
mod formats;
mod hygiene;
mod lenient;
mod limits;
mod logs;
mod once;
mod oracle;
mod random;
mod registration;
mod results;
mod soundness;
mod subsets;
mod support;
mod toolbox;
mod type_tools;
mod types;
