//! Joining the fragments of a call's arguments, also from servers that send them again.
//!
//! Such a server sends `{}` before the arguments, or all that it has so far in each fragment, or the whole once more
//! at the end. A fragment replaces earlier text only where appending it cannot give JSON, so that no stream which
//! keeps to the protocol is misread.

use jiter::Jiter;
use serde::de::IgnoredAny;

use crate::json::{SyntaxError, fingerprint};

/// Each doubtful fragment costs a pass over the text, so after this many in a row they are simply appended.
const MAX_DOUBTS: u8 = 8;

/// Fragments that may each be a snapshot of the whole, or may be objects nested in each other, as in `{"a":{"a":`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Snapshots {
    doubts: u8,
    /// Where the first doubtful fragment starts.
    first: usize,
    /// Where the latest starts.
    latest: usize,
}

impl Snapshots {
    pub(crate) fn append(&mut self, text: &mut String, fragment: &str) {
        if fragment.is_empty() {
            return;
        }
        if is_placeholder(text) && fragment.trim_ascii_start().starts_with('{') {
            text.clear();
        }
        let start = text.len();
        let latest = text.get(self.latest..).unwrap_or_default();
        let may_be_snapshot = latest.starts_with('{') && fragment.starts_with(latest);
        text.push_str(fragment);
        if !may_be_snapshot || self.doubts == MAX_DOUBTS {
            *self = Self::default();
        } else if may_become_json(text) {
            if self.doubts == 0 {
                self.first = start;
            }
            self.doubts += 1;
            self.latest = start;
        } else {
            text.drain(..start);
            *self = Self::default();
        }
    }

    /// The start of the text that stays the same, whatever the next fragment turns out to be.
    pub(crate) fn settled(self, text: &str) -> &str {
        if is_placeholder(text) {
            ""
        } else if self.doubts > 0 {
            text.get(..self.first).unwrap_or_default()
        } else {
            text
        }
    }

    /// Drops what was sent twice, once there are no more fragments.
    pub(crate) fn finish(&mut self, text: &mut String) {
        if self.doubts > 0 && !is_json(text) && text.get(self.latest..).is_some_and(is_json) {
            text.drain(..self.latest);
        }
        *self = Self::default();

        let mut parser = Jiter::new(text.as_bytes());
        if parser.next_skip().is_ok() {
            let (first, second) = text.split_at(parser.current_index());
            if !second.trim_ascii().is_empty() && is_same_json(first, second) {
                text.truncate(first.len());
            }
        }
    }
}

pub(crate) fn is_placeholder(text: &str) -> bool {
    matches!(text, "{}" | "{ }")
}

/// A server that repeats a call may write it anew, with other spacing or its keys in another order.
pub(crate) fn is_same_json(known: &str, new: &str) -> bool {
    if known == new {
        return true;
    }
    // The bound keeps many short repeats of a padded call from taking quadratic time.
    if known.len() > 8 * new.len() {
        return false;
    }
    let known = fingerprint(known);
    known.is_some() && known == fingerprint(new)
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn may_become_json(text: &str) -> bool {
    let mut parser = Jiter::new(text.as_bytes());
    match parser.next_skip() {
        Ok(()) => parser.finish().is_ok(),
        Err(error) => SyntaxError(error).is_cut_off(),
    }
}
