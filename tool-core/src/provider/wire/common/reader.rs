//! Reading replies. Each format has one reader, which takes a whole body and a stream's events alike.

use std::fmt::Debug;

use jiter::Peek;

use super::assemble;
use super::draft::Draft;
use super::report::{Listen, Reporter};
use crate::json::raw::is_blank;
use crate::json::{self, SyntaxError};
use crate::provider::{Provider, Reply, ReplyError, ReplyErrorKind, Usage};
use crate::text::Echo;

pub(crate) type Result<T = ()> = std::result::Result<T, ReplyError>;
pub(crate) type Scanner<'a> = json::Scanner<'a, ReplyError>;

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
    fn read(&mut self, event: &[u8], json: &mut Scanner<'_>, draft: &mut Draft) -> Result;

    fn stream_end(&self) -> StreamEnd;

    /// Roughly the memory in use outside the draft.
    fn size(&self) -> usize;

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
    reporter: Reporter,
}

impl ReplyReader {
    pub(crate) fn new(provider: Provider) -> Self {
        Self {
            provider,
            format: (provider.wire().reader)(),
            draft: Draft::default(),
            reporter: Reporter::default(),
        }
    }

    /// A reader that keeps track of what to [`report`](Self::report).
    pub(crate) fn for_stream(provider: Provider) -> Self {
        let mut reader = Self::new(provider);
        reader.draft.is_streamed = true;
        reader
    }

    /// Reads an unstreamed response.
    pub(crate) fn body(&mut self, body: &[u8]) -> Result {
        let text = json_text(body)?;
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

    /// Reads the data of one event. Gives `false` if it says that no more will come.
    pub(crate) fn event(&mut self, name: &[u8], data: &[u8]) -> Result<bool> {
        let mut rest = utf8(data)?.trim_ascii();
        // A server that leaves out the blank line between events runs their data together.
        while !rest.is_empty() {
            if rest.starts_with("[DONE]") {
                self.draft.ended |= self.format.stream_end() == StreamEnd::FinishReasonOrDone
                    && self.draft.recognized;
                return Ok(false);
            }
            rest = self.document(name, rest)?;
        }
        Ok(true)
    }

    /// Reads one JSON value, and gives what follows it.
    fn document<'a>(&mut self, event: &[u8], text: &'a str) -> Result<&'a str> {
        let mut json = Scanner::new(text);
        json.array(|json| {
            if self.has_had_last_event() {
                json.skip()
            } else {
                self.format.read(event, json, &mut self.draft)
            }
        })?;
        Ok(json.rest().trim_ascii_start())
    }

    /// Tells the listener what is new. Without one, nothing is decoded for display.
    pub(crate) fn report(&mut self, listener: Option<&mut Listen<'_>>) {
        match listener {
            Some(listen) => self.reporter.report_changes(&mut self.draft, listen),
            None => self.draft.changed.clear(),
        }
    }

    /// The tokens that have been reported so far.
    pub(crate) fn usage(&self) -> Usage {
        self.draft.counts.usage()
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.draft.recognized
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.draft.ended
    }

    pub(crate) fn provider(&self) -> Provider {
        self.provider
    }

    pub(crate) fn has_had_last_event(&self) -> bool {
        self.draft.ended && self.format.stream_end() == StreamEnd::FinalEvent
    }

    /// Roughly the memory in use. Takes time in proportion to the number of parts.
    pub(crate) fn size(&self) -> usize {
        self.format.size() + self.draft.size()
    }

    pub(crate) fn finish(mut self, listener: Option<&mut Listen<'_>>) -> Reply {
        self.format.finish(&mut self.draft);
        if let Some(listen) = listener {
            self.reporter.report_rest(&mut self.draft, listen);
        }
        assemble::reply(self.draft, self.provider)
    }
}

/// The text of a body, if it starts like JSON.
fn json_text(body: &[u8]) -> Result<&str> {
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

pub(crate) fn cut_off() -> ReplyError {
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

/// Reads the value of an `error` key.
pub(crate) fn check_error(json: &mut Scanner<'_>) -> Result {
    let is_object = json.peek()? == Peek::Object;
    let error = json.raw()?;
    let is_empty = is_object && error[1..].trim_ascii_start() == "}";
    if is_empty || is_blank(error) || error == "false" {
        Ok(())
    } else {
        Err(ReplyError::reported(error))
    }
}

/// JSON with none of the provider's members is a gateway's error, or the reply of another format.
#[cold]
fn unrecognized(provider: Provider, text: &str) -> ReplyError {
    let mut is_error = false;
    let _ = Scanner::new(text).object(|json, key| {
        is_error |= matches!(key, "message" | "detail");
        json.skip()
    });
    if is_error {
        return ReplyError::reported(text);
    }
    ReplyError::malformed(format_args!(
        "expected a reply of {provider}, got {}",
        Echo(text)
    ))
}
