//! Token counts. The providers' names for them do not clash, so one reader serves all.

use super::cursor::{Cursor, Result};
use crate::provider::Usage;

/// The counts as the provider states them.
#[derive(Debug, Default)]
pub(crate) struct Counts {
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
    pub(crate) fn read(&mut self, json: &mut Cursor<'_>) -> Result {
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

    /// For a provider whose input count leaves out what was read from or written to a cache.
    pub(crate) fn add_cache_to_input(&mut self) {
        self.input = self
            .input
            .map(|n| plus(plus(n, self.cached), self.cache_write));
    }

    /// For a provider that counts reasoning apart from the output, and its own tools apart from the input.
    pub(crate) fn add_reasoning_and_tool_input(&mut self) {
        self.output = self
            .output
            .map(|n| plus(n, self.reasoning))
            .or(self.reasoning);
        self.input = self.input.map(|n| plus(n, self.tool_input));
    }

    pub(crate) fn usage(&self) -> Usage {
        // Some compatible servers count reasoning only in the total, and Gemini leaves out a count of zero.
        let rest = self
            .total
            .zip(self.input)
            .and_then(|(total, input)| total.checked_sub(input));
        Usage {
            input_tokens: self.input,
            output_tokens: self.output.max(rest),
            cached_tokens: self.cached,
            cache_write_tokens: self.cache_write,
            reasoning_tokens: self.reasoning,
        }
    }
}

fn plus(count: u64, more: Option<u64>) -> u64 {
    count.saturating_add(more.unwrap_or(0))
}

fn update(count: &mut Option<u64>, json: &mut Cursor<'_>) -> Result {
    *count = json.count()?.or(*count);
    Ok(())
}
