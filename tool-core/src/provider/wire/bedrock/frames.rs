//! Cutting a byte stream into the frames of AWS's event stream encoding.
//!
//! A frame is a prelude, headers, a payload, and a checksum of all three. The prelude has the frame's length, the
//! headers' length, and a checksum of those two. The layout and the limits are those of botocore's `eventstream.py`.

use serde_json::{Value, json};

use crate::json::raw::small_value;
use crate::provider::ReplyError;
use crate::provider::wire::common::framing::{Frame, Framer, Sink, too_large};
use crate::provider::wire::common::reader::Result;

const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;
const MAX_HEADERS_BYTES: usize = 128 << 10;
const MAX_PAYLOAD_BYTES: usize = 24 << 20;

const STRING_TYPE: u8 = 7;

#[derive(Debug, Default)]
pub(super) struct EventStreamFramer {
    /// The start of a frame whose end has not come, or all of a body that is plain text.
    held: Vec<u8>,
    /// The length of that frame, once its prelude has come.
    length: Option<usize>,
}

impl Framer for EventStreamFramer {
    fn push(&mut self, mut bytes: &[u8], max_bytes: usize, sink: &mut Sink<'_>) -> Result {
        while !bytes.is_empty() {
            let start = if self.held.is_empty() {
                bytes
            } else {
                &self.held
            };
            if is_plain(start) {
                if self.held.len() + bytes.len() > max_bytes {
                    return Err(too_large(max_bytes));
                }
                self.held.extend_from_slice(bytes);
                break;
            }
            // A frame that has come in one piece is read where it is.
            if self.held.is_empty()
                && let Some(prelude) = bytes.get(..PRELUDE_BYTES)
                && let Some(frame) = bytes.split_off(..frame_length(prelude, max_bytes)?)
            {
                sink(event(frame)?)?;
                continue;
            }
            let wanted = self.bytes_until_due(max_bytes);
            let Some(piece) = bytes.split_off(..wanted) else {
                self.held.extend_from_slice(bytes);
                break;
            };
            self.held.extend_from_slice(piece);
            if self.length.take().is_none() {
                self.length = Some(frame_length(&self.held, max_bytes)?);
            } else {
                sink(event(&self.held)?)?;
                self.held.clear();
            }
        }
        Ok(())
    }

    fn bytes_until_due(&self, _: usize) -> usize {
        if is_plain(&self.held) {
            return 0;
        }
        self.length.unwrap_or(PRELUDE_BYTES) - self.held.len()
    }

    fn finish(self: Box<Self>, _: &mut Sink<'_>) -> Result<Vec<u8>> {
        if is_plain(&self.held) {
            Ok(self.held)
        } else {
            Ok(Vec::new())
        }
    }
}

/// Whether the bytes begin like JSON or HTML, as a refusal does. A frame that began so would be far over the limit.
fn is_plain(bytes: &[u8]) -> bool {
    matches!(
        bytes.first(),
        Some(b'{' | b'[' | b'<' | b' ' | b'\t' | b'\r' | b'\n')
    )
}

fn frame_length(prelude: &[u8], max_bytes: usize) -> Result<usize> {
    verified(prelude)?;
    let length = length_at(prelude, 0);
    let headers = length_at(prelude, 4);
    if headers > MAX_HEADERS_BYTES {
        return Err(too_large(MAX_HEADERS_BYTES));
    }
    let Some(payload) = length.checked_sub(PRELUDE_BYTES + headers + CHECKSUM_BYTES) else {
        return Err(ReplyError::malformed("a frame is shorter than its headers"));
    };
    let limit = max_bytes.min(MAX_PAYLOAD_BYTES);
    if payload > limit {
        return Err(too_large(limit));
    }
    Ok(length)
}

fn length_at(prelude: &[u8], at: usize) -> usize {
    let bytes = prelude[at..].first_chunk().expect("the prelude is whole");
    u32::from_be_bytes(*bytes) as usize
}

/// The bytes before the checksum at the end, if it is theirs.
fn verified(bytes: &[u8]) -> Result<&[u8]> {
    match bytes.split_last_chunk() {
        Some((content, checksum)) if crc32fast::hash(content).to_be_bytes() == *checksum => {
            Ok(content)
        }
        _ => Err(ReplyError::malformed(
            "a frame fails its checksum, so the body is damaged or is not an AWS event stream",
        )),
    }
}

/// Reads a whole frame whose prelude [`frame_length`] has accepted.
fn event(frame: &[u8]) -> Result<Frame<'_>> {
    let content = &verified(frame)?[PRELUDE_BYTES..];
    let (mut headers, mut data) = content.split_at(length_at(frame, 4));
    let mut name: &[u8] = b"";
    let mut is_error = false;
    while !headers.is_empty() {
        let header = Header::take(&mut headers)
            .ok_or_else(|| ReplyError::malformed("a frame has a malformed header"))?;
        match header.name {
            _ if header.value_type != STRING_TYPE => {}
            b":message-type" => is_error = matches!(header.value, b"exception" | b"error"),
            b":event-type" | b":exception-type" | b":error-code" => name = header.value,
            b":error-message" => data = header.value,
            _ => {}
        }
    }
    if is_error {
        let code = str::from_utf8(name).unwrap_or_default();
        return Err(exception(code, &String::from_utf8_lossy(data)));
    }
    Ok(Frame {
        name,
        data,
        is_error,
    })
}

/// The code of an error is in the frame's headers, and its message is JSON or plain text.
#[cold]
fn exception(code: &str, message: &str) -> ReplyError {
    let error = small_value(message).filter(Value::is_object);
    let mut error = error.unwrap_or_else(|| json!({ "message": message }));
    error["code"] = code.into();
    ReplyError::reported(&error.to_string())
}

struct Header<'a> {
    name: &'a [u8],
    value_type: u8,
    value: &'a [u8],
}

impl<'a> Header<'a> {
    /// Takes one header off the start of `bytes`.
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let name_length = *bytes.split_off_first()?;
        let name = bytes.split_off(..usize::from(name_length))?;
        let value_type = *bytes.split_off_first()?;
        let value_length = match value_type {
            // The two booleans are types without a value.
            0 | 1 => 0,
            2 => 1,
            3 => 2,
            4 => 4,
            // These are a long integer and a time stamp.
            5 | 8 => 8,
            // Bytes and strings begin with their length.
            6 | STRING_TYPE => u16::from_be_bytes(bytes.split_off(..2)?.try_into().ok()?),
            // This is a UUID.
            9 => 16,
            _ => return None,
        };
        let value = bytes.split_off(..usize::from(value_length))?;
        Some(Self {
            name,
            value_type,
            value,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::ReplyErrorKind;

    fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
        bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
        bytes
    }

    fn prelude(length: usize, headers: usize) -> Vec<u8> {
        let lengths = [length, headers].map(|length| u32::try_from(length).unwrap().to_be_bytes());
        sealed(lengths.concat())
    }

    fn frame(headers: &[u8], payload: &[u8]) -> Vec<u8> {
        let prelude = prelude(16 + headers.len() + payload.len(), headers.len());
        sealed([&prelude, headers, payload].concat())
    }

    /// Each frame's name and payload.
    fn read(bytes: &[u8], chunk_bytes: usize) -> Result<Vec<String>> {
        let mut framer = EventStreamFramer::default();
        let mut read = Vec::new();
        for chunk in bytes.chunks(chunk_bytes) {
            framer.push(chunk, usize::MAX, &mut |frame| {
                read.push(format!(
                    "{} {}",
                    frame.name.escape_ascii(),
                    frame.data.escape_ascii()
                ));
                Ok(())
            })?;
        }
        Ok(read)
    }

    const NAMED: &[u8] = b"\x0b:event-type\x07\x00\x02hi";

    #[test]
    fn frames_are_the_same_however_they_are_split() {
        let bytes = [frame(NAMED, b"{}"), frame(b"", b""), frame(NAMED, b"[1]")].concat();
        for chunk_bytes in 1..=bytes.len() {
            assert_eq!(read(&bytes, chunk_bytes).unwrap(), ["hi {}", " ", "hi [1]"]);
        }
    }

    #[test]
    fn headers_of_every_type_are_stepped_over() {
        let mut headers = Vec::new();
        for (value_type, length) in (0..).zip([0, 0, 1, 2, 4, 8, 2, 2, 8, 16]) {
            headers.extend([1, b'x', value_type]);
            headers.extend(vec![0; length]);
        }
        headers.extend(NAMED);
        assert_eq!(read(&frame(&headers, b"{}"), 7).unwrap(), ["hi {}"]);
    }

    #[test]
    fn both_kinds_of_error_frame_keep_their_code_and_message() {
        let exception = b"\x0d:message-type\x07\x00\x09exception\x0f:exception-type\x07\x00\x01E";
        let error = b"\x0d:message-type\x07\x00\x05error\x0b:error-code\x07\x00\x01E\
                      \x0e:error-message\x07\x00\x03No.";
        for bytes in [frame(exception, br#"{"message":"No."}"#), frame(error, b"")] {
            let error = read(&bytes, 3).unwrap_err();
            assert_eq!(error.to_string(), "provider error (E): No.");
        }
    }

    #[test]
    fn any_changed_byte_is_noticed() {
        let good = frame(NAMED, b"{}");
        for at in 0..good.len() {
            let mut bytes = good.clone();
            bytes[at] ^= 1;
            assert!(read(&bytes, 5).unwrap_err().message().contains("checksum"));
        }
    }

    #[test]
    fn a_header_that_is_cut_or_of_no_known_type_is_malformed() {
        let cut = (1..NAMED.len()).map(|end| &NAMED[..end]);
        for headers in cut.chain([&b"\x01x\x0a"[..]]) {
            let error = read(&frame(headers, b"{}"), 64).unwrap_err();
            assert_eq!(error.message(), "a frame has a malformed header");
        }
    }

    #[test]
    fn impossible_lengths_are_refused_at_the_prelude() {
        let cases = [
            (0, 0, ReplyErrorKind::Malformed),
            (20, 5, ReplyErrorKind::Malformed),
            (1 << 20, MAX_HEADERS_BYTES + 1, ReplyErrorKind::TooLarge),
            (MAX_PAYLOAD_BYTES + 17, 0, ReplyErrorKind::TooLarge),
            (
                u32::MAX as usize,
                u32::MAX as usize,
                ReplyErrorKind::TooLarge,
            ),
        ];
        for (length, headers, kind) in cases {
            assert_eq!(read(&prelude(length, headers), 1).unwrap_err().kind(), kind);
        }
        let over_own_limit =
            EventStreamFramer::default().push(&prelude(117, 0), 100, &mut |_| Ok(()));
        assert_eq!(over_own_limit.unwrap_err().kind(), ReplyErrorKind::TooLarge);
    }
}
