//! Cutting a byte stream into server-sent events.

use memchr::memchr2;

use super::framing::{Frame, Framer, Sink, too_large};
use super::scanner::Result;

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
    is_error: bool,
    /// The event has a name that no provider gives to a part of a reply, such as `ping`.
    is_aside: bool,
    /// The lines that are no field of an event: a plain JSON error, or a server's answer that is not streamed.
    stray: Vec<u8>,
}

impl Framer for SseFramer {
    fn push(&mut self, mut bytes: &[u8], max_bytes: usize, sink: &mut Sink<'_>) -> Result {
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

    fn finish(mut self: Box<Self>, sink: &mut Sink<'_>) -> Result<Vec<u8>> {
        self.event.field(&self.line);
        if self.event.is_error || is_whole(&self.event.data) {
            sink(self.event.frame())?;
        }
        Ok(self.event.stray)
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

impl Event {
    fn frame(&self) -> Frame<'_> {
        Frame {
            name: "",
            data: &self.data,
            is_error: self.is_error,
        }
    }

    fn line(&mut self, line: &[u8], sink: &mut Sink<'_>) -> Result {
        if !line.trim_ascii_start().is_empty() {
            self.field(line);
            return Ok(());
        }
        let is_chatter =
            self.is_aside && !matches!(self.data.trim_ascii_start(), [b'{' | b'[', ..]);
        if !self.data.is_empty() && !is_chatter {
            sink(self.frame())?;
        }
        self.data.clear();
        self.is_error = false;
        self.is_aside = false;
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
