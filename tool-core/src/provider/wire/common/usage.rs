//! Token counts, from each format's own way of counting to one [`Usage`].

use crate::json::JsonNode;
use crate::provider::Usage;

/// What a member of a format's usage object counts.
#[derive(Clone, Copy)]
pub(crate) enum Tokens {
    Input,
    Output,
    Total,
    /// A part of the input.
    CacheRead,
    CacheWrite,
    /// A part of the output.
    Reasoning,
    /// Input that the input count leaves out.
    CacheReadApart,
    CacheWriteApart,
    ToolInput,
    /// Output that the output count leaves out.
    ReasoningApart,
    /// An object with further counts.
    Details,
}

impl Tokens {
    fn is_detail(self) -> bool {
        !matches!(
            self,
            Self::Input | Self::Output | Self::Total | Self::Details
        )
    }
}

/// The counts as the provider states them, by [`Tokens`].
#[derive(Debug, Default)]
pub(crate) struct TokenCounts([Option<u64>; Tokens::Details as usize]);

impl TokenCounts {
    /// Reads a usage object. Streams send running totals, so a count replaces the one before it.
    pub(crate) fn read(&mut self, usage: JsonNode<'_>, tokens_of: fn(&str) -> Option<Tokens>) {
        for (key, value) in usage.members() {
            match tokens_of(key) {
                Some(Tokens::Details) => {
                    for (key, value) in value.members() {
                        self.update(tokens_of(key).filter(|tokens| tokens.is_detail()), value);
                    }
                }
                tokens => self.update(tokens, value),
            }
        }
    }

    fn update(&mut self, tokens: Option<Tokens>, count: JsonNode<'_>) {
        if let Some(tokens) = tokens {
            self.0[tokens as usize] = count.count().or(self.get(tokens));
        }
    }

    fn get(&self, tokens: Tokens) -> Option<u64> {
        self.0[tokens as usize]
    }

    /// The sum of those counts that are known, unless none is.
    fn sum(&self, kinds: &[Tokens]) -> Option<u64> {
        let known = kinds.iter().filter_map(|&tokens| self.get(tokens));
        known.reduce(u64::saturating_add)
    }

    pub(crate) fn usage(&self) -> Usage {
        use Tokens::{
            CacheRead, CacheReadApart, CacheWrite, CacheWriteApart, Input, Output, Reasoning,
            ReasoningApart, ToolInput, Total,
        };
        let all_input = self.sum(&[Input, CacheReadApart, CacheWriteApart, ToolInput]);
        let input = self.get(Input).and(all_input);
        // Some servers count reasoning only in the total, and some leave out a count of zero.
        let rest = match (self.get(Total), input) {
            (Some(total), Some(input)) => total.checked_sub(input),
            _ => None,
        };
        Usage {
            input_tokens: input,
            output_tokens: self.sum(&[Output, ReasoningApart]).max(rest),
            cached_tokens: self.sum(&[CacheRead, CacheReadApart]),
            cache_write_tokens: self.sum(&[CacheWrite, CacheWriteApart]),
            reasoning_tokens: self.sum(&[Reasoning, ReasoningApart]),
        }
    }
}
