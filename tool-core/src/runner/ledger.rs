//! The account of every attempt.

use std::fmt;
use std::ops::{Add, AddAssign};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::provider::{Stop, Usage};
use crate::text::Echo;
use crate::transport::TransportError;

/// One request to the model, whether or not it got a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The model that was asked.
    #[serde(default)]
    pub model: String,
    /// Whether a run inside a tool made it, and [billed it](crate::runner::Run::bill_to) to this one.
    #[serde(default)]
    pub is_nested: bool,
    /// How the reply ended, or why there was none.
    #[serde(with = "AttemptResult")]
    pub result: Result<Stop, TransportError>,
    /// The provider's own word for how the reply ended.
    pub finish_reason: Option<String>,
    /// The tokens. A failed attempt has only those that its stream had reported.
    pub usage: Usage,
    /// From sending the request to the end of the reply.
    pub latency: Duration,
    /// Unknown without usage or [`Prices`](crate::runner::Prices).
    pub cost: Option<f64>,
    /// Why this attempt repeats the one before it, if it does.
    pub retry: Option<RetryReason>,
    /// The fields of [`Profile`](crate::provider::Profile) that were turned off, because the server had refused a
    /// request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

/// Gives [`Attempt::result`] the keys `stop` and `error`.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Result<Stop, TransportError>")]
enum AttemptResult {
    #[serde(rename = "stop")]
    Ok(Stop),
    #[serde(rename = "error")]
    Err(TransportError),
}

/// Why a request was made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RetryReason {
    /// The attempt before it failed in a way that can pass.
    Error,
    /// The reply before it had no text and no calls.
    Empty,
    /// The reply before it gave no valid call to an [output tool](crate::Tool::output).
    Correction,
    /// The reply before it had a call written as text.
    CallAsText,
    /// The request before it did not fit in the model's context, so results were shortened.
    Overflow,
    /// The request before it was refused, so some of what the library adds was [left out](Attempt::left_out).
    Refused,
    /// The model before it had failed for good, so this is a [fallback](crate::Runner::fallback).
    Fallback,
}

/// Every attempt of one run, or of many: add ledgers with `+=`, or [record](crate::runner::Run::record) runs in one.
///
/// It prints as a short report, and serializes with all of its attempts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub(super) attempts: Vec<Attempt>,
    pub(super) runs: usize,
    pub(super) successes: usize,
}

/// A sum over attempts, some of which may have had no figure. It prints as `12`, `at least 12` or `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Total<T> {
    /// The sum of the figures that are known.
    pub known: T,
    /// How many attempts had none.
    pub missing: usize,
}

impl<T> Total<T> {
    /// The sum, if every attempt had a figure.
    pub fn exact(self) -> Option<T> {
        (self.missing == 0).then_some(self.known)
    }
}

impl Ledger {
    /// An empty ledger.
    pub fn new() -> Self {
        Self::default()
    }

    /// The attempts, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// How many attempts were retries.
    pub fn retries(&self) -> usize {
        self.attempts
            .iter()
            .filter(|attempt| attempt.retry.is_some())
            .count()
    }

    /// How many runs the attempts belong to.
    pub fn runs(&self) -> usize {
        self.runs
    }

    /// How many of the runs ended in an answer, or by a tool that ends the run.
    pub fn successes(&self) -> usize {
        self.successes
    }

    /// All input tokens, cached ones included.
    pub fn input_tokens(&self) -> Total<u64> {
        self.tokens(|usage| usage.input_tokens)
    }

    /// All output tokens, reasoning included.
    pub fn output_tokens(&self) -> Total<u64> {
        self.tokens(|usage| usage.output_tokens)
    }

    /// The input tokens that were read from a cache.
    pub fn cached_tokens(&self) -> Total<u64> {
        self.tokens(|usage| usage.cached_tokens)
    }

    /// The input tokens that were written to a cache.
    pub fn cache_write_tokens(&self) -> Total<u64> {
        self.tokens(|usage| usage.cache_write_tokens)
    }

    /// The part of the input that was read from a cache, from 0 to 1. `None` if no attempt says what it read.
    ///
    /// In a run of many turns it should be high. If it is not, something changes the start of each request.
    #[expect(clippy::cast_precision_loss, reason = "no ledger has 2^53 tokens")]
    pub fn cache_hit_rate(&self) -> Option<f64> {
        let is_reported = |attempt: &Attempt| attempt.usage.cached_tokens.is_some();
        let input = self.input_tokens().known;
        if input == 0 || !self.attempts.iter().any(is_reported) {
            return None;
        }
        // Some providers leave the count out when it is zero, so an attempt without one is a miss.
        let cached = self.cached_tokens().known.min(input);
        Some(cached as f64 / input as f64)
    }

    /// The output tokens that were reasoning.
    pub fn reasoning_tokens(&self) -> Total<u64> {
        self.tokens(|usage| usage.reasoning_tokens)
    }

    /// The cost of all attempts.
    pub fn cost(&self) -> Total<f64> {
        self.total(|attempt| attempt.cost, f64::add)
    }

    /// The cost of all attempts, those of failed runs too, for each success. `None` without a success.
    #[expect(clippy::cast_precision_loss, reason = "no ledger has 2^53 runs")]
    pub fn cost_per_success(&self) -> Option<Total<f64>> {
        let Total { known, missing } = self.cost();
        (self.successes > 0).then(|| Total {
            known: known / self.successes as f64,
            missing,
        })
    }

    /// The part of the known cost that went on retries, from 0 to 1. `None` if no cost is known.
    pub fn retry_share(&self) -> Option<f64> {
        let all = self.cost().known;
        let on_retries = self.total(|attempt| attempt.retry.and(attempt.cost), f64::add);
        (all > 0.0).then(|| on_retries.known / all)
    }

    fn tokens(&self, count: fn(&Usage) -> Option<u64>) -> Total<u64> {
        self.total(|attempt| count(&attempt.usage), u64::saturating_add)
    }

    fn total<T: Default>(
        &self,
        figure: impl Fn(&Attempt) -> Option<T>,
        add: fn(T, T) -> T,
    ) -> Total<T> {
        let mut total = Total::default();
        for attempt in &self.attempts {
            match figure(attempt) {
                Some(figure) => total.known = add(total.known, figure),
                None => total.missing += 1,
            }
        }
        total
    }
}

impl AddAssign<&Self> for Ledger {
    fn add_assign(&mut self, other: &Self) {
        self.attempts.extend_from_slice(&other.attempts);
        self.runs += other.runs;
        self.successes += other.successes;
    }
}

impl<T: fmt::Display + Default + PartialEq> fmt::Display for Total<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.missing > 0 {
            if self.known == T::default() {
                return f.write_str("unknown");
            }
            f.write_str("at least ")?;
        }
        self.known.fmt(f)
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.retry {
            None => "",
            Some(RetryReason::Error) => "retry after an error: ",
            Some(RetryReason::Empty) => "retry after an empty reply: ",
            Some(RetryReason::Refused) => "retry with less in the request: ",
            Some(RetryReason::Fallback) => "fallback: ",
            Some(RetryReason::Overflow) => "retry with shorter results: ",
            Some(RetryReason::Correction) => "correction: ",
            Some(RetryReason::CallAsText) => "retry after a call written as text: ",
        })?;
        match &self.result {
            Ok(stop) => write!(f, "{stop:?}")?,
            Err(error) => error.fmt(f)?,
        }
        if let Some(reason) = &self.finish_reason {
            write!(f, " ({})", Echo(reason))?;
        }
        write!(f, ", {} ms", self.latency.as_millis())?;
        if let Some(tokens) = self.usage.input_tokens {
            write!(f, ", {tokens} tokens in")?;
        }
        if let Some(tokens) = self.usage.output_tokens {
            write!(f, ", {tokens} out")?;
        }
        if let Some(cost) = self.cost {
            write!(f, ", cost {cost:.6}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "runs: {}, successes: {}, ", self.runs, self.successes)?;
        write!(f, "attempts: {}, ", self.attempts.len())?;
        writeln!(f, "retries: {}", self.retries())?;

        write!(f, "tokens in: {} ", self.input_tokens())?;
        write!(f, "(cached: {}), ", self.cached_tokens())?;
        write!(f, "out: {} ", self.output_tokens())?;
        writeln!(f, "(reasoning: {})", self.reasoning_tokens())?;

        if let Some(rate) = self.cache_hit_rate() {
            write!(f, "cache hit rate: {:.1}%, ", rate * 100.0)?;
            writeln!(f, "tokens written: {}", self.cache_write_tokens())?;
        }

        write!(f, "cost: {:.6}", self.cost())?;
        if let Some(cost) = self.cost_per_success() {
            write!(f, ", per success: {cost:.6}")?;
        }
        if let Some(share) = self.retry_share() {
            write!(f, ", on retries: {:.1}%", share * 100.0)?;
        }
        Ok(())
    }
}
