//! A model for tests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::{Listener, Transport, TransportError};
use crate::platform::BoxFuture;
use crate::provider::wire;
use crate::{Provider, Reply, Request};

/// A transport that gives the replies you list, in order, and keeps the requests. Clones share both.
///
/// ```
/// use tool_core::{Provider, Script};
///
/// let script = Script::new(Provider::Anthropic).call("get_weather", r#"{"city":"Paris"}"#).text("It is sunny.");
/// // Give a clone to a `Runner`, and look at `script.requests()` afterwards.
/// ```
#[derive(Clone, Debug)]
pub struct Script {
    provider: Provider,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    steps: VecDeque<Result<Reply, TransportError>>,
    bodies: Vec<String>,
    usage: Value,
    calls_made: usize,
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
        self.message(&json!({ "content": text }), "stop")
    }

    /// Adds a reply with one call. The arguments are text, and need not be JSON.
    #[must_use]
    pub fn call(self, tool: &str, arguments: &str) -> Self {
        self.calls(&[(tool, arguments)])
    }

    /// Adds a reply with several calls, each a tool's name and the arguments.
    #[must_use]
    pub fn calls(self, calls: &[(&str, &str)]) -> Self {
        let write = |(tool, arguments): &(&str, &str)| {
            let mut state = self.state();
            state.calls_made += 1;
            json!({ "id": format!("call_{}", state.calls_made), "function": { "name": tool, "arguments": arguments } })
        };
        let calls: Vec<_> = calls.iter().map(write).collect();
        self.message(&json!({ "tool_calls": calls }), "tool_calls")
    }

    /// Adds any reply, such as a recorded one that [`Reply::parse`] has read.
    #[must_use]
    pub fn reply(self, reply: Reply) -> Self {
        self.step(Ok(reply))
    }

    /// Adds an attempt that fails.
    #[must_use]
    pub fn error(self, error: TransportError) -> Self {
        self.step(Err(error))
    }

    /// Sets the tokens that texts and calls report, from here on. Without this, their usage is unknown.
    #[must_use]
    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        self.state().usage =
            json!({ "prompt_tokens": input_tokens, "completion_tokens": output_tokens });
        self
    }

    /// The body of each request so far.
    pub fn requests(&self) -> Vec<Value> {
        self.state()
            .bodies
            .iter()
            .map(|body| serde_json::from_str(body).unwrap_or_default())
            .collect()
    }

    /// One format serves every provider, since a conversation carries a turn from any to any other.
    fn message(self, message: &Value, finish_reason: &str) -> Self {
        let choice = json!({ "message": message, "finish_reason": finish_reason });
        let body = json!({ "choices": [choice], "usage": self.state().usage }).to_string();
        self.step(Reply::parse(wire::SCRIPTED, body.as_bytes()).map_err(TransportError::from))
    }

    fn step(self, step: Result<Reply, TransportError>) -> Self {
        self.state().steps.push_back(step);
        self
    }

    fn state(&self) -> MutexGuard<'_, State> {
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
        _: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let body = serde_json::to_string(request).map_err(TransportError::new)?;
            let mut state = self.state();
            state.bodies.push(body);
            let number = state.bodies.len();
            let ended = || {
                Err(TransportError::new(format_args!(
                    "the script has no reply for request {number}"
                )))
            };
            state.steps.pop_front().unwrap_or_else(ended)
        })
    }
}
