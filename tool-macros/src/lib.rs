//! The attributes of `tool-core`. Use them through that crate.
