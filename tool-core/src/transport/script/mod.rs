//! A model for tests.

mod replies;

use std::collections::VecDeque;
use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use self::replies::ScriptedMessage;
use super::{Listener, Transport, TransportError};
use crate::platform::BoxFuture;
use crate::provider::Usage;
use crate::{Provider, Reply, Request};

/// A transport that gives the replies you list, in order, and keeps the requests. Clones share both.
///
/// If a request asks for a stream, the reply's reasoning, text and arguments arrive a few characters at a time.
///
/// ```
/// use tool_core::{Provider, Script};
///
/// # fn example(provider: Provider) {
/// let script = Script::new(provider).call("get_weather", r#"{"city":"Paris"}"#).text("It is sunny.");
/// // Give a clone to a `Runner`, and look at `script.requests()` afterwards.
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Script {
    provider: Provider,
    state: Arc<Mutex<Playback>>,
}

#[derive(Debug, Default)]
struct Playback {
    cues: VecDeque<Cue>,
    bodies: Vec<Vec<u8>>,
    usage: Usage,
    /// The reasoning of the next text or calls that are added.
    reasoning: String,
    calls_made: usize,
}

#[derive(Debug)]
enum Cue {
    Reply(Reply),
    Error(TransportError),
    /// The stream breaks once it has sent this reply's content.
    Interrupted(Reply),
}

impl Script {
    /// An empty script, whose requests are written in this provider's format. A request past its end is an error.
    pub fn new(provider: Provider) -> Self {
        Self {
            provider,
            state: Arc::default(),
        }
    }

    /// Adds a reply of text alone. With `""` it is an empty reply.
    #[must_use]
    pub fn text(self, text: &str) -> Self {
        self.message(text, &[], Cue::Reply)
    }

    /// Adds a reply with one call. The arguments are text, and need not be JSON.
    #[must_use]
    pub fn call(self, tool: &str, arguments: &str) -> Self {
        self.calls(&[(tool, arguments)])
    }

    /// Adds a reply with several calls, each a tool's name and the arguments.
    #[must_use]
    pub fn calls(self, calls: &[(&str, &str)]) -> Self {
        self.message("", calls, Cue::Reply)
    }

    /// Sets what the model reasons before the next text or calls that you add.
    #[must_use]
    pub fn reasoning(self, reasoning: &str) -> Self {
        reasoning.clone_into(&mut self.state().reasoning);
        self
    }

    /// Adds any reply, such as a recorded one that [`Reply::parse`] has read.
    #[must_use]
    pub fn reply(self, reply: Reply) -> Self {
        self.cue(Cue::Reply(reply))
    }

    /// Adds an attempt that fails. [`TransportError::from_response`] makes the error from a provider's own body.
    #[must_use]
    pub fn error(self, error: TransportError) -> Self {
        self.cue(Cue::Error(error))
    }

    /// Adds an attempt that is refused because the request is longer than the model's context.
    #[must_use]
    pub fn overflow(self) -> Self {
        let error = TransportError::new("the request is longer than the model's context");
        self.error(error.with_status(400).with_context_overflow(true))
    }

    /// Adds an attempt whose connection breaks after this text, which is heard if the request asks for a stream.
    #[must_use]
    pub fn interrupted(self, text: &str) -> Self {
        self.message(text, &[], Cue::Interrupted)
    }

    /// Sets the tokens that texts and calls report, from here on. Without this, their usage is unknown.
    #[must_use]
    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        self.state().usage.input_tokens = Some(input_tokens);
        self.state().usage.output_tokens = Some(output_tokens);
        self
    }

    /// Sets how many of the input tokens were read from a cache and written to one, from here on.
    #[must_use]
    pub fn cached(self, read_tokens: u64, written_tokens: u64) -> Self {
        self.state().usage.cached_tokens = Some(read_tokens);
        self.state().usage.cache_write_tokens = Some(written_tokens);
        self
    }

    /// The body of each request so far.
    pub fn requests(&self) -> Vec<Value> {
        let state = self.state();
        let parse = |body: &Vec<u8>| serde_json::from_slice(body).unwrap_or_default();
        state.bodies.iter().map(parse).collect()
    }

    fn message(self, text: &str, calls: &[(&str, &str)], cue: fn(Reply) -> Cue) -> Self {
        let mut state = self.state();
        let message = ScriptedMessage {
            reasoning: &take(&mut state.reasoning),
            text,
            calls,
            calls_before: state.calls_made,
            usage: state.usage,
        };
        state.calls_made += calls.len();
        drop(state);
        match message.reply() {
            Ok(reply) => self.cue(cue(reply)),
            Err(error) => self.error(error.into()),
        }
    }

    fn cue(self, cue: Cue) -> Self {
        self.state().cues.push_back(cue);
        self
    }

    /// Keeps a request, and gives the cue that answers it.
    fn answer(&self, request: &Request<'_>) -> Result<Cue, TransportError> {
        let body = request.to_json().map_err(TransportError::new)?;
        let mut state = self.state();
        state.bodies.push(body);
        let number = state.bodies.len();
        state.cues.pop_front().ok_or_else(|| {
            TransportError::new(format_args!("the script has no reply for request {number}"))
        })
    }

    fn state(&self) -> MutexGuard<'_, Playback> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport for Script {
    fn provider(&self) -> Provider {
        self.provider
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let cue = self.answer(request)?;
            if request.is_streamed()
                && let Cue::Reply(reply) | Cue::Interrupted(reply) = &cue
            {
                replies::stream(reply, listener)?;
            }
            match cue {
                Cue::Reply(reply) => Ok(reply),
                Cue::Error(error) => Err(error),
                Cue::Interrupted(reply) => Err(TransportError::new("the connection broke off")
                    .with_retryable(true)
                    .with_usage(reply.usage())),
            }
        })
    }
}
