//! The account of every attempt.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use crate::text::Echo;
use crate::transport::TransportError;
use crate::{Stop, Usage};

/// One request to the model, whether or not it got a reply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// How the reply ended, or why there was none.
    pub result: Result<Stop, TransportError>,
    /// The provider's own word for how the reply ended.
    pub finish_reason: Option<String>,
    /// The tokens. Those of a failed attempt are unknown.
    pub usage: Usage,
    /// From sending the request to the end of the reply.
    pub latency: Duration,
    /// Unknown without usage or [`Prices`](crate::Prices).
    pub cost: Option<f64>,
    /// Why this attempt repeats the one before it, if it does.
    pub retry: Option<RetryReason>,
}

/// Why a request was made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RetryReason {
    /// The attempt before it failed in a way that can pass.
    Error,
    /// The reply before it had no text and no calls.
    Empty,
    /// The data before it, in an [extraction](crate::Runner::extract), had problems.
    Correction,
}

/// Every attempt of one run, or of many: add ledgers with `+=`, or [record](crate::Run::record) runs in one.
///
/// It prints as a short report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub(super) attempts: Vec<Attempt>,
    pub(super) runs: usize,
    pub(super) successes: usize,
}

/// A sum over attempts, some of which may have had no figure. It prints as `12`, `at least 12` or `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

    /// How many of the runs ended in an answer or an extracted value.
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

    /// The output tokens that were reasoning.
    pub fn reasoning_tokens(&self) -> Total<u64> {
        self.tokens(|usage| usage.reasoning_tokens)
    }

    /// The cost of all attempts.
    pub fn cost(&self) -> Total<f64> {
        let known = self
            .attempts
            .iter()
            .filter_map(|attempt| attempt.cost)
            .fold(0.0, |sum, cost| sum + cost);
        Total {
            known,
            missing: self
                .attempts
                .iter()
                .filter(|attempt| attempt.cost.is_none())
                .count(),
        }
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
        let retries = self
            .attempts
            .iter()
            .filter_map(|attempt| attempt.retry.and(attempt.cost));
        let all = self.cost().known;
        (all > 0.0).then(|| retries.fold(0.0, |sum, cost| sum + cost) / all)
    }

    fn tokens(&self, count: fn(&Usage) -> Option<u64>) -> Total<u64> {
        let counts = self.attempts.iter().map(|attempt| count(&attempt.usage));
        let known = counts.clone().flatten().fold(0, u64::saturating_add);
        Total {
            known,
            missing: counts.filter(Option::is_none).count(),
        }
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
        match self.missing {
            0 => self.known.fmt(f),
            _ if self.known == T::default() => f.write_str("unknown"),
            _ => f.write_str("at least ").and_then(|()| self.known.fmt(f)),
        }
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.retry {
            None => "",
            Some(RetryReason::Error) => "retry after an error: ",
            Some(RetryReason::Empty) => "retry after an empty reply: ",
            Some(RetryReason::Correction) => "correction: ",
        })?;
        match &self.result {
            Ok(stop) => write!(f, "{stop:?}")?,
            Err(error) => error.fmt(f)?,
        }
        self.finish_reason
            .iter()
            .try_for_each(|reason| write!(f, " ({})", Echo(reason)))?;
        write!(f, ", {} ms", self.latency.as_millis())?;
        self.usage
            .input_tokens
            .iter()
            .try_for_each(|tokens| write!(f, ", {tokens} tokens in"))?;
        self.usage
            .output_tokens
            .iter()
            .try_for_each(|tokens| write!(f, ", {tokens} out"))?;
        self.cost
            .iter()
            .try_for_each(|cost| write!(f, ", cost {cost:.6}"))
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (attempts, retries) = (self.attempts.len(), self.retries());
        writeln!(
            f,
            "runs: {}, successes: {}, attempts: {attempts}, retries: {retries}",
            self.runs, self.successes
        )?;
        write!(
            f,
            "tokens in: {} (cached: {}), ",
            self.input_tokens(),
            self.cached_tokens()
        )?;
        writeln!(
            f,
            "out: {} (reasoning: {})",
            self.output_tokens(),
            self.reasoning_tokens()
        )?;
        write!(f, "cost: {:.6}", self.cost())?;
        self.cost_per_success()
            .iter()
            .try_for_each(|cost| write!(f, ", per success: {cost:.6}"))?;
        self.retry_share()
            .iter()
            .try_for_each(|share| write!(f, ", on retries: {:.1}%", share * 100.0))
    }
}
