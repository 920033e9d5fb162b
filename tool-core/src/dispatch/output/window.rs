//! A writer that keeps the start and the end of what it is given.

use std::io;

use crate::excerpt::{Excerpt, notice_bytes};

const UNFINISHED_NOTICE: &str = "[The rest was cut here. It is too long to measure.]";

/// Holds all of a short text. Of a long one it holds at least `side` bytes from each end, with nothing between them.
pub(super) struct Window {
    bytes: Vec<u8>,
    side: usize,
    /// The size at which the middle is dropped. It is well over two sides, so that this is seldom done.
    capacity: usize,
    dropped: usize,
}

impl Window {
    #[inline]
    pub(super) fn new(side: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(128),
            side,
            capacity: side.saturating_mul(3),
            dropped: 0,
        }
    }

    pub(super) fn written(&self) -> usize {
        self.bytes.len().saturating_add(self.dropped)
    }

    /// The bytes that are held. A character that the dropped middle split is replaced.
    pub(super) fn into_text(self) -> String {
        String::from_utf8(self.bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// The head and the tail in `max_bytes`, which is at most one side.
    pub(super) fn into_excerpt(self, max_bytes: usize) -> String {
        let written = self.written();
        let text = self.into_text();
        let mut excerpt = Excerpt::new(&text, max_bytes.saturating_sub(notice_bytes(written)));
        excerpt.missing = written - excerpt.head.len() - excerpt.tail.len();
        excerpt.to_string()
    }

    /// The head of a text whose end was never written.
    pub(super) fn into_unfinished(self, max_bytes: usize) -> String {
        let text = self.into_text();
        let room = max_bytes.saturating_sub(UNFINISHED_NOTICE.len() + 1);
        format!("{}\n{UNFINISHED_NOTICE}", crate::excerpt::head(&text, room))
    }

    #[cold]
    fn write_and_drop(&mut self, bytes: &[u8]) {
        // In pieces, so that a huge string is never copied whole.
        for piece in bytes.chunks(self.side.max(4096)) {
            self.bytes.extend_from_slice(piece);
            if self.bytes.len() > self.capacity {
                let middle = self.side..self.bytes.len() - self.side;
                self.dropped = self.dropped.saturating_add(middle.len());
                self.bytes.drain(middle);
            }
        }
    }
}

impl io::Write for Window {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes)?;
        Ok(bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.bytes.len() + bytes.len() > self.capacity {
            self.write_and_drop(bytes);
        } else {
            self.bytes.extend_from_slice(bytes);
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
