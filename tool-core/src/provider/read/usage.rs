//! Token counts. The providers' names for them do not clash, so one reader serves all.

use crate::provider::cursor::{Cursor, Result};
use crate::provider::{Provider, Usage};

/// The counts as the provider states them.
#[derive(Debug, Default)]
pub(super) struct Counts {
    input: Option<u64>,
    output: Option<u64>,
    total: Option<u64>,
    cached: Option<u64>,
    cache_write: Option<u64>,
    reasoning: Option<u64>,
    tool_input: Option<u64>,
}

impl Counts {
    /// Streams send running totals, so a count replaces the one before it.
    pub(super) fn read(&mut self, json: &mut Cursor<'_>) -> Result {
        json.object(|json, key| match key {
            "prompt_tokens" | "input_tokens" | "promptTokenCount" => update(&mut self.input, json),
            "completion_tokens" | "output_tokens" | "candidatesTokenCount" => {
                update(&mut self.output, json)
            }
            "total_tokens" | "totalTokenCount" => update(&mut self.total, json),
            "toolUsePromptTokenCount" => update(&mut self.tool_input, json),
            "prompt_tokens_details"
            | "completion_tokens_details"
            | "input_tokens_details"
            | "output_tokens_details" => json.object(|json, key| self.detail(json, key)),
            _ => self.detail(json, key),
        })
    }

    fn detail(&mut self, json: &mut Cursor<'_>, key: &str) -> Result {
        match key {
            "cached_tokens"
            | "num_cached_tokens"
            | "cache_read_input_tokens"
            | "cachedContentTokenCount" => update(&mut self.cached, json),
            "cache_write_tokens" | "cache_creation_input_tokens" => {
                update(&mut self.cache_write, json)
            }
            "reasoning_tokens" | "thinking_tokens" | "thoughtsTokenCount" => {
                update(&mut self.reasoning, json)
            }
            _ => json.skip(),
        }
    }

    pub(super) fn usage(&self, provider: Provider) -> Usage {
        let plus = |count: u64, more: Option<u64>| count.saturating_add(more.unwrap_or(0));
        let (input, output) = match provider {
            Provider::Anthropic => (
                self.input
                    .map(|n| plus(plus(n, self.cached), self.cache_write)),
                self.output,
            ),
            Provider::Gemini => {
                let output = self
                    .output
                    .map(|n| plus(n, self.reasoning))
                    .or(self.reasoning);
                (self.input.map(|n| plus(n, self.tool_input)), output)
            }
            _ => (self.input, self.output),
        };
        // Some compatible servers count reasoning only in the total, and Gemini leaves out a count of zero.
        let rest = self
            .total
            .zip(input)
            .and_then(|(total, input)| total.checked_sub(input));
        Usage {
            input_tokens: input,
            output_tokens: output.max(rest),
            cached_tokens: self.cached,
            cache_write_tokens: self.cache_write,
            reasoning_tokens: self.reasoning,
        }
    }
}

fn update(count: &mut Option<u64>, json: &mut Cursor<'_>) -> Result {
    *count = json.count()?.or(*count);
    Ok(())
}
