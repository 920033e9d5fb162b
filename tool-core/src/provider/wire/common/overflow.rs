//! Telling that a request was too long for a model's context.
//!
//! Every server words this in its own way, so the words are read for their meaning: they name the request's size, and
//! say that it is too much. The samples in `tests/formats/errors.rs` name their servers.

use super::history::History;
use super::view::PartView;
use crate::conversation::Role;
use crate::provider::{Request, Usage, words};

#[rustfmt::skip]
const SIZE: &[&str] = &[
    " context length", " context limit", " context size", " context window", " context is",
    " input is", " input exceeds", " input length", " input token", " inputs tokens", " input too",
    " prompt ", " conversation is", " messages are", " length of the messages", " sequence length", " total text",
    " token count", " token limit", " many tokens", " message token", " total tokens",
    " request too", " request is too", " request size", " entity too", " body too", " payload too", " payload size",
    "上下文", "输入长度",
];

#[rustfmt::skip]
const EXCESS: &[&str] = &[
    " exceed", " overflow", " too long", " too large", " too many", " too big", " maximum ", " greater than",
    " longer than", " larger than", " reduce ", " range of", " tokens must be", " not fit", " is full", " limit reached",
    "超长", "超过",
];

/// Limits on rates, time and the cache can be worded like an overflow.
#[rustfmt::skip]
const OTHER_LIMITS: &[&str] = &[
    " rate limit", " per min", " daily", " quota", " throttl", " many requests", " wait ", " timeout", " timed out",
    " deadline", " prompt cach", " blocked", " output token",
];

/// No wait helps if one request has more than a minute's tokens (Aider-AI/aider#1880). Ollama drops the messages
/// that do not fit, and then misses the user's.
const CERTAIN: &[&str] = &[
    " request too large",
    " maximum context length",
    " no user query found",
];

/// A server that cuts a prompt leaves more than this. Fewer tokens are a figure that was made up.
const MIN_CUT_TOKENS: u64 = 1024;

/// Whether an error with this status, message and codes says that the request was too long.
pub(super) fn is_overflow(status: Option<u16>, message: &str, codes: &[String]) -> bool {
    let text = words(&format!("{message} {}", codes.join(" ")));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));

    let is_about_files = says(&[" image"]) && !says(&[" token", " context"]);
    let has_other_cause =
        matches!(status, Some(401..=408 | 429 | 502..)) || says(OTHER_LIMITS) || is_about_files;
    status == Some(413) || says(CERTAIN) || (says(SIZE) && says(EXCESS) && !has_other_cause)
}

impl Request<'_> {
    /// Whether the server counted far fewer tokens than were sent, as Ollama does when it cuts a prompt to fit.
    pub(crate) fn was_cut(&self, usage: Usage) -> bool {
        let is_hosted = self.host.is_some() || self.rules.family.is_closed();
        let Some(tokens) = usage
            .input_tokens
            .filter(|&tokens| tokens >= MIN_CUT_TOKENS && !is_hosted)
        else {
            return false;
        };
        // Some servers count what they had cached apart.
        let tokens = tokens.saturating_add(usage.cached_tokens.unwrap_or(0));
        tokens < self.fewest_tokens() / 3 * 2
    }

    /// A word takes at least one token, and a long one, as in Chinese or base64, one for each 16 bytes.
    fn fewest_tokens(&self) -> u64 {
        let count = |text: &str| {
            let words = text.split(|c: char| !c.is_alphanumeric());
            words.map(|word| word.len().div_ceil(16)).sum::<usize>()
        };
        let mut tokens = count(self.system_prompt().unwrap_or_default());
        for turn in History::of(self).turns {
            for part in &turn.parts {
                // A model's earlier text may hold reasoning, which chat templates remove.
                if let PartView::Text(text, _) = part
                    && turn.role == Role::User
                {
                    tokens += count(text);
                }
            }
            tokens += turn
                .results
                .iter()
                .map(|result| count(&result.text))
                .sum::<usize>();
        }
        tokens as u64
    }
}
