//! Searching tools, reading and editing conversations, and keeping requests small.

mod edits;
mod loading;
mod migration;
mod overflow;
mod paging;
mod ranking;
mod support;
mod turns;
