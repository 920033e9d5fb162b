//! The limits that a registry puts on calls.

use std::time::Duration;

use super::{Call, Content, Outcome, ToolError};
use crate::arguments::ReadOptions;
use crate::excerpt;

/// How much longer than its limit a result or an error may be until middleware has seen it.
const MIDDLEWARE_BYTES: usize = 16 << 20;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The limits that a [`Registry`](crate::Registry) puts on calls.
///
/// ```
/// # use tool_core::{Limits, Registry, tools};
/// let limits = Limits { max_result_bytes: 16 << 10, ..Limits::default() };
/// let registry = Registry::new(tools![])?.limits(limits);
/// # Ok::<(), tool_core::DefinitionError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of one call's arguments: 4 MiB. At most 512 MiB takes effect.
    pub max_argument_bytes: usize,
    /// How deep arrays and objects nest in them: 64. At most 256 takes effect, since each level takes stack.
    pub max_depth: usize,
    /// The calls of one reply that are run: 128. Later ones are refused.
    pub max_calls: usize,
    /// How many `read_only` calls overlap: 16.
    pub max_concurrency: usize,
    /// The problems in one error: 16.
    pub max_problems: usize,
    /// The size of one error as the model reads it: 4 KiB.
    pub max_error_bytes: usize,
    /// The text and the data of one result: 256 KiB. The middle of a longer text is cut, and the model is told. Data
    /// that takes over an eighth of this and does not fit beside the text is left out.
    pub max_result_bytes: usize,
    /// The images and documents of one result, in base64: 5 MiB. The rest are left out, and the model is told.
    pub max_image_bytes: usize,
    /// The deadline of a `read_only` or `idempotent` tool that sets none: 60 s. A tool with side effects has only
    /// the deadline that it sets itself.
    pub timeout: Option<Duration>,
    /// How long the result of a `once` call is kept for its repeats: 24 hours. In a conversation, or after an
    /// approval, it is kept for at least `deferred_lifetime`.
    pub once_retention: Duration,
    /// How long a [`Deferred`](crate::Deferred) call can be decided: 7 days. At most 100 years take effect.
    pub deferred_lifetime: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_argument_bytes: 4 << 20,
            max_depth: 64,
            max_calls: 128,
            max_concurrency: 16,
            max_problems: 16,
            max_error_bytes: 4 << 10,
            max_result_bytes: 256 << 10,
            max_image_bytes: 5 << 20,
            timeout: Some(Duration::from_secs(60)),
            once_retention: DAY,
            deferred_lifetime: 7 * DAY,
        }
    }
}

impl Limits {
    pub(super) fn clamped(self) -> Self {
        Self {
            max_argument_bytes: self.max_argument_bytes.min(512 << 20),
            max_depth: self.max_depth.clamp(1, 256),
            max_concurrency: self.max_concurrency.max(1),
            max_problems: self.max_problems.max(1),
            deferred_lifetime: self.deferred_lifetime.min(100 * 365 * DAY),
            ..self
        }
    }

    /// Limits under which middleware sees a secret whole, and that still bound memory.
    pub(super) fn inside_middleware(self) -> Self {
        Self {
            max_error_bytes: self.max_error_bytes.saturating_add(MIDDLEWARE_BYTES),
            max_result_bytes: self.max_result_bytes.saturating_add(MIDDLEWARE_BYTES),
            ..self
        }
    }

    #[inline]
    pub(super) fn read_options(&self, lenient: bool) -> ReadOptions {
        ReadOptions {
            max_depth: self.max_depth,
            max_problems: self.max_problems,
            lenient,
        }
    }

    /// The outcome of a call, within these limits.
    pub(crate) fn outcome(&self, call: Call, result: Result<Content, ToolError>) -> Outcome {
        let mut outcome = Outcome::blank(call);
        self.fill(&mut outcome, result);
        outcome
    }

    /// Writes in place, since moving a result about is a large part of a small call's time.
    #[inline]
    pub(super) fn fill(&self, outcome: &mut Outcome, result: Result<Content, ToolError>) {
        match result {
            Ok(content) => {
                outcome.content = content;
                (outcome.content).cap(self.max_result_bytes, self.max_image_bytes);
            }
            Err(error) => self.fail(outcome, error),
        }
    }

    /// Cuts what middleware gave. What it could see only in part, beside an earlier cut, is left out too.
    pub(super) fn cut_after_middleware(&self, outcome: &mut Outcome) {
        let was_cut = outcome.is_cut();
        match outcome.error() {
            None => {
                if was_cut {
                    excerpt::widen_cut(&mut outcome.content.text, self.max_result_bytes);
                }
                (outcome.content).cap(self.max_result_bytes, self.max_image_bytes);
            }
            Some(error) if was_cut || outcome.content().len() > self.max_error_bytes => {
                let mut error = error.clone();
                if was_cut {
                    excerpt::widen_cut(error.message_mut(), self.max_error_bytes / 2);
                }
                self.fail(outcome, error);
            }
            Some(_) => {}
        }
    }

    #[cold]
    pub(super) fn fail(&self, outcome: &mut Outcome, mut error: ToolError) {
        outcome.content = Content::text(error.render(self.max_error_bytes));
        outcome.content.cut = error.is_cut();
        outcome.details_mut().error = Some(error);
    }
}
