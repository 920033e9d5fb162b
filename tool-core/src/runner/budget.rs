//! What one run may spend.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What one run may spend. Tokens and cost are checked before each request, so the last reply can take a run past them.
///
/// ```
/// let budget = tool_core::runner::Budget { max_turns: 4, max_tokens: Some(50_000), ..Default::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// The model's turns: 16. A retry is not a turn.
    pub max_turns: usize,
    /// Input and output tokens together, over all attempts: no limit.
    pub max_tokens: Option<u64>,
    /// The cost of all attempts: no limit. It needs [prices](crate::Runner::prices).
    pub max_cost: Option<f64>,
    /// How many turns in a row may have equal calls with equal results: 5. The model is told two turns before that.
    ///
    /// A cycle of up to 8 turns counts as one turn, so A, B, A, B is a turn that came twice.
    pub max_repeated_turns: usize,
    /// The same as `max_repeated_turns`, for turns in which a call fails: 3.
    pub max_repeated_failures: usize,
    /// The retries of one request after errors that can pass: 2.
    pub max_error_retries: u32,
    /// The retries of one turn after replies that are empty, or that write a call as text: 1.
    pub max_empty_retries: u32,
    /// The retries of one request with [shorter results](crate::Conversation::shorten_results) or arguments, after the
    /// context overflowed: 4. With 0, nothing is shortened for any error.
    pub max_overflow_retries: u32,
    /// How often a reply is corrected that should have been a valid call to an [output tool](crate::Tool::output): 2.
    pub max_corrections: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            max_turns: 16,
            max_tokens: None,
            max_cost: None,
            max_repeated_turns: 5,
            max_repeated_failures: 3,
            max_error_retries: 2,
            max_empty_retries: 1,
            max_overflow_retries: 4,
            max_corrections: 2,
        }
    }
}

/// The part of a [`Budget`] that ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// [`Budget::max_turns`].
    Turns,
    /// [`Budget::max_tokens`].
    Tokens,
    /// [`Budget::max_cost`].
    Cost,
    /// [`Budget::max_repeated_failures`].
    RepeatedFailure,
    /// A reply came without its usage or its cost, so a limit on tokens or cost could not be kept.
    UnknownUsage,
    /// [`Budget::max_repeated_turns`].
    RepeatedTurn,
    /// [`Budget::max_corrections`].
    Corrections,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Turns => "the run reached its limit on turns",
            Self::Tokens => "the run reached its limit on tokens",
            Self::Cost => "the run reached its limit on cost",
            Self::RepeatedFailure => "the same call failed again and again",
            Self::UnknownUsage => {
                "a reply had no usage or no prices, so the limit on tokens or cost cannot be kept"
            }
            Self::RepeatedTurn => "the model repeated the same calls, with the same results",
            Self::Corrections => "the model's answer was still not valid after the last correction",
        })
    }
}
