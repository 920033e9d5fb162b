//! What tokens cost.

use crate::provider::Usage;

/// What a model's tokens cost, in a currency of your choice. No prices are built in.
///
/// ```
/// let prices = tool_core::runner::Prices::per_million(3.0, 15.0).cached(0.3).cache_write(3.75);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    input: f64,
    output: f64,
    cached: f64,
    cache_write: f64,
}

impl Prices {
    /// The prices of a million tokens of input and of output. Reasoning is output.
    pub fn per_million(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            cached: input,
            cache_write: input,
        }
    }

    /// The price of a million input tokens read from a cache. By default it is that of other input.
    #[must_use]
    pub fn cached(self, cached: f64) -> Self {
        Self { cached, ..self }
    }

    /// The price of a million input tokens written to a cache. By default it is that of other input.
    #[must_use]
    pub fn cache_write(self, cache_write: f64) -> Self {
        Self {
            cache_write,
            ..self
        }
    }

    /// What a request cost, unless its input or its output is unknown.
    #[expect(clippy::cast_precision_loss, reason = "no request has 2^53 tokens")]
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        let input = usage.input_tokens?;
        let output = usage.output_tokens?;
        let read = usage.cached_tokens.unwrap_or(0);
        let written = usage.cache_write_tokens.unwrap_or(0);
        let uncached = input.saturating_sub(read).saturating_sub(written);
        let per_million = uncached as f64 * self.input
            + read as f64 * self.cached
            + written as f64 * self.cache_write
            + output as f64 * self.output;
        Some(per_million / 1e6)
    }
}
