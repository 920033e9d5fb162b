//! Searching tools, reading and editing conversations, and keeping requests small.

mod ranking;
mod support;
