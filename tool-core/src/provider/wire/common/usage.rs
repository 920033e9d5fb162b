//! Token counts, from each format's own way of counting to one [`Usage`].

use super::reader::{Result, Scanner};
use crate::provider::Usage;

/// What a member of a format's usage object counts.
#[derive(Clone, Copy)]
pub(crate) enum Count {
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

/// The counts as the provider states them, by [`Count`].
#[derive(Debug, Default)]
pub(crate) struct Counts([Option<u64>; Count::Details as usize]);

impl Counts {
    /// Reads a usage object. Streams send running totals, so a count replaces the one before it.
    pub(crate) fn read(
        &mut self,
        json: &mut Scanner<'_>,
        count_of: fn(&str) -> Option<Count>,
    ) -> Result {
        json.object(|json, key| match count_of(key) {
            Some(Count::Details) => json.object(|json, key| match count_of(key) {
                None | Some(Count::Input | Count::Output | Count::Total | Count::Details) => {
                    json.skip()
                }
                Some(count) => self.update(count, json),
            }),
            Some(count) => self.update(count, json),
            None => json.skip(),
        })
    }

    fn update(&mut self, count: Count, json: &mut Scanner<'_>) -> Result {
        if let Some(tokens) = json.count()? {
            self.0[count as usize] = Some(tokens);
        }
        Ok(())
    }

    fn get(&self, count: Count) -> Option<u64> {
        self.0[count as usize]
    }

    /// The sum of those counts that are known, unless none is.
    fn sum(&self, counts: &[Count]) -> Option<u64> {
        let known = counts.iter().filter_map(|&count| self.get(count));
        known.reduce(u64::saturating_add)
    }

    pub(crate) fn usage(&self) -> Usage {
        use Count::{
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
