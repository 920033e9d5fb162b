//! Reading a reply as it arrives.

use super::binding::Binding;
use super::wire::common::framing::{Frame, Framer, too_large};
use super::wire::common::reader::{ReplyReader, cut_off};
use super::wire::common::report::Listen;
use super::{Progress, Provider, Reply, ReplyError, ReplyErrorKind};

const DEFAULT_MAX_BYTES: usize = 32 << 20;

/// Pushes of up to this many bytes are gathered before the framer sees them. That reads a stream which comes one byte
/// at a time over twice as fast.
const TINY_PUSH_BYTES: usize = 8;

/// Reads a streamed response, fed with bytes that are split anywhere.
///
/// ```
/// use tool_core::provider::ReplyStream;
/// use tool_core::Provider;
///
/// let mut stream = ReplyStream::new(Provider::Mistral);
/// stream.push(br#"data: {"choices":[{"delta":{"content":"Sun"#)?;
/// stream.push(b"ny\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")?;
/// assert_eq!(stream.finish()?.text(), "Sunny");
/// # Ok::<(), tool_core::provider::ReplyError>(())
/// ```
#[derive(Debug)]
pub struct ReplyStream {
    framer: Box<dyn Framer>,
    /// Tiny pushes that cannot have completed an event.
    gathered: Vec<u8>,
    /// The length at which they may have.
    due_length: usize,
    events: Events,
    failure: Option<ReplyError>,
    /// The request that it answers, if it was made from one.
    pub(super) binding: Option<Binding>,
}

#[derive(Debug)]
struct Events {
    reader: ReplyReader,
    max_bytes: usize,
    /// The bytes read since the reply was last measured.
    unmeasured: usize,
    /// Whether `[DONE]` has come.
    closed: bool,
}

impl ReplyStream {
    /// A stream in this provider's format. If you have the request, use [`Request::read_stream`](super::Request::read_stream).
    pub fn new(provider: Provider) -> Self {
        let reader = ReplyReader::for_stream(provider);
        let events = Events {
            reader,
            max_bytes: DEFAULT_MAX_BYTES,
            unmeasured: 0,
            closed: false,
        };
        Self {
            framer: (provider.wire().framer)(),
            gathered: Vec::new(),
            due_length: 0,
            events,
            failure: None,
            binding: None,
        }
    }

    /// Limits the size of one event, and of the reply that is put together. The default is 32 MiB.
    #[must_use]
    pub fn with_max_bytes(mut self, max_bytes: usize) -> Self {
        self.events.max_bytes = max_bytes;
        self.due_length = 0;
        self
    }

    /// Reads the next bytes of the body.
    ///
    /// # Errors
    ///
    /// If they hold the provider's error, are not in its format, or pass the limit. Every later call then fails too.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), ReplyError> {
        self.feed(bytes, None)
    }

    /// Like [`push`](Self::push), and tells `listener` what the bytes add to the reply.
    ///
    /// # Errors
    ///
    /// As for `push`.
    pub fn push_with(
        &mut self,
        bytes: &[u8],
        mut listener: impl FnMut(Progress<'_>),
    ) -> Result<(), ReplyError> {
        self.feed(bytes, Some(&mut listener))
    }

    #[inline]
    fn feed(&mut self, bytes: &[u8], listener: Option<&mut Listen<'_>>) -> Result<(), ReplyError> {
        let mut ends_line = false;
        let mut gather = |byte: &u8| {
            self.gathered.push(*byte);
            ends_line |= matches!(byte, b'\n' | b'\r');
        };
        match bytes {
            // Without the loop, a single byte takes a quarter less time.
            [byte] => gather(byte),
            _ if bytes.len() <= TINY_PUSH_BYTES => bytes.iter().for_each(gather),
            _ => return self.read(bytes, listener),
        }
        if ends_line || self.gathered.len() >= self.due_length {
            return self.read(&[], listener);
        }
        Ok(())
    }

    /// Reads what was gathered, and then these bytes.
    fn read(
        &mut self,
        bytes: &[u8],
        mut listener: Option<&mut Listen<'_>>,
    ) -> Result<(), ReplyError> {
        let max_bytes = self.events.max_bytes;
        let mut sink = |frame: Frame<'_>| self.events.read(frame, listener.as_deref_mut());
        let result = match &self.failure {
            Some(failure) => Err(failure.clone()),
            None => [&self.gathered, bytes]
                .into_iter()
                .filter(|bytes| !bytes.is_empty())
                .try_for_each(|bytes| self.framer.push(bytes, max_bytes, &mut sink)),
        };
        self.gathered.clear();
        let Err(error) = result else {
            self.due_length = self.framer.bytes_until_due(max_bytes);
            return Ok(());
        };
        let error = error.with_usage(self.events.reader.usage());
        self.failure = Some(error.clone());
        self.due_length = 0;
        Err(error)
    }

    /// Whether an event has said that no more will come.
    #[cfg(feature = "http")]
    pub(crate) fn is_closed(&self) -> bool {
        self.events.closed || self.events.reader.has_had_last_event()
    }

    /// The reply, once the body has ended. A body that was not streamed after all is read as [`Reply::parse`] would.
    ///
    /// # Errors
    ///
    /// As for [`push`](Self::push), and a retryable one if the stream ended before its terminal signal.
    pub fn finish(self) -> Result<Reply, ReplyError> {
        self.end(None)
    }

    /// Like [`finish`](Self::finish), and tells `listener` what could not be read until the body had ended.
    ///
    /// # Errors
    ///
    /// As for `finish`.
    pub fn finish_with(self, mut listener: impl FnMut(Progress<'_>)) -> Result<Reply, ReplyError> {
        self.end(Some(&mut listener))
    }

    fn end(mut self, mut listener: Option<&mut Listen<'_>>) -> Result<Reply, ReplyError> {
        self.read(&[], listener.as_deref_mut())?;
        let mut sink = |frame: Frame<'_>| self.events.read(frame, listener.as_deref_mut());
        let stray = self.framer.finish(&mut sink);
        match stray.and_then(|stray| self.events.end(&stray)) {
            Ok(()) => {
                let reply = self.events.reader.finish(listener);
                Ok(match self.binding {
                    Some(binding) => binding.bind(reply),
                    None => reply,
                })
            }
            Err(error) => Err(error.with_usage(self.events.reader.usage())),
        }
    }
}

impl Events {
    fn read(
        &mut self,
        frame: Frame<'_>,
        listener: Option<&mut Listen<'_>>,
    ) -> Result<(), ReplyError> {
        if self.closed {
            return Ok(());
        }
        if frame.is_error {
            return Err(ReplyError::reported(&String::from_utf8_lossy(frame.data)));
        }
        self.closed = !self.reader.event(frame.name, frame.data)?;
        self.reader.report(listener);
        // Measuring visits every part, so it is done only now and then.
        self.unmeasured += frame.data.len();
        if self.unmeasured > self.max_bytes / 16 {
            self.measure()?;
        }
        Ok(())
    }

    /// Checks that the reply is whole. `stray` is what the body held outside its events.
    fn end(&mut self, stray: &[u8]) -> Result<(), ReplyError> {
        let is_document = matches!(stray.trim_ascii_start(), [b'{' | b'[' | b'<', ..]);
        if is_document && !self.reader.has_begun() {
            self.reader.body(stray)?;
            return self.measure();
        }
        // A server may break a stream off with an error that is not in an event.
        if is_document
            && let Err(error) = ReplyReader::new(self.reader.provider()).body(stray)
            && error.kind() == ReplyErrorKind::Provider
        {
            return Err(error);
        }
        if !self.reader.has_ended() {
            return Err(cut_off());
        }
        self.measure()
    }

    fn measure(&mut self) -> Result<(), ReplyError> {
        self.unmeasured = 0;
        if self.reader.size() > self.max_bytes {
            return Err(too_large(self.max_bytes));
        }
        Ok(())
    }
}
