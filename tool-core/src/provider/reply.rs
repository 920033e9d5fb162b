//! What a model answered.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::binding::Author;
use super::wire::common::ids::made_up_id;
use super::wire::common::json::Json;
use super::wire::common::reader::ReplyReader;
use super::wire::common::view::Viewer;
use super::{Provider, ReplyError};
use crate::conversation::Part;
use crate::conversation::turn::{Body, ToolResult, Turn};
use crate::dispatch::{Call, Integrity};

/// How a reply ended. [`Reply::finish_reason`] has the provider's own word for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The model answered with text and called nothing.
    Answer,
    /// The model called tools, and may have written text too.
    Calls,
    /// There is no text and no call, and the provider names no cause.
    Empty,
    /// The reply was cut at the token limit. Its last call never runs.
    Length,
    /// The model refused, or a filter stopped it. No call runs.
    Refused,
    /// The provider gave up on the reply, for instance over a call that it could not read. No call runs.
    Discarded,
    /// The provider paused a long turn. Add it to the conversation and send that again.
    Paused,
}

impl Stop {
    /// What this ending means for a call that the reply ends in.
    pub(super) fn integrity(self) -> Integrity {
        match self {
            Self::Length => Integrity::Truncated,
            Self::Refused | Self::Discarded => Integrity::Blocked,
            Self::Answer | Self::Calls | Self::Empty | Self::Paused => Integrity::Whole,
        }
    }
}

/// The tokens that a request used, counted the same way for every provider. `None` is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// All input, including what was read from or written to a cache.
    pub input_tokens: Option<u64>,
    /// All output, including reasoning.
    pub output_tokens: Option<u64>,
    /// The part of the input that was read from a cache.
    pub cached_tokens: Option<u64>,
    /// The part of the input that was written to a cache.
    pub cache_write_tokens: Option<u64>,
    /// The part of the output that was reasoning.
    pub reasoning_tokens: Option<u64>,
}

/// One turn of a model: text, and zero, one or many calls.
///
/// ```
/// use tool_core::{Provider, Reply, Stop};
///
/// let body = br#"{"content":[{"type":"tool_use","id":"toolu_1","name":"get_weather","input":{"city":"Paris"}}],
///                 "stop_reason":"tool_use"}"#;
/// let reply = Reply::parse(Provider::Anthropic, body)?;
/// assert_eq!(reply.stop(), Stop::Calls);
/// assert_eq!(reply.calls()[0].arguments(), r#"{"city":"Paris"}"#);
/// # Ok::<(), tool_core::ReplyError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub(super) provider: Provider,
    pub(crate) turn: Turn,
    pub(super) calls: Vec<Call>,
    /// The text, unless it is just the turn's only text part.
    pub(super) joined: Option<String>,
    pub(super) refusal: String,
    pub(super) unsupported_call: String,
    /// The id and the name of each use of one of the provider's own tools.
    pub(crate) provider_tools: Vec<(String, String)>,
    pub(super) stop: Stop,
    pub(super) finish_reason: String,
    pub(super) usage: Usage,
}

impl Reply {
    /// Reads the body of an unstreamed response, whatever its HTTP status.
    ///
    /// # Errors
    ///
    /// If the body is the provider's error, ends early, or is not in the provider's format.
    pub fn parse(provider: Provider, body: &[u8]) -> Result<Self, ReplyError> {
        let mut reader = ReplyReader::new(provider);
        match reader.body(body) {
            Ok(()) => Ok(reader.finish(None)),
            Err(error) => Err(error.with_usage(reader.usage())),
        }
    }

    /// The calls, in order. Answer each one: those that must not run are refused by the registry.
    ///
    /// A call that came without an id has a made-up one.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// What the model wrote for the user, without its reasoning.
    pub fn text(&self) -> &str {
        let only_part = || self.turn.texts().next();
        self.joined.as_deref().or_else(only_part).unwrap_or("")
    }

    /// The model's reasoning, as far as the provider shows it. Its parts are joined as paragraphs.
    pub fn reasoning(&self) -> String {
        let parts = self.turn.parts().filter_map(|part| match part {
            Part::Reasoning(text) if !text.is_empty() => Some(text),
            _ => None,
        });
        parts.collect::<Vec<_>>().join("\n\n")
    }

    /// The reply as a turn, with its parts, its model and its id. Its calls have no results yet.
    pub fn turn(&self) -> &Turn {
        &self.turn
    }

    /// The kind of a call that the provider expects its client to run but that is not a function's, such as
    /// `custom_tool_call`. It is not among the [`calls`](Self::calls), and the model is told that it did not run.
    pub fn unsupported_call(&self) -> Option<&str> {
        Some(&*self.unsupported_call).filter(|kind| !kind.is_empty())
    }

    /// Why the model refused, if the provider passes that on.
    pub fn refusal(&self) -> Option<&str> {
        Some(&*self.refusal).filter(|text| !text.is_empty())
    }

    /// How the reply ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The provider's own finish reason, such as `end_turn` or `MALFORMED_FUNCTION_CALL`.
    pub fn finish_reason(&self) -> Option<&str> {
        Some(&*self.finish_reason).filter(|reason| !reason.is_empty())
    }

    /// The tokens that the request used.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// This turn in its provider's format, to append to a history that you keep yourself.
    ///
    /// It has the reasoning and signatures that must go back, broken calls in a legal form, and the ids that
    /// [`Provider::results`] answers. An empty reply gives no message.
    pub fn messages(&self) -> Vec<Value> {
        let Some(turn) = Viewer::for_host(self.provider).turn(&self.turn, Author::Same) else {
            return Vec::new();
        };
        self.provider
            .wire()
            .turn(turn)
            .iter()
            .map(Json::to_value)
            .collect()
    }

    /// The same reply with one call in place of its text, for a model that wrote its call out as text.
    ///
    /// If the reply was cut, refused or discarded, the call does not run.
    #[must_use]
    pub fn into_call(self, name: &str, arguments: &str) -> Self {
        self.into_calls(&[Call::new("", name, arguments)])
    }

    /// Like [`into_call`](Self::into_call), for several calls. They get made-up ids.
    pub(crate) fn into_calls(mut self, calls: &[Call]) -> Self {
        let integrity = self.stop.integrity();
        if integrity == Integrity::Whole {
            self.stop = Stop::Calls;
        }
        let blocks = &mut self.turn.blocks;
        blocks.retain(|block| matches!(block.body, Body::Reasoning(_) | Body::ThinkBlock(_)));
        self.joined = None;
        self.calls.clear();
        for (number, call) in calls.iter().enumerate() {
            let id = made_up_id(number);
            let call = Call::with_integrity(&id, call.name(), call.arguments(), integrity);
            blocks.push(Body::Call(call.clone(), ToolResult::default()).into());
            self.calls.push(call);
        }
        self
    }
}
