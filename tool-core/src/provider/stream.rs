//! Reading a reply as it arrives.

use super::binding::Binding;
use super::wire::common::framing::{Frame, Framer};
use super::wire::common::reader::ReplyReader;
use super::wire::common::report::Listen;
use super::{Progress, Provider, Reply, ReplyError};

const DEFAULT_MAX_BYTES: usize = 32 << 20;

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
    reader: ReplyReader,
    max_bytes: usize,
    failure: Option<ReplyError>,
    /// The request that it answers, if it was made from one.
    pub(super) binding: Option<Binding>,
}

impl ReplyStream {
    /// A stream in this provider's format. If you have the request, use [`Request::read_stream`](super::Request::read_stream).
    pub fn new(provider: Provider) -> Self {
        Self {
            framer: (provider.wire().framer)(),
            reader: ReplyReader::for_stream(provider),
            max_bytes: DEFAULT_MAX_BYTES,
            failure: None,
            binding: None,
        }
    }

    /// Limits the size of one event, and of the reply that is put together. The default is 32 MiB.
    #[must_use]
    pub fn with_max_bytes(mut self, max_bytes: usize) -> Self {
        self.max_bytes = max_bytes;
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
            let mut sink = |frame: Frame<'_>| {
                self.reader
                    .event(frame, self.max_bytes, listener.as_deref_mut())
            };
            let error = self.framer.push(bytes, self.max_bytes, &mut sink).err();
            self.failure = error.map(|error| error.with_usage(self.reader.usage()));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Whether an event has said that no more will come.
    #[cfg(feature = "http")]
    pub(crate) fn is_closed(&self) -> bool {
        self.reader.is_closed()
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
        let mut sink = |frame: Frame<'_>| {
            self.reader
                .event(frame, self.max_bytes, listener.as_deref_mut())
        };
        let stray = self.framer.finish(&mut sink);
        if let Err(error) = stray.and_then(|stray| self.reader.end_stream(&stray, self.max_bytes)) {
            return Err(error.with_usage(self.reader.usage()));
        }
        let reply = self.reader.finish(listener);
        Ok(match self.binding {
            Some(binding) => binding.bind(reply),
            None => reply,
        })
    }
}
