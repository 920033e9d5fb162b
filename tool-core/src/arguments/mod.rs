//! Argument text to typed values.

mod problem;

pub use problem::Problem;
