//! What a model answered. These types are documented in `provider`, which reads them.

use serde::{Deserialize, Serialize};

use super::{Part, Turn};
use crate::dispatch::{Call, Integrity};
use crate::offer::Provider;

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
    pub(crate) fn integrity(self) -> Integrity {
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
/// use tool_core::provider::{Provider, Reply, Stop};
///
/// let body = br#"{"content":[{"type":"tool_use","id":"toolu_1","name":"get_weather","input":{"city":"Paris"}}],
///                 "stop_reason":"tool_use"}"#;
/// let reply = Reply::parse(Provider::Anthropic, body)?;
/// assert_eq!(reply.stop(), Stop::Calls);
/// assert_eq!(reply.calls()[0].arguments(), r#"{"city":"Paris"}"#);
/// # Ok::<(), tool_core::provider::ReplyError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub(crate) provider: Provider,
    pub(crate) turn: Turn,
    pub(crate) calls: Vec<Call>,
    /// The text, unless it is just the turn's only text part.
    pub(crate) joined: Option<String>,
    pub(crate) refusal: String,
    pub(crate) unsupported_call: String,
    /// The id and the name of each use of one of the provider's own tools.
    pub(crate) provider_tools: Vec<(String, String)>,
    pub(crate) stop: Stop,
    pub(crate) finish_reason: String,
    pub(crate) usage: Usage,
}

impl Reply {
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
}
