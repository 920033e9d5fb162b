//! Reading a reply as it arrives.

use super::wire::common::framing::{Frame, Framer, too_large};
use super::wire::common::reader::{ReplyReader, cut_off};
use super::wire::common::report::Listen;
use super::{Progress, Provider, Reply, ReplyError, ReplyErrorKind};

const DEFAULT_MAX_BYTES: usize = 32 << 20;

/// Reads a streamed response, fed with bytes that are split anywhere.
///
/// ```
/// use tool_core::{Provider, ReplyStream};
///
/// let mut stream = ReplyStream::new(Provider::Mistral);
/// stream.push(br#"data: {"choices":[{"delta":{"content":"Sun"#)?;
/// stream.push(b"ny\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")?;
/// assert_eq!(stream.finish()?.text(), "Sunny");
/// # Ok::<(), tool_core::ReplyError>(())
/// ```
#[derive(Debug)]
pub struct ReplyStream {
    framer: Box<dyn Framer>,
    events: EventReader,
    failure: Option<ReplyError>,
}

#[derive(Debug)]
struct EventReader {
    reader: ReplyReader,
    max_bytes: usize,
    /// The bytes read since the reply was last measured.
    unmeasured: usize,
    /// Whether `[DONE]` has come.
    closed: bool,
}

impl ReplyStream {
    /// A stream in this provider's format.
    pub fn new(provider: Provider) -> Self {
        let mut reader = ReplyReader::new(provider);
        reader.draft.is_streamed = true;
        let events = EventReader {
            reader,
            max_bytes: DEFAULT_MAX_BYTES,
            unmeasured: 0,
            closed: false,
        };
        Self {
            framer: provider.wire().framer(),
            events,
            failure: None,
        }
    }

    /// Limits the size of one event, and of the reply that is put together. The default is 32 MiB.
    #[must_use]
    pub fn with_max_bytes(mut self, max_bytes: usize) -> Self {
        self.events.max_bytes = max_bytes;
        self
    }

    /// Reads the next bytes of the body.
    ///
    /// # Errors
    ///
    /// If they hold the provider's error, are not in its format, or pass the limit. Every later call then fails too.
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), ReplyError> {
        self.read(bytes, None)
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
        self.read(bytes, Some(&mut listener))
    }

    fn read(
        &mut self,
        bytes: &[u8],
        mut listener: Option<&mut Listen<'_>>,
    ) -> Result<(), ReplyError> {
        if self.failure.is_none() {
            let max_bytes = self.events.max_bytes;
            let mut sink = |frame: Frame<'_>| self.events.read(frame, listener.as_deref_mut());
            let error = self.framer.push(bytes, max_bytes, &mut sink).err();
            self.failure = error.map(|error| error.with_usage(self.events.reader.usage()));
        }
        self.failure.clone().map_or(Ok(()), Err)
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
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let mut sink = |frame: Frame<'_>| self.events.read(frame, listener.as_deref_mut());
        let stray = self.framer.finish(&mut sink);
        match stray.and_then(|stray| self.events.end(&stray)) {
            Ok(()) => Ok(self.events.reader.finish(listener)),
            Err(error) => Err(error.with_usage(self.events.reader.usage())),
        }
    }
}

impl EventReader {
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
        if is_document && !self.reader.draft.recognized {
            self.reader.body(stray)?;
            return self.measure();
        }
        // A server may break a stream off with an error that is not in an event.
        if is_document
            && let Err(error) = ReplyReader::new(self.reader.provider).body(stray)
            && error.kind() == ReplyErrorKind::Provider
        {
            return Err(error);
        }
        if !self.reader.draft.ended {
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
