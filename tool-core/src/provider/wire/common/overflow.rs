//! Telling that a request was too long for a model's context.
//!
//! Every server words this in its own way, so the words are read for their meaning: they name the request's size, and
//! say that it is too much. The samples in `tests/formats/errors.rs` name their servers.

use super::history::History;
use super::view::PartView;
use crate::conversation::Role;
use crate::provider::model_rules::Family;
use crate::provider::{Request, Usage};

const SIZE: &[&str] = &[
    " context length",
    " context limit",
    " context size",
    " context window",
    " context is",
    " input is",
    " input exceeds",
    " input length",
    " input token",
    " inputs tokens",
    " input too",
    " prompt ",
    " conversation is",
    " length of the messages",
    " total text",
    " token limit",
    " many tokens",
    " message token",
    " request too",
    " request is too",
    " request entity",
    " request body",
    " request size",
    " payload ",
];

const EXCESS: &[&str] = &[
    " exceed",
    " overflow",
    " too long",
    " too large",
    " too many",
    " too big",
    " maximum ",
    " greater than",
    " longer than",
    " larger than",
    " reduce ",
    " range of",
    " must be <=",
    "超长",
];

/// A limit on the tokens of a minute can be worded like an overflow, and so can one on files.
const OTHER_LIMITS: &[&str] = &[
    " rate limit",
    " per min",
    " quota",
    " throttl",
    " image",
    " output tokens for",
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
    // In a message, `_` joins the name of a field, such as `prompt_cache_key`. In a code it joins words.
    let text = format!("{message} {}", codes.join(" ").replace('_', " ")).to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_<=".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let text = format!(" {} ", words.join(" "));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));

    let has_other_cause = matches!(status, Some(401..=404 | 429)) || says(OTHER_LIMITS);
    status == Some(413) || says(CERTAIN) || (says(SIZE) && says(EXCESS) && !has_other_cause)
}

impl Request<'_> {
    /// Whether the server counted far fewer tokens than were sent, as Ollama does when it cuts a prompt to fit.
    pub(crate) fn was_cut(&self, usage: Usage) -> bool {
        let is_hosted = self.host.is_some()
            || matches!(
                self.rules.family,
                Family::Claude | Family::Gemini | Family::Gpt
            );
        let Some(tokens) = usage
            .input_tokens
            .filter(|&tokens| tokens >= MIN_CUT_TOKENS && !is_hosted)
        else {
            return false;
        };
        // A word takes at least one token.
        tokens < self.word_count() / 3 * 2
    }

    fn word_count(&self) -> u64 {
        let count = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .count()
        };
        let mut words = count(self.system_prompt().unwrap_or_default());
        for turn in History::of(self).turns {
            for part in &turn.parts {
                // A model's earlier text may hold reasoning, which chat templates remove.
                if let PartView::Text(text, _) = part
                    && turn.role == Role::User
                {
                    words += count(text);
                }
            }
            words += turn
                .results
                .iter()
                .map(|result| count(&result.text))
                .sum::<usize>();
        }
        words as u64
    }
}
