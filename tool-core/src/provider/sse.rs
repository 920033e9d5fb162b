//! Cutting a byte stream into server-sent events.

use memchr::memchr2;

use super::cursor::Result;
use super::{ReplyError, ReplyErrorKind};

/// Receives an event's data, and whether the event is named `error`.
pub(super) type Sink<'a> = dyn FnMut(&[u8], bool) -> Result + 'a;

#[derive(Debug, Default)]
pub(super) struct Framer {
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    /// The last byte was a carriage return, so a line feed may still belong to it.
    after_cr: bool,
    event: Event,
}

#[derive(Debug, Default)]
pub(super) struct Event {
    pub(super) data: Vec<u8>,
    pub(super) is_error: bool,
    /// The event has a name that no provider gives to a part of a reply, such as `ping`.
    is_aside: bool,
    /// The lines that are no field of an event: a plain JSON error, or a server's answer that is not streamed.
    pub(super) stray: Vec<u8>,
}

impl Framer {
    /// Holds on to at most `max_bytes`.
    #[inline]
    pub(super) fn push(
        &mut self,
        mut bytes: &[u8],
        max_bytes: usize,
        sink: &mut Sink<'_>,
    ) -> Result {
        while let Some(&first) = bytes.first() {
            if std::mem::take(&mut self.after_cr) && first == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            // Setting up a vector search costs more than it saves on a blank line or a few bytes.
            let end = if first == b'\n' || bytes.len() < 8 {
                bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'))
            } else {
                memchr2(b'\n', b'\r', bytes)
            };
            let held = self.line.len() + self.event.data.len() + self.event.stray.len();
            if held + end.unwrap_or(bytes.len()) > max_bytes {
                return Err(too_large(max_bytes));
            }
            let Some(end) = end else {
                match bytes {
                    [byte] => self.line.push(*byte),
                    _ => self.line.extend_from_slice(bytes),
                }
                break;
            };
            if self.line.is_empty() {
                self.event.line(&bytes[..end], sink)?;
            } else {
                self.line.extend_from_slice(&bytes[..end]);
                self.event.line(&self.line, sink)?;
                self.line.clear();
            }
            self.after_cr = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        Ok(())
    }

    /// What is left when the bytes end: an event that no blank line closed.
    pub(super) fn finish(mut self) -> Event {
        self.event.field(&self.line);
        self.event
    }
}

impl Event {
    fn line(&mut self, line: &[u8], sink: &mut Sink<'_>) -> Result {
        if !line.trim_ascii_start().is_empty() {
            self.field(line);
            return Ok(());
        }
        let is_chatter =
            self.is_aside && !matches!(self.data.trim_ascii_start(), [b'{' | b'[', ..]);
        if !self.data.is_empty() && !is_chatter {
            sink(&self.data, self.is_error)?;
        }
        self.data.clear();
        (self.is_error, self.is_aside) = (false, false);
        Ok(())
    }

    fn field(&mut self, line: &[u8]) {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if let Some(name) = line.strip_prefix(b"event:") {
            let name = name.trim_ascii();
            self.is_error = name == b"error";
            let known: [&[u8]; 4] = [b"content_block", b"response", b"message", b"error"];
            self.is_aside = !name.is_empty() && !known.iter().any(|start| name.starts_with(start));
        } else if let Some(data) = line.strip_prefix(b"error:") {
            // Older builds of llama.cpp report a failure in a field of its own.
            self.data.extend_from_slice(data);
            self.is_error = true;
        } else if !matches!(line, [] | [b':', ..])
            && !line.starts_with(b"id:")
            && !line.starts_with(b"retry:")
        {
            self.stray.extend_from_slice(line);
            self.stray.push(b'\n');
        }
    }
}

#[cold]
pub(super) fn too_large(max_bytes: usize) -> ReplyError {
    ReplyError::new(
        ReplyErrorKind::TooLarge,
        &format!("the reply is larger than {max_bytes} bytes"),
    )
}
