//! Cutting a byte stream into server-sent events.

use std::mem::take;

use memchr::memchr2;

use super::framing::{Frame, Framer, Sink, too_large};
use super::reader::Result;

#[derive(Debug, Default)]
pub(crate) struct SseFramer {
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    /// The last byte was a carriage return, so a line feed may still belong to it.
    after_cr: bool,
    event: Event,
}

#[derive(Debug, Default)]
struct Event {
    data: Vec<u8>,
    name: Name,
    /// The lines that are no field of an event: a plain JSON error, or a server's answer that is not streamed.
    stray: Vec<u8>,
}

/// What an event's name says about its data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Name {
    /// It has no name, or one that a provider gives to a part of a reply.
    #[default]
    Reply,
    Error,
    /// Any other name, such as `ping`. Its data is ignored unless it is JSON.
    Aside,
}

impl Framer for SseFramer {
    fn push(&mut self, mut bytes: &[u8], max_bytes: usize, sink: &mut Sink<'_>) -> Result {
        while let Some(&first) = bytes.first() {
            if take(&mut self.after_cr) && first == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            // Setting up a vector search costs more than it saves on a blank line.
            let end = match first {
                b'\n' | b'\r' => Some(0),
                _ => memchr2(b'\n', b'\r', bytes),
            };
            if self.held() + end.unwrap_or(bytes.len()) > max_bytes {
                return Err(too_large(max_bytes));
            }
            let Some(end) = end else {
                self.line.extend_from_slice(bytes);
                break;
            };
            let (mut line, rest) = bytes.split_at(end);
            if !self.line.is_empty() {
                self.line.extend_from_slice(line);
                line = &self.line;
            }
            // Most events end with their only line of data, which then need not be copied.
            if self.event.data.is_empty()
                && let Some(data) = line.strip_prefix(b"data:")
                && let Some(rest) = after_blank_line(rest)
            {
                take(&mut self.event.name).send(data, sink)?;
                bytes = rest;
            } else {
                self.event.line(line, sink)?;
                self.after_cr = rest[0] == b'\r';
                bytes = &rest[1..];
            }
            self.line.clear();
        }
        Ok(())
    }

    fn bytes_until_due(&self, max_bytes: usize) -> usize {
        max_bytes.saturating_sub(self.held())
    }

    fn finish(mut self: Box<Self>, sink: &mut Sink<'_>) -> Result<Vec<u8>> {
        self.event.field(&self.line);
        if self.event.name == Name::Error || is_whole(&self.event.data) {
            self.event.name.send(&self.event.data, sink)?;
        }
        Ok(self.event.stray)
    }
}

impl SseFramer {
    fn held(&self) -> usize {
        self.line.len() + self.event.data.len() + self.event.stray.len()
    }
}

/// What follows, if the bytes start with a line's end and a blank line.
fn after_blank_line(bytes: &[u8]) -> Option<&[u8]> {
    match bytes {
        [b'\n', b'\n', rest @ ..] | [b'\r', b'\n', b'\r', b'\n', rest @ ..] => Some(rest),
        _ => None,
    }
}

/// Whether an event that no blank line closed has all of its data.
fn is_whole(data: &[u8]) -> bool {
    let data = data.trim_ascii();
    let values = data.strip_suffix(b"[DONE]").unwrap_or(data);
    serde_json::Deserializer::from_slice(values)
        .into_iter::<serde::de::IgnoredAny>()
        .all(|value| value.is_ok())
}

impl Name {
    fn of(name: &[u8]) -> Self {
        let known: [&[u8]; 4] = [b"content_block", b"response", b"message", b"error"];
        if name == b"error" {
            Self::Error
        } else if name.is_empty() || known.iter().any(|start| name.starts_with(start)) {
            Self::Reply
        } else {
            Self::Aside
        }
    }

    fn send(self, data: &[u8], sink: &mut Sink<'_>) -> Result {
        if self == Self::Aside && !matches!(data.trim_ascii_start(), [b'{' | b'[', ..]) {
            return Ok(());
        }
        sink(Frame {
            name: b"",
            data,
            is_error: self == Self::Error,
        })
    }
}

impl Event {
    fn line(&mut self, line: &[u8], sink: &mut Sink<'_>) -> Result {
        if !line.trim_ascii_start().is_empty() {
            self.field(line);
            return Ok(());
        }
        if !self.data.is_empty() {
            self.name.send(&self.data, sink)?;
        }
        self.data.clear();
        self.name = Name::default();
        Ok(())
    }

    fn field(&mut self, line: &[u8]) {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if let Some(name) = line.strip_prefix(b"event:") {
            self.name = Name::of(name.trim_ascii());
        } else if let Some(data) = line.strip_prefix(b"error:") {
            // Older builds of llama.cpp report a failure in a field of its own.
            self.data.extend_from_slice(data);
            self.name = Name::Error;
        } else if !matches!(line, [] | [b':', ..])
            && !line.starts_with(b"id:")
            && !line.starts_with(b"retry:")
        {
            self.stray.extend_from_slice(line);
            self.stray.push(b'\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Framer, SseFramer};

    /// The data of each event, with `!` before an error's, and then the stray bytes.
    fn frames(body: &str, chunk_size: usize) -> (Vec<String>, String) {
        let mut events = Vec::new();
        let mut sink = |frame: super::Frame<'_>| {
            let mark = if frame.is_error { "!" } else { "" };
            let data = str::from_utf8(frame.data).unwrap().trim();
            events.push(format!("{mark}{data}"));
            Ok(())
        };
        let mut framer = Box::new(SseFramer::default());
        for chunk in body.as_bytes().chunks(chunk_size) {
            framer.push(chunk, 100, &mut sink).unwrap();
        }
        let stray = framer.finish(&mut sink).unwrap();
        events.retain(|data| !data.is_empty());
        (events, String::from_utf8(stray).unwrap())
    }

    #[test]
    fn every_line_end_and_chunk_size_gives_the_same_events() {
        let body = "\u{feff}data: {\"é\":\ndata:1}\n\n: comment\nid: 7\nevent: ping\ndata: hello\n\nevent: error\ndata: no\n\ndata: [DONE]";
        for line_end in ["\n", "\r\n", "\r"] {
            for chunk_size in 1..20 {
                let (events, stray) = frames(&body.replace('\n', line_end), chunk_size);
                assert_eq!(events, ["{\"é\":\n1}", "!no", "[DONE]"]);
                assert_eq!(stray, "");
            }
        }
    }

    #[test]
    fn half_an_event_is_dropped_and_plain_json_is_handed_back() {
        assert_eq!(frames("data: {\"a\":", 3), (vec![], String::new()));
        assert_eq!(frames("{\"a\":1}", 3), (vec![], "{\"a\":1}\n".to_owned()));
    }

    #[test]
    fn a_line_without_an_end_is_refused_at_the_limit() {
        let mut framer = SseFramer::default();
        assert!(framer.push(&[b'a'; 100], 100, &mut |_| Ok(())).is_ok());
        assert!(framer.push(b"a", 100, &mut |_| Ok(())).is_err());
    }
}
