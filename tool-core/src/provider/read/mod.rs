//! Reading replies. Each protocol has one reader, which takes a whole body and a stream's events alike.

mod anthropic;
mod chat;
mod chat_calls;
mod chat_reasoning;
mod draft;
mod gemini;
mod native;
mod responses;
mod usage;

use jiter::Peek;

use self::draft::Draft;
use super::cursor::{Cursor, Result};
use super::raw::is_blank;
use super::{Progress, Provider, Reply, ReplyError, ReplyErrorKind};
use crate::text::Echo;

#[derive(Debug)]
pub(super) struct Reader {
    provider: Provider,
    protocol: Protocol,
    draft: Draft,
}

#[derive(Debug)]
enum Protocol {
    Chat(chat::Chat),
    Responses(responses::Responses),
    Anthropic(anthropic::Anthropic),
    Gemini(gemini::Gemini),
}

impl Reader {
    pub(super) fn new(provider: Provider) -> Self {
        let protocol = match provider {
            Provider::OpenAiChat | Provider::Mistral => Protocol::Chat(chat::Chat::default()),
            Provider::OpenAiResponses => Protocol::Responses(responses::Responses::default()),
            Provider::Anthropic => Protocol::Anthropic(anthropic::Anthropic::default()),
            Provider::Gemini => Protocol::Gemini(gemini::Gemini::default()),
        };
        Self {
            provider,
            protocol,
            draft: Draft::default(),
        }
    }

    /// A reader that keeps track of what to [`report`](Self::report).
    pub(super) fn reporting(provider: Provider) -> Self {
        let mut this = Self::new(provider);
        this.draft.changed = Some(Vec::new());
        this
    }

    /// Reads an unstreamed response.
    pub(super) fn body(&mut self, body: &[u8]) -> Result {
        let text = utf8(body)?.trim_start_matches('\u{feff}').trim_ascii();
        if text.is_empty() {
            return Err(ReplyError::new(
                ReplyErrorKind::Interrupted,
                "the response has no body",
            ));
        } else if ["data:", "event:", ":"]
            .iter()
            .any(|field| text.starts_with(field))
        {
            return Err(ReplyError::malformed(
                "the body is an event stream; read it with `ReplyStream`",
            ));
        } else if !text.starts_with(['{', '[']) {
            return Err(ReplyError::malformed(format_args!(
                "expected a JSON reply, got {}",
                Echo(text)
            )));
        }
        let rest = self.document(text)?;
        if !rest.is_empty() {
            Err(ReplyError::malformed(format_args!(
                "the reply's JSON is followed by {}",
                Echo(rest)
            )))
        } else if !self.draft.recognized {
            Err(unrecognized(self.provider, text))
        } else if text.starts_with('[') && !self.draft.ended {
            // Without `alt=sse`, Gemini streams its chunks as one list.
            Err(cut_off())
        } else {
            Ok(())
        }
    }

    /// Reads the data of one event. Gives `false` if it says that no more will come.
    pub(super) fn event(&mut self, data: &[u8]) -> Result<bool> {
        let mut rest = utf8(data)?.trim_ascii();
        // A server that leaves out the blank line between events runs their data together.
        while !rest.is_empty() {
            if rest.starts_with("[DONE]") {
                self.draft.ended |=
                    matches!(self.protocol, Protocol::Chat(_)) && self.draft.recognized;
                return Ok(false);
            }
            rest = self.document(rest)?;
        }
        Ok(true)
    }

    /// Reads one JSON value, and gives what follows it.
    fn document<'a>(&mut self, text: &'a str) -> Result<&'a str> {
        let mut json = Cursor::new(text);
        json.array(
            |json| match (self.has_had_last_event(), &mut self.protocol) {
                (true, _) => json.skip(),
                (_, Protocol::Chat(chat)) => chat.read(json, &mut self.draft),
                (_, Protocol::Responses(responses)) => responses.read(json, &mut self.draft),
                (_, Protocol::Anthropic(anthropic)) => anthropic.read(json, &mut self.draft),
                (_, Protocol::Gemini(gemini)) => gemini.read(json, &mut self.draft),
            },
        )?;
        Ok(json.rest().trim_ascii_start())
    }

    pub(super) fn report(&mut self, listener: &mut dyn FnMut(Progress<'_>)) {
        self.draft.report(listener);
    }

    pub(super) fn has_begun(&self) -> bool {
        self.draft.recognized
    }

    pub(super) fn has_ended(&self) -> bool {
        self.draft.ended
    }

    /// Two protocols end with an event of their own. In the others, usage can follow the finish reason.
    pub(super) fn has_had_last_event(&self) -> bool {
        self.draft.ended
            && matches!(
                self.protocol,
                Protocol::Responses(_) | Protocol::Anthropic(_)
            )
    }

    /// Roughly the memory in use. Takes time in proportion to the number of parts.
    pub(super) fn size(&self) -> usize {
        let own = match &self.protocol {
            Protocol::Chat(chat) => chat.size(),
            Protocol::Responses(responses) => responses.size(),
            Protocol::Anthropic(anthropic) => anthropic.size(),
            Protocol::Gemini(_) => 0,
        };
        own + self.draft.size()
    }

    pub(super) fn finish(mut self) -> Reply {
        match self.protocol {
            Protocol::Chat(chat) => chat.finish(&mut self.draft),
            Protocol::Responses(responses) => responses.finish(&mut self.draft),
            Protocol::Anthropic(anthropic) => anthropic.finish(&mut self.draft),
            Protocol::Gemini(_) => gemini::finish(&mut self.draft),
        }
        self.draft.into_reply(self.provider)
    }
}

pub(super) fn cut_off() -> ReplyError {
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
fn check_error(json: &mut Cursor<'_>) -> Result {
    let is_object = json.peek()? == Peek::Object;
    let error = json.raw()?;
    let is_empty = is_object && error[1..].trim_ascii_start() == "}";
    if is_empty || is_blank(error) || error == "false" {
        Ok(())
    } else {
        Err(ReplyError::reported(error))
    }
}

/// JSON with none of the provider's members is a gateway's error, or the reply of another protocol.
#[cold]
fn unrecognized(provider: Provider, text: &str) -> ReplyError {
    let (mut other, mut is_error) = (None, false);
    let _ = Cursor::new(text).object(|json, key| {
        match key {
            "choices" if !matches!(provider, Provider::OpenAiChat | Provider::Mistral) => {
                other = Some(Provider::OpenAiChat);
            }
            "output" => other = Some(Provider::OpenAiResponses),
            "stop_reason" => other = Some(Provider::Anthropic),
            "candidates" => other = Some(Provider::Gemini),
            "message" | "detail" => is_error = true,
            _ => {}
        }
        json.skip()
    });
    match other.filter(|other| *other != provider) {
        Some(other) => ReplyError::malformed(format_args!(
            "expected a reply of {provider}, got one of {other}"
        )),
        None if is_error => ReplyError::reported(text),
        None => ReplyError::malformed(format_args!(
            "expected a reply of {provider}, got {}",
            Echo(text)
        )),
    }
}
