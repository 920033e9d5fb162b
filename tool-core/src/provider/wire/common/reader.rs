//! Reading replies. Each format has one reader, which takes a whole body and a stream's events alike.

use std::fmt::Debug;
use std::mem::take;

use super::assemble;
use super::draft::Draft;
use super::framing::{Frame, too_large};
use super::report::{DraftReporter, Listen};
use crate::json::{JsonIndex, JsonNode, SyntaxError};
use crate::provider::{Provider, Reply, ReplyError, ReplyErrorKind, Usage};
use crate::text::Echo;

pub(crate) type Result<T = ()> = std::result::Result<T, ReplyError>;

impl From<SyntaxError> for ReplyError {
    fn from(error: SyntaxError) -> Self {
        if error.is_cut_off() {
            let message = "the reply ends in the middle of its JSON";
            return Self::new(ReplyErrorKind::Interrupted, message);
        }
        Self::malformed(format_args!("the reply is not valid JSON: {error}"))
    }
}

/// What one format knows about reading a reply.
pub(crate) trait FormatReader: Debug + Send + Sync {
    /// Reads one JSON object into the draft: a whole body, or an event with the name that its framing gave it.
    fn read(&mut self, name: &[u8], event: JsonNode<'_>, draft: &mut Draft) -> Result;

    fn stream_end(&self) -> StreamEnd {
        StreamEnd::FinalEvent
    }

    /// Roughly the memory in use outside the draft, if the number of blocks does not bound it.
    fn size(&self) -> usize {
        0
    }

    /// Completes the draft once everything has been read.
    fn finish(self: Box<Self>, draft: &mut Draft);
}

/// How a format says that a stream is whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StreamEnd {
    /// With an event of its own, which nothing follows.
    FinalEvent,
    /// With a finish reason, which usage can follow.
    FinishReason,
    /// With a finish reason or `[DONE]`, since some servers send only one of them.
    FinishReasonOrDone,
}

#[derive(Debug)]
pub(crate) struct ReplyReader {
    provider: Provider,
    format: Box<dyn FormatReader>,
    draft: Draft,
    reporter: DraftReporter,
    /// The bytes of a stream that were read since the reply was last measured.
    unmeasured: usize,
    /// Whether `[DONE]` has come.
    is_done: bool,
}

impl ReplyReader {
    pub(crate) fn new(provider: Provider) -> Self {
        Self {
            provider,
            format: (provider.wire().reader)(),
            draft: Draft::default(),
            reporter: DraftReporter::default(),
            unmeasured: 0,
            is_done: false,
        }
    }

    /// A reader that keeps track of what to tell a listener.
    pub(crate) fn for_stream(provider: Provider) -> Self {
        let mut reader = Self::new(provider);
        reader.draft.is_streamed = true;
        reader
    }

    /// Reads an unstreamed response.
    pub(crate) fn body(&mut self, body: &[u8]) -> Result {
        let text = body_text(body)?;
        let rest = self.document(b"", text)?;
        if !rest.is_empty() {
            let message = format!("the reply's JSON is followed by {}", Echo(rest));
            return Err(ReplyError::malformed(message));
        }
        if !self.draft.recognized {
            return Err(unrecognized(self.provider, text));
        }
        // A list is a stream whose chunks were sent without events, and it too must reach its end.
        if text.starts_with('[') && !self.draft.ended {
            return Err(cut_off());
        }
        Ok(())
    }

    /// Reads one event of a stream, and tells the listener what is new.
    pub(crate) fn event(
        &mut self,
        frame: Frame<'_>,
        max_bytes: usize,
        listener: Option<&mut Listen<'_>>,
    ) -> Result {
        if self.is_done {
            return Ok(());
        }
        if frame.is_error {
            return Err(ReplyError::reported(&String::from_utf8_lossy(frame.data)));
        }
        let mut rest = utf8(frame.data)?.trim_ascii();
        // A server that leaves out the blank line between events runs their data together.
        while !rest.is_empty() && !rest.starts_with("[DONE]") {
            rest = self.document(frame.name, rest)?;
        }
        self.is_done = !rest.is_empty();
        if self.is_done && self.format.stream_end() == StreamEnd::FinishReasonOrDone {
            self.draft.ended |= self.draft.recognized;
        }
        match listener {
            Some(listen) => self.reporter.report_changes(&mut self.draft, listen),
            None => self.draft.changed.clear(),
        }
        // Measuring visits every part, so it is done only now and then.
        self.unmeasured += frame.data.len();
        if self.unmeasured > max_bytes / 16 {
            self.measure(max_bytes)?;
        }
        Ok(())
    }

    /// Checks that a streamed reply is whole. `stray` is what the body held outside its events.
    pub(crate) fn end_stream(&mut self, stray: &[u8], max_bytes: usize) -> Result {
        let is_document = matches!(stray.trim_ascii_start(), [b'{' | b'[' | b'<', ..]);
        if is_document && !self.draft.recognized {
            self.body(stray)?;
            return self.measure(max_bytes);
        }
        // A server may break a stream off with an error that is not in an event.
        if is_document
            && let Err(error) = Self::new(self.provider).body(stray)
            && error.kind() == ReplyErrorKind::Provider
        {
            return Err(error);
        }
        if !self.draft.ended {
            return Err(cut_off());
        }
        self.measure(max_bytes)
    }

    fn measure(&mut self, max_bytes: usize) -> Result {
        self.unmeasured = 0;
        if self.format.size() + self.draft.size() > max_bytes {
            return Err(too_large(max_bytes));
        }
        Ok(())
    }

    /// Reads one JSON value, and gives what follows it.
    fn document<'a>(&mut self, name: &[u8], text: &'a str) -> Result<&'a str> {
        let json = match JsonIndex::new(text) {
            Ok(json) => json,
            Err(error) => {
                // What came before the break may hold the usage, or the provider's own error, which says more.
                for event in error.valid_start(text).items() {
                    _ = self.format.read(name, event, &mut self.draft);
                    check_error(event)?;
                }
                return Err(error.into());
            }
        };
        for event in json.root().items() {
            if event.is_object() && !self.has_had_last_event() {
                self.format.read(name, event, &mut self.draft)?;
            }
        }
        Ok(json.rest().trim_ascii_start())
    }

    /// The tokens that have been reported so far.
    pub(crate) fn usage(&self) -> Usage {
        self.draft.counts.usage()
    }

    fn has_had_last_event(&self) -> bool {
        self.draft.ended && self.format.stream_end() == StreamEnd::FinalEvent
    }

    /// Whether an event has said that no more will come.
    #[cfg(feature = "http")]
    pub(crate) fn is_closed(&self) -> bool {
        self.is_done || self.has_had_last_event()
    }

    pub(crate) fn finish(mut self, listener: Option<&mut Listen<'_>>) -> Reply {
        self.format.finish(&mut self.draft);
        for block in &mut self.draft.blocks {
            if !block.initial_arguments.is_empty() && block.text.trim_ascii().is_empty() {
                block.text = take(&mut block.initial_arguments);
            }
        }
        let Some(listen) = listener else {
            return assemble::reply(self.draft, self.provider);
        };
        self.reporter.report_rest(&mut self.draft, listen);
        let reply = assemble::reply(self.draft, self.provider);
        self.reporter.report_answer(reply.text(), listen);
        reply
    }
}

/// The text of a body, if it starts like JSON.
fn body_text(body: &[u8]) -> Result<&str> {
    let text = utf8(body)?.trim_start_matches('\u{feff}').trim_ascii();
    if text.starts_with(['{', '[']) {
        return Ok(text);
    }
    if text.is_empty() {
        let message = "the response has no body";
        return Err(ReplyError::new(ReplyErrorKind::Interrupted, message));
    }
    if text.starts_with("data:") || text.starts_with("event:") || text.starts_with(':') {
        let message = "the body is an event stream; read it with `ReplyStream`";
        return Err(ReplyError::malformed(message));
    }
    let message = format!("expected a JSON reply, got {}", Echo(text));
    Err(ReplyError::malformed(message))
}

fn cut_off() -> ReplyError {
    ReplyError::new(
        ReplyErrorKind::Interrupted,
        "the stream ended before the reply did",
    )
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| match error.error_len() {
        Some(_) => ReplyError::malformed(format_args!("the reply is not UTF-8: {error}")),
        None => ReplyError::new(
            ReplyErrorKind::Interrupted,
            "the reply ends in the middle of a character",
        ),
    })
}

/// Fails if an object has an `error` that says something.
pub(crate) fn check_error(object: JsonNode<'_>) -> Result {
    for error in object.all("error") {
        let is_empty = error.is_object() && error.members().next().is_none();
        if !is_empty && !error.is_blank() && error.raw() != "false" {
            return Err(ReplyError::reported(error.raw()));
        }
    }
    Ok(())
}

/// JSON with none of the provider's members is a gateway's error, or the reply of another format.
fn unrecognized(provider: Provider, text: &str) -> ReplyError {
    let body = JsonNode::unindexed(text);
    if body.get("message").exists() || body.get("detail").exists() {
        return ReplyError::reported(text);
    }
    let message = format!("expected a reply of {provider}, got {}", Echo(text));
    ReplyError::malformed(message)
}
