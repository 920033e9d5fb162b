//! Cutting the bytes of a streamed reply into events.

use std::fmt::Debug;

use super::reader::Result;
use crate::provider::{ReplyError, ReplyErrorKind};

/// One event of a stream.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    /// The event's name, in a format whose JSON does not repeat it. Otherwise it is empty.
    pub(crate) name: &'a [u8],
    /// JSON text.
    pub(crate) data: &'a [u8],
    /// Whether the framing marks the event as the provider's error.
    pub(crate) is_error: bool,
}

pub(crate) type Sink<'a> = dyn FnMut(Frame<'_>) -> Result + 'a;

pub(crate) trait Framer: Debug + Send + Sync {
    /// Gives `sink` each event that these bytes complete, and holds on to at most `max_bytes`.
    fn push(&mut self, bytes: &[u8], max_bytes: usize, sink: &mut Sink<'_>) -> Result;

    /// How many more bytes it would take to complete an event or to pass the limit, if none of them ends a line.
    fn bytes_until_due(&self, max_bytes: usize) -> usize;

    /// Gives `sink` the last event if it is whole, and returns the bytes that were part of no event.
    ///
    /// Those may be a plain JSON error, or the reply of a server that did not stream after all.
    fn finish(self: Box<Self>, sink: &mut Sink<'_>) -> Result<Vec<u8>>;
}

#[cold]
pub(crate) fn too_large(max_bytes: usize) -> ReplyError {
    let message = format!("the reply is larger than {max_bytes} bytes");
    ReplyError::new(ReplyErrorKind::TooLarge, &message)
}
